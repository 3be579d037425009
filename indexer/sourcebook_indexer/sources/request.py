"""What an opener is told, besides the source itself."""

from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec

from sourcebook_indexer.base.progress import Progress, silent
from sourcebook_indexer.project.model import Fetched


class Earlier(msgspec.Struct, frozen=True):
    """What the bundle that is being rebuilt had fetched."""

    fetched: Mapping[str, Fetched] = {}
    text: Callable[[str], str] = lambda path: ""


class Request(msgspec.Struct, frozen=True, kw_only=True):
    scratch: Path
    """An empty folder, which lasts until the build ends."""
    ref: str | None = None
    tests: bool = False
    guides: bool = False
    python: str | None = None
    out: Path | None = None
    """Where the build writes."""
    progress: Progress = silent
    earlier: Callable[[str, str, str], Earlier] = lambda name, version, origin: Earlier()
