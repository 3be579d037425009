"""`docs__list_projects`: the bundles that are loaded."""

import sys
from collections.abc import Sequence

import msgspec

from sourcebook_indexer.base.errors import NotFound, counted
from sourcebook_indexer.library.projects import Projects
from sourcebook_service.tools.paging import Offset, byte_length, clip, page_entries
from sourcebook_service.tools.tool import Arguments, Context, Result, Tool

REMARK_BYTES = 400
LISTED_FAILURES = 20


class ListProjectsArguments(Arguments, frozen=True, kw_only=True):
    offset: Offset = 1


class ProjectEntry(msgspec.Struct, frozen=True):
    name: str
    version: str
    documents: int
    source_files: int
    commit: str
    edited: bool


class ProjectList(Result, kw_only=True):
    projects: list[ProjectEntry]
    remarks: Sequence[str] = ()
    """On the installed packages that are not among them."""


def list_projects(context: Context, arguments: ListProjectsArguments) -> ProjectList:
    manifests = [bundle.manifest for bundle in context.projects.bundles]
    if not manifests and not context.projects.is_live:
        raise NotFound("there is no bundle yet. Build one with `sourcebook index SOURCE`.")
    entries = [
        ProjectEntry(
            each.name, each.version, each.counts.documents, each.counts.source_files, each.commit, each.edited
        )
        for each in manifests
    ]
    remarks = _remarks(context.projects) if context.projects.is_live and arguments.offset == 1 else []
    page, notice = page_entries(
        entries,
        "projects",
        offset=arguments.offset,
        limit=sys.maxsize,
        room=context.room() - byte_length("\n".join(remarks)),
        size=lambda entry: byte_length(_line(entry)) + 1,
    )
    return ProjectList(projects=page, remarks=remarks, notice=notice)


def _remarks(projects: Projects) -> list[str]:
    unready, unreadable = projects.unready(), list(projects.unreadable().items())
    return [
        *([clip(f"Not ready yet: {', '.join(unready)}.", REMARK_BYTES * 4)] if unready else []),
        *(clip(f"Not readable: {name}: {why}", REMARK_BYTES) for name, why in unreadable[:LISTED_FAILURES]),
        f"Any other installed package is built when {projects.chosen_with} names it.",
    ]


def commit_state(commit: str, edited: bool) -> str:
    return (f", commit {commit[:12]}" if commit else "") + (", edited" if edited else "")


def _line(entry: ProjectEntry) -> str:
    counts = f"{counted(entry.documents, 'document')}, {counted(entry.source_files, 'source file')}"
    return f"{entry.name}@{entry.version} — {counts}{commit_state(entry.commit, entry.edited)}"


LIST_PROJECTS = Tool(
    name="docs__list_projects",
    description="The loaded projects and versions, newest first, with counts.",
    arguments=ListProjectsArguments,
    run=list_projects,
    render=lambda result: "\n".join([*map(_line, result.projects), *result.remarks]),
)
