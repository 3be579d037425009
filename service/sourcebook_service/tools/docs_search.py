"""`docs__search_docs`: ranked search in one project or across several."""

from typing import Annotated

import msgspec

from sourcebook_indexer.errors import NotFound, quoted
from sourcebook_service.tools.docs_list import Category, Tag, require_documents, short
from sourcebook_service.tools.tool import Context, ProjectArguments, Result, Tool

Spans = list[tuple[int, int]]


class SearchArguments(ProjectArguments, frozen=True, kw_only=True):
    query: Annotated[str, msgspec.Meta(description='Plain words or an identifier; "quotes" for a phrase')]
    max_results: Annotated[int, msgspec.Meta(ge=1, le=25, description="Up to 25")] = 5
    category: Category = ""
    tag: Tag = ""
    path: Annotated[str, msgspec.Meta(description="Only under this folder or id")] = ""


class SearchHit(msgspec.Struct, gc=False):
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
    spans: Spans = []
    """The characters of the snippet that match; only `search_marked` fills these in."""
    title_spans: Spans = []
    heading_spans: Spans = []


class SearchResult(Result, kw_only=True):
    hits: list[SearchHit]
    corrections: dict[str, str] = {}
    """Each misspelt word, and what was searched for instead."""


def search_docs(context: Context, arguments: SearchArguments, *, prefix: bool = False) -> SearchResult:
    bundles = context.projects.searched(arguments.project)
    require_documents(context, bundles)
    hits = []
    for bundle in bundles:
        for hit in bundle.docs.search(
            arguments.query,
            arguments.max_results,
            category=arguments.category,
            tag=arguments.tag,
            path=arguments.path,
            prefix=prefix,
        ):
            entry = hit.entry
            link = bundle.links.document(entry.path, entry.id, entry.slug, hit.anchor, hit.line)
            hits.append(
                SearchHit(
                    bundle.label,
                    entry.id,
                    hit.anchor,
                    hit.line,
                    short(entry.title),
                    short(hit.heading),
                    entry.path,
                    link,
                    hit.snippet,
                    hit.score,
                )
            )
    if not hits:
        raise NotFound(f"no documents match {quoted(arguments.query)}. Try other words.")
    hits.sort(key=lambda hit: -hit.score)
    return SearchResult(
        project=bundles[0].label if len(bundles) == 1 else "", hits=hits[: arguments.max_results]
    )


def search_marked(context: Context, arguments: SearchArguments, *, prefix: bool = False) -> SearchResult:
    """A search whose hits say where the words are. With `prefix`, the last word may be unfinished."""
    return search_docs(context, arguments, prefix=prefix)


def render_search(result: SearchResult) -> str:
    lines = []
    for number, hit in enumerate(result.hits, 1):
        place = f"{hit.id}#{hit.anchor}" if hit.anchor else hit.id
        title = f"{hit.title} › {hit.heading}" if hit.heading not in ("", hit.title) else hit.title
        lines.append(f"{number}. {place} (line {hit.line}) — {title}")
        lines += [f"   {line}" for line in f"{hit.link}\n{hit.snippet}".strip().split("\n")]
    return "\n".join(lines)


SEARCH_DOCS = Tool(
    name="docs__search_docs",
    description="Search the documentation; start here. Returns each best document's best section with a "
    "snippet. Read more with docs__get_doc(id#anchor).",
    arguments=SearchArguments,
    run=search_docs,
    render=render_search,
)
