"""Writes down a version's public API and its release notes, in the format that `surface.py` describes."""

import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from sourcebook_indexer.compare.releases import notes_in
from sourcebook_indexer.compare.surface import API, RELEASES, ApiItem, Form, Surface
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.languages.model import Parameter, Symbol
from sourcebook_indexer.languages.parameters import name_first
from sourcebook_indexer.project.model import Role
from sourcebook_indexer.search.priors import is_history
from sourcebook_indexer.symbols.names import Located, steps
from sourcebook_indexer.symbols.public import PublicApi
from sourcebook_indexer.symbols.resolver import TYPES, VALUES, External, Target
from sourcebook_indexer.symbols.table import Module

OVERLOADING = ("javascript", "java", "kotlin", "c", "csharp")
RECORD_DECORATOR = re.compile(r"@[\w.]*\b(?:dataclass|define|frozen|attr\.s)\b(?!.*\binit=False)")
TYPE_VARIABLE = re.compile(r"= *[\w.]*(?:TypeVar|ParamSpec)\(")
QUOTED_NAME = re.compile(r"""["':](\w+)["']""")


def write_surface(generation: Path, api: PublicApi, documents: Sequence[Document]) -> None:
    notes = [note for document in documents for note in notes_in(document, is_history(document))]
    (generation / API).parent.mkdir()
    for name, value in (API, surface_of(api)), (RELEASES, notes):
        (generation / name).write_bytes(zlib.compress(msgspec.msgpack.encode(value), 1))


def surface_of(api: PublicApi) -> Surface:
    return _Writer(api).write()


class _Writer:
    def __init__(self, api: PublicApi) -> None:
        self._api, self._resolver = api, api.resolver
        self._surface = Surface(has_settings=bool(api.resolver.table.snapshot.paths(Role.SCHEMA)))
        self._numbers: dict[Hashable, int] = {}
        self._pending: list[tuple[Target, ApiItem]] = []
        self._text = lru_cache(8)(api.resolver.table.snapshot.text)
        self._lines = lru_cache(8)(lambda path: self._text(path).split("\n"))
        self._overloads = cache(self._read_overloads)
        self._members: dict[str, dict[str, Located]] = defaultdict(dict)
        """By their owner's name, since they may stand in other files than it does."""

    def write(self) -> Surface:
        surface, global_names = self._surface, {}
        for found, (name, *_) in self._api.definitions():
            if found.symbol.scope:
                self._members[str(name._replace(inner=name.inner[:-1]))][found.symbol.name] = found
            elif not name.is_exported:
                surface.unnamed[str(name)] = self._number(found)
            elif not name.module:
                global_names[str(name)] = self._number(found)
            elif not name.inner and name.module not in self._api.modules:  # `declare module "fs"`
                surface.modules.append(self._number(found))
        modules = sorted(self._api.modules, key=lambda module: len(steps(module.name)))
        surface.modules += [self._number(module) for module in modules if module.is_entry]
        surface.modules.append(self._add(ApiItem("", "module", "", members=global_names)))
        for target, item in self._pending:
            if isinstance(target, Module):
                self._describe_module(target, item)
            elif isinstance(target, Located):
                self._describe(target, item)
        return surface

    def _add(self, item: ApiItem) -> int:
        self._surface.items.append(item)
        return len(self._surface.items) - 1

    def _number(self, target: Target) -> int:
        key = target if isinstance(target, External) else target.key
        if key not in self._numbers:
            if isinstance(target, Located):
                name = next(map(str, self._api.names(target)), target.symbol.qualified_name)
                item = ApiItem(name, target.symbol.kind, self._resolver.file(target.path).head.language)
            elif isinstance(target, Module):
                item = ApiItem(target.name, "module", target.language)
            else:
                item = ApiItem(".".join(filter(None, target)), "external", "")
            self._numbers[key] = self._add(item)
            self._pending.append((target, item))
        return self._numbers[key]

    def _add_exports(self, owner: Module | Located, item: ApiItem) -> None:
        for name in self._resolver.exports(owner):
            target = self._resolver.attribute(owner, name)
            if not target:
                item.unlisted[name] = self._number(External("", name))
            elif self._is_offered(target, item):
                item.members[name] = self._number(target)
            else:
                item.unlisted[name] = self._number(target)
            # After `export = React`, the module's names are the namespace's.
            if name == "default" and isinstance(target, Located) and target.symbol.kind not in TYPES:
                item.bases.append(self._number(target))

    def _is_offered(self, target: Target, owner: ApiItem) -> bool:
        if isinstance(target, External):
            # An `__init__.py` imports its own tools too. Only the outermost is likely to pass names on.
            is_tool = (
                "." in owner.name or not target.name or steps(target.module)[0] in sys.stdlib_module_names
            )
            return not (owner.language == "python" and is_tool)
        if isinstance(target, Module):
            return not target.is_entry
        is_variable = owner.language == "python" and target.symbol.kind in VALUES
        return bool(self._api.names(target)) and not (
            is_variable and TYPE_VARIABLE.search(self._source(target))
        )

    def _describe_module(self, module: Module, item: ApiItem) -> None:
        self._add_exports(module, item)
        path = module.paths[0]
        origins = (
            origin
            for imported, origin in self._resolver.star_origins(path)
            if imported.exported or module.language == "python"
        )
        item.foreign_bases = [f"{each.module}.*" for each in origins if isinstance(each, External)]
        if module.language != "python":
            return
        file = self._resolver.file(path)
        for name in *file.symbols.get((), ()), *(each.local for each in file.head.imports):
            if name[:1] not in "_" and name not in item.members:
                item.unlisted[name] = self._number(
                    self._resolver.attribute(module, name) or External("", name)
                )
        if isinstance(hook := self._resolver.bound(path, (), "__getattr__"), Located):
            item.unlisted = self._served_by(hook, path) | item.unlisted

    def _served_by(self, hook: Located, path: str) -> dict[str, int]:
        """A module's `__getattr__` is taken to know the names that are quoted where it is written."""
        factory = re.search(r"= *(\w+)\(", hook.symbol.signature) if hook.symbol.kind in VALUES else None
        made_by = self._resolver.seen(path, (), (factory[1],)) if factory else None
        served: dict[str, int] = {}
        for source in filter(None, [made_by if isinstance(made_by, Located) else None, hook]):
            is_own = source.path == path
            lazy = ApiItem("" if is_own else "__getattr__", "lazy", "python")
            lazy.deprecated = is_own and "eprecat" in self._source(source)
            served |= dict.fromkeys(
                ["__getattr__", *QUOTED_NAME.findall(self._text(source.path))], self._add(lazy)
            )
        return served

    def _describe(self, found: Located, item: ApiItem) -> None:
        symbol = found.symbol
        is_function = symbol.kind in ("function", "method", "macro")
        may_overload = is_function and item.language in OVERLOADING
        overloads = (may_overload and self._overloads(found.path).get((found.key[1], symbol.visibility))) or [
            symbol
        ]
        item.forms = list(dict.fromkeys(Form(each.signature, each.parameters) for each in overloads))
        item.deprecated = all(each.deprecated for each in overloads)
        item.kind = "property" if "property" in symbol.modifiers else item.kind
        if is_function and item.language != "javascript":
            return
        if symbol.kind == "module" and self._resolver.file(found.path).module:
            self._add_exports(found, item)
        for name, member in (self._resolver.members(found) | self._members.get(item.name, {})).items():
            modifiers = member.symbol.modifiers
            # A trait's methods are the trait's API, and `derive` may write them as well.
            if "impl" in modifiers or member.symbol.visibility not in ("public", "protected"):
                continue
            is_hidden = (
                "local" in modifiers
                or name == "__slots__"
                or (item.language == "javascript" and name[:1] == "_")
            )
            if not is_hidden and name not in item.unlisted:
                item.members.setdefault(name, self._number(member))
        lineage = list(self._resolver.lineage(found))
        item.bases += map(self._number, lineage[1:])
        item.foreign_bases = [name for each in lineage for name in self._foreign_bases(each)]
        if item.language == "python" and symbol.kind == "class":
            self._describe_python_class(lineage, item)

    def _read_overloads(self, path: str) -> dict[Hashable, list[Symbol]]:
        by_name: dict[Hashable, list[Symbol]] = defaultdict(list)
        for each in self._resolver.table.parsed(path).symbols:
            if each.kind not in TYPES:
                by_name[(*each.scope, each.name), each.visibility].append(each)
        return by_name

    def _foreign_bases(self, found: Located) -> Iterator[str]:
        for written in found.symbol.bases:
            place = found.path, found.symbol.scope, steps(written)
            if not self._resolver.type_seen(*place):
                base = self._resolver.seen(*place)
                yield ".".join(filter(None, base)) if isinstance(base, External) else written

    def _describe_python_class(self, lineage: list[Located], item: ApiItem) -> None:
        found = lineage[0]
        for name in (
            re.findall(r"\bsuper\([^()]*\)\.(\w+)", self._source(found)) if item.foreign_bases else ()
        ):
            if name in item.members:
                self._surface.items[item.members[name]].overrides = True
        decorators = "".join(self._lines(found.path)[found.symbol.first_line - 1 : found.symbol.line - 1])
        is_record = RECORD_DECORATOR.search(decorators) or "NamedTuple" in " ".join(found.symbol.bases)
        if is_record and "__init__" not in item.members:
            members = (each for base in lineage[::-1] for each in self._resolver.members(base).values())
            fields = (name_first(each.symbol.signature) for each in members if each.symbol.kind == "field")
            typed = {each.name: each for each in fields if each.type and "ClassVar" not in each.type}
            form = Form("", (Parameter("self"), *typed.values()))
            item.members["__init__"] = self._add(ApiItem(f"{item.name}.__init__", "method", "python", [form]))

    def _source(self, found: Located) -> str:
        return "\n".join(self._lines(found.path)[found.symbol.first_line - 1 : found.symbol.last_line])
