"""Files in, bundle out, and queries on a bundle. Knows no HTTP, MCP or terminal."""

from typing import TYPE_CHECKING

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.library.opening import open_bundle

if TYPE_CHECKING:
    from sourcebook_indexer.builder.stages import build

__version__ = "0.1.0"
__all__ = ["Bundle", "SourcebookError", "build", "open_bundle"]


def __getattr__(name: str) -> object:
    # Building needs libraries that a cold search should not wait for.
    if name == "build":
        from sourcebook_indexer.builder.stages import build

        return build
    raise AttributeError(name)
