"""Follows imports, so that the name a user writes leads to the definition."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from sourcebook_indexer.apidocs.model import Member, SourceFile

T = TypeVar("T")

MAX_HOPS = 40


class Found(NamedTuple):
    path: str
    member: Member

    @property
    def key(self) -> int:
        return id(self.member)


class Namespace:
    def __init__(self, files: Mapping[str, SourceFile], names: Mapping[str, str]) -> None:
        self.files = files
        self.names = names
        self._paths = defaultdict(list)
        # A `.py` file sorts before its `.pyi`, which then adds only what the code lacks.
        for path in sorted(files):
            self._paths[names[path]].append(path)
        self._answers: dict[Hashable, Any] = {}
        self._hops = 0

    def resolve(self, dotted: str) -> Found | None:
        parts = dotted.split(".")
        # From the innermost module, since a folder on the way to it may have no `__init__.py`.
        for end in reversed(range(1, len(parts))):
            if module := self._module(".".join(parts[:end])):
                return self._descend(module, parts[end:]) or self._module(dotted)
        return self._module(dotted)

    def module_or_object(self, dotted: str) -> Found | None:
        """For where a module is meant, though its package has a function of the same name."""
        return self._module(dotted) or self.resolve(dotted)

    def exports(self, module: str) -> Collection[str]:
        """The names that a module offers its users, in order."""
        names = (name for path in self._paths.get(module, ()) for name in self._file_exports(path))
        return self._once(module, lambda: dict.fromkeys(names), {})

    def attribute(self, owner: Found, name: str) -> Found | None:
        if owner.member.kind == "class":
            members = ((cls.path, own_members(cls.member).get(name)) for cls in self.lineage(owner))
            return next((Found(path, member) for path, member in members if member), None)
        if owner.member.kind != "module":
            return None
        module = self.names[owner.path]
        submodule = self._module(f"{module}.{name}")
        bound = (found for path in self._paths[module] if (found := self._bound_in(path, name)))
        return self._once(
            (module, name), lambda: max(bound, key=_is_definition, default=submodule), submodule
        )

    def lineage(self, cls: Found) -> Iterator[Found]:
        """A class, then its bases in this project, nearest first."""
        pending, seen = [cls], {cls.key}
        for found in pending:
            yield found
            for base in self._bases(found):
                if base.key not in seen:
                    seen.add(base.key)
                    pending.append(base)

    def _bases(self, cls: Found) -> list[Found]:
        bases = (self._resolve_in(cls.path, written) for written in cls.member.bases)
        return self._once(
            cls.key, lambda: [base for base in bases if base and base.member.kind == "class"], []
        )

    def _once(self, question: Hashable, answer: Callable[[], T], meanwhile: T) -> T:
        """Imports may run in a circle. A question met again while being answered gets `meanwhile`."""
        if question not in self._answers and self._hops < MAX_HOPS:
            self._answers[question] = meanwhile
            self._hops += 1
            self._answers[question] = answer()
            self._hops -= 1
        known: T = self._answers.get(question, meanwhile)
        return known

    def _module(self, name: str) -> Found | None:
        paths = self._paths.get(name)
        return Found(paths[0], self.files[paths[0]].module) if paths else None

    def _descend(self, found: Found | None, parts: list[str]) -> Found | None:
        for position, part in enumerate(parts):
            if not found:
                break
            is_inner_module = found.member.kind == "module" and position < len(parts) - 1
            inner = self._module(f"{self.names[found.path]}.{part}") if is_inner_module else None
            found = inner or self.attribute(found, part)
        return found

    def _resolve_in(self, path: str, written: str) -> Found | None:
        found = self._descend(Found(path, self.files[path].module), written.split("."))
        return found or (self.resolve(written) if "." in written else None)

    def _bound_in(self, path: str, name: str) -> Found | None:
        file = self.files[path]
        own = Found(path, member) if (member := file.module.members.get(name)) else None
        if own and (_is_definition(own) or own.member.doc):
            return own
        if name in file.imports and (found := self.resolve(self._absolute(path, file.imports[name]))):
            return found
        if name in file.aliases and (found := self._resolve_in(path, file.aliases[name])):
            return found if _is_definition(found) else own
        for written in () if own else reversed(file.star_imports):
            origin = self._absolute(path, written)
            if name in self.exports(origin):
                return self.resolve(f"{origin}.{name}")
        return own

    def _file_exports(self, path: str) -> Iterator[str]:
        file = self.files[path]
        yield from file.exported
        if file.exports_only_those:
            return
        names = list(file.module.members)
        # A package's imports are its interface; a plain module's are its tools.
        if _is_package(path) or not names:
            names += file.imports
        for written in file.star_imports:
            names += self.exports(self._absolute(path, written))
        yield from (name for name in names if name.isidentifier() and not name.startswith("_"))

    def _absolute(self, path: str, written: str) -> str:
        rest = written.lstrip(".")
        if not (levels := len(written) - len(rest)):
            return written
        parts = self.names[path].split(".")
        return ".".join(filter(None, [*parts[: max(len(parts) - levels + _is_package(path), 0)], rest]))


def own_members(cls: Member) -> dict[str, Member]:
    """A class's members, with the attributes that its constructor sets."""
    constructor = cls.members.get("__init__")
    if not constructor or not constructor.members:
        return cls.members
    assigned = constructor.members.items()
    return cls.members | {name: each for name, each in assigned if each.doc or name not in cls.members}


def _is_definition(found: Found) -> bool:
    return found.member.kind != "attribute"


def _is_package(path: str) -> bool:
    return path.rpartition("/")[2].startswith("__init__.")
