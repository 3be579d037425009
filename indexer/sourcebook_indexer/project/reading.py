"""Reads a file into the one form that a bundle stores: UTF-8, `\\n` line ends, secrets masked."""

import os
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sourcebook_indexer.project.model import (
    MAX_FILE_BYTES,
    Omission,
    ProjectFile,
    Reason,
    UncertainText,
    size_limit,
)

if TYPE_CHECKING:
    from sourcebook_indexer.base.isolation import Pool

PDF_SECONDS, PDF_BYTES = 60, 2 << 30

# A file may have been swapped for a link or a pipe since it was listed.
_PLAIN_FILES_ONLY = os.O_NOFOLLOW | os.O_NONBLOCK
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# Inside a JSON string these quotes would be escaped, so only a key matches. Widgets hold outputs too.
_OUTPUTS = re.compile(r'"(?:outputs|attachments|widgets)"\s*:\s*(?=[\[{])')


def read_file(file: ProjectFile) -> bytes | UncertainText | Omission:
    # Both are slow to import, and an unchanged project reads nothing.
    from sourcebook_indexer.base.secrets import mask_secrets
    from sourcebook_indexer.base.text import decode_with_encoding

    try:
        data = _read(file.location, -1)
    except OSError:
        return Omission(file.path, Reason.UNREADABLE)
    if len(data) > size_limit(file.path):
        return Omission(file.path, Reason.TOO_LARGE)
    if data.startswith(_LFS_POINTER):
        return Omission(file.path, Reason.LFS)
    if file.path.lower().endswith(".pdf"):
        pages = _pdf_text(file.path, data)
        return pages if isinstance(pages, Omission) else mask_secrets(pages)
    encoding, text = decode_with_encoding(data)
    if _is_binary(text):
        return Omission(file.path, Reason.BINARY)
    if file.path.lower().endswith(".ipynb") and len(text := _without_outputs(text)) > MAX_FILE_BYTES:
        return Omission(file.path, Reason.TOO_LARGE)
    stored = mask_secrets(text.encode(errors="replace"))
    if not encoding.startswith("utf") and not text.isascii():
        return UncertainText(stored, f"read as {encoding}, not as UTF-8")
    if "\ufffd" in text and "\ufffd".encode(encoding) not in data:
        return UncertainText(stored, f"some bytes are not {encoding.upper()}, and were lost")
    return stored


def _pdf_text(path: str, data: bytes) -> bytes | Omission:
    from sourcebook_indexer.base.isolation import JobStopped

    try:
        job = "sourcebook_indexer.formats.pdf:extract"
        pdf = _pdf_readers().run(job, data, MAX_FILE_BYTES, seconds=PDF_SECONDS)
    except (JobStopped, ChildProcessError):
        return Omission(path, Reason.PDF_STOPPED)
    text: bytes = pdf.text.encode()
    faults = {
        Reason.PDF_ENCRYPTED: pdf.is_encrypted,
        Reason.PDF_DAMAGED: pdf.is_damaged,
        Reason.PDF_FIGURE: pdf.is_figure,
        Reason.PDF_NO_TEXT: not text,
        Reason.TOO_LARGE: len(text) > MAX_FILE_BYTES,
    }
    return next((Omission(path, reason) for reason, applies in faults.items() if applies), text)


@cache
def _pdf_readers() -> "Pool":
    from sourcebook_indexer.base.isolation import Pool

    return Pool(long_job_seconds=1, max_bytes=PDF_BYTES)


def _is_binary(text: str) -> bool:
    """Source may hold a NUL in a string, but other control characters seldom come with it."""
    return "\0" in text and len(re.findall("[\0-\x08\x0e-\x1a]", text)) > 1 + len(text) // 100


def _without_outputs(notebook: str) -> str:
    """Empties each cell's outputs, and leaves every other line where it is in the file."""
    import json

    decoder, kept, position = json.JSONDecoder(strict=False), [], 0
    while key := _OUTPUTS.search(notebook, position):
        start = key.end()
        try:
            end = decoder.raw_decode(notebook, start)[1]
        except (ValueError, RecursionError):
            end = len(notebook)  # where a broken output ends is unknown
        closing = "]" if notebook[start] == "[" else "}"
        kept += [notebook[position : start + 1], "\n" * notebook.count("\n", start, end), closing]
        position = end
    return "".join([*kept, notebook[position:]])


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


def file_stamp(path: Path) -> object:
    """Differs once the file is written, replaced or removed."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size


def _read(location: str | Path, size: int) -> bytes:
    with open(
        location, "rb", 0, opener=lambda path, flags: os.open(path, flags | _PLAIN_FILES_ONLY)
    ) as stream:
        return stream.read(size) or b""
