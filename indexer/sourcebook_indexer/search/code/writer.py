"""Cuts each source file into chunks, and indexes them. `index.py` describes the parts."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.base.parallel import map_on_cores
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.languages.model import Symbol
from sourcebook_indexer.search.analysis import analyse, pieces, words
from sourcebook_indexer.search.code.index import CHUNKS, FILES, NAMES
from sourcebook_indexer.search.index.counting import Field, length_scales
from sourcebook_indexer.search.index.writer import write_index
from sourcebook_indexer.search.weights import CODE_WEIGHTS, CodeWeights
from sourcebook_indexer.snapshot.files import TEXT, Snapshot
from sourcebook_indexer.symbols.ranking import BUILT, SIDELINE, file_rank
from sourcebook_indexer.symbols.table import SymbolTable

SHORTEST, ENOUGH, LONGEST = 3, 30, 80
"""In lines: what can stand alone, what a run of smaller definitions is cut at, and what is cut anyway."""
TABLE_BYTES, TABLE_CHUNKS = 100_000, 5
LONGEST_NAME = 120
LONGEST_NUMBER = 4
"""A status or a version is worth finding. A constant's digits are not, and some trees have millions."""

Opening = tuple[int, str, int]
"""A chunk's first line, its definition's name, and the lines of that one's body if it is no type."""

_TEST_MODULES = b"test.", b"tests."
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256))


def write_code_index(
    generation: Path, table: SymbolTable, progress: Progress, weights: CodeWeights = CODE_WEIGHTS
) -> None:
    snapshot = table.snapshot
    paths = snapshot.names[: snapshot.source_files]
    chunks, names = [np.empty((0, 5), np.intp)], bytearray()
    sizes = np.diff(snapshot.starts).tolist()
    for page, (rows, text) in enumerate(
        map_on_cores(partial(_cut, table), range(len(paths)), sizes.__getitem__)
    ):
        rows += [0, 0, snapshot.starts[page], len(names), 0]
        chunks.append(rows)
        names += text
        progress("Cutting the source", page + 1, len(paths))
    starts = np.cumsum(list(map(len, chunks)))
    columns = np.concatenate([*chunks, np.array([[0, 0, snapshot.starts[len(paths)], len(names), 0]])]).T
    del chunks
    priors = [round(100 * _prior(path, weights)) for path in paths]
    np.array([starts, [*priors, 0]], "<i8").tofile(generation / FILES)
    np.ascontiguousarray(columns, "<i8").tofile(generation / CHUNKS)
    (generation / NAMES).write_bytes(names)
    write_index(generation, "code", _Corpus(snapshot, starts, columns, names, weights), weights, progress)


def _prior(path: str, weights: CodeWeights) -> float:
    rank = file_rank(path)
    return (weights.sideline if rank & SIDELINE else 1) * (weights.built if rank & BUILT else 1)


def _is_table(text: bytes) -> bool:
    """Whether a file is a long list of macros, such as a chip's registers. Only its start is indexed."""
    return len(text) > TABLE_BYTES and 2 * text.count(b"\n#define") > text.count(b"\n")


def _text(snapshot: Snapshot, page: int) -> bytes:
    # Read, not mapped, so that a build's resident memory stays small.
    with snapshot.parts[TEXT].path.open("rb") as file:
        file.seek(snapshot.starts[page])
        return file.read(snapshot.starts[page + 1] - snapshot.starts[page])


def _cut(table: SymbolTable, page: int) -> tuple[NDArray[np.intp], bytes]:
    """The rows of a file's chunks, with offsets from its own start, and their names."""
    text = _text(table.snapshot, page)
    line_starts = np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1)
    symbols = [] if _is_table(text) else table.parsed(table.snapshot.names[page]).symbols
    lines, names, bodies = zip(*_windows(_openings(symbols), len(line_starts)), strict=True)
    encoded = [name[:LONGEST_NAME].encode(errors="replace") for name in names]
    # Blank lines at a chunk's ends are not worth naming. They are one line end, or on Windows two bytes.
    sizes, first_bytes = np.diff(line_starts), np.frombuffer(text, np.uint8)[line_starts[:-1]]
    is_filled = (sizes > 2) | (first_bytes > ord(" "))
    filled = np.concatenate([[0], np.flatnonzero(is_filled) + 1, [len(line_starts)]])
    places = np.searchsorted(filled, [*lines, len(line_starts)])
    firsts, lasts = filled[places[:-1]], filled[places[1:] - 1]
    name_starts = np.cumsum([0, *map(len, encoded[:-1])])
    columns = firsts, lasts, line_starts[firsts - 1], name_starts, np.minimum(bodies, LONGEST)
    return np.array(columns).T, b"".join(encoded)


def _openings(symbols: Sequence[Symbol]) -> list[Opening]:
    """A chunk is a function or a type's head, with its comment; or a run of smaller definitions."""
    found, free, run_end = [(1, "", 0)], 1, 0
    for symbol in symbols:
        # Some trees have millions of constants, a line each.
        if symbol.line < free or (symbol.last_line == symbol.first_line < run_end and not symbol.doc_line):
            free = max(free, symbol.line + 1)
            continue
        # The line before a comment's text is its opening mark, or else blank.
        start = max(
            symbol.doc_line - 1 if 0 < symbol.doc_line < symbol.first_line else symbol.first_line, free
        )
        is_container = symbol.kind in ("class", "type", "module")
        body = 0 if is_container else symbol.last_line - symbol.line
        is_large, (opened, name, _) = (
            body >= SHORTEST or (is_container and symbol.last_line - start >= SHORTEST),
            found[-1],
        )
        if start - opened >= (SHORTEST if not name else 1 if is_large else ENOUGH):
            found.append((start, symbol.qualified_name, body))
        elif not name:
            found[-1] = opened, symbol.qualified_name, body
        free = symbol.line + body + 1
        if body >= SHORTEST:
            found.append((free, "", 0))
        run_end = found[-1][0] + ENOUGH if found[-1][1] else 0
    return found


def _windows(openings: list[Opening], end: int) -> Iterator[Opening]:
    """Cuts long chunks evenly. `end` is the line after the last."""
    kept = [each for each in openings[1:] if each[0] < (end if each[1] else end - SHORTEST)]
    for (start, name, body), (stop, _, _) in pairwise([openings[0], *kept, (end, "", 0)]):
        count = -(-(stop - start) // (LONGEST if name else 2 * ENOUGH)) or 1
        yield from ((start + (stop - start) * part // count, name, body) for part in range(count))


class _Corpus:
    """Only the pieces of identifiers are terms. Whole ones are the symbol table's to find, and grep's."""

    language = ""

    def __init__(
        self,
        snapshot: Snapshot,
        starts: NDArray[np.intp],
        chunks: NDArray[np.intp],
        names: bytearray,
        weights: CodeWeights,
    ) -> None:
        self._snapshot, self.starts, self._names, self._weights = snapshot, starts, names, weights
        self._offsets, self._name_offsets = chunks[2:4]
        lengths = np.diff(self._offsets)
        self.page_lengths = np.diff(snapshot.starts[: len(starts)]).astype(np.float64)
        self._scales = length_scales(lengths, lengths, weights.section_length)
        self._page_scales = length_scales(self.page_lengths, self.page_lengths, weights.page_length)

    def fields(self, page: int) -> Iterator[Field]:
        weights, path, (first, stop) = (
            self._weights,
            self._snapshot.names[page],
            self.starts[page : page + 2],
        )
        text = _text(self._snapshot, page)
        stop = min(first + TABLE_CHUNKS, stop) if _is_table(text) else stop
        folder, file = posixpath.split(path)
        file_name = _words(file.partition(".")[0].encode())
        page_scale = self._page_scales.item(page)
        yield first, _words(folder.encode()) + file_name, 0, weights.path
        text = text.translate(_SEPARATORS)
        offsets = pairwise((self._offsets[first : stop + 1] - self._snapshot.starts[page]).tolist())
        name_offsets = pairwise(self._name_offsets[first : stop + 1].tolist())
        for number, (start, end), name in zip(range(first, stop), offsets, name_offsets, strict=True):
            owner, _, own = (qualified := self._names[slice(*name)]).rpartition(b".")
            share = weights.inline_test if qualified.startswith(_TEST_MODULES) else 1
            found = text[start:end].decode(errors="replace").split()
            yield number, found, share * self._scales.item(number), share * page_scale
            yield number, _words(own), share * weights.name, share * weights.name * page_scale**0.5
            yield number, _words(owner) + file_name, share * weights.owner, 0

    def terms(self, word: str) -> list[str]:
        if word[0].isdigit() and len(word) > LONGEST_NUMBER:
            return []
        if word.isascii():
            return pieces(word)
        return [piece for each in words(word) for piece in analyse(each)[0]]


def _words(text: bytes | bytearray) -> list[str]:
    return text.translate(_SEPARATORS).decode(errors="replace").split()
