"""Makes a ranked document into a hit: its best passage, and its other strong sections."""

import msgspec

from sourcebook_indexer.search.entries import Entry
from sourcebook_indexer.search.phrases import phrase_test
from sourcebook_indexer.search.query import Query
from sourcebook_indexer.search.ranking import Candidate
from sourcebook_indexer.search.snippets import Shown, best_passage, snippet
from sourcebook_indexer.search.store import Store, StoredSection


class Hit(msgspec.Struct, frozen=True, gc=False):
    """A document's best section."""

    store: Store
    entry: Entry
    anchor: str
    heading: str
    line: int
    snippet: str
    score: float


def make_hit(store: Store, candidate: Candidate, query: Query, is_leader: bool) -> Hit:
    score, ranking, page, number = candidate
    text = lowered = ""
    section = source = store.section(number)
    row = section.row
    # A heading with nothing under it but subsections borrows the first one's text.
    if not section.shown and number + 1 < store.starts[page + 1]:
        following = store.section(number + 1)
        source = following if following.level > section.level else section
    if source.shown:
        choices = _showing_phrase(source, query.phrases[0]) if query.phrases else source.shown
        shown, lowered = best_passage(section.heading, source.passages, choices, ranking.needles)
        passage, rows_before, indent = shown
        text = snippet(source.passages[passage], indent, ranking.needles)
        if source is section and shown is not section.shown[0]:
            row = section.first_row + rows_before
    if is_leader:
        for pair in query.neighbours:
            if pair in lowered:
                score += candidate[0] * ranking.index.weights.adjacency / (len(query.words) - 1)
    return Hit(store, store.entries[page], section.anchor, section.heading, section.line(row), text, score)


def _showing_phrase(section: StoredSection, phrase: list[str]) -> list[Shown]:
    """The passages that have the phrase; all of them if none has, or if the heading shows it."""
    has_phrase = phrase_test(phrase)
    showing = [shown for shown in section.shown if has_phrase(section.passages[shown[0]])]
    return showing if showing and not has_phrase(section.heading) else section.shown
