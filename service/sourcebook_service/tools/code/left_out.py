"""What an empty answer says about the files that are not in the bundle."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain

from sourcebook_indexer.base.errors import quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.project.model import REMEDIES, Reason
from sourcebook_service.tools.tool import Context

NAMED_REASONS = 3

_OF_TOOLS = re.compile(r"(?:^|/)(?:\.[^/]*|__pycache__|py\.typed|[^/]+\.dist-info)/?$")


def left_out(
    context: Context, bundle: Bundle, folder: str = "", globs: Sequence[str] = (), *, code: bool = False
) -> str:
    """Sentences, with a space before them, on what was left out and could hold the answer; or nothing.

    `code` is for an answer that only source code can hold.
    """
    examples: list[str] = []
    for reason in REMEDIES:
        if code and reason in (Reason.DATA, Reason.OTHER):
            continue
        paths = _selected(bundle.omitted_paths.get(reason, []), folder, globs)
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


def why_left_out(bundle: Bundle, path: str) -> str:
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
