"""Finds a name's definitions, parsing only around the lines that might hold one.

A common name is worked through in rounds, the likeliest files and lines first, and each round's definitions
are ranked among themselves. Rounds depend only on the snapshot, so every page of an answer sees one order.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from sourcebook_indexer.code.snapshot import Snapshot
from sourcebook_indexer.code.symbols.effort import PARSE_COST, STEP_COST, Exhausted, Spend, free
from sourcebook_indexer.code.symbols.languages import language_of
from sourcebook_indexer.code.symbols.leads import Candidate, Lead, Scanner, candidates
from sourcebook_indexer.code.symbols.model import Definition, Name
from sourcebook_indexer.code.symbols.parsed import parsed
from sourcebook_indexer.code.symbols.ranking import mismatch, order
from sourcebook_indexer.code.symbols.regions import Span, region_around

T = TypeVar("T")

ROUND_SCAN_BYTES = 48 << 20
ROUND_LEADS = 64


def find_definitions(
    snapshot: Snapshot,
    name: Name,
    *,
    project: str = "",
    under: str = "",
    spend: Spend = free,
    has_enough: Callable[[], bool] = lambda: False,
) -> Iterator[Definition]:
    """Best first. `project` may stand as the name's first qualifier; `under` is a folder or a file.

    Raises `Exhausted` rather than start on another round of files when the caller `has_enough`.
    """
    files = candidates(snapshot, name, project, under, spend)
    for leads in _rounds_of_leads(Scanner(snapshot, name.last), files, spend, has_enough):
        line_starts = defaultdict(list)
        for lead in leads:
            line_starts[lead.path].append(lead.line_start)
        found: list[tuple[int, Definition]] = []
        try:
            for path, starts in line_starts.items():
                for definition in _definitions_at(snapshot, path, sorted(starts), name.last, spend):
                    if (looseness := mismatch(definition, name, project)) is not None:
                        found.append((looseness, definition))
        except Exhausted:
            yield from _best_first(found)
            raise
        yield from _best_first(found)


def outline(snapshot: Snapshot, path: str) -> list[Definition]:
    """All of a file's definitions, in order and without their path. Its language must be a known one."""
    source = bytes(snapshot.data(path))
    return parsed(language_of(path, source), source).definitions


def _best_first(found: list[tuple[int, Definition]]) -> list[Definition]:
    return [definition for _, definition in sorted(found, key=lambda entry: (entry[0], order(entry[1])))]


def _rounds_of_leads(
    scanner: Scanner, files: list[Candidate], spend: Spend, has_enough: Callable[[], bool]
) -> Iterator[list[Lead]]:
    for scanned in _rounds(enumerate(files), lambda file: file[1].size, ROUND_SCAN_BYTES):
        if has_enough():
            raise Exhausted
        spend(sum(candidate.size for _, candidate in scanned))
        sure: list[Lead] = []
        doubtful: list[Lead] = []
        for position, candidate in scanned:
            for lead in scanner.leads(candidate, position):
                (doubtful if lead.doubt else sure).append(lead)
            # No later file can better these, so the rest of the scan may never be needed.
            if len(sure) >= ROUND_LEADS // 2:
                yield from _rounds(sure, lambda _: 1, ROUND_LEADS)
                sure = []
        yield from _rounds(sure + sorted(doubtful), lambda _: 1, ROUND_LEADS)


def _definitions_at(
    snapshot: Snapshot, path: str, line_starts: list[int], word: str, spend: Spend
) -> Iterator[Definition]:
    spend(snapshot.size(path))
    source = bytes(snapshot.data(path))
    language = language_of(path, source)

    def defined_in(region: Span) -> dict[int, list[Definition]]:
        start, end = region
        spend((end - start) * PARSE_COST + STEP_COST)
        piece = parsed(language, source[start:end])
        # Macros make errors usual in C. Elsewhere one suggests a bad cut.
        if piece.has_error and language.rules != "c" and end - start < len(source):
            return defined_in((0, len(source)))
        lines_before, by_line = source.count(b"\n", 0, start), defaultdict(list)
        for definition in piece.definitions:
            if definition.name == word:
                moved = replace(definition, path=path, line=definition.line + lines_before)
                by_line[moved.line].append(moved)
        return by_line

    region, defined, line, counted = (0, 0), {}, 1, 0
    for line_start in line_starts:
        if line_start >= region[1]:
            defined = defined_in(region := region_around(language, source, line_start, region[0]))
        line, counted = line + source.count(b"\n", counted, line_start), line_start
        yield from defined.get(line, ())


def _rounds(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    taken, filled = [], 0
    for item in items:
        taken.append(item)
        if (filled := filled + size(item)) >= limit:
            yield taken
            taken, filled = [], 0
    if taken:
        yield taken
