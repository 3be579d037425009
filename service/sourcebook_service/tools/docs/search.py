"""`docs__search_docs`: ranked search in one project or across several."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

import msgspec

from sourcebook_indexer.base.errors import NotFound, SourcebookError, quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.search.entries import Filters
from sourcebook_service.tools.docs.listing import Category, Tag, no_such_documents, require_documents, short
from sourcebook_service.tools.guesses import IDENTIFIER, Also, in_source, missing_words
from sourcebook_service.tools.paging import byte_length
from sourcebook_service.tools.tool import (
    PLAIN,
    SHORT_REPLY_BYTES,
    Across,
    Command,
    Context,
    Notice,
    ProjectArguments,
    Result,
    Style,
    Tool,
)

if TYPE_CHECKING:
    from sourcebook_indexer.search.docs_index import Found
    from sourcebook_indexer.search.hits import Hit, RunnerUp
    from sourcebook_indexer.search.store import Store
    from sourcebook_indexer.symbols.names import Definition

Spans = Sequence[tuple[int, int]]

LISTED_DEFINITIONS = 3
INDENT = "   "
PUNCTUATION_BYTES = 72
SHORTEST_SNIPPET = 80
BYTES_A_HIT = 680
FURTHER_DEFINITIONS = 36
COMMENT_CHARACTERS = 70


class SearchArguments(ProjectArguments, frozen=True, kw_only=True):
    query: Annotated[str, msgspec.Meta(description='Plain words or an identifier; "quotes" for a phrase')]
    also: Also = ""
    max_results: Annotated[
        int, msgspec.Meta(ge=1, le=25, description="Most hits; a server gives up to 25")
    ] = 5
    category: Category = ""
    tag: Tag = ""
    path: Annotated[str, msgspec.Meta(description="Only this folder, id or glob")] = ""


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


def search_docs(context: Context, arguments: SearchArguments, *, prefix: bool = False) -> SearchResult:
    """With `prefix`, the last word may be unfinished."""
    # Listing the tools should not wait for numpy.
    from sourcebook_indexer.search.analysis import matching_spans
    from sourcebook_indexer.search.docs_index import search, without_partial_matches

    if not (query := arguments.query).strip():
        raise SourcebookError(
            f"the query is empty. Give some words, or use {context.spell('docs__list_docs')}."
        )
    bundles = context.projects.searched(arguments.project)
    indexes = [bundle.docs for bundle in bundles]
    filters = Filters(arguments.category, arguments.tag, arguments.path)
    found = search(
        indexes,
        query,
        arguments.max_results,
        filters,
        also=arguments.also,
        prefix=prefix,
        is_meant=partial(in_source, context, bundles),
    )
    if not found.hits and any(filters) and not any(bundle.docs.select(filters) for bundle in bundles):
        require_documents(context, bundles)
        raise no_such_documents(bundles, filters)
    definitions = _definitions(context, bundles, query) if not prefix and _names_code(query, found) else []
    missing = (
        []
        if prefix or definitions
        else missing_words(context, bundles, found.query, found.guesses, in_docs=True)
    )
    if not found.hits and not definitions:
        raise _nothing_found(context, bundles, query, filters, missing)
    hits = without_partial_matches(found) if definitions else found.hits
    owners = {bundle.docs.store: bundle for bundle in bundles}
    result = SearchResult(
        project=bundles[0].label if len(bundles) == 1 else "",
        hits=[
            _search_hit(owners[hit.store], hit, [] if prefix else found.other_sections(hit)) for hit in hits
        ],
        definitions=definitions,
        corrections=found.query.corrections,
        remarks=found.remarks + missing,
    )
    room = context.room(SHORT_REPLY_BYTES)
    if hits and not prefix and not definitions:
        _add_definitions(
            result, found.other_definitions(), owners, min(room, BYTES_A_HIT * arguments.max_results)
        )
    if definitions or result.remarks or sum(map(_most_bytes, result.hits)) > room:
        _fit(result, room, found.query.needles.values())
    for hit in result.hits if context.highlights else ():
        spans = (
            matching_spans(text, found.query.terms, found.query.languages)
            for text in (hit.snippet, hit.title, hit.heading)
        )
        hit.spans, hit.title_spans, hit.heading_spans = spans
    return result


def _add_definitions(
    result: SearchResult, found: Iterator["RunnerUp"], owners: Mapping["Store", Bundle], room: int
) -> None:
    """Spends the bytes that the hits leave on a line for each further definition. Its name says the most."""
    if not (first := next(found, None)):
        return
    room -= byte_length(render_search(result))
    hits = {(hit.project, hit.id): hit for hit in result.hits}
    for count, each in enumerate(chain([first], islice(found, FURTHER_DEFINITIONS - 1))):
        text = short(each.comment, COMMENT_CHARACTERS) if count < FURTHER_DEFINITIONS // 4 else ""
        other = OtherSection(owners[each.store].label, each.entry.id, each.anchor, each.line, text)
        hit = hits.get((other.project, other.id))
        place = "" if hit else _page(result, other)
        if (room := room - byte_length(_other_line(other, place)) - 1) < 0 and count >= 2 * len(hits):
            break
        (hit or result).others.append(other)


def _is_quick(context: Context, arguments: SearchArguments) -> bool:
    """A path is tried on every document, and a name is looked up in the source."""
    from sourcebook_indexer.search.docs_index import is_long_work

    query = arguments.query.strip()
    is_name = " " not in query and not (query.isalpha() and query.islower())
    if arguments.path or arguments.also or is_name or IDENTIFIER.search(query):
        return False
    return not is_long_work([bundle.docs for bundle in context.projects.searched(arguments.project)], query)


def _names_code(query: str, found: "Found") -> bool:
    """One word that is not plain lower case, or that the documents do not have."""
    name = query.strip()
    undocumented = not found.hits or bool(found.query.corrections)
    return " " not in name and (undocumented or not (name.isalpha() and name.islower()))


def _definitions(context: Context, bundles: list[Bundle], query: str) -> list[ProjectDefinition]:
    # An ordinary search from a cold process should not wait for the code side to be imported.
    from sourcebook_service.tools.code.definitions import definitions_for_query

    found: list[ProjectDefinition] = []
    for bundle in bundles:
        if len(found) < LISTED_DEFINITIONS and bundle.manifest.counts.source_files:
            definitions = definitions_for_query(context, bundle, query.strip(' "'), any_word=True)
            found += [ProjectDefinition(bundle.label, definition) for definition in definitions]
    return found[:LISTED_DEFINITIONS]


def _search_hit(bundle: Bundle, hit: "Hit", runners_up: list["RunnerUp"]) -> SearchHit:
    entry = hit.entry
    link = bundle.links.document(entry.path, entry.id, entry.slug, hit.anchor, hit.line, hit.level)
    title, heading = short(entry.title), short(hit.heading)
    others = [
        OtherSection(bundle.label, entry.id, each.anchor, each.line, short(each.heading, COMMENT_CHARACTERS))
        for each in runners_up
    ]
    place = bundle.label, entry.id, hit.anchor, hit.line, title, heading, entry.path, link
    return SearchHit(
        *place, hit.snippet, hit.score, others, hit.passage, hit.included_from, entry.kind == "api"
    )


def _nothing_found(
    context: Context, bundles: list[Bundle], query: str, filters: Filters, remarks: list[str]
) -> NotFound:
    require_documents(context, bundles)
    wider = "fewer filters" if any(filters) else context.spell("docs__list_docs")
    return NotFound(
        f"no documents match {quoted(query)}. Try other words, {wider}, "
        f"or {context.spell('code__search')} and {context.spell('code__grep')} for the source."
        + "".join(f"\n{remark}" for remark in remarks)
    )


def _most_bytes(hit: SearchHit) -> int:
    """Quicker than rendering it."""
    text = (
        f"{hit.project}{hit.id}{hit.anchor}{hit.title}{hit.heading}{hit.link}{hit.snippet}{hit.included_from}"
    )
    for other in hit.others:
        text += _other_line(other)
    return byte_length(text) + len(INDENT) * text.count("\n") + PUNCTUATION_BYTES


def _fit(result: SearchResult, room: int, needles: Collection[str]) -> None:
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


def _lines(result: SearchResult, style: Style = PLAIN) -> Iterator[str]:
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


def render_search(result: SearchResult) -> str:
    return "\n".join(_lines(result))


SEARCH_DOCS = Tool(
    name="docs__search_docs",
    description="Search the documentation; start here. Returns the best section of each best document, "
    "with a snippet. Read on with docs__get_doc(id#anchor).",
    arguments=SearchArguments,
    run=search_docs,
    render=render_search,
    show=_lines,
    command=Command(
        "QUERY...",
        'Search the documentation. QUERY is plain words; "quoted words" ask for a phrase.',
        {"max_results": "-n"},
    ),
    across=Across(hits="hits", by="docs:search_across"),
    is_quick=_is_quick,
)
