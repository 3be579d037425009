"""Finds, without parsing, the lines that might define a name."""

import mmap
import re
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.grep.engine import ANYWHERE, Regex, compile_regex
from sourcebook_indexer.grep.signatures import signatures_of
from sourcebook_indexer.languages.model import Name
from sourcebook_indexer.languages.registry import BY_EXTENSION, Language, language_by_name
from sourcebook_indexer.snapshot.files import TEXT, Snapshot
from sourcebook_indexer.symbols.effort import STEP_COST, Spend
from sourcebook_indexer.symbols.ranking import folded, folder_order

Text = bytes | mmap.mmap

LOOK_BACK_BYTES = 8192
WINDOW_BYTES = 256
"""How far past the name a shape is sought. Beyond that it is quicker to jump to the name's next use."""
KEYWORDS = "class|def|define|enum|fn|func|function|interface|struct|trait|type|union"
AFTER_KEYWORD = re.compile(rf"\b(?:{KEYWORDS}) $".encode())

UNKNOWN, NOT_CODE = -1000, 1 << 30
_known_ranks: WeakKeyDictionary[Snapshot, NDArray[np.int64]] = WeakKeyDictionary()


class Candidates:
    """The files that the prefilter cannot rule out, the likeliest first.

    A common name has tens of thousands. As objects they would take longer to make than to scan.
    """

    def __init__(self, snapshot: Snapshot, name: Name, project: str, under: str, spend: Spend) -> None:
        self._rows = stretches_containing(snapshot, name.last)
        if under:
            self._rows = self._rows[np.isin(self._rows[:, 0], np.concatenate([[], *snapshot.ranges(under)]))]
        spend(len(self._rows) * STEP_COST)
        numbers, firsts, counts = np.unique(self._rows[:, 0], return_index=True, return_counts=True)
        ranks, hints = _ranks(snapshot, numbers), np.zeros(len(numbers), int)
        possible = ranks != NOT_CODE
        for qualifier in name.qualifiers:
            word, paths = folded(qualifier), snapshot.names
            in_path = np.array(
                [word in folded(f"{project}/{paths[each]}") for each in numbers.tolist()], bool
            )
            possible &= in_path | np.isin(numbers, stretches_containing(snapshot, qualifier)[:, 0])
            hints += in_path
        order = np.lexsort((ranks, -hints))
        order = order[possible[order]]
        self.numbers = numbers[order]
        self._firsts, self._stops = firsts[order], (firsts + counts)[order]
        bytes_before = np.append(0, np.cumsum(self._rows[:, 2] - self._rows[:, 1]))
        self.sizes = bytes_before[self._stops] - bytes_before[self._firsts]
        """Of each file's stretches."""

    def stretches(self, position: int) -> list[list[int]]:
        """Rows of the file's number, a start and an end."""
        rows: list[list[int]] = self._rows[self._firsts[position] : self._stops[position]].tolist()
        return rows


def _ranks(snapshot: Snapshot, numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each file's `folder_order` as one number."""
    if (ranks := _known_ranks.get(snapshot)) is None:
        ranks = _known_ranks[snapshot] = np.full(len(snapshot.starts), UNKNOWN)
    for number in numbers[ranks[numbers] == UNKNOWN].tolist():
        path = snapshot.names[number]
        standing, depth = folder_order(path.rpartition("/")[0])
        ranks[number] = standing * 10_000 + depth if language_by_name(path) else NOT_CODE
    return ranks[numbers]


class Lead(NamedTuple):
    doubt: int
    """From 0, for a line that reads like a top-level definition."""
    position: int
    """Of its file among the candidates."""
    path: str
    line_start: int


def promising_files(snapshot: Snapshot, word: str) -> NDArray[np.int64]:
    """The numbers of the only files that can give a lead without doubt."""
    found = [stretches_containing(snapshot, f"{keyword} {word}") for keyword in KEYWORDS.split("|")]
    return np.concatenate(found)[:, 0]


class Scanner:
    def __init__(self, snapshot: Snapshot, word: str) -> None:
        self._snapshot = snapshot
        self._word = word
        # RE2's word boundary knows only ASCII, and not `$` or `~`.
        before, after = (r"\b" if re.match(r"\w", word[at], re.A) else "" for at in (0, -1))
        tail = word.replace("$", r"\$") + after
        self._name = before + tail
        # Starting with a literal, this is found far more quickly than a shape.
        self._needle = compile_regex(tail)
        self._shapes: dict[tuple[str, ...], Regex] = {}

    def leads(self, stretches: list[list[int]], position: int) -> Iterator[Lead]:
        """Of one file."""
        part, word, number = self._snapshot.parts[TEXT], self._word.encode(), stretches[0][0]
        text, file_start, path = part.unverified, self._snapshot.starts[number], self._snapshot.names[number]
        language = BY_EXTENSION[path.rpartition(".")[2]]
        for _, start, end in stretches:
            earliest = max(start - LOOK_BACK_BYTES, file_start)
            part.verify(earliest, end)
            for line_start, line_end in self._shaped_lines(language, text, start, end):
                line, look_from = text[line_start:line_end], max(line_start - LOOK_BACK_BYTES, earliest)
                if not _is_false_lead(language, line, text, look_from, line_start):
                    yield Lead(_doubt(line, word), position, path, line_start - file_start)

    def _shaped_lines(
        self, language: Language, text: Text, start: int, end: int
    ) -> Iterator[tuple[int, int]]:
        while (found := self._needle.Match(ANYWHERE, text, start, end)[0][0]) >= 0:
            start = text.rfind(b"\n", start, found) + 1 or start
            stop = text.find(b"\n", min(found + WINDOW_BYTES, end - 1), end)
            if (found := self._shape(language).Match(ANYWHERE, text, start, stop)[0][0]) >= 0:
                stop = text.find(b"\n", found, end)
                yield text.rfind(b"\n", start, found) + 1 or start, stop
            start = stop + 1

    def _shape(self, language: Language) -> Regex:
        if language.shapes not in self._shapes:
            source = "|".join(language.shapes).replace("NAME", self._name)
            self._shapes[language.shapes] = compile_regex(f"(?m){source}")
        return self._shapes[language.shapes]


def _is_false_lead(language: Language, line: bytes, text: Text, earliest: int, line_start: int) -> bool:
    if language.false_lead and language.false_lead.match(line):
        return True
    if not language.function_start or not line[:1].isspace() or line.lstrip().startswith(b"#"):
        return False
    last_closing = max(text.rfind(b"\n}", earliest, line_start), earliest)
    return bool(language.function_start.search(text, last_closing, line_start))


def _doubt(line: bytes, word: bytes) -> int:
    before = line[: line.find(word)]
    after_keyword = bool(AFTER_KEYWORD.search(before[-16:]))
    at_margin = not line[:1].isspace() and not (line.endswith(b");") and b"=" not in line)
    return 2 - after_keyword - at_margin


def stretches_containing(snapshot: Snapshot, literal: str) -> NDArray[np.int64]:
    """Where the literal may be, unread: rows of a file's number, a start and an end of whole lines."""
    starts, (chunk_starts, chunk_ends) = (
        np.asarray(snapshot.starts),
        signatures_of(snapshot).chunks_containing(literal),
    )
    first = starts.searchsorted(chunk_starts, "right") - 1
    counts = starts.searchsorted(chunk_ends) - first
    numbers = np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum())
    begins = np.maximum(starts[numbers], chunk_starts.repeat(counts))
    ends = np.minimum(starts[numbers + 1], chunk_ends.repeat(counts))
    kept = begins < ends
    for number in snapshot.hidden:
        kept &= numbers != number
    return np.column_stack([numbers, begins, ends]).compress(kept, axis=0)
