"""What a language's module provides."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from sourcebook_indexer.languages.model import ParsedFile
from sourcebook_indexer.languages.walker import Walker


class Tree(NamedTuple):
    """A project's files, in any language."""

    paths: Collection[str]
    read: Callable[[str], str]
    parsed: Callable[[str], ParsedFile]
    project_name: str = ""
    origin: str = ""
    """`python:NAME`, `go:MODULE` and the like, for an installed package."""


class Modules:
    """Names a tree's modules, and follows imports. Here a file belongs to the package that it declares."""

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        self.tree = tree
        self.paths = paths
        """The files in this language."""

    def name(self, path: str) -> str:
        """The file's module, as a user imports it."""
        return self.tree.parsed(path).package

    def resolve(self, importer: str, module: str) -> list[str]:
        """The files that make up an `Import`'s module. There are none if it is outside the project."""
        # A static import names a class of the package.
        return self.by_name.get(module) or self.by_name.get(module.rpartition(".")[0] or module, [])

    def entries(self) -> list[str]:
        """The files that users import from. With none, they import from any."""
        return []

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.paths:
            paths[self.name(path)].append(path)
        return dict(paths)

    def manifests(self, file_name: str) -> dict[str, str]:
        """The text of each file of this name, by its folder."""
        parts = ((path, *path.rpartition("/")) for path in self.tree.paths if path.endswith(file_name))
        return {folder: self.tree.read(path) for path, folder, _, name in parts if name == file_name}


class FileModules(Modules):
    """For languages whose imports spell out the end of a path, as `#include` does."""

    extension = ""

    def name(self, path: str) -> str:
        return path

    def resolve(self, importer: str, module: str) -> list[str]:
        wanted = module.removesuffix(self.extension) + self.extension
        namesakes = self._by_file_name.get(wanted.rpartition("/")[2], [])
        if (beside := relative_path(importer, wanted)) in namesakes:
            return [beside]
        return sorted((path for path in namesakes if f"/{path}".endswith(f"/{wanted}")), key=len)[:1]

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.paths:
            paths[path.rpartition("/")[2]].append(path)
        return dict(paths)


class Language(NamedTuple):
    name: str
    titles: tuple[str, ...]
    extensions: str
    """Parted by spaces."""
    walker: type[Walker]
    prose: str
    """A pattern for one comment or string. If any of its groups matches, the string may interpolate code."""
    module_rules: type[Modules] = Modules
    interpreters: str = ""
    """The programs that a `#!` line may name."""
    interpolation: str = ""
    """A pattern whose group, where it matches, is code inside a string."""

    def modules(self, tree: Tree) -> Modules:
        endings = tuple(f".{extension}" for extension in self.extensions.split())
        return self.module_rules(tree, sorted(path for path in tree.paths if path.endswith(endings)))


C_COMMENT = r"//.*|/\*[\s\S]*?\*/"
DOUBLE_QUOTED = r'"(?:[^"\\\n]++|\\[\s\S])*+"'
SINGLE_QUOTED = DOUBLE_QUOTED.replace('"', "'")
CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,8})'"
TRIPLE_QUOTED = r'"""[\s\S]*?"""'


def folders_above(path: str) -> Iterator[str]:
    """The nearest first, and the root, which is empty, last."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def relative_path(importer: str, written: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), written))
