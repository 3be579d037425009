"""Decides what a project's interface is, and the name by which users know each part of it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from sourcebook_indexer.apidocs.layout import SOURCE_FOLDERS, absolute_imports
from sourcebook_indexer.apidocs.model import Member
from sourcebook_indexer.apidocs.namespace import Found, Namespace, own_members

MAX_HEIRS = 8
NOT_PUBLIC = re.compile(r"(?:^|\.)(?:_|(?:conftest|tests|test_\w+|\w+_test)$)")
"""What such a module defines is public only where another exports it."""


class Interface:
    def __init__(self, namespace: Namespace) -> None:
        self.namespace = namespace
        self.modules = self._public_modules()
        self._names: dict[int, list[str]] = defaultdict(list)
        self._heirs: dict[int, list[Found]] = defaultdict(list)
        objects = {}
        for module in sorted(self.modules):
            for name in namespace.exports(module):
                found = namespace.resolve(f"{module}.{name}")
                if found and found.member.kind != "module" and not found.member.is_marked_private:
                    self._names[found.key].append(f"{module}.{name}")
                    objects[found.key] = found
        # What a public class inherits is public too, though its base may have no public name.
        for cls in sorted(objects.values(), key=lambda found: self.names(found)[0].count(".")):
            for base in islice(namespace.lineage(cls), 1, None):
                self._heirs[base.key].append(cls)
                if base.key not in objects:
                    self._names[base.key] = [f"{namespace.names[base.path]}.{base.member.name}"]

    def inherited_names(self, base: Member, member: Member) -> list[str]:
        """The names that a member has through the classes that inherit it, the best known of them first."""
        heirs = (
            (heir, self.namespace.attribute(heir, member.name))
            for heir in self._heirs.get(id(base), [])[:MAX_HEIRS]
        )
        return [
            f"{self.names(heir)[0]}.{member.name}"
            for heir, found in heirs
            if found and found.member is member
        ]

    def names(self, found: Found) -> list[str]:
        """The public names of a module's member, the best first: its own name, at the shortest import."""
        own = f".{found.member.name}"
        home = self.namespace.names[found.path].split(".")[0].lstrip("_")
        names = self._names.get(found.key, ())
        return sorted(
            names, key=lambda name: (not name.startswith(home), not name.endswith(own), name.count("."))
        )

    def _public_modules(self) -> set[str]:
        files, names = self.namespace.files, self.namespace.names
        imported = absolute_imports(files.values())
        modules = set()
        for path, file in files.items():
            folder, _, base = path.rpartition("/")
            loose = "." not in names[path] and not base.startswith("__init__.")
            misplaced = loose and folder and folder.rpartition("/")[2] not in SOURCE_FOLDERS
            script = loose and file.runs_as_script and not file.exported and names[path] not in imported
            if not misplaced and not script and not NOT_PUBLIC.search(names[path]):
                modules.add(names[path])
        return modules


def public_members(cls: Member) -> Iterator[Member]:
    """In the file's order. A special method counts when it has a docstring, and so does the constructor."""
    for member in sorted(own_members(cls).values(), key=lambda member: member.line):
        if not member.is_private or (member.is_special and member.kind == "function" and member.doc):
            yield member


def members_of(namespace: Namespace, owner: Found, *, inherited: bool = False) -> dict[str, Found]:
    """What a page can list under a module or a class, private or not, by name."""
    if owner.member.kind == "module":
        file, module = namespace.files[owner.path], namespace.names[owner.path]
        names = [*namespace.exports(module), *(() if file.exported else owner.member.members)]
        exported = {name: namespace.attribute(owner, name) for name in names}
        return {name: found for name, found in exported.items() if found and found.member.kind != "module"}
    members: dict[str, Found] = {}
    for cls in namespace.lineage(owner) if inherited else [owner]:
        for name, member in own_members(cls.member).items() if cls.member.kind == "class" else ():
            members.setdefault(name, Found(cls.path, member))
    return members
