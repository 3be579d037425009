"""The documents' own words, for correcting a typo and finishing a word.

`docs/words.json` maps a first letter, in lower case, to the words that start with it, as most often spelt,
between spaces, the commonest first. Whoosh's terms are stems, which could not be shown to anyone.
"""

from collections import Counter, defaultdict
from functools import cached_property
from itertools import islice
from pathlib import Path

import msgspec

from sourcebook_indexer.search.analysis import DEFINED, is_unspaced, plain
from sourcebook_indexer.store.parts import Parts

WORDS = "docs/words.json"
LENGTHS = range(3, 61)


def write_vocabulary(generation: Path, words: Counter[str]) -> None:
    uses: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for word, count in words.most_common():
        if word.startswith(DEFINED) or is_unspaced(word):
            continue
        word = plain(word).lstrip("-")
        for name in (word, *word.split(".")) if "." in word else (word,):
            if len(name) in LENGTHS and not name[0].isdigit() and " " not in name:
                spelling = spellings.setdefault(name.lower(), name.lower() if name.istitle() else name)
                uses[spelling] = uses.get(spelling, 0) + count
    by_letter = defaultdict(list)
    for spelling, _ in uses.most_common():
        by_letter[spelling[0].lower()].append(spelling)
    (generation / WORDS).write_bytes(msgspec.json.encode({k: " ".join(v) for k, v in by_letter.items()}))


class Vocabulary:
    def __init__(self, parts: Parts) -> None:
        self._part = parts[WORDS]
        self._split: dict[str, tuple[list[str], list[str]]] = {}

    @cached_property
    def _by_letter(self) -> dict[str, str]:
        return msgspec.json.decode(self._part.read(), type=dict[str, str])

    def _starting(self, letter: str) -> tuple[list[str], list[str]]:
        """As spelt, and in lower case."""
        if letter not in self._split:
            if not (joined := self._by_letter.get(letter)):
                return [], []
            self._split[letter] = joined.split(" "), joined.lower().split(" ")
        return self._split[letter]

    def nearest(self, word: str, slips: int) -> tuple[int, str] | None:
        """The fewest slips that lead to a word, and the commonest such word.

        Another first letter makes another word far more often than a typo, unless two letters were swapped.
        """
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extractOne

        spellings, lowered = self._starting(word[0])
        if found := extractOne(word, lowered, scorer=OSA.distance, score_cutoff=slips):
            return int(found[1]), spellings[found[2]]
        spellings, lowered = self._starting(word[1])
        swapped = word[1] + word[0] + word[2:]
        return (1, spellings[lowered.index(swapped)]) if swapped in lowered else None

    def completions(self, start: str, limit: int) -> list[str]:
        pairs = zip(*self._starting(start[:1]), strict=True)
        return list(islice((spelling for spelling, lowered in pairs if lowered.startswith(start)), limit))
