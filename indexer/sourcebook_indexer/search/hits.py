"""Makes a ranked document into a hit, with its best passage."""

from typing import NamedTuple

import msgspec

from sourcebook_indexer.formats.document import origin_of
from sourcebook_indexer.search.entries import CatalogEntry
from sourcebook_indexer.search.phrases import phrase_test
from sourcebook_indexer.search.query import Query
from sourcebook_indexer.search.ranking import Candidate, Needles
from sourcebook_indexer.search.snippets import best_passage, snippet
from sourcebook_indexer.search.store import SectionHead, Shown, Store, StoredSection

FAR_BYTES = 10_000
"""A passage that starts later in its section may not be in the first reply that opens the section."""


class RunnerUp(NamedTuple):
    """A strong definition that is no hit."""

    store: Store
    entry: CatalogEntry
    head: SectionHead


class Hit(msgspec.Struct, gc=False):
    """A document's best section."""

    store: Store
    entry: CatalogEntry
    page: int
    section: int
    anchor: str
    heading: str
    line: int
    snippet: str
    score: float
    passage: str = ""
    """If the snippet is far into its section: its `ROW`, or `ROW:COLUMN`, in the text, from 1."""
    included_from: str = ""
    """If the snippet holds included text: the `path:line` of its best row."""
    level: int = 1


def make_hit(store: Store, candidate: Candidate, query: Query, adjacency: float) -> Hit:
    """`adjacency` is what it gains, as a share, for each two words of the query that it has side by side."""
    score, ranking, page, number = candidate
    text = lowered = far = included = ""
    section = source = store.section(number)
    heading, line, needles = section.heading, section.heading_line, ranking.needles
    # A heading with nothing under it but subsections borrows the first one's text.
    if not section.shown and number + 1 < store.starts[page + 1]:
        following = store.section(number + 1)
        source = following if following.level > section.level else section
    if source.brief and not query.phrases:
        text = "\n".join(filter(None, source.brief))
        lowered = f"{heading}\n{text}".lower()
    elif choices := source.shown:
        choices = _showing_phrase(source, query.phrases[0]) if query.phrases else choices
        shown, lowered = best_passage(heading, source.passages, choices, needles)
        passage = source.passages[shown.number]
        text = snippet(passage, shown.indent, needles)
        if source.origins:
            included = _included_from(source, shown, needles)
        if source is section and (shown is not section.shown[0] or text[:1] == "…"):
            line = section.line(section.first_row + shown.rows_before)
            if shown.bytes_before + 4 * len(passage) > FAR_BYTES:
                far = _far_place(section, shown, text)
    if adjacency:
        for pair in query.neighbours:
            if pair in lowered:
                score += candidate[0] * adjacency
    return Hit(
        store,
        store.entry(page),
        page,
        number,
        section.anchor,
        heading,
        line,
        text,
        score,
        far,
        included,
        section.level,
    )


def _included_from(section: StoredSection, shown: Shown, needles: Needles) -> str:
    rows = enumerate(
        section.passages[shown.number].lower().split("\n"), section.first_row + shown.rows_before
    )
    included = [(origin, text) for row, text in rows if (origin := origin_of(section.origins, row))]
    best = max(
        included, key=lambda row: sum(worth for each, worth in needles if each in row[1]), default=None
    )
    return "{}:{}".format(*best[0]) if best else ""


def _far_place(section: StoredSection, shown: Shown, text: str) -> str:
    passage, row = section.passages[shown.number], section.first_row + shown.rows_before + 1
    if text[:1] == "…" and (at := passage.find(text.strip("…").partition("\n")[0])) > 0:
        rows_before, column = passage.count("\n", 0, at), at - passage.rfind("\n", 0, at)
        return f"{row + rows_before}:{column}"
    return str(row) if shown.bytes_before > FAR_BYTES else ""


def _showing_phrase(section: StoredSection, phrase: list[str]) -> list[Shown]:
    """The passages that have the phrase; all of them if none has, or if the heading shows it."""
    has_phrase = phrase_test(phrase)
    showing = [shown for shown in section.shown if has_phrase(section.passages[shown.number])]
    return showing if showing and not has_phrase(section.heading) else section.shown
