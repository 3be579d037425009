"""Looks at files on the disk, and is led astray by no link or pipe."""

import os
from pathlib import Path

from sourcebook_indexer.base.platform import open_plain_file
from sourcebook_indexer.project.model import (
    MAX_FILE_BYTES,
)


def inside(root: Path, path: str | Path) -> str | None:
    """Where `path` leads once links are followed, from the root, which is `.`; None if that is outside."""
    target = Path(os.path.realpath(root / path))
    return target.relative_to(root).as_posix() if target.is_relative_to(root) else None


def peek(location: str | Path, size: int = MAX_FILE_BYTES) -> bytes:
    """The start of a file that discovery wants to look at; empty unless it is a plain, readable file."""
    try:
        return read_plain_file(location, size)
    except OSError:
        return b""


def peek_text(location: str | Path, size: int = MAX_FILE_BYTES) -> str:
    if not (data := peek(location, size)):
        return ""
    from sourcebook_indexer.base.text import decode

    return decode(data)


def file_stamp(path: Path) -> object:
    """Differs once the file is written, replaced or removed."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size


def read_plain_file(location: str | Path, size: int) -> bytes:
    # A file may have been swapped for a link or a pipe since it was listed.
    with open(location, "rb", 0, opener=open_plain_file) as stream:
        return stream.read(size) or b""
