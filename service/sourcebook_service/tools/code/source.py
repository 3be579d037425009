"""What the code tools share: the snapshot that a caller may see, and what to say of a path it lacks."""

import posixpath
from typing import TYPE_CHECKING

from sourcebook_indexer.base.errors import NotFound, SourcebookError, did_you_mean, quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_service.tools.code.left_out import left_out, why_left_out
from sourcebook_service.tools.tool import Context

if TYPE_CHECKING:
    from sourcebook_indexer.snapshot.files import Snapshot


def source_of(context: Context, project: str) -> tuple[Bundle, "Snapshot"]:
    bundle = context.projects.pick(project)
    return bundle, bundle.snapshot.without(context.private_files)


def existing_path(context: Context, bundle: Bundle, snapshot: "Snapshot", typed: str) -> str:
    """A file or a folder, as the snapshot spells it; the root is the empty path."""
    path = posixpath.normpath(typed).lstrip("/")
    if path in ("", "."):
        return ""
    if snapshot.ranges(path):
        return path
    if snapshot.ranges(linked := bundle.follow_links(path)):
        return linked
    if typed.startswith("/") or path.partition("/")[0] == "..":
        raise SourcebookError(
            f"{quoted(typed)} is outside the snapshot. Paths start at the project's root."
            + _near(context, snapshot, path)
        )
    raise NotFound(
        why_left_out(bundle, path)
        or f"no file or folder {quoted(typed)}.{_near(context, snapshot, path)}"
        + left_out(context, bundle, path)
    )


def existing_file(context: Context, bundle: Bundle, snapshot: "Snapshot", typed: str) -> str:
    if (path := existing_path(context, bundle, snapshot, typed)) not in snapshot:
        raise SourcebookError(
            f"{quoted(typed or '.')} is a folder. List it with {context.spell('code__ls')}."
        )
    return path


def _near(context: Context, snapshot: "Snapshot", path: str) -> str:
    files = snapshot.paths()
    folders = {file.rpartition("/")[0] for file in files}
    for folder in list(folders):
        while (folder := folder.rpartition("/")[0]) not in folders:
            folders.add(folder)
    choices = [*files, *sorted(folders - {""})]
    ending = f"/{posixpath.basename(path)}"
    namesakes = [choice for choice in choices if choice.endswith(ending) or f"/{path}".endswith(f"/{choice}")]
    tails = [choice for choice in namesakes if path.endswith(choice)]
    return (
        (tails and f" Did you mean one of: {max(tails, key=len)}?")
        or did_you_mean(path, namesakes)
        or did_you_mean(path, choices)
        or f" Look for it with {context.spell('code__find')} or {context.spell('code__ls')}."
    )
