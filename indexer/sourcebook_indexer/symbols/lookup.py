"""Finds the definitions of a name that a user typed, best first."""

import copy
import heapq
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from sourcebook_indexer.symbols.names import IDENTIFIER, SEPARATOR, Located, Name, folded, steps
from sourcebook_indexer.symbols.packing import owner_hash
from sourcebook_indexer.symbols.ranking import (
    NOT_RENAMED,
    OWNED,
    PRIVATE,
    file_rank,
    is_copy,
    may_be_copy,
    symbol_rank,
)
from sourcebook_indexer.symbols.resolver import External, Resolver, Target
from sourcebook_indexer.symbols.table import Entries, SymbolTable

IMPORTS_TRIED = 12
OWNERS_TRIED = 3
MAX_QUALIFIERS = 12


class Lookup:
    """`project` may stand as a name's first qualifier; `under` is a folder or a file to look in."""

    def __init__(self, table: SymbolTable, project: str = "", under: str = "") -> None:
        self.table = table
        self.resolver = Resolver(table)
        # A project is often its package's name with something added: `tokio-1.24`, `go-redis`.
        self._project = folded("/".join([project, *project.split("-")])).replace("@", "")
        self._files = table.snapshot.ranges(under) if under else None

    def read(self, text: str) -> Name | None:
        """As `Name.read`, but it also takes what is defined as it stands: `save!`, `Vec::operator[]`."""
        text = text.strip()
        for start in [0, *(mark.end() for mark in islice(SEPARATOR.finditer(text), MAX_QUALIFIERS))]:
            if not IDENTIFIER.fullmatch(last := text[start:]) and len(self.table.entries(last)):
                return Name(steps(text[:start])[:-1] if start else (), last)
        return Name.read(text)

    def definitions(self, name: Name) -> Iterator[Located]:
        """Each once, though the project ships several copies of it."""
        shown: dict[tuple[str, ...], list[str]] = {}
        for found in self._candidates(name):
            earlier = shown.setdefault(found.key[1], [])
            if not (may_be_copy(found.path) and any(is_copy(found.path, each) for each in earlier)):
                earlier.append(found.path)
                yield found

    def externals(self, name: Name) -> list[External]:
        """Where a name may come from, if the project passes it on from another package."""
        if name.qualifiers:
            exact = self.resolver.resolve((*name.qualifiers, name.last))
            targets = [exact] if exact else list(self._attributes(name))
        else:
            targets = list(self._imported(name.last, PRIVATE))
        if not targets:
            module = self.resolver.module(name.qualifiers)
            paths = module.paths if module else [] if name.qualifiers else self._importers("*", PRIVATE)
            origins = (
                origin for path in paths for each, origin in self.resolver.star_origins(path) if each.exported
            )
            targets = [External(each.module, name.last) for each in origins if isinstance(each, External)]
        return list(dict.fromkeys(each for each in targets if isinstance(each, External)))

    def correction(self, name: Name, found: Located) -> str:
        """The name that imports a definition, if `name` starts with a module that does not have it."""
        home, typed = self.resolver.file(found.path).module, (*name.qualifiers, name.last)
        asked = (
            self.resolver.module(typed[:end], home.language) for end in range(len(typed) - 1, 0, -1) if home
        )
        if not home or next(filter(None, asked), home) == home or self.resolver.resolve(typed):
            return ""
        inner, whole = found.key[1], steps(home.name)
        ancestors = filter(
            None, (self.resolver.module(whole[:end], home.language) for end in range(1, len(whole)))
        )
        holders = (
            each
            for each in ancestors
            if isinstance(there := self.resolver.descend(each, inner), Located) and there.key == found.key
        )
        return next(holders, home).qualify(inner)

    def _candidates(self, name: Name) -> Iterable[Located]:
        if not name.qualifiers:
            renamed = self._imported(name.last, NOT_RENAMED | PRIVATE)
            own = self.table.named(name.last, self._entries(name.last))
            others = sorted(
                (each for each in self._located(renamed) if each.symbol.name != name.last), key=_rank
            )
            found = heapq.merge(own, others, key=_rank) if others else own
            if first := next(found, None):
                return chain([first], found)
            return self._located(self._imported(name.last, NOT_RENAMED))
        exact = self.resolver.resolve((*name.qualifiers, name.last))
        if isinstance(exact, External):
            return []
        if imported := self.with_overloads([exact]):
            # `flask.route` is also how a member of `Flask` is written in use.
            members = self._fitting(name, only_members=True) if name.qualifiers[-1].islower() else []
            return imported + [each for each in members if each not in imported]
        return self._fitting(name) or self.with_overloads(self._attributes(name))

    def _entries(self, name: str) -> Entries:
        entries = self.table.entries(name)
        if self._files is None:
            return entries
        rows, first_rows, last = entries["row"], self.table.first_rows, self.table.snapshot.source_files
        inside = np.zeros(len(rows), bool)
        for files in self._files:
            inside |= (rows >= first_rows[min(files.start, last)]) & (
                rows < first_rows[min(files.stop, last)]
            )
        return entries[inside]

    def _located(self, targets: Iterable[Target | None]) -> list[Located]:
        """The definitions among them that lie where the user looks, each once."""
        number = self.table.snapshot.number
        found = {each.key: each for each in targets if isinstance(each, Located)}.values()
        return [
            each
            for each in found
            if self._files is None or any(number(each.path) in files for files in self._files)
        ]

    def _importers(self, name: str, unless: int) -> list[str]:
        """The first few files that import a name, leaving out the imports whose rank has any of some bits."""
        entries = self.table.entries(name, imports=True)
        return (
            self.table.paths_of(entries[entries["rank"] & unless == 0][:IMPORTS_TRIED])
            if len(entries)
            else []
        )

    def _imported(self, name: str, unless: int) -> Iterator[Target]:
        return filter(None, (self.resolver.bound(path, (), name) for path in self._importers(name, unless)))

    def _attributes(self, name: Name) -> Iterator[Target]:
        """A member that its type inherits, or whose owner goes by another name, as the `z` of `z.object`."""
        owner = Name(name.qualifiers[-MAX_QUALIFIERS:-1], name.qualifiers[-1])
        anywhere = copy.copy(self)
        anywhere._files = None
        owners: Iterable[Target] = islice(anywhere.definitions(owner), OWNERS_TRIED)
        if not owner.qualifiers:
            owners = chain(owners, self._imported(owner.last, PRIVATE))
        return filter(None, (self.resolver.attribute(each, name.last) for each in owners))

    def with_overloads(self, targets: Iterable[Target | None]) -> list[Located]:
        """And with their variants for other platforms, which stand in the same module."""
        found: list[Located] = []
        for path, symbol in {each.key: each for each in targets if isinstance(each, Located)}.values():
            module, entries = self.table.module_of(path), self._entries(symbol.name)
            paths = {path, *(module.paths if module else ())}
            entries = entries[entries["owner"] == (owner_hash(symbol.scope[-1]) if symbol.scope else 0)]
            near = entries[np.array([each in paths for each in self.table.paths_of(entries)], bool)]
            found += (
                each for each in self.table.named(symbol.name, near) if each.symbol.scope == symbol.scope
            )
        return found

    def _fitting(self, name: Name, *, only_members: bool = False) -> list[Located]:
        """Those whose place the qualifiers describe. Most others are ruled out unread."""
        entries, wanted = self._entries(name.last), [folded(word) for word in name.qualifiers]
        is_owned = entries["owner"] == owner_hash(name.qualifiers[-1])
        is_free = ~is_owned & (entries["rank"] & OWNED == 0) & (not only_members)
        free = entries[is_free]
        is_free[is_free] = [
            bool(owner) or wanted[-1] in self._project or wanted[-1] in folded(path)
            for owner, path in zip(free["owner"].tolist(), self.table.paths_of(free), strict=True)
        ]
        fits = [
            (_rank(found) // PRIVATE, looseness, position, found)
            for position, found in enumerate(self.table.named(name.last, entries[is_owned | is_free]))
            if (looseness := self._looseness(found, name.qualifiers[-1], wanted)) is not None
        ]
        return [found for *_, found in sorted(fits)]

    def _looseness(self, found: Located, owner: str, wanted: list[str]) -> int | None:
        """How loosely the qualifiers fit, from 0; None when they do not.

        They must occur in order among the project's name, the path and the scope. So `requests.get` is the
        function in `requests/api.py`, and `http.Client.Do` the method in `net/http/client.go`.
        """
        scope = found.symbol.scope
        # `client.get` is how a member of `Client` is written in use.
        is_instance = bool(scope) and owner == scope[-1].lower()
        if found.symbol.kind in ("method", "field") and scope[-1:] != (owner,) and not is_instance:
            return None
        words = folded("/".join([self._project, found.path.rpartition(".")[0], *scope])).split("/")
        remaining = iter(words)
        if not all(word in remaining for word in wanted):
            return None
        if scope[-1:] == (owner,):
            return 0
        # A function in `client.go` is no member of `Client`.
        if owner[0].isupper() and owner not in found.path and owner not in scope:
            return None
        return 1 if wanted[-1] in words[-2:] else 2


def _rank(found: Located) -> int:
    return file_rank(found.path) | symbol_rank(found.symbol)
