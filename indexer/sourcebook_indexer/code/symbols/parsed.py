"""The definitions in a piece of source, remembered by its content."""

import importlib
import threading
from collections import OrderedDict
from typing import NamedTuple

from xxhash import xxh3_128_intdigest

from sourcebook_indexer.code.symbols.languages import Language
from sourcebook_indexer.code.symbols.model import Definition

MAX_REMEMBERED_DEFINITIONS = 30_000


class Parsed(NamedTuple):
    definitions: list[Definition]
    """In order, without paths, and with lines counted from the piece's start."""
    has_error: bool


class _Memory:
    """Forgets the least recently used pieces."""

    def __init__(self) -> None:
        self._pieces: OrderedDict[tuple[str, int], Parsed] = OrderedDict()
        self._weight = 0
        self._lock = threading.Lock()

    def parsed(self, language: Language, source: bytes) -> Parsed:
        key = language.grammar, xxh3_128_intdigest(source)
        with self._lock:
            if key in self._pieces:
                self._pieces.move_to_end(key)
                return self._pieces[key]
        parsed = _parse(language, source)
        with self._lock:
            if key not in self._pieces and len(parsed.definitions) < MAX_REMEMBERED_DEFINITIONS:
                self._pieces[key] = parsed
                self._weight += len(parsed.definitions) + 1
            while self._weight > MAX_REMEMBERED_DEFINITIONS:
                self._weight -= len(self._pieces.popitem(last=False)[1].definitions) + 1
        return parsed


def _parse(language: Language, source: bytes) -> Parsed:
    from sourcebook_indexer.code.symbols.syntax import parse
    from sourcebook_indexer.code.symbols.walker import Walker

    grammar = importlib.import_module(f"{__package__}.grammars.{language.rules}")
    # `prepare` keeps every offset, so names and signatures are still read from the real text.
    root = parse(language.grammar, grammar.prepare(source) if hasattr(grammar, "prepare") else source)
    return Parsed(Walker(source, grammar.RULES).walk(root), root.has_error)


parsed = _Memory().parsed
