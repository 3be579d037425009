"""What a docs search answers, how it is written, and how it is made to fit a reply."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import attrgetter
from typing import TYPE_CHECKING

import msgspec

from sourcebook_indexer.bundle import Bundle
from sourcebook_service.tools.docs.listing import short
from sourcebook_service.tools.paging import byte_length
from sourcebook_service.tools.tool import (
    PLAIN,
    Notice,
    Result,
    Style,
)

if TYPE_CHECKING:
    from sourcebook_indexer.search.hits import RunnerUp
    from sourcebook_indexer.search.store import Store
    from sourcebook_indexer.symbols.names import Definition

Spans = Sequence[tuple[int, int]]

INDENT = "   "
PUNCTUATION_BYTES = 10
"""More than is written around each piece of a hit, on average."""
SHORTEST_SNIPPET = 80
FURTHER_DEFINITIONS = 36
COMMENT_CHARACTERS = 70

_texts_of_hit = attrgetter(
    "project", "id", "anchor", "passage", "title", "heading", "link", "snippet", "included_from"
)


class OtherSection(msgspec.Struct, gc=False):
    project: str
    id: str
    anchor: str
    line: int
    text: str
    """A guide's heading. For the better of the definitions, the start of the comment."""


class SearchHit(msgspec.Struct, gc=False, omit_defaults=True):
    project: str
    id: str
    anchor: str
    line: int
    title: str
    heading: str
    path: str
    link: str
    snippet: str
    score: float
    others: list[OtherSection]
    """The document's other strong sections."""
    passage: str = ""
    """Follows `id#anchor~` to open a snippet that lies far into its section."""
    included_from: str = ""
    """The `path:line` of the text in the snippet that the page includes from another file."""
    is_api: bool = False
    spans: Spans = ()
    """The characters of the snippet that match, if the context `highlights`."""
    title_spans: Spans = ()
    heading_spans: Spans = ()


class ProjectDefinition(msgspec.Struct, frozen=True):
    project: str
    definition: "Definition"


class SearchResult(Result, kw_only=True):
    hits: list[SearchHit]
    others: list[OtherSection] = msgspec.field(default_factory=list)
    """Strong definitions in other pages of the API reference."""
    definitions: list[ProjectDefinition]
    """Where the source defines the query, if that is an identifier."""
    corrections: dict[str, str]
    """Each misspelt word, and what was searched for instead."""
    remarks: list[str]
    """Sentences on how the search differed from what was asked, corrections included."""


def render_search(result: SearchResult) -> str:
    return "\n".join(search_lines(result))


def search_lines(result: SearchResult, style: Style = PLAIN) -> Iterator[str]:
    mark, paint = style.mark, style.paint

    def label(project: str) -> str:
        return "" if result.project else paint(f"[{project}] ", "project")

    for remark in result.remarks:
        yield paint(remark, "remark")
    for found in result.definitions:
        yield f"Defined in {label(found.project)}{paint(str(found.definition), 'place')}"
    for number, hit in enumerate(result.hits, 1):
        title = mark(hit.title, hit.title_spans)
        if hit.heading and hit.heading != hit.title:
            # A qualified name has said its module already.
            heading = mark(hit.heading, hit.heading_spans)
            title = heading if " " not in hit.heading and hit.is_api else f"{title} › {heading}"
        line = f"line {hit.line}" + (hit.included_from and f", including {hit.included_from}")
        yield f"{number}. {label(hit.project)}{paint(_place(hit), 'place')} ({line}) — {title}"
        if hit.link:
            yield INDENT + paint(hit.link, "aside")
        if hit.snippet:
            yield _indented(mark(hit.snippet, hit.spans))
        for other in hit.others:
            yield paint(_other_line(other), "aside")
    if result.others:
        yield paint("Elsewhere in the reference:", "aside")
    for other in result.others:
        yield paint(_other_line(other, _page(result, other)), "aside")


def add_definitions(
    result: SearchResult, found: Iterator["RunnerUp"], owners: Mapping["Store", Bundle], room: int
) -> None:
    """Spends the bytes that the hits leave on a line for each further definition. Its name says the most."""
    if not (first := next(found, None)):
        return
    room -= byte_length(render_search(result))
    hits = {(hit.project, hit.id): hit for hit in result.hits}
    for count, (store, entry, head) in enumerate(chain([first], islice(found, FURTHER_DEFINITIONS - 1))):
        text = (
            short(head.brief[1], COMMENT_CHARACTERS)
            if head.brief and count < FURTHER_DEFINITIONS // 4
            else ""
        )
        other = OtherSection(owners[store].label, entry.id, head.anchor, head.heading_line, text)
        hit = hits.get((other.project, other.id))
        place = "" if hit else _page(result, other)
        if (room := room - byte_length(_other_line(other, place)) - 1) < 0 and count >= 2 * len(hits):
            break
        (hit or result).others.append(other)


def most_bytes(hits: list[SearchHit]) -> int:
    """Quicker than rendering them."""
    texts: list[str] = []
    for hit in hits:
        texts += _texts_of_hit(hit)
        for other in hit.others:
            texts += other.anchor, other.text
    text = "".join(texts)
    return byte_length(text) + len(INDENT) * text.count("\n") + PUNCTUATION_BYTES * len(texts)


def fit_to_room(result: SearchResult, room: int, needles: Collection[str]) -> None:
    """Takes lines off the longest snippets, and hits off the end only when that is not enough."""
    if (excess := byte_length(render_search(result)) - room) <= 0:
        return
    while excess > 0 and any(hit.snippet for hit in result.hits):
        hit = max(result.hits, key=lambda hit: len(hit.snippet))
        kept = _shortened(hit.snippet, needles)
        excess -= _snippet_bytes(hit.snippet) - _snippet_bytes(kept)
        hit.snippet = kept
    asked = len(result.hits)
    while len(result.hits) > 1 and byte_length(render_search(result)) > room:
        result.hits.pop()
    cut = (
        "Snippets are shortened"
        if len(result.hits) == asked
        else f"Showing {len(result.hits)} of {asked} hits"
    )
    result.notice = Notice(f"{cut} to fit. Ask for fewer results, or read a hit with docs__get_doc")


def _shortened(snippet: str, needles: Collection[str]) -> str:
    """Without its first line or its last, whichever leaves more of the query."""
    if "\n" not in snippet:
        return short(snippet, len(snippet) * 2 // 3) if len(snippet) > SHORTEST_SNIPPET else ""
    choices = snippet.rpartition("\n")[0].rstrip(), snippet.partition("\n")[2].lstrip("\n")
    return max(choices, key=lambda text: sum(map(text.lower().__contains__, needles)))


def _snippet_bytes(snippet: str) -> int:
    return byte_length(_indented(snippet)) + 1 if snippet else 0


def _indented(text: str) -> str:
    return INDENT + text.replace("\n", f"\n{INDENT}")


def _place(hit: SearchHit) -> str:
    if hit.passage:
        return f"{hit.id}#{hit.anchor}~{hit.passage}"
    return f"{hit.id}#{hit.anchor}" if hit.anchor else hit.id


def _page(result: SearchResult, other: OtherSection) -> str:
    return other.id if other.project == result.project else f"[{other.project}] {other.id}"


def _other_line(other: OtherSection, page: str = "") -> str:
    return f"{INDENT}+ {page}#{other.anchor}{other.text and ' — '}{other.text}"
