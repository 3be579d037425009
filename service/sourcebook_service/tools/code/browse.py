"""`code__read`, `code__find` and `code__ls`."""

import io
import posixpath
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from sourcebook_indexer.base.errors import NotFound, SourcebookError, did_you_mean, quoted
from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_service.tools.code.source import existing_file, existing_path, left_out, source_of
from sourcebook_service.tools.paging import Column, Line, LineOffset, Offset, byte_length, page_lines
from sourcebook_service.tools.tool import (
    PLAIN,
    Command,
    Context,
    Notice,
    ProjectArguments,
    Result,
    Style,
    Tool,
)

MAX_GLOB_CHARACTERS = 1000
LINK_FRAGMENT_BYTES = 40
PLACE = lazy_regex(r"(.+):([1-9]\d{0,8})(?:-\d+)?:?")
"""A path and a line, as other replies write them."""

Folder = Annotated[str, Meta(description="Default: the root")]
PathLimit = Annotated[int, Meta(ge=1, le=1000, description="Most entries")]


class ReadArguments(ProjectArguments, frozen=True, kw_only=True):
    path: Annotated[str, Meta(description="File path from the project's root")]
    offset: LineOffset = 1
    limit: Annotated[int, Meta(ge=1, description="Most lines")] = 400
    column: Column = 1


class FileLines(Result):
    path: str
    link: str
    total_lines: int
    lines: list[Line]


def read(context: Context, arguments: ReadArguments) -> FileLines:
    bundle, snapshot = source_of(context, arguments.project)
    if arguments.path not in snapshot and (place := PLACE.fullmatch(arguments.path)):
        offset = arguments.offset if arguments.offset > 1 else int(place[2])
        arguments = replace(arguments, path=place[1], offset=offset)
    path = existing_file(context, bundle, snapshot, arguments.path)
    data = snapshot.data(path).tobytes()
    total = data.count(b"\n") + (data[-1:] not in (b"", b"\n"))
    if arguments.offset > max(total, 1):
        raise SourcebookError(f"offset {arguments.offset} is past the end: {path} has {total} lines.")
    lines, notice = page_lines(
        (
            Line(number, line.removesuffix(b"\n").decode(errors="replace"))
            for number, line in enumerate(
                islice(io.BytesIO(data), arguments.offset - 1, None), arguments.offset
            )
        ),
        last_line=total,
        column=arguments.column,
        limit=arguments.limit,
        room=context.room() - byte_length(bundle.links.source(path) or path) - LINK_FRAGMENT_BYTES,
        margin=len(f"L{total}: \n"),
    )
    link = (
        bundle.links.source(path, lines[0].number, lines[-1].number) if lines else bundle.links.source(path)
    )
    return FileLines(path, link, total, lines, project=bundle.label, notice=notice)


def _numbered(result: FileLines, style: Style = PLAIN) -> Iterator[str]:
    yield style.paint(result.link or result.path, "place")
    width = len(f"L{result.total_lines}") if style.is_terminal else 0
    for line in result.lines:
        yield f"{style.paint(f'L{line.number}'.rjust(width), 'number')}: {style.paint(line.text)}"
    if not result.lines:
        yield "[The file is empty.]"


class FindArguments(ProjectArguments, frozen=True, kw_only=True):
    pattern: Annotated[str, Meta(max_length=MAX_GLOB_CHARACTERS, description="Glob: * ** ? [ab] {a,b}")]
    path: Folder = ""
    limit: PathLimit = 100
    offset: Offset = 1


class PathListing(Result):
    entries: list[str]


def find(context: Context, arguments: FindArguments) -> PathListing:
    from sourcebook_indexer.grep.selection import SelectedFiles

    bundle, snapshot = source_of(context, arguments.project)
    folder, glob = existing_path(context, bundle, snapshot, arguments.path), arguments.pattern or "*"
    listing = _listing(
        context, arguments, SelectedFiles(snapshot, folder, [glob]).paths(), "paths", bundle.label
    )
    if listing.entries:
        return listing
    hint = " A glob matches a whole name; put * around a part of one."
    if not any(wildcard in glob for wildcard in "*?[{"):
        names = dict.fromkeys(map(posixpath.basename, SelectedFiles(snapshot, folder).paths()))
        hint = did_you_mean(posixpath.basename(glob), names) + hint
    where = f" in {quoted(folder)}" if folder else ""
    raise NotFound(f"no file{where} matches {quoted(glob)}.{hint}{left_out(context, bundle, folder, [glob])}")


class LsArguments(ProjectArguments, frozen=True, kw_only=True):
    path: Folder = ""
    limit: PathLimit = 200
    offset: Offset = 1


def ls(context: Context, arguments: LsArguments) -> PathListing:
    bundle, snapshot = source_of(context, arguments.project)
    path = existing_path(context, bundle, snapshot, arguments.path)
    entries = iter([path]) if path in snapshot else snapshot.entries(path)
    return _listing(context, arguments, entries, "entries", bundle.label)


def _listing(
    context: Context, arguments: FindArguments | LsArguments, entries: Iterator[str], noun: str, project: str
) -> PathListing:
    """Reads no further than the page needs, so the notice gives no total."""
    offset, room = arguments.offset, context.room()
    skipped = sum(1 for _ in islice(entries, min(offset - 1, sys.maxsize)))
    page: list[str] = []
    for entry in entries:
        room -= byte_length(entry) + 1
        if len(page) == arguments.limit or room < 0:
            following = offset + len(page)
            notice = Notice(f"Showing {noun} {offset}-{following - 1}; more follow", {"offset": following})
            return PathListing(page, project=project, notice=notice)
        page.append(entry)
    if skipped and not page:
        raise SourcebookError(f"offset {offset} is past the end: there are {skipped} {noun}.")
    return PathListing(page, project=project)


def _render_listing(result: PathListing) -> str:
    return "\n".join(result.entries)


def _entries(result: PathListing, style: Style) -> Iterator[str]:
    return (style.paint(entry, "folder" if entry.endswith("/") else "") for entry in result.entries)


READ = Tool(
    name="code__read",
    description="Read a file's lines, with a link to cite. Set offset near a line from code__grep.",
    arguments=ReadArguments,
    run=read,
    render=lambda result: "\n".join(_numbered(result)),
    show=_numbered,
    command=Command("PATH", "Print a file of the snapshot, with line numbers."),
)
FIND = Tool(
    name="code__find",
    description="Find files by glob, then use code__read. A glob without / matches the name at any depth.",
    arguments=FindArguments,
    run=find,
    render=_render_listing,
    show=_entries,
    command=Command(
        "GLOB [PATH]",
        "List the files that match a glob. One without a / matches the name at any depth.",
        {"pattern": "GLOB"},
    ),
)
LS = Tool(
    name="code__ls",
    description="List a folder, to learn the project's layout. Folders end in /.",
    arguments=LsArguments,
    run=ls,
    render=_render_listing,
    show=_entries,
    command=Command("[PATH]", "List a folder of the snapshot."),
)
