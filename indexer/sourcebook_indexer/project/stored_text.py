"""Reads a file into the one form that a bundle stores: UTF-8, `\\n` line ends, secrets masked."""

import json
import re

from sourcebook_indexer.base.isolation import JobStopped, Pool
from sourcebook_indexer.base.secrets import mask_secrets
from sourcebook_indexer.base.text import decode_with_encoding
from sourcebook_indexer.project.model import (
    MAX_FILE_BYTES,
    Omission,
    ProjectFile,
    Reason,
    UncertainText,
    size_limit,
)
from sourcebook_indexer.project.reading import read_plain_file

PDF_SECONDS, PDF_BYTES = 60, 2 << 30
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# Inside a JSON string these quotes would be escaped, so only a key matches. Widgets hold outputs too.
_OUTPUTS = re.compile(r'"(?:outputs|attachments|widgets)"\s*:\s*(?=[\[{])')

_pdf_readers = Pool(long_job_seconds=1, max_bytes=PDF_BYTES)


def read_file(file: ProjectFile) -> bytes | UncertainText | Omission:
    try:
        data = read_plain_file(file.location, -1)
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
    try:
        job = "sourcebook_indexer.formats.pdf:extract"
        pdf = _pdf_readers.run(job, data, MAX_FILE_BYTES, seconds=PDF_SECONDS)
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


def _is_binary(text: str) -> bool:
    """Source may hold a NUL in a string, but other control characters seldom come with it."""
    return "\0" in text and len(re.findall("[\0-\x08\x0e-\x1a]", text)) > 1 + len(text) // 100


def _without_outputs(notebook: str) -> str:
    """Empties each cell's outputs, and leaves every other line where it is in the file."""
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
