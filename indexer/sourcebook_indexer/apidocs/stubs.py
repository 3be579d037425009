"""Fills the pages that leave their content to autodoc or mkdocstrings, by writing out what those would."""

import re
from collections.abc import Iterator

import yaml

from sourcebook_indexer.apidocs.docstrings import markdown_rows
from sourcebook_indexer.apidocs.module_document import DEEPEST_HEADING, signature_rows
from sourcebook_indexer.formats.blocks import Description, Stub
from sourcebook_indexer.formats.document import Document, Splice
from sourcebook_indexer.formats.readers import rewrite
from sourcebook_indexer.languages.model import Symbol
from sourcebook_indexer.symbols.names import Key, Located, steps
from sourcebook_indexer.symbols.resolver import VALUES, Resolver, Target
from sourcebook_indexer.symbols.table import Module

STEP = "   "
HEADING = re.compile(r"(?m)^(?:[-=~^*]{3,}\n)?(\S.*)\n([-=~^*])\2{2,}[ \t]*$")

Object = Located | Module
Options = dict[str, list[str]]


def fill_stubs(page: Document, resolver: Resolver, shown: set[Key], site: str) -> Document:
    """Adds to what is `shown`. A stub whose object is not in the project stays as written."""
    if not (stubs := page.stubs):
        return page
    filler = _Filler(page, resolver, shown)
    # Where a stub ends with one inside it, the inner one's members come first.
    splices = [splice for stub in reversed(stubs) for splice in filler.fill(stub, len(stubs) == 1)]
    # Once its stubs are gone, nothing else may show that the page's anchors are MkDocs's.
    site = "mkdocs" if any(stub.kind == "mkdocstrings" for stub in stubs) else site
    return rewrite(page, splices, site) if splices else page


class _Filler:
    def __init__(self, page: Document, resolver: Resolver, shown: set[Key]) -> None:
        self._page = page
        self._rows = page.text.split("\n")
        self._resolver = resolver
        self._shown = shown

    def fill(self, stub: Stub, is_alone: bool) -> list[Splice]:
        found, is_full = self._find(stub)
        if not found:
            return []
        if stub.kind == "mkdocstrings":
            rows = self._markdown(found, stub.name, stub.level, _chosen_members(stub.options.get("", "")))
            return [Splice(stub.row, stub.end, [text and stub.indent + text for text in rows])]
        options = {name: re.findall(r"\w+", value) for name, value in stub.options.items()}
        content = self._rows[stub.body : stub.end]
        while content and not content[-1].strip():
            content.pop()
        inner = next(
            (text.removesuffix(text.lstrip()) for text in content if text.strip()), stub.indent + STEP
        )
        if isinstance(found, Module):
            head = [f"{stub.indent}.. py:module:: {stub.name}", *self._docstring(found, stub.indent)]
            head += ["", f"{stub.indent}.. container::"] if content else []
            # Alone on its page and without options, it counts on `autodoc_default_options`.
            inner, options = stub.indent, options or ({"members": []} if is_alone else {})
        else:
            signature = stub.signature.strip() or self._signature(found)
            head = [f"{stub.indent}.. py:{stub.kind.removeprefix('auto')}:: {stub.name}{signature}"]
            head += [f"{inner}:module:"] if is_full and stub.module else []
            head += self._docstring(found, inner)
        members = list(self._directives(found, options, self._written_inside(stub), inner))
        end = stub.body + len(content)
        return [Splice(stub.row, stub.body, head), Splice(end, end, members)]

    def _find(self, stub: Stub) -> tuple[Object | None, bool]:
        """The object, and whether its name is a full one."""
        name, module = steps(stub.name), steps(stub.module) if stub.module else ()
        if stub.kind == "automodule" and (own := self._resolver.module(name, "python")):
            return own, True
        in_class = [(*module, *steps(stub.owner), name[-1])] if stub.owner else []
        for whole in *in_class, (*module, *name), name:
            if isinstance(found := self._resolver.resolve(whole, "python"), Object):
                return found, whole == name
        return None, False

    def _written_inside(self, stub: Stub) -> set[str]:
        """The members that the page's author has placed in a stub's content."""
        blocks = (
            (block for section in self._page.sections for block in section.blocks)
            if stub.end > stub.body
            else ()
        )
        inside = (
            each
            for each in blocks
            if isinstance(each, Stub | Description) and stub.body <= each.row < stub.end
        )
        names = (name for each in inside for name in ([each.name] if isinstance(each, Stub) else each.names))
        return {name.rpartition(".")[2] for name in names}

    def _members(self, owner: Object, *, inherited: bool = False) -> dict[str, Located]:
        """What a page can list under a module or a class, private or not, by name."""
        if isinstance(owner, Module):
            file = self._resolver.file(owner.paths[0])
            names = [*self._resolver.exports(owner), *(() if file.head.exports else file.symbols.get((), ()))]
            return self._named(owner, names)
        members: dict[str, Located] = {}
        for each in self._resolver.lineage(owner) if inherited else [owner]:
            members |= {
                name: found for name, found in self._resolver.members(each).items() if name not in members
            }
        return members

    def _named(self, owner: Object, names: list[str]) -> dict[str, Located]:
        targets: dict[str, Target | None] = {name: self._resolver.attribute(owner, name) for name in names}
        return {name: found for name, found in targets.items() if isinstance(found, Located)}

    def _directives(self, owner: Object, options: Options, written: set[str], indent: str) -> Iterator[str]:
        members = self._members(owner, inherited="inherited-members" in options)
        for name, found in (members | self._named(owner, options.get("members", []))).items():
            if name in written or not _is_wanted(name, found.symbol, options):
                continue
            yield from ("", f"{indent}.. py:{_directive(found.symbol)}:: {name}{self._signature(found)}")
            yield from self._docstring(found, indent + STEP)
            if found.symbol.kind == "class" and isinstance(owner, Module):
                yield from self._directives(found, options | {"members": []}, set(), indent + STEP)

    def _signature(self, found: Located) -> str:
        """As Sphinx shows it: a class with its constructor's parameters, and no `self`."""
        is_class = found.symbol.kind == "class"
        function = self._resolver.attribute(found, "__init__") if is_class else found
        if not isinstance(function, Located) or _directive(function.symbol) not in ("function", "method"):
            return ""
        signature = re.sub(r"^(async )?def \w+\s*", "", function.symbol.signature)
        return re.sub(
            r"^\((?:self|cls)(?:, /)?(?:, |(?=\)))", "(", signature.removesuffix(" -> None" * is_class)
        )

    def _docstring(self, found: Object, indent: str) -> Iterator[str]:
        docs = [self._take_doc(found)]
        if isinstance(found, Located):
            docs += map(self._take_doc, filter(None, [self._resolver.members(found).get("__init__")]))
            # A directive cannot hold sections.
            docs = [HEADING.sub(r".. rubric:: \1\n", doc) for doc in docs]
        for doc in filter(None, docs):
            yield from ("", *(text and indent + text for text in doc.split("\n")))

    def _take_doc(self, found: Object) -> str:
        self._shown.add(found.key)
        return self._resolver.file(found.paths[0]).head.doc if isinstance(found, Module) else found.symbol.doc

    def _markdown(self, found: Object, name: str, level: int, chosen: list[str] | None) -> Iterator[str]:
        yield from ("", f"{'#' * min(level, DEEPEST_HEADING)} `{name}` {{#{name}}}")
        if isinstance(found, Located):
            yield from (row.text for row in signature_rows(self._resolver, found, "python"))
        yield from ("", *(row.text for row in markdown_rows(self._take_doc(found), 0)))
        members = self._members(found) if chosen is None else self._named(found, chosen)
        for inner, member in members.items():
            symbol = member.symbol
            if chosen or (symbol.visibility == "public" and (symbol.doc or symbol.kind == "class")):
                yield from self._markdown(member, f"{name}.{inner}", level + 1, None)
        yield ""


def _chosen_members(settings: str) -> list[str] | None:
    """None for all of them."""
    try:
        chosen = yaml.safe_load(settings)["options"]["members"]
    except (yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError):
        return None
    if isinstance(chosen, list):
        return [name for name in chosen if isinstance(name, str)]
    return [] if chosen is False else None


def _is_wanted(name: str, symbol: Symbol, options: Options) -> bool:
    if name in options.get("exclude-members", ()):
        return False
    is_special = name.startswith("__") and name.endswith("__")
    option = (
        "special-members" if is_special else "members" if symbol.visibility == "public" else "private-members"
    )
    if name in options.get(option, ()) or name in options.get("members", ()):
        return True
    if "inherited-members" in options:
        options = {"members": []} | options
    return options.get(option) == [] and (bool(symbol.doc) or "undoc-members" in options)


def _directive(symbol: Symbol) -> str:
    if symbol.kind in (*VALUES, "type"):
        return "attribute" if symbol.scope else "data"
    return "property" if "property" in symbol.modifiers else symbol.kind
