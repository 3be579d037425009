"""`docs__list_docs`: the map of a project's documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated

import msgspec

from sourcebook_indexer.base.errors import NotFound, did_you_mean, quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.search.entries import CatalogEntry, Filters
from sourcebook_service.tools.paging import Offset, byte_length, page_entries
from sourcebook_service.tools.tool import PLAIN, Command, Context, ProjectArguments, Result, Style, Tool

Category = Annotated[str, msgspec.Meta(description="Only this category")]
Tag = Annotated[str, msgspec.Meta(description="Only with this tag")]

LABEL_CHARACTERS = 240
LISTED_CATEGORIES = 100


class ListArguments(ProjectArguments, frozen=True, kw_only=True):
    category: Category = ""
    tag: Tag = ""
    offset: Offset = 1


class ListedDocument(msgspec.Struct, frozen=True, gc=False):
    id: str
    title: str
    summary: str
    category: str
    tags: tuple[str, ...]
    path: str
    groups: tuple[str, ...]
    """The titles above it in the manual's navigation."""


class DocumentListing(Result, kw_only=True):
    documents: list[ListedDocument]
    categories: dict[str, int]
    """The largest categories and their sizes, when the documents do not fit one reply."""


def list_docs(context: Context, arguments: ListArguments) -> DocumentListing:
    bundle = context.projects.pick(arguments.project)
    require_documents(context, [bundle])
    filters = Filters(arguments.category, arguments.tag)
    if not (entries := bundle.docs.select(filters)):
        raise no_such_documents([bundle], filters)
    categories = _largest_categories(entries) if arguments.offset == 1 else {}
    heading = None

    def size(entry: CatalogEntry) -> int:
        nonlocal heading
        heading, is_new = entry.category, entry.category != heading
        return byte_length(entry_line(_listed(entry))) + 1 + (byte_length(short(heading)) + 5) * is_new

    room = context.room() - byte_length(_overview(categories))
    page, notice = page_entries(
        entries, "documents", offset=arguments.offset, limit=len(entries), room=room, size=size
    )
    return DocumentListing(
        project=bundle.label,
        documents=list(map(_listed, page)),
        categories=categories if notice else {},
        notice=notice,
    )


def _listed(entry: CatalogEntry) -> ListedDocument:
    title, summary = short(entry.title), short(entry.summary)
    return ListedDocument(entry.id, title, summary, entry.category, entry.tags, entry.path, entry.groups)


def _largest_categories(entries: Sequence[CatalogEntry]) -> dict[str, int]:
    """Empty when there is only one."""
    sizes = Counter(short(entry.category, 40) for entry in entries)
    return dict(sizes.most_common(LISTED_CATEGORIES)) if len(sizes) > 1 else {}


def require_documents(context: Context, bundles: Sequence[Bundle]) -> None:
    if not any(bundle.docs.entries for bundle in bundles):
        raise NotFound(
            f"{', '.join(bundle.label for bundle in bundles)} has no documents. Search its source with "
            f"{context.spell('code__grep')}, or run `sourcebook index` on a tree that has its documentation."
        )


def no_such_documents(bundles: Sequence[Bundle], filters: Filters) -> NotFound:
    """Says which filter excludes every document, and what it could be instead."""
    entries = [entry for bundle in bundles for entry in bundle.docs.entries]
    choices = {
        "category": {entry.category for entry in entries},
        "tag": {tag for entry in entries for tag in entry.tags},
        "path": {entry.id.rpartition("/")[0] or entry.id for entry in entries},
    }
    for name, value in filters._asdict().items():
        if value and not any(bundle.docs.select(Filters(**{name: value})) for bundle in bundles):
            known = sorted(choices[name])
            hint = f" Try one of: {', '.join(known[:40])}." if known else " Leave it out."
            return NotFound(
                f"no document has the {name} {quoted(value)}.{did_you_mean(value, known) or hint}"
            )
    return NotFound("no document passes all of these filters. Leave one out.")


def short(label: str, characters: int = LABEL_CHARACTERS) -> str:
    return label if len(label) <= characters else f"{label[: characters - 1]}…"


def entry_line(document: ListedDocument) -> str:
    return f"- {document.id} — {document.title}" + (f": {document.summary}" if document.summary else "")


def _overview(categories: dict[str, int]) -> str:
    return f"Categories: {', '.join(f'{name} ({count})' for name, count in categories.items())}"


def _lines(listing: DocumentListing, style: Style = PLAIN) -> Iterator[str]:
    if listing.categories:
        yield from (style.paint(_overview(listing.categories)), "")
    for number, (category, documents) in enumerate(groupby(listing.documents, lambda d: d.category)):
        yield from [""] * (number > 0)
        yield style.paint(f"## {short(category)}", "heading")
        yield from (style.paint(entry_line(document)) for document in documents)


LIST_DOCS = Tool(
    name="docs__list_docs",
    description="List the documents by category: id, title and summary. Use it for an overview, "
    "then read one with docs__get_doc.",
    arguments=ListArguments,
    run=list_docs,
    render=lambda listing: "\n".join(_lines(listing)),
    show=_lines,
    command=Command("", "List the documents by category."),
)
