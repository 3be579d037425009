"""`code__symbols`: where a name is defined, or what a file defines."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.code.snapshot import Snapshot
from sourcebook_indexer.code.symbols.effort import PARSE_COST, Exhausted
from sourcebook_indexer.code.symbols.languages import SUPPORTED, language_by_name
from sourcebook_indexer.code.symbols.lookup import find_definitions, outline
from sourcebook_indexer.code.symbols.model import Definition, Name
from sourcebook_indexer.errors import NotFound, SourcebookError, quoted
from sourcebook_service.tools.code.source import existing_file, existing_path, lack_of_source, source_of
from sourcebook_service.tools.definitions import (
    EVENT_LOOP_COST,
    LOOKS_LIKE_CODE,
    Allowance,
    definitions_for_query,
    take,
)
from sourcebook_service.tools.paging import Offset, byte_length, page_entries
from sourcebook_service.tools.tool import Context, Notice, ProjectArguments, Result, Tool

__all__ = ["SYMBOLS", "TOOLS", "Definition", "definitions_for_query"]

DEFAULT_LIMIT = 20
SUGGESTING_COST = 200_000_000


class SymbolsArguments(ProjectArguments, frozen=True, kw_only=True):
    name: Annotated[str, msgspec.Meta(max_length=256, description="get, Client.get or Foo::bar")] = ""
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


def _is_path(typed: str, snapshot: Snapshot) -> bool:
    """`net/http.Get` and `Point.h` can be names; `net/http/client.go` cannot."""
    return typed in snapshot or ("/" in typed and bool(language_by_name(typed)))


def _look_up(
    context: Context, arguments: SymbolsArguments, bundle: Bundle, snapshot: Snapshot, under: str
) -> Symbols:
    if not (name := Name.read(arguments.name)):
        raise SourcebookError(
            f"{quoted(arguments.name)} is not a name such as get, Client.get or Foo::bar. "
            f"Use {context.spell('code__grep')} for patterns, {context.spell('docs__search_docs')} for words."
        )
    limit, offset = arguments.limit or DEFAULT_LIMIT, arguments.offset
    definitions: list[Definition] = []

    def has_enough() -> bool:
        return context.capped and any(not each.declaration for each in definitions[offset - 1 :])

    found = find_definitions(
        snapshot,
        name,
        project=bundle.manifest.name,
        under=under,
        spend=Allowance(context),
        has_enough=has_enough,
    )
    is_complete = take(found, offset + limit, definitions)
    if not is_complete and len(definitions) < offset:
        raise SourcebookError(
            f"time ran out before every use of {quoted(name)} was looked at. "
            f"Qualify the name, or set {context.spell('path')} to a folder."
        )
    if not definitions:
        raise _undefined(context, bundle, snapshot, name, under)
    if len(definitions) < offset:
        raise NotFound(f"{quoted(name)} has no more definitions: there are {len(definitions)}.")
    documents = _explanations(bundle, name, definitions[0]) if offset == 1 else []
    room = context.room() - sum(byte_length(f"- {document}\n") for document in documents)
    page, notice = page_entries(definitions, "definitions", offset=offset, limit=limit, room=room, size=_size)
    if len(definitions) == offset + limit or not is_complete:
        rest = "there are more" if notice else "less likely files were not looked at"
        last = offset - 1 + len(page)
        notice = Notice(f"Showing definitions {offset}-{last}; {rest}", {"offset": last + 1})
    return Symbols(project=bundle.label, definitions=page, documents=documents, notice=notice)


def _explanations(bundle: Bundle, name: Name, best: Definition) -> list[Explanation]:
    hits = bundle.docs.explaining(str(name))
    if not hits and name.qualifiers and best.qualified_name != str(name):
        hits = bundle.docs.explaining(best.qualified_name)
    if not LOOKS_LIKE_CODE.search(str(name)):
        # `Read` is also a word, and a page that merely uses the word explains nothing.
        word = re.escape(name.last)
        as_code = re.compile(rf"[`.]{word}\b|\b{word}[(`]|^{word}$", re.MULTILINE)
        hits = [hit for hit in hits if as_code.search(f"{hit.heading}\n{hit.snippet}")]
    titles = (" › ".join(dict.fromkeys(filter(None, (hit.entry.title, hit.heading)))) for hit in hits)
    return [
        Explanation(hit.entry.id, hit.anchor, hit.line, title[:200])
        for hit, title in zip(hits, titles, strict=True)
    ]


def _undefined(context: Context, bundle: Bundle, snapshot: Snapshot, name: Name, under: str) -> NotFound:
    context.leave_event_loop()
    from sourcebook_indexer.code.symbols.suggestions import similar_names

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
    context: Context, arguments: SymbolsArguments, bundle: Bundle, snapshot: Snapshot, path: str
) -> Symbols:
    read = f"{context.spell('code__read')} shows the file."
    if not language_by_name(path):
        raise SourcebookError(f"{quoted(path)} has no outline: only {SUPPORTED} are parsed. {read}")
    if snapshot.size(path) * PARSE_COST > EVENT_LOOP_COST:
        context.leave_event_loop()
    if not (definitions := outline(snapshot, path)):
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
