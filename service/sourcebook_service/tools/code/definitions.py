"""The definitions that a docs search shows. A cold search imports this module, so it stays light."""

import re
from itertools import islice
from typing import TYPE_CHECKING

from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.symbols.names import Definition, Name
from sourcebook_service.tools.tool import Context

if TYPE_CHECKING:
    from sourcebook_indexer.symbols.lookup import Lookup

MAX_NAME_CHARACTERS = 256
DEFINITIONS_IN_SEARCH = 3
LOOKS_LIKE_CODE = re.compile(r"[_`]|\w[A-Z]|\w(?:\.|::)\w|\(\)")
FILE_NAME = re.compile(r"\.(?:py|js|ts|go|rs|md|txt|ini|cfg|toml|ya?ml)$")


def lookup_in(context: Context, bundle: Bundle, under: str = "") -> "Lookup":
    """Sees only the files that this caller may."""
    from sourcebook_indexer.symbols.lookup import Lookup

    return Lookup(
        bundle.symbols.within(bundle.snapshot.without(context.private_files)), bundle.manifest.name, under
    )


def definitions_for_query(
    context: Context, bundle: Bundle, query: str, *, any_word: bool = False
) -> list[Definition]:
    """Only a query that looks like code is looked up, unless `any_word`."""
    if not (any_word or LOOKS_LIKE_CODE.search(query)) or FILE_NAME.search(query):
        return []
    if len(query) > MAX_NAME_CHARACTERS or not (name := Name.read(query)) or not bundle.has_symbols:
        return []
    found = islice(lookup_in(context, bundle).definitions(name), DEFINITIONS_IN_SEARCH)
    definitions = list(map(Definition.of, found))
    return [definition for definition in definitions if not definition.declaration] or definitions[:1]
