"""An index's own words, for correcting a typo and finishing a word.

`NAME/language` is the code of the language that it is stemmed in besides English, if any.
`NAME/words.json` maps a first letter, in lower case, to the words that start with it,
as most often spelt, between spaces, the commonest first. Terms are stems, which could not be shown.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

import msgspec

from sourcebook_indexer.search.analysis import is_unspaced, plain
from sourcebook_indexer.store.parts import Parts

LENGTHS = range(3, 61)

is_spelt = re.compile(r"[\w-]\D{2,}").fullmatch
"""Tells the words that belong here. One with a digit is never corrected, and some trees have millions."""


def write_vocabulary(generation: Path, name: str, words: Counter[str], language: str) -> None:
    uses: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for word, count in words.most_common():
        if is_unspaced(word):
            continue
        word = plain(word).lstrip("-")
        for part in (word, *word.split(".")) if "." in word else (word,):
            if len(part) in LENGTHS and not part[0].isdigit() and " " not in part:
                spelling = spellings.setdefault(part.lower(), part.lower() if part.istitle() else part)
                uses[spelling] = uses.get(spelling, 0) + count
    by_letter = defaultdict(list)
    for spelling, _ in uses.most_common():
        by_letter[spelling[0].lower()].append(spelling)
    joined = {letter: " ".join(found) for letter, found in by_letter.items()}
    (generation / name).mkdir(exist_ok=True)
    (generation / name / "words.json").write_bytes(msgspec.json.encode(joined))
    (generation / name / "language").write_bytes(language.encode())


class Vocabulary:
    def __init__(self, parts: Parts, name: str) -> None:
        self.language = str(parts[f"{name}/language"].read(), "ascii")
        self._part = parts[f"{name}/words.json"]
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

    @cached_property
    def _lowered(self) -> str:
        return f" {' '.join(self._by_letter.values()).lower()} "

    def containing(self, part: str) -> Iterator[str]:
        """The words, in lower case, that have this inside them."""
        text, end = self._lowered, 0
        while (at := text.find(part, end)) >= 0:
            end = text.index(" ", at)
            yield text[text.rindex(" ", 0, at) + 1 : end]

    def completions(self, start: str, limit: int) -> list[str]:
        pairs = zip(*self._starting(start[:1]), strict=True)
        return list(islice((spelling for spelling, lowered in pairs if lowered.startswith(start)), limit))
