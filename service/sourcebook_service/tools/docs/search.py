"""`docs__search_docs`: ranked search in one project or across several."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import msgspec

from sourcebook_indexer.base.errors import NotFound, SourcebookError, quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.search.entries import Filters
from sourcebook_service.tools.docs.listing import Category, Tag, no_such_documents, require_documents, short
from sourcebook_service.tools.docs.search_result import (
    COMMENT_CHARACTERS,
    OtherSection,
    ProjectDefinition,
    SearchHit,
    SearchResult,
    add_definitions,
    fit_to_room,
    most_bytes,
    render_search,
    search_lines,
)
from sourcebook_service.tools.guesses import IDENTIFIER, Also, in_source, missing_words
from sourcebook_service.tools.tool import (
    SHORT_REPLY_BYTES,
    Across,
    Command,
    Context,
    ProjectArguments,
    Tool,
)

if TYPE_CHECKING:
    from sourcebook_indexer.search.docs_index import Found
    from sourcebook_indexer.search.hits import Hit
    from sourcebook_indexer.search.store import SectionHead


LISTED_DEFINITIONS = 3
BYTES_A_HIT = 680


class SearchArguments(ProjectArguments, frozen=True, kw_only=True):
    query: Annotated[str, msgspec.Meta(description='Plain words or an identifier; "quotes" for a phrase')]
    also: Also = ""
    max_results: Annotated[
        int, msgspec.Meta(ge=1, le=25, description="Most hits; a server gives up to 25")
    ] = 5
    category: Category = ""
    tag: Tag = ""
    path: Annotated[str, msgspec.Meta(description="Only this folder, id or glob")] = ""


def search_docs(context: Context, arguments: SearchArguments, *, prefix: bool = False) -> SearchResult:
    """With `prefix`, the last word may be unfinished."""
    # Listing the tools should not wait for numpy.
    from sourcebook_indexer.search.docs_index import search, without_partial_matches

    if not (query := arguments.query).strip():
        raise SourcebookError(
            f"the query is empty. Give some words, or use {context.spell('docs__list_docs')}."
        )
    bundles = context.projects.searched(arguments.project)
    indexes = [bundle.docs_index for bundle in bundles]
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
    owners = {bundle.docs: bundle for bundle in bundles}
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
    if hits and not prefix and not definitions and any(index.has_reference for index in indexes):
        add_definitions(
            result, found.other_definitions(), owners, min(room, BYTES_A_HIT * arguments.max_results)
        )
    if definitions or result.remarks or most_bytes(result.hits) > room:
        fit_to_room(result, room, found.query.needles.values())
    if context.highlights:
        spans = found.query.marker().spans
        for hit in result.hits:
            hit.spans, hit.title_spans, hit.heading_spans = map(spans, (hit.snippet, hit.title, hit.heading))
    return result


def _is_quick(context: Context, arguments: SearchArguments) -> bool:
    """A path is tried on every document, and a name is looked up in the source."""
    from sourcebook_indexer.search.docs_index import is_long_work

    query = arguments.query.strip()
    if arguments.path or arguments.also:
        return False
    if not (query.replace(" ", "").isalpha() and query.islower()) and (
        " " not in query or IDENTIFIER.search(query)
    ):
        return False
    return not is_long_work(
        [bundle.docs_index for bundle in context.projects.searched(arguments.project)], query
    )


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


def _search_hit(bundle: Bundle, hit: "Hit", runners_up: list["SectionHead"]) -> SearchHit:
    entry = hit.entry
    link = bundle.links.document(entry.path, entry.id, entry.slug, hit.anchor, hit.line, hit.level)
    title, heading = short(entry.title), short(hit.heading)
    others = [
        OtherSection(
            bundle.label, entry.id, each.anchor, each.heading_line, short(each.heading, COMMENT_CHARACTERS)
        )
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


SEARCH_DOCS = Tool(
    name="docs__search_docs",
    description="Search the documentation; start here. Returns the best section of each best document, "
    "with a snippet. Read on with docs__get_doc(id#anchor).",
    arguments=SearchArguments,
    run=search_docs,
    render=render_search,
    show=search_lines,
    command=Command(
        "QUERY...",
        'Search the documentation. QUERY is plain words; "quoted words" ask for a phrase.',
        {"max_results": "-n"},
    ),
    across=Across(hits="hits", by="docs:search_across"),
    is_quick=_is_quick,
)
