"""`sourcebook symbols`."""

import re
from collections.abc import Iterator

import click

from sourcebook_indexer.languages.model import Definition
from sourcebook_service.cli.output import highlighted, styled
from sourcebook_service.cli.reading import Reader, reads_bundles
from sourcebook_service.tools.code.symbols import (
    DEFAULT_LIMIT,
    SYMBOLS,
    Symbols,
    SymbolsArguments,
    outline_row,
)


@click.command("symbols")
@click.argument("name")
@click.argument("path", default="")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1),
    help=f"Most to show. Default: {DEFAULT_LIMIT}, or a whole outline.",
)
@click.option("--offset", type=click.IntRange(1), default=1, help="First definition to show, from 1.")
@reads_bundles
def symbols_command(
    reader: Reader, name: str, path: str, limit: int | None, offset: int, project: str
) -> None:
    """Show where NAME is defined, or outline a file.

    NAME is plain or qualified (get, Client.get, Foo::bar), or a file's path. PATH limits the search to a
    folder or a file.
    """
    arguments = SymbolsArguments(name=name, path=path, limit=limit or 0, offset=offset, project=project)
    reader.answer(SYMBOLS, arguments, _show)


def _show(symbols: Symbols) -> Iterator[str]:
    if symbols.outlined:
        yield from (_marked(outline_row(definition), definition) for definition in symbols.definitions)
        return
    for definition in symbols.definitions:
        place = f"{styled(definition.path, fg='magenta')}:{styled(str(definition.line), fg='green')}"
        yield f"{place}: {_marked(definition.label, definition)}"
    if symbols.documents:
        yield from ("", styled("Explained in:", bold=True))
        yield from (styled(f"- {document}") for document in symbols.documents)


def _marked(text: str, definition: Definition) -> str:
    found = re.search(rf"(?<!\w){re.escape(definition.name)}(?!\w)", text)
    return highlighted(text, [found.span()] if found else [])
