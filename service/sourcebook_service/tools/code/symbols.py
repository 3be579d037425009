"""`code__symbols`: where a name is defined, or what a file defines."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import msgspec

from sourcebook_indexer.base.errors import NotFound, SourcebookError, quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.languages.model import Definition, Name
from sourcebook_indexer.languages.parsing import Unparsable
from sourcebook_indexer.languages.registry import SUPPORTED, language_by_name
from sourcebook_indexer.symbols.effort import Exhausted
from sourcebook_indexer.symbols.inheritance import inherited_name
from sourcebook_service.tools.code.definitions import (
    LOOKS_LIKE_CODE,
    MAX_NAME_CHARACTERS,
    Allowance,
    take,
)
from sourcebook_service.tools.code.source import existing_file, existing_path, lack_of_source, source_of
from sourcebook_service.tools.paging import Offset, byte_length, page_entries
from sourcebook_service.tools.tool import Context, Notice, ProjectArguments, Result, Tool

if TYPE_CHECKING:
    from sourcebook_indexer.search.hits import Hit
    from sourcebook_indexer.snapshot.files import Snapshot

DEFAULT_LIMIT = 20
EXPLANATIONS = 3
SUGGESTING_COST = 200_000_000


class SymbolsArguments(ProjectArguments, frozen=True, kw_only=True):
    name: Annotated[
        str, msgspec.Meta(max_length=MAX_NAME_CHARACTERS, description="get, Client.get or Foo::bar")
    ] = ""
    path: Annotated[str, msgspec.Meta(description="File to outline; with name, where to look")] = ""
    limit: Annotated[int, msgspec.Meta(le=1000, description=f"Default {DEFAULT_LIMIT} for a name")] = 0
    offset: Offset = 1


class Explanation(msgspec.Struct, frozen=True):
    id: str
    anchor: str
    line: int
    title: str

    def __str__(self) -> str:
        return f"{self.id}#{self.anchor}".removesuffix("#") + f" (line {self.line}) — {self.title}"


class Symbols(Result, kw_only=True):
    definitions: list[Definition]
    outlined: str = ""
    """The file, when the definitions are its outline."""
    documents: Sequence[Explanation] = ()


def _run(context: Context, arguments: SymbolsArguments) -> Symbols:
    if not arguments.name.strip() and not arguments.path:
        raise SourcebookError("give a name to find its definitions, or a file's path for its outline.")
    bundle, snapshot = source_of(context, arguments.project)
    if not arguments.name.strip() or (not arguments.path and _is_path(arguments.name, snapshot)):
        path = existing_file(context, bundle, snapshot, arguments.path or arguments.name)
        return _outline(context, arguments, bundle, snapshot, path)
    return _look_up(
        context, arguments, bundle, snapshot, existing_path(context, bundle, snapshot, arguments.path)
    )


def _is_path(typed: str, snapshot: "Snapshot") -> bool:
    """`net/http.Get` and `Point.h` can be names; `net/http/client.go` cannot."""
    return typed in snapshot or ("/" in typed and bool(language_by_name(typed)))


class _Found(NamedTuple):
    definitions: list[Definition]
    """From the first, whatever the offset."""
    is_complete: bool
    unparsable: list[str]


def _look_up(
    context: Context, arguments: SymbolsArguments, bundle: Bundle, snapshot: "Snapshot", under: str
) -> Symbols:
    # Listing the tools should not wait for numpy.
    from sourcebook_indexer.symbols.lookup import find_definitions

    if not (name := Name.read(arguments.name)):
        raise SourcebookError(
            f"{quoted(arguments.name)} is not a name such as get, Client.get or Foo::bar. "
            f"Use {context.spell('code__grep')} for patterns, {context.spell('docs__search_docs')} for words."
        )
    limit, offset = arguments.limit or DEFAULT_LIMIT, arguments.offset
    find = partial(find_definitions, snapshot, project=bundle.manifest.name, spend=Allowance(context))
    found = _own_or_inherited(context, find, name, under, offset, limit)
    if len(definitions := found.definitions) < offset:
        raise _too_few(context, found, name) or _undefined(context, bundle, snapshot, name, under)
    documents = _explanations(bundle, name, definitions[0]) if offset == 1 else []
    room = context.room() - sum(byte_length(f"- {document}\n") for document in documents)
    page, notice = page_entries(definitions, "definitions", offset=offset, limit=limit, room=room, size=_size)
    if len(definitions) == offset + limit or not found.is_complete:
        rest = "there are more" if notice else "less likely files were not looked at"
        last = offset - 1 + len(page)
        notice = Notice(f"Showing definitions {offset}-{last}; {rest}", {"offset": last + 1})
    if found.unparsable:
        notice = notice or Notice("There may be more")
        notice = Notice(f"{notice.summary}; {_not_parsed(found.unparsable[0])}", notice.resume)
    return Symbols(project=bundle.label, definitions=page, documents=documents, notice=notice)


def _own_or_inherited(
    context: Context,
    find: Callable[..., Iterator[Definition]],
    name: Name,
    under: str,
    offset: int,
    limit: int,
) -> _Found:
    definitions: list[Definition] = []
    unparsable: list[str] = []

    def has_enough() -> bool:
        return context.capped and any(not each.declaration for each in definitions[offset - 1 :])

    def found() -> Iterator[Definition]:
        yield from find(name, under=under, has_enough=has_enough, on_unparsable=unparsable.append)
        if not definitions and (inherited := inherited_name(name, find)):
            yield from find(inherited, under=under, has_enough=has_enough)

    return _Found(definitions, take(found(), offset + limit, definitions), unparsable)


def _too_few(context: Context, found: _Found, name: Name) -> SourcebookError | None:
    """None when the name is simply not defined."""
    if not found.is_complete:
        cause = f": {_not_parsed(found.unparsable[0])}" if found.unparsable else ""
        return SourcebookError(
            f"time ran out before every use of {quoted(name)} was looked at{cause}. "
            f"Qualify the name, or set {context.spell('path')} to a folder."
        )
    if found.definitions:
        return NotFound(f"{quoted(name)} has no more definitions: there are {len(found.definitions)}.")
    if found.unparsable:
        return NotFound(
            f"no definition of {quoted(name)}, but {_not_parsed(found.unparsable[0])}. "
            f"{context.spell('code__grep')} finds any text."
        )
    return None


def _not_parsed(path: str) -> str:
    return f"{quoted(path)} could not be parsed"


def _explanations(bundle: Bundle, name: Name, best: Definition) -> list[Explanation]:
    """Leaves out change logs, and the entry for `flask.Request` when the name is `flask.request`."""
    word = re.escape(name.last)
    other_case = re.compile(rf"\.(?!{word}$)(?i:{word})$")

    def explaining(spelling: str) -> list["Hit"]:
        hits = bundle.docs.explaining(spelling, 3 * EXPLANATIONS)
        return [hit for hit in hits if not hit.entry.is_history and not other_case.search(hit.heading)]

    hits = explaining(str(name))
    if not hits and name.qualifiers and best.qualified_name != str(name):
        hits = explaining(best.qualified_name)
    if not LOOKS_LIKE_CODE.search(str(name)):
        # `Read` is also a word, and a page that merely uses the word explains nothing.
        as_code = re.compile(rf"[`.]{word}\b|\b{word}[(`]|^{word}$", re.MULTILINE)
        hits = [hit for hit in hits if as_code.search(f"{hit.heading}\n{hit.snippet}")]
    titles = (" › ".join(dict.fromkeys(filter(None, (hit.entry.title, hit.heading)))) for hit in hits)
    return [
        Explanation(hit.entry.id, hit.anchor, hit.line, title[:200])
        for hit, title in zip(hits, titles, strict=True)
    ][:EXPLANATIONS]


def _undefined(context: Context, bundle: Bundle, snapshot: "Snapshot", name: Name, under: str) -> NotFound:
    from sourcebook_indexer.symbols.suggestions import similar_names

    if lack := lack_of_source(snapshot):
        return NotFound(f"no definition of {quoted(name)}.{lack}")
    near: list[str] = []
    with suppress(Exhausted):
        near = [] if under else similar_names(snapshot, name, Allowance(context, SUGGESTING_COST))
    message = f"no definition of {quoted(name)}" + (f" in {quoted(under)}." if under else ".")
    if near:
        return NotFound(f"{message} Did you mean one of: {', '.join(near)}?")
    if hits := bundle.docs.explaining(str(name)):
        message += f" The document {quoted(hits[0].entry.id)} mentions it."
    return NotFound(
        f"{message} {context.spell('code__grep')} finds any text, including names that are generated, "
        f"imported, or in a language other than {SUPPORTED}."
    )


def _outline(
    context: Context, arguments: SymbolsArguments, bundle: Bundle, snapshot: "Snapshot", path: str
) -> Symbols:
    from sourcebook_indexer.symbols.lookup import outline

    read = f"{context.spell('code__read')} shows the file."
    if not language_by_name(path):
        raise SourcebookError(f"{quoted(path)} has no outline: only {SUPPORTED} are parsed. {read}")
    try:
        definitions = outline(snapshot, path)
    except Unparsable:
        raise SourcebookError(f"{_not_parsed(path)}. {read}") from None
    if not definitions:
        raise NotFound(f"{quoted(path)} defines nothing. {read}")
    page, notice = page_entries(
        definitions,
        "definitions",
        offset=arguments.offset,
        limit=arguments.limit or len(definitions),
        room=context.room() - byte_length(path),
        size=lambda definition: byte_length(outline_row(definition)) + 1,
    )
    page = [msgspec.structs.replace(definition, path=path) for definition in page]
    return Symbols(project=bundle.label, definitions=page, outlined=path, notice=notice)


def _size(definition: Definition) -> int:
    return byte_length(str(definition)) + 1


def outline_row(definition: Definition) -> str:
    """Indentation shows the owner, unless the definition stands apart from it."""
    text = definition.signature if definition.depth else definition.label
    return f"L{definition.line}: {'  ' * min(definition.depth, 8)}{text}"


def _render(symbols: Symbols) -> str:
    if symbols.outlined:
        return "\n".join([symbols.outlined, *map(outline_row, symbols.definitions)])
    documents = [f"- {document}" for document in symbols.documents]
    return "\n".join(
        [*map(str, symbols.definitions), *(["", "Explained in:", *documents] if documents else [])]
    )


SYMBOLS = Tool(
    name="code__symbols",
    description=(
        "Find where a function, class, type or constant is defined, and the docs that explain it; "
        "or outline a file. Prefer it to grep for definitions, then code__read the line."
    ),
    arguments=SymbolsArguments,
    run=_run,
    render=_render,
)
TOOLS: list[Tool[Any, Any]] = [SYMBOLS]
