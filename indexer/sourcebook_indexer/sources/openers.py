"""Opens what `sourcebook index` was given: a folder, a git URL or `python:DIST`.

Each kind's modules are imported on use, so that an unchanged folder is passed over quickly.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.project.model import UNPRINTABLE, Project
from sourcebook_indexer.project.remotes import parse_remote, without_credentials
from sourcebook_indexer.sources.folder import describe_folder

DISTRIBUTION = "python:"


@contextmanager
def open_source(
    source: str,
    *,
    name: str | None = None,
    version: str | None = None,
    ref: str | None = None,
    tests: bool = False,
    python: str | None = None,
    out: Path | None = None,
) -> Iterator[Project]:
    """The project's files can be read until the context ends. `out` is where the build writes."""
    folder = Path(os.path.realpath(os.path.expanduser(source)))
    is_folder = bool(source) and os.path.isdir(folder)
    with ExitStack() as cleanup:
        if is_folder and ref is None:
            project = describe_folder(folder, tests=tests, out=out)
        else:
            scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sourcebook-"))).resolve()
            if source.startswith(DISTRIBUTION) and not is_folder:
                project = _open_distribution(source, ref, python, scratch, tests, out)
            else:
                project = _open_commit(folder if is_folder else source, ref, scratch, tests)
        yield replace(
            project,
            name=_checked("name", project.name, name),
            version=_checked("version", project.version, version),
            origin=os.fsencode(project.origin).decode(errors="replace"),
        )


def direct_dependencies(folder: Path, python: str | None) -> list[str]:
    """As sources. One that is not installed is listed too, and fails on its own when it is opened."""
    from sourcebook_indexer.sources.python.dependencies import dependency_names
    from sourcebook_indexer.sources.python.environment import find_environment

    return [DISTRIBUTION + name for name in dependency_names(folder, find_environment(python).python_version)]


def _open_distribution(
    source: str, ref: str | None, python: str | None, scratch: Path, tests: bool, out: Path | None
) -> Project:
    from sourcebook_indexer.sources.python.distribution import describe_distribution
    from sourcebook_indexer.sources.python.environment import find_environment

    if ref is not None:
        raise SourcebookError(f"--ref is for git repositories; {source} is read at its installed version.")
    wanted = source.removeprefix(DISTRIBUTION)
    return describe_distribution(wanted, find_environment(python), scratch, tests=tests, out=out)


def _open_commit(source: Path | str, ref: str | None, scratch: Path, tests: bool) -> Project:
    from sourcebook_indexer.sources.git import check_out, check_out_local

    if isinstance(source, Path):
        commit = check_out_local(source, ref, scratch)
    else:
        commit = check_out(_checked_url(source), ref, scratch)
    return replace(describe_folder(scratch, tests=tests), fingerprint=commit)


def _checked_url(source: str) -> str:
    url = source.removeprefix("git+")
    if url.startswith("-") or parse_remote(url) is None:
        problem = "is a file" if os.path.isfile(url) else "does not exist"
        raise SourcebookError(
            f"{quoted(without_credentials(url))} {problem}. Give a folder, a git URL or python:DIST."
        )
    return url


def _checked(what: str, found: str, given: str | None) -> str:
    text = (found if given is None else given).strip()
    if not text or UNPRINTABLE.search(text):
        raise SourcebookError(f"the {what} {text!r} is empty or unprintable. Set another with --{what}.")
    return text
