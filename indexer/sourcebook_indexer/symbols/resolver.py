"""Follows imports, renames, re-exports and bases in any language, from a name to what it stands for."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, NamedTuple, TypeVar

import msgspec

from sourcebook_indexer.languages.model import Import, Symbol
from sourcebook_indexer.symbols.names import Located, steps
from sourcebook_indexer.symbols.packing import owner_hash
from sourcebook_indexer.symbols.ranking import COMMONJS
from sourcebook_indexer.symbols.table import Module, SymbolTable

T = TypeVar("T")
Scope = tuple[str, ...]

MAX_HOPS = 40
MAX_ANCESTORS = 64
NAMESAKES_TRIED = 20
FEW_FILES = 4
"""In a module of more, the index says which files are worth reading."""
TYPES = ("class", "type")
VALUES = ("constant", "variable", "field")
RELATIVE = re.compile(r"[./#]|(?:crate|self|super)\b")


class External(NamedTuple):
    """A name that the project takes from another package."""

    module: str
    """As imported: `starlette.requests`, `@tanstack/query-core`, `http::header`."""
    name: str
    """Dotted; empty for the module itself."""


Target = Located | Module | External


class SourceFile:
    """One file's names, by the scope that they stand in. Its symbols are read only if they are needed."""

    def __init__(self, table: SymbolTable, path: str) -> None:
        self._table, self._path = table, path
        self.head = table.parsed(path, with_symbols=False)
        self.imports = {(each.scope, each.local): each for each in reversed(self.head.imports) if each.local}
        self.module = table.module_of(path)
        packed = self.module and table.modules.of_file[path][1]
        self.targets = msgspec.msgpack.decode(packed, type=dict[str, int]) if packed else {}

    def symbol(self, scope: Scope, name: str) -> Symbol | None:
        """Most files that are asked lack the name, and the index says so without their being read."""
        if "symbols" not in vars(self) and not self._table.may_define(self._path, name):
            return None
        return self.symbols.get(scope, {}).get(name)

    @cached_property
    def in_order(self) -> list[Symbol]:
        return self._table.parsed(self._path).symbols

    @cached_property
    def symbols(self) -> dict[Scope, dict[str, Symbol]]:
        """Of a name's overloads and alternatives, the one that tells most."""
        scopes: dict[Scope, dict[str, Symbol]] = {}
        for symbol in self.in_order:
            names = scopes.setdefault(symbol.scope, {})
            if (known := names.get(symbol.name)) is None or _worth(symbol) > _worth(known):
                names[symbol.name] = symbol
        return scopes


def _worth(symbol: Symbol) -> tuple[bool, ...]:
    is_own = "instance" not in symbol.modifiers and "impl" not in symbol.modifiers
    return bool(symbol.doc), is_own, symbol.kind not in VALUES, not symbol.declaration


class Resolver:
    """It remembers what it has read and answered, so make one for each task."""

    def __init__(self, table: SymbolTable) -> None:
        self.table = table
        self._files: dict[str, SourceFile] = {}
        self._answers: dict[Hashable, Any] = {}
        self._hops = 0

    def file(self, path: str) -> SourceFile:
        if path not in self._files:
            self._files[path] = SourceFile(self.table, path)
        return self._files[path]

    def module(self, name: Scope, language: str = "") -> Module | None:
        modules = self.table.modules_by_name.get(name, ())
        return next((each for each in modules if language in ("", each.language)), None)

    def resolve(self, name: Scope, language: str = "") -> Target | None:
        """A name that starts with its module. A function wins over the module that is named after it."""
        # From the innermost module, since a folder on the way to it may be no module.
        for end in reversed(range(1, len(name))):
            for module in self.table.modules_by_name.get(name[:end], ()):
                if language in ("", module.language) and (found := self.descend(module, name[end:])):
                    return found
        return self.module(name, language)

    def descend(self, owner: Target | None, names: Sequence[str]) -> Target | None:
        for position, name in enumerate(names, 1):
            inner = (
                self._submodule(owner, name) if isinstance(owner, Module) and position < len(names) else None
            )
            owner = inner or (owner and self.attribute(owner, name))
        return owner

    def attribute(self, owner: Target, name: str) -> Target | None:
        if isinstance(owner, External):
            return External(owner.module, f"{owner.name}.{name}".lstrip("."))
        if isinstance(owner, Located):
            return next(filter(None, (self._member(each, name) for each in self.lineage(owner))), None)
        submodule: Target | None = self._submodule(owner, name)

        def best() -> Target | None:
            paths = self._files_with(owner, name)
            bound = filter(None, (self.bound(path, (), name) for path in paths))
            # What the declarations say comes before what the code binds.
            is_unbound = paths[0].endswith(".d.ts") and not self.bound(paths[0], (), name)
            declared = self._of_whole_value(paths[:1], name) if is_unbound else None
            found = declared or next(bound, submodule) or self._of_whole_value(owner.paths, name)
            if isinstance(found, Located) and found.symbol.kind == "module":
                return submodule or found
            if (
                found
                and found is not submodule
                and not _is_definition(found)
                and owner.paths[-1].endswith(".pyi")
            ):
                return next(filter(_is_definition, bound), found)
            return found

        return self._once((owner.name, owner.language, name), best, submodule)

    def exports(self, owner: Module | Located) -> Mapping[str, Sequence[str]]:
        """The names that a module, or a namespace inside a file, offers, each with the files that do."""
        others = owner.paths[1:] if isinstance(owner, Module) else ()
        places = [owner.key, *((path, ()) for path in others if not path.endswith(COMMONJS))]

        def offered() -> dict[str, list[str]]:
            paths: dict[str, list[str]] = {}
            for path, scope in places:
                for name in self._offered(path, scope):
                    paths.setdefault(name, []).append(path)
            return paths

        return self._once(("exports", owner.key), offered, {})

    def definitions(self, path: str) -> list[Located]:
        """A file's, in order, with each name once."""
        symbols = (each for names in self.file(path).symbols.values() for each in names.values())
        return [Located(path, each) for each in sorted(symbols, key=lambda each: each.line)]

    def members(self, owner: Located) -> dict[str, Located]:
        """Those that its own file defines."""
        path, scope = owner.key
        return {name: Located(path, each) for name, each in self.file(path).symbols.get(scope, {}).items()}

    def owner(self, member: Located) -> Located | None:
        """In Go, Rust and C++ it may stand in another file."""
        path, scope = member.path, member.symbol.scope
        if not scope:
            return None
        if own := self.file(path).symbol(scope[:-1], scope[-1]):
            return Located(path, own)
        return self.type_seen(path, scope[:-1], scope[-1:])

    def lineage(self, owner: Located) -> Iterator[Located]:
        """A type, then its bases in this project, nearest first."""
        pending, seen = [owner], {owner.key}
        for found in islice(pending, MAX_ANCESTORS):
            yield found
            for written in found.symbol.bases:
                base = self.type_seen(found.path, found.symbol.scope, steps(written))
                if base and base.key not in seen:
                    seen.add(base.key)
                    pending.append(base)

    def type_seen(self, path: str, scope: Scope, name: Scope) -> Located | None:
        """The type that a name stands for where it is written. Without an import, the nearest namesake."""
        found = self._once(
            (path, scope, name), lambda: self.seen(path, scope, name) or self._nearest(path, name[-1]), None
        )
        return found if isinstance(found, Located) and found.symbol.kind in TYPES else None

    def seen(self, path: str, scope: Scope, name: Scope) -> Target | None:
        """What a name stands for where it is written."""
        enclosing = (self.bound(path, scope[:end], name[0]) for end in range(len(scope), -1, -1))
        first, module = next(filter(None, enclosing), None), self.file(path).module
        if not module:
            return self.descend(first, name[1:])
        found = self.descend(first or self.attribute(module, name[0]), name[1:])
        return found or (self.resolve(name, module.language) if len(name) > 1 else None)

    def bound(self, path: str, scope: Scope, name: str) -> Target | None:
        """What a file defines or imports under a name."""
        file = self.file(path)
        own = Located(path, symbol) if (symbol := file.symbol(scope, name)) else None
        if own and (_is_definition(own) or own.symbol.doc):
            return own
        if imported := file.imports.get((scope, name)):
            found = self._once((path, imported), lambda: self._follow(path, imported), None)
            if found and (not own or _is_definition(found)):
                return found
        origin = None if own else self._starred(path, scope).get(name)
        return self.attribute(origin, name) if origin else own

    def _follow(self, path: str, imported: Import) -> Target | None:
        names = steps(imported.name) if imported.name not in ("", "*") else ()
        if not imported.module:
            return self.seen(path, imported.scope, names) if names else None
        if (target := self.file(path).targets.get(imported.module)) is None:
            return None if RELATIVE.match(imported.module) else External(imported.module, ".".join(names))
        module, last = self.table.modules.all[target], steps(imported.module)[-1]
        # The path may lead on into the module: to a Java class, or a Rust enumeration or inline module.
        leads_on = (
            last != steps(module.name)[-1] and "/" not in imported.module and not RELATIVE.match(last or ".")
        )
        return self.descend(module, (last, *names) if leads_on else names)

    def star_origins(self, path: str, scope: Scope = ()) -> Iterator[tuple[Import, Target]]:
        """Where a file's `*` imports lead."""
        for imported in self.file(path).head.imports:
            if imported.name == "*" and imported.scope == scope and (origin := self._follow(path, imported)):
                yield imported, origin

    def _starred(self, path: str, scope: Scope) -> dict[str, Target]:
        def origins() -> dict[str, Target]:
            inside = (
                origin for _, origin in self.star_origins(path, scope) if not isinstance(origin, External)
            )
            return {name: origin for origin in inside for name in self.exports(origin)}

        return self._once(("starred", path, scope), origins, {})

    def _offered(self, path: str, scope: Scope) -> Iterator[str]:
        file = self.file(path)
        yield from () if scope else file.head.exports
        if file.head.exports_only_those and not scope:
            return
        yield from (
            name
            for name, each in file.symbols.get(scope, {}).items()
            if each.visibility == "public" and name[:2] != "__"
        )
        offered = [each for each in file.head.imports if each.exported and each.scope == scope]
        yield from (each.local for each in offered if each.local)
        for imported in offered:
            if imported.name == "*" and isinstance(origin := self._follow(path, imported), Module | Located):
                yield from (name for name in self.exports(origin) if name != "default")

    def _member(self, owner: Located, name: str) -> Target | None:
        if found := self.bound(*owner.key, name):
            return found
        entries = self.table.entries(name)
        elsewhere = self.table.named(name, entries[entries["owner"] == owner_hash(owner.symbol.name)])
        return next((each for each in elsewhere if (its := self.owner(each)) and its.key == owner.key), None)

    def _nearest(self, path: str, name: str) -> Located | None:
        language, folders = self.file(path).head.language, set(PurePosixPath(path).parents)
        types = (
            each
            for each in islice(self.table.named(name), NAMESAKES_TRIED)
            if each.symbol.kind in TYPES and self.file(each.path).head.language == language
        )
        return max(
            types, key=lambda each: len(folders.intersection(PurePosixPath(each.path).parents)), default=None
        )

    def _files_with(self, module: Module, name: str) -> Sequence[str]:
        if len(module.paths) <= FEW_FILES:
            return module.paths
        offering: list[str] = self._answers.get(("exports", module.key), {}).get(name, [])
        if offering:
            return offering
        holders = set(self.table.paths_of(self.table.entries(name)))
        return [path for path in module.paths if path in holders] or module.paths[:1]

    def _of_whole_value(self, paths: Sequence[str], name: str) -> Target | None:
        """After `export = React`, the module's names are the namespace's."""
        path = next((path for path in paths[:FEW_FILES] if ((), "default") in self.file(path).imports), "")
        return self.descend(self.bound(path, (), "default"), [name]) if path else None

    def _submodule(self, module: Module, name: str) -> Module | None:
        return self.module((*steps(module.name), name), module.language)

    def _once(self, question: Hashable, answer: Callable[[], T], meanwhile: T) -> T:
        """Imports may run in a circle. A question met again while being answered gets `meanwhile`."""
        if question not in self._answers and self._hops < MAX_HOPS:
            self._answers[question] = meanwhile
            self._hops += 1
            self._answers[question] = answer()
            self._hops -= 1
        known: T = self._answers.get(question, meanwhile)
        return known


def _is_definition(found: Target) -> bool:
    """Unlike a variable, which may only stand in until an import or a stub gives the real thing."""
    return not isinstance(found, External) and (isinstance(found, Module) or found.symbol.kind not in VALUES)
