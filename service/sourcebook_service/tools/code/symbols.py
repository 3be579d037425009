"""`code__symbols`: where a name is defined, or what a file defines."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import msgspec

from sourcebook_indexer.apidocs.docstrings import summary
from sourcebook_indexer.base.errors import NotFound, SourcebookError, quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.symbols.names import Definition, Located, Name
from sourcebook_indexer.symbols.reexports import EVERYTHING, read_reexports
from sourcebook_service.tools.code.definitions import LOOKS_LIKE_CODE, MAX_NAME_CHARACTERS, lookup_in
from sourcebook_service.tools.code.source import existing_file, existing_path, left_out, source_of
from sourcebook_service.tools.paging import Offset, byte_length, clip, page_entries
from sourcebook_service.tools.tool import (
    PLAIN,
    Across,
    Command,
    Context,
    Notice,
    ProjectArguments,
    Result,
    Style,
    Tool,
)

if TYPE_CHECKING:
    from sourcebook_indexer.search.explaining import ExplainingLine
    from sourcebook_indexer.snapshot.files import Snapshot
    from sourcebook_indexer.symbols.lookup import Lookup

DEFAULT_LIMIT = 20
SUMMARISED = 3
EXPLANATIONS = 3
MAX_SIGNATURE_BYTES = 12_000
"""So that one definition always fits a reply."""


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
    remark: str = ""
    """Says so when the name as asked cannot be imported."""
    documents: Sequence[Explanation] = ()


def _run(context: Context, arguments: SymbolsArguments) -> Symbols:
    if not arguments.name.strip() and not arguments.path:
        raise SourcebookError("give a name to find its definitions, or a file's path for its outline.")
    bundle, snapshot = source_of(context, arguments.project)
    if not arguments.name.strip() or (not arguments.path and _is_path(arguments.name, snapshot)):
        path = existing_file(context, bundle, snapshot, arguments.path or arguments.name)
        return _outline(context, arguments, bundle, path)
    return _look_up(context, arguments, bundle, existing_path(context, bundle, snapshot, arguments.path))


def _is_path(typed: str, snapshot: "Snapshot") -> bool:
    """`net/http.Get` and `Point.h` can be names; `net/http/client.go` cannot."""
    return typed in snapshot or ("/" in typed and _is_code(typed))


def _is_code(path: str) -> bool:
    # Loading the languages takes longer than a look-up.
    from sourcebook_indexer.languages.registry import language_of

    return bool(language_of(path))


def _look_up(context: Context, arguments: SymbolsArguments, bundle: Bundle, under: str) -> Symbols:
    lookup = lookup_in(context, bundle, under)
    if not (name := lookup.read(arguments.name)):
        raise SourcebookError(
            f"{quoted(arguments.name)} is not a name such as get, Client.get or Foo::bar. "
            f"Use {context.spell('code__grep')} for patterns, {context.spell('docs__search_docs')} for words."
        )
    limit, offset = arguments.limit or DEFAULT_LIMIT, arguments.offset
    if not (found := list(islice(lookup.definitions(name), offset + limit))):
        if not context.suggests:
            raise NotFound(f"no definition of {quoted(name)}.")
        error = _undefined(context, bundle, lookup, name, under)
        raise NotFound(f"{error}{_in_other_versions(context, bundle, name, under)}")
    if len(found) < offset:
        raise NotFound(f"{quoted(name)} has no more definitions: there are {len(found)}.")
    definitions = [_shown(each, is_leading=place < SUMMARISED) for place, each in enumerate(found)]
    documents = _explanations(bundle, name, definitions[0]) if offset == 1 else []
    meant = lookup.correction(name, found[0]) if name.qualifiers else ""
    remark = meant and (
        f"{name} is neither defined nor imported under that name."
        f"{_in_other_versions(context, bundle, name, under)} The nearest is {meant}:"
    )
    room = context.room() - byte_length(remark) - sum(byte_length(f"- {each}\n") for each in documents)
    page, notice = page_entries(definitions, "definitions", offset=offset, limit=limit, room=room, size=_size)
    if len(found) == offset + limit:
        last = offset - 1 + len(page)
        notice = Notice(f"Showing definitions {offset}-{last}; there are more", {"offset": last + 1})
    elif not notice and (gap := _unparsable_with(lookup, name)):
        notice = Notice(f"There may be more; {gap}")
    return Symbols(project=bundle.label, definitions=page, remark=remark, documents=documents, notice=notice)


def _in_other_versions(context: Context, bundle: Bundle, name: Name, under: str) -> str:
    def has_it(other: Bundle) -> bool:
        lookup = lookup_in(context, other, under)
        found = next(lookup.definitions(name), None)
        return found is not None and not (name.qualifiers and lookup.correction(name, found))

    versions = context.projects.versioned.get(bundle.manifest.name, ())
    labels = [each.label for each in versions if each is not bundle and each.has_symbols and has_it(each)]
    advice = f"{context.spell('code__changes')} says what changed"
    return f" It is defined in {', '.join(labels)}; {advice}." if labels else ""


def _reexported(context: Context, bundle: Bundle, typed: str) -> Iterator[tuple[Bundle, str]]:
    """The projects that a name may come from, each with the names to try there."""
    passed_on = read_reexports(bundle.parts)
    if not bundle.has_symbols or not (name := Name.read(typed)) or not (passed_on or name.qualifiers):
        return
    origins = [(each.module, each.name) for each in lookup_in(context, bundle).externals(name)]
    # A member of a type that is passed on, such as an option, comes with it.
    inner = [word for word in (*name.qualifiers[-1:], name.last) if word == name.last or word[:1].isupper()]
    for module, names in passed_on.items():
        if EVERYTHING in names or inner[0] in names:
            origins.append((module, ".".join(inner)))
    for module, there in dict.fromkeys(origins):
        with suppress(SourcebookError):
            if there and (provider := context.projects.provider(bundle, module)):
                yield from ((provider, f"{module}.{there}"), (provider, there))


def _shown(found: Located, *, is_leading: bool = False) -> Definition:
    if len(signature := found.symbol.signature) > MAX_SIGNATURE_BYTES // 4:
        found.symbol.signature = clip(signature, MAX_SIGNATURE_BYTES)
        found.symbol.signature += "…" * (found.symbol.signature != signature)
    return Definition.of(found, summary(found.symbol.doc) if is_leading else "")


def _unparsable_with(lookup: "Lookup", name: Name) -> str:
    """Names a file that uses the name, if there is one whose definitions are unknown."""
    using = (path for path in lookup.table.unparsable() if name.last in lookup.table.snapshot.text(path))
    return next((f"{quoted(path)} could not be parsed" for path in using), "")


def _explanations(bundle: Bundle, name: Name, best: Definition) -> list[Explanation]:
    def guides(spelling: str) -> list["ExplainingLine"]:
        # `Read` is also a word, and a page that merely uses the word explains nothing.
        return list(
            islice(explainer.guides(spelling, is_word=not LOOKS_LIKE_CODE.search(spelling)), EXPLANATIONS)
        )

    explainer = bundle.docs_index.explainer
    places = guides(str(name)) or (guides(best.qualified_name) if name.qualifiers else [])
    # Without a comment, its entry has only the signature again.
    if best.summary and (own := explainer.reference_entry(best.path, best.line, best.signature)):
        places.insert(0, own)
    titles = (
        " › ".join(dict.fromkeys(filter(None, (each.entry.title, each.section.heading)))) for each in places
    )
    return [
        Explanation(each.entry.id, each.section.anchor, each.line, title[:200])
        for each, title in zip(places[:EXPLANATIONS], titles, strict=False)
    ]


def _undefined(context: Context, bundle: Bundle, lookup: "Lookup", name: Name, under: str) -> NotFound:
    from sourcebook_indexer.languages.registry import SUPPORTED
    from sourcebook_indexer.symbols.suggestions import similar_names

    grep = context.spell("code__grep")
    message = f"no definition of {quoted(name)}" + (f" in {quoted(under)}" if under else "")
    omitted = left_out(context, bundle, under, code=True)
    if not bundle.manifest.counts.source_files:
        return NotFound(f"{message}.{omitted}")
    if gap := _unparsable_with(lookup, name):
        return NotFound(f"{message}, but {gap}. {grep} finds any text.")
    origins = [each.module for each in lookup.externals(name)]
    # A large tree has star imports all over it, which say nothing of a bare name.
    if len(origins) == 1 or (origins and name.qualifiers):
        message += f". It may be re-exported from {' or '.join(origins[:3])}"
    if not under and (near := similar_names(lookup, name)):
        return NotFound(f"{message}. Did you mean one of: {', '.join(near)}?{omitted}")
    if hit := next(bundle.docs_index.explainer.guides(str(name)), None):
        message += f". The document {quoted(hit.entry.id)} mentions it"
    return NotFound(
        f"{message}. {grep} finds any text, including names that are generated, "
        f"imported, or in a language other than {SUPPORTED}.{omitted}"
    )


def _outline(context: Context, arguments: SymbolsArguments, bundle: Bundle, path: str) -> Symbols:
    read, file = f"{context.spell('code__read')} shows the file.", bundle.symbols.parsed(path)
    if path in bundle.symbols.unparsable():
        raise SourcebookError(f"{quoted(path)} could not be parsed. {read}")
    if not file.language:
        from sourcebook_indexer.languages.registry import SUPPORTED

        raise SourcebookError(f"{quoted(path)} has no outline: only {SUPPORTED} are parsed. {read}")
    if not file.symbols:
        raise NotFound(f"{quoted(path)} defines nothing. {read}")
    page, notice = page_entries(
        [_shown(Located(path, symbol)) for symbol in file.symbols],
        "definitions",
        offset=arguments.offset,
        limit=arguments.limit or len(file.symbols),
        room=context.room() - byte_length(path),
        size=lambda definition: byte_length(_outline_row(definition)) + 1,
    )
    return Symbols(project=bundle.label, definitions=page, outlined=path, notice=notice)


def _size(definition: Definition) -> int:
    """At most, whether or not its owner is shown."""
    texts = (definition.path, definition.signature, definition.summary, *definition.scope)
    return byte_length(".".join(texts)) + 20


def _outline_row(definition: Definition) -> str:
    """Indentation shows the owner, unless the definition stands apart from it."""
    text = definition.signature if definition.depth else definition.label
    return f"L{definition.line}: {'  ' * min(definition.depth, 8)}{text}"


def _lines(symbols: Symbols, style: Style = PLAIN) -> Iterator[str]:
    def marked(text: str, definition: Definition) -> str:
        found = style.is_terminal and re.search(rf"(?<!\w){re.escape(definition.name)}(?!\w)", text)
        return style.mark(text, [found.span()] if found else [])

    if symbols.remark:
        yield style.paint(symbols.remark, "remark")
    for definition in symbols.definitions:
        if symbols.outlined:
            yield marked(_outline_row(definition), definition)
        else:
            place = f"{style.paint(definition.path, 'place')}:{style.paint(str(definition.line), 'number')}"
            yield f"{place}: {marked(definition.label, definition)}"
        if definition.summary:
            yield style.paint(f"  {definition.summary}", "aside")
    if symbols.documents:
        yield from ("", style.paint("Explained in:", "heading"))
        yield from (style.paint(f"- {document}") for document in symbols.documents)


SYMBOLS = Tool(
    name="code__symbols",
    description=(
        "Find where a function, class, type or constant is defined, and the docs that explain it; "
        "or outline a file. Prefer it to grep for definitions, then code__read the line."
    ),
    arguments=SymbolsArguments,
    run=_run,
    render=lambda symbols: "\n".join([symbols.outlined, *_lines(symbols)]).removeprefix("\n"),
    show=_lines,
    across=Across(
        hits="definitions",
        named_by="name",
        default_limit=DEFAULT_LIMIT,
        order=lambda found: found.kind in ("method", "field", "variable"),
        onward=_reexported,
    ),
    command=Command(
        "NAME [PATH]",
        "Show where NAME is defined, or outline a file.\n\n"
        "NAME is plain or qualified (get, Client.get, Foo::bar), or a file's path. "
        "PATH limits the search to a folder or a file.",
        {"limit": "-n"},
    ),
)
