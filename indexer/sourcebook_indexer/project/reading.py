"""Reads a file into the one form that a bundle stores: UTF-8, `\\n` line ends, secrets masked."""

import os
from pathlib import Path

from sourcebook_indexer.formats.readers import HTML_EXTENSIONS
from sourcebook_indexer.project.model import MAX_FILE_BYTES, Omission, ProjectFile, Reason

# A file may have been swapped for a link or a pipe since it was listed.
_PLAIN_FILES_ONLY = os.O_NOFOLLOW | os.O_NONBLOCK


def read_file(file: ProjectFile) -> bytes | Omission:
    # Both are slow to import, and an unchanged project reads nothing.
    from sourcebook_indexer.base.secrets import mask_secrets
    from sourcebook_indexer.base.text import decode

    try:
        data = _read(file.location, -1)
    except OSError:
        return Omission(file.path, Reason.UNREADABLE)
    if len(data) > MAX_FILE_BYTES:
        return Omission(file.path, Reason.TOO_LARGE)
    text = decode(data, is_html=file.path.lower().endswith(HTML_EXTENSIONS))
    if "\0" in text:
        return Omission(file.path, Reason.BINARY)
    return mask_secrets(text.encode(errors="replace"))


def inside(root: Path, path: str | Path) -> str | None:
    """Where `path` leads once links are followed, from the root, which is `.`; None if that is outside."""
    target = Path(os.path.realpath(root / path))
    return target.relative_to(root).as_posix() if target.is_relative_to(root) else None


def peek(location: str | Path, size: int = MAX_FILE_BYTES) -> bytes:
    """The start of a file that discovery wants to look at; empty unless it is a plain, readable file."""
    try:
        return _read(location, size)
    except OSError:
        return b""


def peek_text(location: str | Path, size: int = MAX_FILE_BYTES) -> str:
    if not (data := peek(location, size)):
        return ""
    from sourcebook_indexer.base.text import decode

    return decode(data)


def _read(location: str | Path, size: int) -> bytes:
    with open(
        location, "rb", 0, opener=lambda path, flags: os.open(path, flags | _PLAIN_FILES_ONLY)
    ) as stream:
        return stream.read(size) or b""
