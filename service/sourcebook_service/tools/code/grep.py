"""`code__grep`."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from sourcebook_service.tools.code.browse import MAX_GLOB_CHARACTERS
from sourcebook_service.tools.tool import Context, ProjectArguments, Result, Tool

if TYPE_CHECKING:
    from sourcebook_indexer.grep.excerpts import Excerpt


class GrepArguments(ProjectArguments, frozen=True, kw_only=True):
    pattern: Annotated[str, Meta(max_length=2000, description="RE2 regex, matched within one line")]
    path: Annotated[str, Meta(description="Only this file or folder")] = ""
    glob: Annotated[
        str, Meta(max_length=MAX_GLOB_CHARACTERS, description="Only such files, as *.{c,h}; ! excludes")
    ] = ""
    ignore_case: Annotated[bool, Meta(description="Ignore case")] = False
    literal: Annotated[bool, Meta(description="The pattern is plain text")] = False
    files_only: Annotated[bool, Meta(description="List only the paths")] = False
    context: Annotated[int, Meta(ge=0, le=50, description="Lines around each match")] = 0
    limit: Annotated[int, Meta(ge=1, le=1000, description="Most matches")] = 100
    offset: Annotated[int, Meta(ge=1, description="First match to show, from 1")] = 1
    start: Annotated[str, Meta(description="Only to continue a stopped scan")] = ""


class Matches(Result):
    files_only: bool
    lines: Iterable["Excerpt"]
    """With `files_only`, each file's first match. A list, unless it is streamed."""


def stream_grep(
    context: Context, arguments: GrepArguments, *, highlight: bool = False, whole_word: bool = False
) -> Matches:
    """Searches as `lines` is read, and sets the notice when that ends."""
    from sourcebook_service.tools.code.search import Search  # numpy, which listing the tools does not need

    return Search(context, arguments, highlight, whole_word).result


def grep(context: Context, arguments: GrepArguments, **options: bool) -> Matches:
    result = stream_grep(context, arguments, **options)
    result.lines = list(result.lines)
    return result


def _render_line(line: "Excerpt") -> str:
    return (
        f"{line.path}:{line.line}: {line.text}" if line.is_match else f"{line.path}-{line.line}- {line.text}"
    )


def render_lines(result: Matches) -> Iterator[str]:
    return (line.path for line in result.lines) if result.files_only else map(_render_line, result.lines)


GREP = Tool(
    name="code__grep",
    description=(
        "Search the exact source of this version, then its documents, for a regex. Use it for identifiers, "
        "error texts and what the docs leave out; then use code__read. Gives path:line: text."
    ),
    arguments=GrepArguments,
    run=grep,
    render=lambda result: "\n".join(render_lines(result)),
)
HIGHLIGHTING_GREP = msgspec.structs.replace(GREP, run=partial(grep, highlight=True))
