"""Unpacks a zip or tar file. It yields plain files only, all inside one folder, and no more than a limit."""

import lzma
import os
import posixpath
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.project.model import Omission, Reason, printable
from sourcebook_indexer.store.manifest import MANIFEST, bundle_entries

MAX_BYTES = 2 * 1024**3
MAX_ENTRIES = 200_000

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)
# What macOS adds to the archives that it makes.
_FINDER = re.compile(r"(?:^|/)(?:__MACOSX/|\._[^/]*$|\.DS_Store$)")


class _Entry(NamedTuple):
    path: str
    size: int
    is_folder: bool
    open: Callable[[], IO[bytes] | None] | None
    """None for a link or a device."""


def unpack(file: Path, folder: Path) -> tuple[Path, list[Omission]]:
    """Returns the innermost folder that holds all the files, and what was not unpacked."""
    with _files(file) as entries:
        top = _common_folder(entries)
        for entry in entries:
            if entry.open and (stream := entry.open()):
                (target := folder / entry.path).parent.mkdir(parents=True, exist_ok=True)
                with stream, target.open("wb") as written:
                    shutil.copyfileobj(stream, written)
    skipped = [printable(entry.path.removeprefix(top)) for entry in entries if not entry.open]
    (folder / top).mkdir(parents=True, exist_ok=True)
    return folder / top, [Omission(path, Reason.SPECIAL) for path in skipped]


def is_bundle(file: Path) -> bool:
    with _files(file) as entries:
        top = _common_folder(entries)
    names = {entry.path.removeprefix(top).partition("/")[0] for entry in entries}
    return MANIFEST in names and MANIFEST in bundle_entries(names)


def _common_folder(entries: list[_Entry]) -> str:
    common = posixpath.commonpath([posixpath.dirname(entry.path) for entry in entries] or [""])
    return f"{common}/" if common else ""


@contextmanager
def _files(file: Path) -> Iterator[list[_Entry]]:
    """The whole listing is checked before anything is written."""
    try:
        # A tar file may end in a zip file, and a zip file is known by its end.
        if tarfile.is_tarfile(file):
            with tarfile.open(file) as tar:
                entries = (
                    _Entry(
                        each.name,
                        each.size,
                        each.isdir(),
                        partial(tar.extractfile, each) if each.isfile() else None,
                    )
                    for each in tar
                )
                yield list(_checked(file, entries))
        else:
            with zipfile.ZipFile(file) as zipped:
                yield list(_checked(file, (_zip_entry(zipped, each) for each in zipped.infolist())))
    # The zip module raises RuntimeError for a password, and for a compression that it lacks.
    except (*_DAMAGE, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SourcebookError(
            f"cannot unpack {file}: {cause}. Download it again, or index it unpacked."
        ) from None


def _zip_entry(zipped: zipfile.ZipFile, info: zipfile.ZipInfo) -> _Entry:
    is_link = stat.S_ISLNK(info.external_attr >> 16)
    is_folder = info.filename.endswith(("/", "\\"))
    return _Entry(info.filename, info.file_size, is_folder, None if is_link else partial(zipped.open, info))


def _checked(file: Path, entries: Iterator[_Entry]) -> Iterator[_Entry]:
    total = 0
    for count, entry in enumerate(entries, 1):
        total += entry.size
        if total > MAX_BYTES or count > MAX_ENTRIES:
            raise SourcebookError(
                f"{file} unpacks to over {MAX_BYTES // 1024**3} GiB or {MAX_ENTRIES:,} files. "
                "Unpack it yourself, and index the folder."
            )
        # Windows' rules find `..`, a root or a drive behind either kind of slash.
        path = PureWindowsPath(entry.path)
        if path.anchor or ".." in path.parts or (os.name == "nt" and ":" in entry.path):
            shown = quoted(printable(entry.path))
            raise SourcebookError(
                f"{file} has an entry that leads out of its folder, {shown}. Nothing was unpacked."
            )
        # A `.git` would give the files some other repository's settings.
        if not entry.is_folder and ".git" not in path.parts and not _FINDER.search(path.as_posix()):
            yield entry._replace(path=path.as_posix())
