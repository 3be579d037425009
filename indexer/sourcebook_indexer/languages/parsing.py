"""Runs whatever uses tree-sitter in a process of its own, for a time that suits the file's size."""

from collections.abc import Sequence
from typing import Any

import msgspec

from sourcebook_indexer.base.isolation import JobStopped, Pool
from sourcebook_indexer.languages.model import ParsedFile

BASE_SECONDS = 1.0
SECONDS_PER_BYTE = 3e-6
MAX_SECONDS = 5.0

Unparsable = JobStopped

_parsers = Pool(long_job_seconds=BASE_SECONDS)


def isolated(job: str, source: bytes, *arguments: object) -> Any:
    """What the function `module:name` returns for the source and the arguments. Raises `Unparsable`."""
    seconds = min(BASE_SECONDS + len(source) * SECONDS_PER_BYTE, MAX_SECONDS)
    return _parsers.run(job, source, *arguments, seconds=seconds)


def parse_files(files: Sequence[tuple[str, bytes]]) -> list[bytes | None]:
    """For each path and its UTF-8 source, a packed `ParsedFile`, or None if it hangs or crashes the parser.

    Small files are best sent some hundred kilobytes at a time.
    """
    seconds = BASE_SECONDS + sum(len(source) for _, source in files) * SECONDS_PER_BYTE
    try:
        packed: list[bytes | None] = _parsers.run(f"{__package__}.extraction:pack", files, seconds=seconds)
    except JobStopped:
        return [parse_files([file])[0] for file in files] if len(files) > 1 else [None]
    return packed


def parse_file(path: str, source: bytes) -> ParsedFile | None:
    packed = parse_files([(path, source)])[0]
    return None if packed is None else unpack(packed)


unpack = msgspec.msgpack.Decoder(ParsedFile).decode
