"""Runs whatever uses tree-sitter in a process of its own, for a time that suits the file's size."""

from typing import Any

from sourcebook_indexer.base.isolation import JobStopped, Pool

BASE_SECONDS = 1.0
SECONDS_PER_BYTE = 3e-6
MAX_SECONDS = 5.0

Unparsable = JobStopped

_parsers = Pool(long_job_seconds=BASE_SECONDS)


def isolated(job: str, source: bytes, *arguments: object) -> Any:
    """What the function `module:name` returns for the source and the arguments. Raises `Unparsable`."""
    seconds = min(BASE_SECONDS + len(source) * SECONDS_PER_BYTE, MAX_SECONDS)
    return _parsers.run(job, source, *arguments, seconds=seconds)
