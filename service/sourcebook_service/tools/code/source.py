"""What the code tools share: the snapshot that a caller may see, and what to say of a path it lacks."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from sourcebook_indexer.base.errors import NotFound, SourcebookError, did_you_mean, quoted
from sourcebook_indexer.base.filenames import as_listed
from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.project.model import REMEDIES, Reason
from sourcebook_service.tools.tool import Context

if TYPE_CHECKING:
    from sourcebook_indexer.snapshot.files import Snapshot

NAMED_REASONS = 3
_OF_TOOLS = lazy_regex(r"(?:^|/)(?:\.[^/]*|__pycache__|py\.typed|[^/]+\.dist-info)/?$")


def source_of(context: Context, project: str) -> tuple[Bundle, "Snapshot"]:
    bundle = context.projects.pick(project)
    return bundle, bundle.snapshot.without(context.private_files)


def snapshot_path(snapshot: "Snapshot", typed: str) -> str:
    """Takes either kind of slash, and either Unicode form."""
    path = posixpath.normpath(typed).lstrip("/")
    if ("\\" in path or not path.isascii()) and not snapshot.ranges(path):
        path = as_listed(posixpath.normpath(path.replace("\\", "/")).lstrip("/"), snapshot.names)
    return "" if path == "." else path


def existing_path(context: Context, bundle: Bundle, snapshot: "Snapshot", typed: str) -> str:
    """A file or a folder, as the snapshot spells it; the root is the empty path."""
    if not (path := snapshot_path(snapshot, typed)) or snapshot.ranges(path):
        return path
    if snapshot.ranges(linked := bundle.follow_links(path)):
        return linked
    if re.match(r"(?:[A-Za-z]:)?[/\\]", typed) or path.partition("/")[0] == "..":
        raise SourcebookError(
            f"{quoted(typed)} is outside the snapshot. Paths start at the project's root."
            + _near(context, snapshot, path)
        )
    raise NotFound(
        _why_left_out(bundle, path)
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


def left_out(
    context: Context, bundle: Bundle, folder: str = "", globs: Sequence[str] = (), *, code: bool = False
) -> str:
    """Sentences, with a space before them, on what was left out and could hold the answer; or nothing.

    `code` is for an answer that only source code can hold.
    """
    examples: list[str] = []
    for reason in REMEDIES:
        if reason not in bundle.omitted_paths or (code and reason in (Reason.DATA, Reason.OTHER)):
            continue
        paths = _selected(bundle.omitted_paths[reason], folder, globs)
        likely = (path for path in paths if not _OF_TOOLS.search(path) or (globs and path[-1] != "/"))
        if path := next((path for path in likely if not _is_private(context, path)), None):
            # A file that the globs match says more than a folder that might hold one.
            place = 0 if globs and path[-1] != "/" else len(examples)
            why = "; ".join(filter(None, (reason, _remedy(bundle, reason))))
            examples.insert(place, f"{quoted(path)} ({why})")
    advice = (
        f" It may be in files that were left out, such as {', '.join(examples[:NAMED_REASONS])}."
        " `sourcebook info --all` lists them."
    )
    return (advice if examples else "") + _lack_of_source(bundle)


def _why_left_out(bundle: Bundle, path: str) -> str:
    for omission in bundle.omissions():
        if omission.path == path or (omission.path.endswith("/") and f"{path}/".startswith(omission.path)):
            remedy = _remedy(bundle, omission.reason)
            advice = f" To add it, {remedy} and index again." if remedy else ""
            return f"{quoted(omission.path)} was left out of the bundle: {omission.reason}.{advice}"
    return ""


def _remedy(bundle: Bundle, reason: str) -> str:
    """A package's release is indexed as it was published, and its `sourcebook.yaml` is not read."""
    is_release = bundle.manifest.origin.startswith(f"{bundle.manifest.ecosystem}:")
    return "" if is_release and reason != Reason.TEST else REMEDIES.get(reason, "")


def _selected(paths: list[str], folder: str, globs: Sequence[str]) -> Iterator[str]:
    if not (folder or globs):
        return iter(paths)
    from sourcebook_indexer.grep.globs import compile_globs
    from sourcebook_indexer.snapshot.files import AFTER_SLASH

    if folder:
        paths = paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, folder + AFTER_SLASH)]
    selected = iter(paths)
    if paths and (wanted := [glob for glob in globs if not glob.startswith("!")]):
        text = "\n".join([*paths, ""]).encode()
        matching = compile_globs(wanted, folder).lines(text, 0, len(text), {None})
        # What a folder holds is unknown, so any glob may match inside it.
        selected = chain(
            (text[start:end].decode() for start, end in matching), (path for path in paths if path[-1] == "/")
        )
    if paths and (unwanted := [glob[1:] for glob in globs if glob.startswith("!")]):
        excluded = compile_globs(unwanted, folder, with_contents=True)
        return (path for path in selected if not excluded.first_span(path.encode()))
    return selected


def _is_private(context: Context, path: str) -> bool:
    return any(
        file.as_posix().endswith(f"/{path}") or file.as_posix() == path for file in context.private_files
    )


def _lack_of_source(bundle: Bundle) -> str:
    if bundle.manifest.counts.source_files:
        return ""
    return (
        " This bundle has documents but no source code. To get one that has, run `sourcebook index` on the"
        " project's repository or on python:DIST."
    )
