"""Decides what a project's public API is, and the names under which users import each part of it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sourcebook_indexer.symbols.names import Key, Located, steps
from sourcebook_indexer.symbols.ranking import SIDELINE, file_rank, is_copy, may_be_copy
from sourcebook_indexer.symbols.resolver import TYPES, External, Resolver, Scope, Target
from sourcebook_indexer.symbols.table import Module, SymbolTable

MAX_HEIRS = 8
MAX_NAMES = 8
MAX_HEADERS = 1000
"""A tree with more is a whole system, such as a kernel, whose headers serve its own parts."""

AUXILIARY_FOLDERS = {
    *("bench", "benchmark", "benchmarks", "bin", "ci", "demo", "demos", "doc", "docs", "docs_src"),
    *("documentation", "example", "examples", "samples", "script", "scripts", "test", "testing", "tests"),
    *("tools", "tutorial", "tutorials"),
}
"""Not a Python project's interface, unless they are inside a package: `numpy/testing/` is."""
PYTHON_TOOLING = re.compile(
    r"(?:^|/)tests/|^(?:setup|noxfile|fabfile|manage|tasks|duties|hatch_build|versioneer)\.py$"
)
PYTHON_PRIVATE = re.compile(r"(?:^|\.)(?:_|(?:conftest|tests|test_\w+|\w+_test)$)")
SOURCE_FOLDERS = ("", "src", "lib", "Lib", "python", "site-packages")
PRIVATE_STEPS = {"internal", "detail", "details", "impl"}
HEADER = re.compile(r"\.h(?:h|pp|xx|\+\+)?$")
DECLARED_MODULE = re.compile(r"module ['\"]")
"""TypeScript's `declare module "fs"`. With a path or a pattern, it only adds to another."""
TYPE_NAME = re.compile(r"\b[A-Z][\w$]*")


class PublicName(NamedTuple):
    module: Module | None
    """None where names are global, as in C."""
    inner: Scope
    is_exported: bool = True
    """False for a type that users meet but cannot import. `module` is then where they meet it."""

    def __str__(self) -> str:
        return self.module.qualify(self.inner) if self.module and self.is_exported else ".".join(self.inner)

    def member(self, name: str) -> "PublicName":
        return self._replace(inner=(*self.inner, name))


class PublicApi:
    def __init__(self, table: SymbolTable) -> None:
        self.resolver = Resolver(table)
        self.paths = self._library_files()
        """The files that may define a part of it, the source before its copies."""
        self.modules: list[Module] = []
        """Those that users import."""
        self.externals: dict[PublicName, External] = {}
        """What the project passes on from other packages."""
        self._names: dict[Key, list[PublicName]] = defaultdict(list)
        self._heirs: dict[Key, list[Located]] = defaultdict(list)
        self._reached: dict[Key, Located] = {}
        self._add_modules()
        self._add_bases()
        self._add_mentioned_types()

    def definitions(self) -> Iterator[tuple[Located, list[PublicName]]]:
        """Each public definition once, with its names; file by file, and in each file's order."""
        named: set[str] = set()
        paths: dict[Scope, list[str]] = defaultdict(list)
        for path in self.paths:
            symbols = (each for names in self.resolver.file(path).symbols.values() for each in names.values())
            for found in (Located(path, each) for each in sorted(symbols, key=lambda each: each.line)):
                if not (names := self.names(found)) or (names[0].is_exported and str(names[0]) in named):
                    continue
                if not (may_be_copy(path) and any(is_copy(path, of) for of in paths[found.key[1]])):
                    named.add(str(names[0]) * names[0].is_exported)
                    paths[found.key[1]].append(path)
                    yield found, names

    def names(self, found: Located, hops: int = 0) -> list[PublicName]:
        """The best first: its own name, at the shortest import. There are none unless it is public."""
        symbol, home = found.symbol, self.resolver.file(found.path).module
        if symbol.kind == "module" and DECLARED_MODULE.search(symbol.signature):
            return [PublicName(None, (symbol.name,))] * (symbol.name[0] not in ".*")
        if names := self._names.get(found.key):
            root = steps(home.name)[0].lstrip("_") if home else ""
            return sorted(
                names,
                key=lambda name: (
                    not str(name).startswith(root),
                    name.inner[-1:] != (symbol.name,),
                    len(steps(str(name))),
                ),
            )[:MAX_NAMES]
        if symbol.visibility not in ("public", "protected") or "local" in symbol.modifiers:
            return []
        if symbol.kind == "module" and symbol.name in PRIVATE_STEPS:
            return []
        if symbol.scope:
            owner = self.resolver.owner(found) if hops < MAX_NAMES else None
            return [name.member(symbol.name) for name in self.names(owner, hops + 1)] if owner else []
        # A namespace goes on from file to file.
        is_open = home is None or (symbol.kind == "module" and not symbol.declaration and home.is_entry)
        return [PublicName(home, (symbol.name,))] if is_open else []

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
        self.modules = sorted(filter(self._is_public, candidates), key=lambda module: module.name)
        pending: list[tuple[Module | Located, PublicName]] = [
            (each, PublicName(each, ())) for each in self.modules
        ]
        seen = {each.key for each, _ in pending}
        for owner, prefix in pending:
            for exported in self.resolver.exports(owner):
                target, name = self.resolver.attribute(owner, exported), prefix.member(exported)
                if exported == "default" and isinstance(target, Located):
                    # A namespace that is a module's whole value stands for the module.
                    name = prefix if target.symbol.kind == "module" else prefix.member(target.symbol.name)
                if (inner := self._add(target, name)) and inner.key not in seen:
                    seen.add(inner.key)
                    pending.append((inner, name))

    def _add(self, target: Target | None, name: PublicName) -> Module | Located | None:
        """Returns the target if it holds more names."""
        if isinstance(target, External):
            self.externals[name] = target
        elif isinstance(target, Located) and ":meta private:" not in target.symbol.doc:
            self._names[target.key] += [name] * (name not in self._names[target.key])
            self._reached |= {target.key: target} if self.names(target) else {}
            return target if target.symbol.kind == "module" else None
        # Where every module is an entry, as in Python, its own name says whether it is public.
        elif isinstance(target, Module) and not target.is_entry:
            self.modules.append(target)
            return target
        return None

    def _add_bases(self) -> None:
        """What a public type inherits is public too, though its base may have no public name."""
        for heir in sorted(self._reached.values(), key=lambda found: str(self.names(found)[0]).count(".")):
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

    def _add_unnamed(self, found: Located, met_in: Located) -> bool:
        if self.names(found):
            return False
        home = self.resolver.file(found.path).module
        # Python lets users import whatever they can name.
        is_open = not home or home.language == "python"
        module = home if is_open else self.names(met_in)[0].module
        self._names[found.key] = [PublicName(module, found.key[1], is_open)]
        return True

    def _library_files(self) -> list[str]:
        table = self.resolver.table
        paths, headers = [], []
        for path in sorted(table.paths(), key=file_rank):
            module = table.module_of(path)
            if module and module.language == "python":
                paths += [path] * _is_importable(path, module)
            elif file_rank(path) & SIDELINE or (not PRIVATE_STEPS.isdisjoint(path.split("/")) and not module):
                continue
            elif HEADER.search(path):
                headers.append(path)
            elif module or path.endswith(".rb"):
                paths.append(path)
        headers = [path for path in headers if "include" in path.split("/")] or headers
        return paths + (headers if len(headers) <= MAX_HEADERS else [])

    def _is_public(self, module: Module) -> bool:
        path = module.paths[0]
        file = self.resolver.file(path).head
        if module.language != "python":
            return file.package != "main" and PRIVATE_STEPS.isdisjoint(steps(module.name))
        folder, _, base = path.rpartition("/")
        is_loose = "." not in module.name and not base.startswith("__init__.")
        is_misplaced = is_loose and folder.rpartition("/")[2] not in SOURCE_FOLDERS
        is_script = is_loose and file.runs_as_script and not file.exports and not self._is_imported(module)
        return not (is_misplaced or is_script or PYTHON_PRIVATE.search(module.name))

    def _is_imported(self, module: Module) -> bool:
        return any(module.name in self.resolver.file(path).targets for path in self.paths)


def _is_importable(path: str, module: Module) -> bool:
    """Judges the folders down to a Python file's outermost package."""
    *folders, file = path.split("/")
    depth = module.name.count(".") + file.startswith("__init__.")
    outer = folders[: len(folders) - depth + 1]
    return (
        not PYTHON_TOOLING.search(path)
        and file.rpartition(".")[0].isidentifier()
        and not any(folder.lower() in AUXILIARY_FOLDERS or folder.startswith(".") for folder in outer)
    )
