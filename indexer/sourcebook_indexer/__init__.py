"""Files in, bundle out, and queries on a bundle. Knows no HTTP, MCP or terminal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sourcebook_indexer.base.errors import SourcebookError
    from sourcebook_indexer.builder.stages import build
    from sourcebook_indexer.bundle import Bundle
    from sourcebook_indexer.library.opening import open_bundle

__version__ = "0.1.0"
__all__ = ["Bundle", "SourcebookError", "build", "open_bundle"]

_MODULES = {
    "Bundle": "bundle",
    "SourcebookError": "base.errors",
    "build": "builder.stages",
    "open_bundle": "library.opening",
}


def __getattr__(name: str) -> object:
    # Every import of a module here passes this way, and should load only what it needs.
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
