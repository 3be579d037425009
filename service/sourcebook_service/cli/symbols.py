"""`sourcebook symbols`."""

import re
from collections.abc import Iterator

import msgspec

from sourcebook_indexer.languages.model import Definition
from sourcebook_service.cli.reading import command_for
from sourcebook_service.tools.code.symbols import SYMBOLS, Symbols, outline_row
from sourcebook_service.tools.tool import PLAIN, Command, Style


def _lines(symbols: Symbols, style: Style = PLAIN) -> Iterator[str]:
    def marked(text: str, definition: Definition) -> str:
        found = style.is_terminal and re.search(rf"(?<!\w){re.escape(definition.name)}(?!\w)", text)
        return style.mark(text, [found.span()] if found else [])

    for definition in symbols.definitions:
        if symbols.outlined:
            yield marked(outline_row(definition), definition)
        else:
            place = f"{style.paint(definition.path, 'place')}:{style.paint(str(definition.line), 'number')}"
            yield f"{place}: {marked(definition.label, definition)}"
    if symbols.documents:
        yield from ("", style.paint("Explained in:", "heading"))
        yield from (style.paint(f"- {document}") for document in symbols.documents)


COMMAND = Command(
    "NAME [PATH]",
    "Show where NAME is defined, or outline a file.\n\n"
    "NAME is plain or qualified (get, Client.get, Foo::bar), or a file's path. "
    "PATH limits the search to a folder or a file.",
    {"limit": "-n"},
)
symbols_command = command_for(msgspec.structs.replace(SYMBOLS, show=_lines, command=COMMAND))
