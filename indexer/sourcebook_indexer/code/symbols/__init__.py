"""Definitions in source code, found on demand: a bundle stores nothing for them."""

from sourcebook_indexer.code.symbols.lookup import find_definitions, outline
from sourcebook_indexer.code.symbols.model import Definition, Name

__all__ = ["Definition", "Name", "find_definitions", "outline"]
