"""`code__changes`: what changed between two versions of a project."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec
from msgspec.structs import replace

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.compare.changes import Change, api_changes
from sourcebook_indexer.compare.releases import Note, notes_between
from sourcebook_indexer.compare.surface import API, RELEASES, Surface, read_part
from sourcebook_indexer.symbols.names import steps
from sourcebook_service.tools.paging import Offset, byte_length, clip, page_entries
from sourcebook_service.tools.tool import PLAIN, Command, Context, ProjectArguments, Result, Style, Tool

HEADINGS = {"deprecated": "Deprecated", "changed": "Changed", "added": "Added"}
HEADING_BYTES = 400
"""Kept free for the summary and the headings."""


class ChangesArguments(ProjectArguments, frozen=True, kw_only=True):
    since: Annotated[str, msgspec.Meta(description="Default: the previous version")] = ""
    name: Annotated[str, msgspec.Meta(max_length=256, description="Only about this name")] = ""
    offset: Offset = 1


class Changes(Result, kw_only=True):
    old: str
    new: str
    summary: str
    changes: list[Change]
    notes: list[Note]
    """The changelog's sections between the two versions, and then the migration guides."""


def _run(context: Context, arguments: ChangesArguments) -> Changes:
    projects = context.projects
    name, _, wanted = arguments.since.rpartition("@")
    only = next(iter(projects.versioned)) if len(projects.versioned) == 1 else ""
    new = projects.pick(arguments.project or name or only)
    if not (versions := projects.versioned.get(new.manifest.name)):
        raise SourcebookError(f"only one version is loaded: {new.label}. Index another to compare it with.")
    wanted = wanted.removeprefix("v")
    loaded = {each.manifest.version.removeprefix("v"): each for each in versions if each is not new}
    # `0.23` stands for the last of its patch releases.
    alike = (each for version, each in loaded.items() if version.startswith(f"{wanted}."))
    older = iter(versions[versions.index(new) + 1 :])
    if not (old := loaded.get(wanted) or next(alike if wanted else older, None)):
        problem = (
            f"no other loaded version is {quoted(wanted)}" if wanted else f"{new.label} is the oldest loaded"
        )
        raise SourcebookError(f"{problem}. Set since to one of: {', '.join(loaded)}.")
    return compare(context, arguments, old, new)


def compare(
    context: Context,
    arguments: ChangesArguments,
    old: Bundle,
    new: Bundle,
    user_files: Iterable[tuple[str, str]] | None = None,
) -> Changes:
    """With `user_files`, paths and texts, only the changes that these may meet."""
    before, after = (read_part(bundle.parts, API, Surface) for bundle in (old, new))
    changes = api_changes(before, after)
    notes = notes_between(
        read_part(new.parts, RELEASES, list[Note]), old.manifest.version, new.manifest.version
    )
    if before.has_settings and after.has_settings:
        from sourcebook_service.appconfig.comparison import setting_changes

        changes = sorted([*changes, *setting_changes(old, new)], key=lambda change: change.order)
    if name := arguments.name.strip().removesuffix("()"):
        changes = [change for change in changes if change.is_about(name)]
        notes = [
            note.about(steps(name)[-1]) for note in notes if not note.text or steps(name)[-1] in note.text
        ]
    if user_files is not None:
        from sourcebook_indexer.compare.uses import used_changes

        changes, notes = used_changes(changes, user_files), [note for note in notes if not note.text]
    counts = Counter(heading(change).lower() for change in changes)
    summary = ", ".join(f"{count} {kind}" for kind, count in counts.items()) or "no changes to the public API"
    summary += f" about {name}" * bool(name) + " that this code may meet" * (user_files is not None)
    room = context.room() - HEADING_BYTES - byte_length(name)
    entries: list[Change | Note] = [*changes, *(_fitted(note, room) for note in notes)]
    page, notice = page_entries(
        entries,
        "entries",
        offset=arguments.offset,
        limit=len(entries),
        room=room,
        size=lambda entry: byte_length(str(entry)) + 2,
    )
    return Changes(
        notice=notice,
        old=old.label,
        new=new.label,
        summary=summary,
        changes=[each for each in page if isinstance(each, Change)],
        notes=[each for each in page if isinstance(each, Note)],
    )


def heading(change: Change) -> str:
    return "Breaking" if change.breaking else HEADINGS[change.kind]


def _fitted(note: Note, room: int) -> Note:
    if byte_length(str(note)) <= room:
        return note
    return replace(note, text=clip(note.text, room // 2) + "…\n[The document has the rest.]")


def _lines(result: Changes, style: Style = PLAIN) -> Iterator[str]:
    yield style.paint(f"{result.old} → {result.new}: {result.summary}.")
    last = ""
    for change in result.changes:
        if last != (last := heading(change)):
            yield from ("", style.paint(f"{last}:", "heading"))
        yield style.paint(str(change))
        yield from (style.paint(f"  {place}", "place") for place in change.used_at)
    for note in result.notes:
        yield from ("", style.paint(str(note)))


CHANGES = Tool(
    name="code__changes",
    description="What changed between two versions: API, then changelog.",
    arguments=ChangesArguments,
    run=_run,
    render=lambda result: "\n".join(_lines(result)),
    show=_lines,
    is_listed=lambda projects: bool(projects.versioned),
    command=Command(
        "OLD NEW [NAME]",
        "Show what changed between two versions, breaking changes first.\n\n"
        "OLD and NEW are NAME@VERSION in the library, bundles' folders, or sources such as "
        "python:httpx@0.28.1, which are indexed first. NEW may be a bare version. "
        "NAME keeps the changes about that name.",
        {"since": "OLD", "project": "NEW"},
    ),
)
