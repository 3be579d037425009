"""What both searches share: `also`, and the remarks on words that the project lacks."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import msgspec

from sourcebook_indexer.base.errors import quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_service.tools.tool import Context

if TYPE_CHECKING:
    from sourcebook_indexer.search.query import Query, Word

Also = Annotated[
    str,
    msgspec.Meta(
        description="Always fill in: 3-8 words the project may use, such as the feature's usual name, "
        "likely option names and synonyms"
    ),
]

MOST_WORDS = 8
IDENTIFIER = re.compile(r"[^\W_]_+[^\W_]|[a-z\d][A-Z][a-z]|[A-Z]{2}[a-z]{2}|^--\w")
"""Found in a word that cannot be plain English."""


def in_source(context: Context, bundles: Sequence[Bundle], word: "Word") -> bool:
    """A bundle whose code search is still being built may have any word."""
    from sourcebook_indexer.symbols.table import StillBuilding

    with suppress(StillBuilding):
        with_source = (bundle for bundle in bundles if bundle.manifest.counts.source_files)
        return any(each.code.has(word, each.snapshot.without(context.private_files)) for each in with_source)
    return True


def missing_words(
    context: Context, bundles: Sequence[Bundle], query: "Query", guesses: "Query | None", *, in_docs: bool
) -> list[str]:
    """Sentences on the query's telling words, and the guessed identifiers, that the searched text lacks."""
    if not (query.unknown or (guesses and guesses.unknown)):
        return []
    nowhere: list[str] = []
    only_in_source: list[str] = []
    for word in query.foreign_words()[:MOST_WORDS]:
        if not IDENTIFIER.search(word.typed):
            is_in_source = in_docs and in_source(context, bundles, word)
            (only_in_source if is_in_source else nowhere).append(quoted(word.typed))
    names = [name for each in (query, guesses) if each for name in each.unknown_names()]
    for name in [name for name in dict.fromkeys(names) if IDENTIFIER.search(name)][:MOST_WORDS]:
        if not (place := next(filter(None, (_first_use(context, each, name) for each in bundles)), "")):
            nowhere.append(quoted(name))
        elif in_docs:
            only_in_source.append(place)
    remarks = []
    if nowhere:
        has_source = any(bundle.manifest.counts.source_files for bundle in bundles)
        where = "source" if not in_docs else "documents or source" if has_source else "documents"
        remarks.append(f"Not in this version's {where}: {', '.join(nowhere)}.")
    if only_in_source:
        remarks.append(
            f"Only in the source: {', '.join(only_in_source)}. Try {context.spell('code__search')}."
        )
    return remarks


def _first_use(context: Context, bundle: Bundle, name: str) -> str:
    from sourcebook_indexer.search.spellings import first_use

    found = first_use(bundle.snapshot.without(context.private_files), name)
    return f"{quoted(found[0])} ({found[1]})" if found else ""
