"""Unpacks a zip or tar file. It yields plain files only, all inside one folder, and no more than a limit."""

import lzma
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
from pathlib import Path
from typing import IO, NamedTuple

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.base.filenames import MAX_NAME_BYTES, DiskLayout, folded, unescaped
from sourcebook_indexer.base.platform import long_path
from sourcebook_indexer.project.model import Omission, Reason, printable
from sourcebook_indexer.store.manifest import MANIFEST, bundle_entries

MAX_BYTES = 2 * 1024**3
MAX_ENTRIES = 200_000
MAX_PATH_CHARACTERS = 800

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
    layout, skipped = DiskLayout(), []
    with _files(file) as entries:
        top = _common_folder(entries)
        for entry in entries:
            place = layout.place(entry.path) if len(entry.path) <= MAX_PATH_CHARACTERS else ""
            if not place or max(map(len, place.encode().split(b"/"))) > MAX_NAME_BYTES:
                skipped.append(Omission(printable(entry.path.removeprefix(top)), Reason.LONG_NAME))
            elif entry.open and (stream := entry.open()):
                (target := Path(long_path(folder), place)).parent.mkdir(parents=True, exist_ok=True)
                with stream, target.open("wb") as written:
                    shutil.copyfileobj(stream, written)
            else:
                skipped.append(Omission(printable(entry.path.removeprefix(top)), Reason.SPECIAL))
        root = folder / (top and layout.place(top[:MAX_PATH_CHARACTERS].rpartition("/")[0]))
        root.mkdir(parents=True, exist_ok=True)
    return root, skipped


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
        steps = [step for step in re.split(r"[/\\]", entry.path) if step not in ("", ".")]
        if ".." in steps or re.match(r"(?:[A-Za-z]:)?[/\\]", entry.path):
            shown = quoted(printable(entry.path))
            raise SourcebookError(
                f"{file} has an entry that leads out of its folder, {shown}. Nothing was unpacked."
            )
        # A `.git` would give the files some other repository's settings.
        is_of_git, path = ".git" in map(folded, map(unescaped, steps)), "/".join(steps)
        if path and not (entry.is_folder or is_of_git or _FINDER.search(path)):
            yield entry._replace(path=path)
