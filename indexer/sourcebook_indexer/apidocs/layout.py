"""Which Python files are importable code, and under what names."""

import re
from collections.abc import Iterable, Mapping

from sourcebook_indexer.apidocs.model import SourceFile

SOURCE_FOLDERS = {"src", "lib", "Lib", "python", "site-packages"}
AUXILIARY_FOLDERS = {
    *("bench", "benchmark", "benchmarks", "bin", "ci", "demo", "demos", "doc", "docs", "docs_src"),
    *("documentation", "example", "examples", "samples", "script", "scripts", "test", "testing", "tests"),
    *("tools", "tutorial", "tutorials"),
}
"""Not a project's interface, unless they are inside a package: `numpy/testing/` is."""
NOT_INTERFACE = re.compile(
    r"(?:^|/)tests/|^(?:setup|noxfile|fabfile|manage|tasks|duties|hatch_build|versioneer)\.py$"
)


def importable(paths: Iterable[str]) -> list[str]:
    python = [path for path in paths if path.endswith((".py", ".pyi"))]
    packages = _packages(python)
    return [
        path
        for path in python
        if not NOT_INTERFACE.search(path)
        and path.rpartition("/")[2].rpartition(".")[0].isidentifier()
        and not any(map(_is_auxiliary, path.split("/")[: _folders_checked(path, packages)]))
    ]


def module_names(files: Mapping[str, SourceFile], project_name: str) -> dict[str, str]:
    """The dotted name of each path."""
    packages = _packages(files)
    imported = absolute_imports(files.values())
    root_package = [re.sub(r"\W", "_", project_name) or "package"] if "" in packages else []
    names = {}
    for path in files:
        parts = path.rpartition(".")[0].removesuffix("-stubs").replace("-stubs/", "/").split("/")
        start = 0 if root_package else _import_root(parts, _top_package(path, packages), imported)
        names[path] = ".".join(root_package + parts[start:]).removesuffix(".__init__")
    return names


def absolute_imports(files: Iterable[SourceFile]) -> set[str]:
    """Each dotted name that some file imports, and every start of one."""
    names = set()
    for name in {name for file in files for name in (*file.imports.values(), *file.star_imports)}:
        while name and name not in names and name[0] != ".":
            names.add(name)
            name = name.rpartition(".")[0]
    return names


def _import_root(parts: list[str], top: int, imported: set[str]) -> int:
    """How many of a path's folders lie outside its dotted name."""
    # A namespace package has no `__init__.py`. The project's own imports, or a `src/` above it, show it.
    for start in range(top):
        if ".".join(parts[start : top + 1]) in imported:
            return start
    return next((start + 1 for start in reversed(range(top)) if parts[start] in SOURCE_FOLDERS), top)


def _packages(paths: Iterable[str]) -> set[str]:
    return {path.rpartition("/")[0] for path in paths if path.rpartition("/")[2].startswith("__init__.")}


def _top_package(path: str, packages: set[str]) -> int:
    """The position in the path of the outermost package, or else of the file."""
    folders = path.split("/")[:-1]
    for position, folder in enumerate(folders):
        if "/".join(folders[: position + 1]) in packages and folder.removesuffix("-stubs").isidentifier():
            return position
    return len(folders)


def _folders_checked(path: str, packages: set[str]) -> int:
    return 0 if "" in packages else min(_top_package(path, packages) + 1, path.count("/"))


def _is_auxiliary(folder: str) -> bool:
    return folder.lower() in AUXILIARY_FOLDERS or folder.startswith(".")
