"""The one masker of values that are known to be secret, in whichever spelling a copy has."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from sourcebook_indexer.base.secrets.values import Span

SHORTEST_INSIDE_TEXT = 4
SHORTEST_INSIDE_WORD = 8


class KnownSecrets:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._values: set[str] = set()
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        """By a value's first characters, so that a search takes no longer for many values than for one."""
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str) -> None:
        for text in {secret, unquote(secret)} - {""}:
            for spelling in (text, quote(text, safe="", errors="replace"), json.dumps(text)[1:-1]):
                self._values.add(spelling)
                self._lengths[spelling[:SHORTEST_INSIDE_TEXT]].add(len(spelling))

    def __contains__(self, text: str) -> bool:
        return text in self._values

    def copies(self, text: str) -> Iterator[Span]:
        for start in self._starts(text):
            for length in self._lengths.get(text[start : start + SHORTEST_INSIDE_TEXT], ()):
                end = start + length
                inside_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
                if (length >= SHORTEST_INSIDE_WORD or not inside_word) and text[start:end] in self._values:
                    yield start, end

    def _starts(self, text: str) -> Iterable[int]:
        """A long text is searched for each beginning, and a short one looks up each of its own."""
        if len(self._lengths) > min(len(text) / 20, 200):
            return range(len(text) - SHORTEST_INSIDE_TEXT + 1)
        return (found.start() for head in self._lengths for found in re.finditer(re.escape(head), text))
