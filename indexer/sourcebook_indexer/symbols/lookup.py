"""Finds a name's definitions, parsing only around the lines that might hold one.

A common name is worked through in rounds, the likeliest files and lines first, and each round's definitions
are ranked among themselves. Rounds depend only on the snapshot, so every page of an answer sees one order.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from sourcebook_indexer.languages.model import Definition, Name
from sourcebook_indexer.languages.parsing import Unparsable, isolated
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.symbols.effort import PARSE_COST, Exhausted, Spend, free
from sourcebook_indexer.symbols.leads import Candidates, Lead, Scanner, promising_files
from sourcebook_indexer.symbols.ranking import best_first

EXTRACTION = "sourcebook_indexer.languages.extraction"
ROUND_SCAN_BYTES = 48 << 20
ROUND_LEADS = 64
MANY_FILES = 500
"""Beyond this, it pays to ask the prefilter which of them to scan first."""


def find_definitions(
    snapshot: Snapshot,
    name: Name,
    *,
    project: str = "",
    under: str = "",
    spend: Spend = free,
    has_enough: Callable[[], bool] = lambda: False,
    on_unparsable: Callable[[str], None] = lambda path: None,
) -> Iterator[Definition]:
    """Best first. `project` may stand as the name's first qualifier; `under` is a folder or a file.

    Raises `Exhausted` rather than start on another round of files when the caller `has_enough`.
    """
    files = Candidates(snapshot, name, project, under, spend)
    for leads in _rounds_of_leads(snapshot, name.last, files, spend, has_enough):
        line_starts = defaultdict(list)
        for lead in leads:
            line_starts[lead.path].append(lead.line_start)
        found: list[Definition] = []
        try:
            for path, starts in line_starts.items():
                try:
                    definitions, cost = _definitions_at(snapshot, path, sorted(starts), name.last)
                except Unparsable:
                    on_unparsable(path)
                    definitions, cost = [], snapshot.size(path) * PARSE_COST
                found += definitions
                spend(cost)
        except Exhausted:
            yield from best_first(found, name, project)
            raise
        yield from best_first(found, name, project)


def outline(snapshot: Snapshot, path: str) -> list[Definition]:
    """A file's definitions, in order and without their path. Raises `Unparsable`."""
    definitions: list[Definition] = isolated(
        f"{EXTRACTION}:all_definitions", bytes(snapshot.data(path)), path
    )
    return definitions


def _rounds_of_leads(
    snapshot: Snapshot, word: str, files: Candidates, spend: Spend, has_enough: Callable[[], bool]
) -> Iterator[list[Lead]]:
    scanner, count = Scanner(snapshot, word), len(files.numbers)
    promising = np.ones(count, bool)
    if count > MANY_FILES:
        promising = np.isin(files.numbers, promising_files(snapshot, word))
    round_numbers = (files.sizes.cumsum() - files.sizes) // ROUND_SCAN_BYTES
    for scanned in np.split(np.arange(count), np.flatnonzero(np.diff(round_numbers)) + 1):
        if has_enough():
            raise Exhausted
        spend(int(files.sizes[scanned].sum()))
        leads: list[Lead] = []
        for least_doubt, group in enumerate((scanned[promising[scanned]], scanned[~promising[scanned]])):
            unbeatable = sum(lead.doubt <= least_doubt for lead in leads)
            for position in group.tolist():
                for lead in scanner.leads(files.stretches(position), position):
                    leads.append(lead)
                    unbeatable += lead.doubt <= least_doubt
                # No later file can better these, so the rest of the scan may never be needed.
                if unbeatable >= ROUND_LEADS // 2:
                    leads.sort()
                    yield from _in_rounds(leads[:unbeatable])
                    leads, unbeatable = leads[unbeatable:], 0
        yield from _in_rounds(sorted(leads))


def _in_rounds(leads: list[Lead]) -> Iterator[list[Lead]]:
    return (leads[start : start + ROUND_LEADS] for start in range(0, len(leads), ROUND_LEADS))


def _definitions_at(
    snapshot: Snapshot, path: str, line_starts: list[int], word: str
) -> tuple[list[Definition], int]:
    """With what they cost."""
    source = bytes(snapshot.data(path))
    definitions, bytes_parsed = isolated(f"{EXTRACTION}:definitions_at", source, path, line_starts, word)
    return definitions, len(source) + bytes_parsed * PARSE_COST
