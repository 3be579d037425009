"""Searches the source. Beside the Whoosh index `code` there are three parts, of 64-bit columns or text.

code/search-files   Two columns, with a row for each source file and one for the end: its first chunk,
                    and its prior as a percentage.
code/search-chunks  Five columns, with a row for each chunk and one for the end: its first and last line,
                    where it starts in the snapshot's text and in the names, and its function's length.
code/search-names   The qualified name of the definition that opens each chunk, if one does.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from sourcebook_indexer.search.analysis import stem, words
from sourcebook_indexer.search.index.reader import Index
from sourcebook_indexer.search.query import Query, Word, read_word
from sourcebook_indexer.search.ranking import (
    Needles,
    Ranking,
    add_guesses,
    descending,
    excerpt,
)
from sourcebook_indexer.search.weights import CODE_WEIGHTS, CodeWeights, Scores
from sourcebook_indexer.snapshot.files import TEXT, Snapshot
from sourcebook_indexer.store.columns import read_columns
from sourcebook_indexer.symbols.lookup import Lookup
from sourcebook_indexer.symbols.table import StillBuilding, SymbolTable

FILES, CHUNKS, NAMES = "code/search-files", "code/search-chunks", "code/search-names"
MOST_NAMES, MOST_DEFINITIONS = 4, 3
SHOWN_LINES, LONGEST_LINE, MOST_MATCHES = 4, 160, 6
RUNNERS_UP, STRONG_CHUNKS = 2, 6
HIT_BYTES = 4000
LEADING_FILES = 20
SHORTEST_ABBREVIATION = 3

_FOLDERS_OWN_FILE = re.compile(r"/(?:mod|index|__init__)$")
_COMMENT = re.compile(r"\s*(?://|/\*|\*|# )")


class Chunk(msgspec.Struct, frozen=True, gc=False):
    first_line: int
    last_line: int
    name: str


class CodeHit(msgspec.Struct, frozen=True, gc=False):
    """A file's best chunk."""

    path: str
    chunk: Chunk
    lines: list[tuple[int, str]]
    """The few that matter, with their numbers."""
    runners_up: list[Chunk]
    score: float


class FoundCode(NamedTuple):
    hits: list[CodeHit]
    query: Query
    guesses: Query | None


class CodeIndex(Index):
    """Safe to share between threads."""

    weights: CodeWeights

    def __init__(self, table: SymbolTable, weights: CodeWeights = CODE_WEIGHTS) -> None:
        self._table, self._parts = table, table.snapshot.parts
        if FILES not in self._parts:
            raise StillBuilding
        starts, priors = read_columns(self._parts[FILES], 2)
        super().__init__(self._parts, "code", starts, weights)
        self._priors = np.array(priors[:-1], np.float32) / np.float32(100)
        self._lines, self._last_lines, self._offsets, self._names, bodies = read_columns(
            self._parts[CHUNKS], 5
        )
        self._name_part, self._text_part = self._parts[NAMES], self._parts[TEXT]
        self._chunk_priors = (1 + np.array(bodies, np.float32)) ** np.float32(weights.body)

    def has(self, word: Word, snapshot: Snapshot) -> bool:
        """Whether each of the word's pieces is in some file that the view of the snapshot shows."""
        hidden = {self.section_count + number for number in snapshot.hidden}
        last = (set(self.units(piece)[-len(hidden) - 1 :].tolist()) for piece in word.pieces)
        return all(any(unit >= self.section_count for unit in units - hidden) for units in last)

    def search(
        self,
        text: str,
        limit: int = 5,
        *,
        also: str = "",
        view: Snapshot | None = None,
        path: str = "",
        globs: Sequence[str] = (),
    ) -> FoundCode:
        """`view` is the snapshot as this caller may see it."""
        view = view or self._table.snapshot
        hides_source = min(view.hidden, default=self.page_count) < self.page_count
        # A correction could give away a word of a hidden file.
        query = Query(text, [self], is_guess=hides_source)
        guesses = Query(also, [self], is_guess=True) if also else None
        if not self.page_count:
            return FoundCode([], query, guesses)
        priors = self._selected(view, path, globs) if path or globs or hides_source else self._priors
        ranking = self._rank(query, priors)
        if guesses:
            add_guesses([ranking], [self._rank(guesses, priors)])
        chosen = islice(descending(ranking.totals(), 0), limit)
        return FoundCode([self._hit(ranking, page, score) for page, score in chosen], query, guesses)

    def _selected(self, view: Snapshot, path: str, globs: Sequence[str]) -> Scores:
        # A search with no filter should not wait for RE2 to be imported.
        from sourcebook_indexer.grep.selection import SelectedFiles

        selection, priors, number = SelectedFiles(view, path, globs), np.zeros_like(self._priors), 0
        while number < self.page_count and (files := selection.first_from(number, self.page_count)):
            priors[files.start : files.stop], number = self._priors[files.start : files.stop], files.stop
        return priors

    def _rank(self, query: Query, priors: Scores) -> Ranking:
        ranking = Ranking(self, query, query.terms, priors)
        totals = ranking.totals()
        leading = (-totals).argpartition(min(LEADING_FILES, len(totals) - 1))[:LEADING_FILES].tolist()
        if top := max(map(totals.item, leading)):
            self._look_closer(ranking, query, filter(totals.item, leading), top)
        is_alone = len(query.words) == 1
        names = [word for word in query.words if is_alone or word.wholes or word.typed.istitle()]
        gain = (top or 1) * (self.weights.exact if is_alone else self.weights.definition)
        for word in names[:MOST_NAMES] if gain else ():
            ranking.needles.append((word.typed.lower(), sum(worth for _, worth in ranking.needles) or 1))
            for place, (page, chunk) in enumerate(self._definitions(word.typed), 1):
                ranking.pages[page] += gain / place
                ranking.sections[chunk] += gain * (self.weights.exact_chunk if is_alone else 1) / place
        return ranking

    def _look_closer(self, ranking: Ranking, query: Query, pages: Iterable[int], top: float) -> None:
        """Adds what is too dear to work out for every file."""
        weights = self.weights
        asked = {piece for word in query.words if not word.is_stop for piece in word.pieces}
        asked |= {stem(first.lower + second.lower) for first, second in pairwise(query.words)}
        starts, by_folder = _beginnings(asked), top * weights.whole_folder / len(query.words) ** 0.5
        paths, sections, totals = self._table.snapshot.names, ranking.sections.data, ranking.pages.data
        for page in pages:
            name, folders = _path_terms(paths[page])
            scores = sorted(filter(None, sections[self.starts[page] : self.starts[page + 1]]))
            gain = weights.further_chunks * sum(scores[-3:-1]) + by_folder * len(folders & asked)
            for term, beginnings in name:
                if term not in starts and asked.isdisjoint(beginnings):
                    break
            else:
                gain += top * weights.whole_file_name * bool(name)
            totals[page] += gain

    def _definitions(self, typed: str) -> Iterator[tuple[int, int]]:
        """The best few files that define a name, each with the chunk that does."""
        lookup, seen = Lookup(self._table), set()
        name = lookup.read(typed)
        for found in islice(lookup.definitions(name), MOST_DEFINITIONS) if name else ():
            if (page := self._table.snapshot.number(found.path)) is not None and page not in seen:
                seen.add(page)
                yield page, bisect_right(self._lines, found.symbol.line, *self.starts[page : page + 2]) - 1

    def _hit(self, ranking: Ranking, page: int, score: float) -> CodeHit:
        """Words gather in comments and declarations, so a chunk that does some work is preferred."""
        weights, first, stop = self.weights, self.starts[page], self.starts[page + 1]
        scores = ranking.sections[first:stop] * self._chunk_priors[first:stop]
        own, offsets = scores.data, self._offsets[first : stop + 1]
        best = start = end = int(scores.argmax())
        top, own[best] = own[best], 0
        least = weights.joining * top
        while end + 1 < len(own) and own[end + 1] > least and offsets[end + 2] - offsets[start] <= HIT_BYTES:
            end += 1
        while start and own[start - 1] > least and offsets[end + 1] - offsets[start - 1] <= HIT_BYTES:
            start -= 1
        others = []
        for at, _ in islice(descending(scores, weights.runner_up * top), STRONG_CHUNKS - 1):
            if not start <= at <= end:
                others.append(self.chunk(first + at))
                if len(others) == RUNNERS_UP:
                    break
        chunk = self.chunk(first + best)
        lines = _telling_lines(chunk, self.text(first + best), ranking.needles)
        whole = Chunk(self._lines[first + start], self._last_lines[first + end], chunk.name)
        return CodeHit(self._table.snapshot.name(page), whole, lines, others, score)

    def chunk(self, number: int) -> Chunk:
        name = self._name_part.read(self._names[number], self._names[number + 1])
        return Chunk(self._lines[number], self._last_lines[number], str(name, "utf-8", "replace"))

    def text(self, chunk: int) -> str:
        return str(self._text_part.read(self._offsets[chunk], self._offsets[chunk + 1]), "utf-8", "replace")


@lru_cache(4096)
def _path_terms(path: str) -> tuple[list[tuple[str, set[str]]], set[str]]:
    """Each term of the file's name with its beginnings, and the terms of its folders."""
    folder, _, name = _FOLDERS_OWN_FILE.sub("", path.rpartition(".")[0] or path).rpartition("/")
    own, folders = (
        [term for word in words(each) for term in read_word(word).pieces] for each in (name, folder)
    )
    return [(term, _beginnings([term])) for term in own], set(folders)


def _beginnings(terms: Iterable[str]) -> set[str]:
    """File names abbreviate, and stems differ in length: `attr` for `attribut`, `logger` for `log`."""
    return {
        term[:end] for term in terms for end in range(min(SHORTEST_ABBREVIATION, len(term)), len(term) + 1)
    }


def _telling_lines(chunk: Chunk, text: str, needles: Needles) -> list[tuple[int, str]]:
    """The line that defines the chunk's name, and those that show the most of the query."""
    lowered, rows = text.lower(), text.split("\n")
    worths: dict[int, float] = {}
    for needle, worth in needles:
        row, counted = 0, -1
        for before in lowered.split(needle, MOST_MATCHES)[:-1]:
            if (row := row + before.count("\n")) != counted:
                worths[row], counted = worths.get(row, 0) + worth, row
    own, defining = chunk.name.rpartition(".")[2], 0
    for number, line in enumerate(rows):
        if own in line and not _COMMENT.match(line):
            defining = number
            break
    shown = []
    for number in sorted(
        {defining, *sorted(worths, key=worths.__getitem__, reverse=True)[: SHOWN_LINES - 1]}
    ):
        line = rows[number].strip()
        shown.append(
            (
                chunk.first_line + number,
                excerpt(line, needles, LONGEST_LINE) if len(line) > LONGEST_LINE else line,
            )
        )
    return shown
