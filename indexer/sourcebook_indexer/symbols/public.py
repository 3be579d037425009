"""Decides what a project's public API is, and the names under which users import each part of it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sourcebook_indexer.languages.model import Symbol
from sourcebook_indexer.symbols.conventions import PRIVATE_STEPS, is_public, library_files
from sourcebook_indexer.symbols.names import Key, Located, steps
from sourcebook_indexer.symbols.ranking import BUILT, file_rank, is_copy, may_be_copy
from sourcebook_indexer.symbols.resolver import MAX_HOPS, TYPES, Resolver, Scope, Target
from sourcebook_indexer.symbols.table import Module, SymbolTable

MAX_HEIRS = 8
MAX_NAMES = 8
MAX_ORIGINALS = 50
"""Of the files that define one name, how many a later one is compared with."""
PRIVATE_TAG = re.compile(r":meta private:|^@(?:api )?private\b|^@internal\b", re.MULTILINE)
TYPE_NAME = re.compile(r"\b[A-Z][\w$]*")


class PublicName(NamedTuple):
    module: Module | None
    """None where names are global, as in C."""
    inner: Scope
    is_exported: bool = True
    """False for a type that users meet but cannot import. `module` is then where they meet it."""

    def __str__(self) -> str:
        if not self.module:
            return "::".join(self.inner)
        return self.module.qualify(self.inner) if self.is_exported else ".".join(self.inner)

    def member(self, name: str) -> "PublicName":
        return self._replace(inner=(*self.inner, name))


class PublicApi:
    def __init__(self, table: SymbolTable) -> None:
        self.resolver = Resolver(table)
        self.paths, self.lacks_headers = library_files(table)
        """The files that may define a part of it, the source before its copies."""
        self.modules: list[Module] = []
        """Those that users import."""
        self._names: dict[Key, list[PublicName]] = defaultdict(list)
        self._in_module: dict[tuple[Key, str], list[PublicName]] = {}
        self._heirs: dict[Key, list[Located]] = defaultdict(list)
        self._reached: dict[Key, Located] = {}
        self._add_modules()
        self._add_bases()
        self._add_mentioned_types()
        self._add_untyped()

    def definitions(self) -> Iterator[tuple[Located, list[PublicName]]]:
        """Each public definition once, with its names; file by file, and in each file's order."""
        named: set[str] = set()
        paths: dict[Scope, list[str]] = defaultdict(list)
        module_of = self.resolver.table.module_of
        homes = {home.key for path, _ in self._names if (home := module_of(path))}
        for path in self.paths:
            # A package that users could import, and of which they see nothing, need not be read.
            if (
                (home := module_of(path))
                and home.is_entry
                and home.key not in homes
                and home.language != "javascript"
            ):
                continue
            for found in self.resolver.definitions(path):
                if not (names := self.names(found)) or (names[0].is_exported and str(names[0]) in named):
                    continue
                if not (
                    may_be_copy(path) and any(is_copy(path, of) for of in paths[found.key[1]][:MAX_ORIGINALS])
                ):
                    named.update(str(name) for name in names[:1] if name.is_exported)
                    paths[found.key[1]].append(path)
                    yield found, names

    def names(self, found: Located, hops: int = 0) -> list[PublicName]:
        """The best first: its own name, at the shortest import. There are none unless it is public."""
        symbol, home = found.symbol, self.resolver.file(found.path).module
        if _declares_module(symbol):
            return (
                []
                if symbol.name[0] in ".*"
                else [PublicName(Module(symbol.name, "", (found.path,), True), ())]
            )
        if names := self._names.get(found.key):
            return names
        is_hidden = "local" in symbol.modifiers or (symbol.kind == "module" and symbol.name in PRIVATE_STEPS)
        if is_hidden or symbol.visibility not in ("public", "protected") or hops > MAX_HOPS:
            return []
        if symbol.scope:
            owner = self.resolver.owner(found)
            return [name.member(symbol.name) for name in self.names(owner, hops + 1)] if owner else []
        if not home:
            return [PublicName(None, (symbol.name,))]
        # A partial class, a namespace or a stub goes on from another file of its module.
        return self._in_module.get((home.key, symbol.name), [])

    def inherited_names(self, member: Located) -> list[PublicName]:
        """The names that a member has through the types that inherit it, the best known of them first."""
        name, heirs = member.symbol.name, self._heirs.get((member.path, member.symbol.scope), [])
        return [
            self.names(heir)[0].member(name)
            for heir in heirs[:MAX_HEIRS]
            if isinstance(found := self.resolver.attribute(heir, name), Located) and found.key == member.key
        ]

    def _add_modules(self) -> None:
        library, table = set(self.paths), self.resolver.table
        candidates = (each for each in table.modules.all if each.is_entry and each.paths[0] in library)
        self.modules = sorted(
            (each for each in candidates if is_public(each, self.resolver, self.paths)),
            key=lambda each: each.name,
        )
        pending: list[tuple[Module | Located, PublicName]] = [
            (each, PublicName(each, ())) for each in self.modules
        ]
        seen = {each.key for each, _ in pending}
        for owner, prefix in pending:
            for exported in self.resolver.exports(owner):
                target, name = self.resolver.attribute(owner, exported), prefix.member(exported)
                if exported == "default" and isinstance(target, Located):
                    name = prefix if self._is_namespace(target) else prefix.member(target.symbol.name)
                if (inner := self._add(target, name)) and inner.key not in seen:
                    seen.add(inner.key)
                    pending.append((inner, name))

    def _is_namespace(self, found: Located) -> bool:
        """As a module's whole value, such a thing stands for the module."""
        members = self.resolver.members(found).values()
        return found.symbol.kind not in TYPES and any(each.symbol.kind != "field" for each in members)

    def _add(self, target: Target | None, name: PublicName) -> Module | Located | None:
        """Returns the target if it holds more names."""
        if isinstance(target, Located):
            if PRIVATE_TAG.search(target.symbol.doc) or _declares_module(target.symbol):
                return None
            self._add_name(target, name)
            self._reached[target.key] = target
            return target if target.symbol.kind == "module" else None
        # Where every module is an entry, as in Python, its own name says whether it is public.
        if isinstance(target, Module) and not target.is_entry:
            self.modules.append(target)
            return target
        return None

    def _add_name(self, found: Located, name: PublicName) -> None:
        names, home, own = self._names[found.key], self.resolver.file(found.path).module, found.symbol.name
        if name not in names:
            names.append(name)
        if len(names) > 1:
            root = steps(home.name)[0].lstrip("_") if home else ""
            names.sort(
                key=lambda each: (
                    not str(each).startswith(root),
                    each.inner[-1:] != (own,),
                    len(steps(str(each))),
                )
            )
            del names[MAX_NAMES:]
        if home and not found.symbol.scope:
            self._in_module.setdefault((home.key, own), names)

    def _add_bases(self) -> None:
        """What a public type inherits is public too, though its base may have no public name."""
        heirs = (each for each in self._reached.values() if each.symbol.bases)
        for heir in sorted(heirs, key=lambda found: str(self.names(found)[0]).count(".")):
            for base in islice(self.resolver.lineage(heir), 1, None):
                self._heirs[base.key].append(heir)
                self._add_unnamed(base, heir)

    def _add_mentioned_types(self) -> None:
        """TypeScript's users pass options without naming their type, so it is often not exported."""
        pending = [each for each in self._reached.values() if each.path.endswith(("ts", "tsx"))]
        for found in pending:
            parts = [found]
            for part in parts:
                parts += (
                    each
                    for each in self.resolver.members(part).values()
                    if each.symbol.visibility == "public"
                )
            text = " ".join(f"{each.symbol.signature} {' '.join(each.symbol.bases)}" for each in parts)
            for word in dict.fromkeys(TYPE_NAME.findall(text)):
                mentioned = self.resolver.seen(found.path, found.symbol.scope, (word,))
                if (
                    isinstance(mentioned, Located)
                    and mentioned.symbol.kind in TYPES
                    and self._add_unnamed(mentioned, found)
                ):
                    pending.append(mentioned)

    def _add_untyped(self) -> None:
        """Plain JavaScript hangs its methods on objects that no import leads to. A comment marks them."""
        entries = [
            path for module in self.modules if module.language == "javascript" for path in module.paths
        ]
        if not entries or any(path.endswith(("ts", "tsx")) for path in entries):
            return
        for path in self.paths:
            if not path.endswith(".js") or file_rank(path) & BUILT or "/_" in f"/{path}":
                continue
            exported = {each.name for each in self.resolver.file(path).head.imports if each.exported}
            for found in self.resolver.definitions(path):
                is_offered = found.symbol.visibility == "public" or found.symbol.name in exported
                if is_offered and found.symbol.doc and not PRIVATE_TAG.search(found.symbol.doc):
                    self._add_unnamed(found, None)

    def _add_unnamed(self, found: Located, met_in: Located | None) -> bool:
        if self.names(found):
            return False
        home = self.resolver.file(found.path).module
        # Python lets users import whatever they can name.
        is_open = not home or home.language == "python"
        module = home if is_open or not met_in else self.names(met_in)[0].module
        self._names[found.key] = [PublicName(module, found.key[1], is_open)]
        return True


def _declares_module(symbol: Symbol) -> bool:
    """TypeScript's `declare module "fs"`. With a path or a pattern, it only adds to another."""
    return symbol.kind == "module" and symbol.signature.endswith(("'", '"'))
