"""Moved to `loader`."""

from sourcebook_indexer.library.loader import DEFAULT_FOLDER

__all__ = ["DEFAULT_FOLDER"]
