"""What an opener is told, besides the source itself."""

from pathlib import Path

import msgspec

from sourcebook_indexer.base.progress import Progress, silent


class Request(msgspec.Struct, frozen=True, kw_only=True):
    scratch: Path
    """An empty folder, which lasts until the build ends."""
    ref: str | None = None
    tests: bool = False
    python: str | None = None
    out: Path | None = None
    """Where the build writes."""
    progress: Progress = silent
