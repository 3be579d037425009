"""Opens what `sourcebook index` was given, with the opener of its kind."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from msgspec.structs import replace

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.base.platform import long_path
from sourcebook_indexer.project.model import UNPRINTABLE, Project
from sourcebook_indexer.project.remotes import parse_remote, without_credentials
from sourcebook_indexer.sources.ecosystem import Package
from sourcebook_indexer.sources.folder import describe_folder
from sourcebook_indexer.sources.request import Request

PREFIXES = {"python": "DIST", "npm": "NAME", "go": "MODULE", "cargo": "CRATE", "site": "URL"}
"""Each with what follows it."""

# Imported on use, so that an unchanged folder is passed over quickly.
_OPENERS = {
    "folder": "openers:open_folder",
    "git": "git:open_repository",
    "site": "site.crawl:open_site",
    "archive": "packages:open_archive",
    "package": "packages:open_package",
    **dict.fromkeys(["python", "npm", "go", "cargo"], "packages:open_named"),
}
# Git would take any `word:path` for a host. A real one has a user, or a dot and a repository's path.
_SCP = re.compile(r"[^\s/:]+@[\w.-]+:.+|[\w-]+\.[\w.-]+:(?:.*/.*|.*\.git)")
_ARCHIVE = re.compile(r"(?i).*\.(?:whl|zip|crate|tgz|tar|tar\.gz|tar\.bz2|tar\.xz)", re.DOTALL)
_PREFIX = re.compile(r"([\w.+-]{2,}):(?!//)")


@contextmanager
def open_source(
    source: str | Package, *, name: str | None = None, version: str | None = None, **options: Any
) -> Iterator[Project]:
    """The project's files can be read until the context ends. The options are those of a `Request`."""
    kind = _kind(source, options.get("ref"))
    if options.get("ref") is not None and kind != "git":
        raise SourcebookError(
            "--ref is for git repositories. A package's version follows its name, after `@`."
        )
    if options.get("guides") and kind in ("folder", "git", "site"):
        raise SourcebookError("--guides is for packages, such as python:httpx. This source brings its own.")
    opener: Callable[[Any, Request], Project] = resolve_name(f"{__package__}.{_OPENERS[kind]}")
    temporary = Path(tempfile.gettempdir()).resolve()
    with tempfile.TemporaryDirectory(prefix="sourcebook-", dir=long_path(temporary)) as scratch:
        try:
            project = opener(source, Request(scratch=temporary / Path(scratch).name, **options))
        except OSError as error:
            raise SourcebookError(
                f"cannot open {error.filename or 'the source'}: {error.strerror or error}."
            ) from error
        yield replace(
            project,
            name=_checked("name", project.name, name),
            version=_checked("version", project.version, version),
            origin=os.fsencode(project.origin).decode(errors="replace"),
        )


def open_folder(source: str, request: Request) -> Project:
    folder = Path(os.path.realpath(os.path.expanduser(source)))
    return describe_folder(folder, tests=request.tests, out=request.out)


def is_archive(source: str) -> bool:
    return bool(_ARCHIVE.fullmatch(source)) and os.path.isfile(os.path.expanduser(source))


def _kind(source: str | Package, ref: str | None) -> str:
    if isinstance(source, Package):
        return "package"
    path = os.path.expanduser(source)
    if os.path.isdir(path):
        return "folder" if ref is None else "git"
    if is_archive(source):
        return "archive"
    prefix = _PREFIX.match(source)
    if prefix and prefix[1] in PREFIXES:
        return prefix[1]
    is_address = "://" in source or _SCP.fullmatch(source)
    if is_address and not source.removeprefix("git+").startswith("-") and parse_remote(source):
        return "git"
    known = ", ".join(f"{name}:{operand}" for name, operand in PREFIXES.items())
    if prefix:
        raise SourcebookError(
            f"{quoted(prefix[0])} is no kind of source. The prefixes are {known}. "
            "A repository on a host of that name is ssh://HOST/PATH or USER@HOST:PATH."
        )
    problem = "is a file, and no archive" if os.path.isfile(path) else "does not exist"
    raise SourcebookError(
        f"{quoted(without_credentials(source))} {problem}. Give a folder, an archive, a git URL, {known}."
    )


def _checked(what: str, found: str, given: str | None) -> str:
    text = (found if given is None else given).strip()
    if not text or UNPRINTABLE.search(text):
        raise SourcebookError(f"the {what} {text!r} is empty or unprintable. Set another with --{what}.")
    return text
