"""`sourcebook search`, `docs` and `get`."""

import sys
from collections.abc import Iterator
from typing import Any

import click
import msgspec

from sourcebook_service.cli.output import highlighted, on_terminal, styled
from sourcebook_service.cli.reading import Reader, reads_bundles
from sourcebook_service.tools.docs.get import GET_DOC, DocumentText, GetArguments, header_lines, outline_lines
from sourcebook_service.tools.docs.listing import LIST_DOCS, ListArguments, Listing, listing_lines
from sourcebook_service.tools.docs.search import (
    SEARCH_DOCS,
    SearchArguments,
    SearchResult,
    search_lines,
    search_marked,
)

COUNT = click.IntRange(1)
STYLES: dict[str, dict[str, Any]] = {
    "place": {"fg": "magenta"},
    "project": {"fg": "cyan"},
    "link": {"dim": True},
    "remark": {"fg": "yellow"},
}

category_option = click.option("--category", default="", help="Only this category.")
tag_option = click.option("--tag", default="", help="Only documents with this tag.")


class QueryCommand(click.Command):
    """Takes `-Wno-error` for a word, where click would find `-n o-error` inside it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = {name for parameter in self.get_params(ctx) for name in parameter.opts} | {"--"}
        # With a space before it, an argument is no option.
        return super().parse_args(
            ctx, [f" {arg}" if arg.startswith("-") and arg[:2] not in own else arg for arg in args]
        )


@click.command("search", cls=QueryCommand, context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@click.option(
    "-n", "--max-results", type=COUNT, metavar="N", default=5, show_default=True, help="How many documents."
)
@category_option
@tag_option
@click.option("--path", default="", help="Only this folder, id or glob.")
@reads_bundles
def search_command(
    reader: Reader, query: tuple[str, ...], max_results: int, category: str, tag: str, path: str, project: str
) -> None:
    """Search the documentation. QUERY is plain words; "quoted words" ask for a phrase."""
    arguments = SearchArguments(
        query=" ".join(map(str.strip, query)),
        max_results=min(max_results, sys.maxsize),
        category=category,
        tag=tag,
        path=path,
        project=project,
    )
    tool = msgspec.structs.replace(SEARCH_DOCS, run=search_marked) if on_terminal() else SEARCH_DOCS
    reader.answer(tool, arguments, _show_search)


def _show_search(result: SearchResult) -> Iterator[str]:
    return search_lines(result, highlighted, lambda text, role: styled(text, **STYLES[role]))


@click.command("docs")
@category_option
@tag_option
@click.option("--offset", type=COUNT, metavar="N", default=1, help="The first document to show, from 1.")
@reads_bundles
def docs_command(reader: Reader, category: str, tag: str, offset: int, project: str) -> None:
    """List the documents by category."""
    arguments = ListArguments(category=category, tag=tag, offset=offset, project=project)
    reader.answer(LIST_DOCS, arguments, _show_listing)


def _show_listing(listing: Listing) -> Iterator[str]:
    for line in listing_lines(listing):
        yield styled(line, bold=True) if line.startswith("## ") else styled(line)


@click.command("get")
@click.argument("id")
@click.option("--offset", type=COUNT, metavar="N", default=1, help="The first line to show, from 1.")
@click.option("--max-lines", type=COUNT, metavar="N", help="The most lines to show. Default: all.")
@reads_bundles
def get_command(reader: Reader, id: str, offset: int, max_lines: int | None, project: str) -> None:
    """Print a document. ID is its id or its file's path, with #ANCHOR for one section."""
    arguments = GetArguments(id=id, offset=offset, max_lines=max_lines or 0, project=project)
    reader.answer(GET_DOC, arguments, _show_document)


def _show_document(document: DocumentText) -> Iterator[str]:
    yield from (styled(line, dim=True) for line in header_lines(document))
    yield from map(styled, ["", document.text, *outline_lines(document)])
