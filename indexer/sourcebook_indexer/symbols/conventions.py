"""Which files and modules are meant for a project's users, where its language has no word for that."""

import re
from collections.abc import Sequence

from sourcebook_indexer.languages.registry import language_of
from sourcebook_indexer.symbols.names import steps
from sourcebook_indexer.symbols.ranking import COMMONJS, SIDELINE, file_rank
from sourcebook_indexer.symbols.resolver import Resolver
from sourcebook_indexer.symbols.table import Module, SymbolTable

MAX_HEADER_DEFINITIONS = 40_000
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


def library_files(table: SymbolTable) -> tuple[list[str], bool]:
    """Those that may define a part of the API, the source before its copies. In C, only headers do.

    Also whether the headers are left out for their number.
    """
    paths, headers = [], []
    for path in sorted(table.paths(), key=file_rank):
        module, language = table.module_of(path), language_of(path)
        if module and module.language == "python":
            is_library = _is_importable(path, module)
        elif module and path != module.paths[0] and path.endswith(COMMONJS):
            is_library = False
        else:
            is_library = not file_rank(path) & SIDELINE and bool(
                module or PRIVATE_STEPS.isdisjoint(path.split("/"))
            )
        if is_library and HEADER.search(path):
            headers.append(path)
        elif is_library and language and language.name != "c":
            paths.append(path)
    headers = [path for path in headers if "include" in path.split("/")] or headers
    is_system = sum(map(table.row_count, headers)) > MAX_HEADER_DEFINITIONS
    return paths + ([] if is_system else headers), is_system


def is_public(module: Module, resolver: Resolver, library: Sequence[str]) -> bool:
    file = resolver.file(module.paths[0]).head
    if module.language != "python":
        return file.package != "main" and PRIVATE_STEPS.isdisjoint(steps(module.name))
    folder, _, base = module.paths[0].rpartition("/")
    if PYTHON_PRIVATE.search(module.name):
        return False
    if "." in module.name or base.startswith("__init__."):
        return True
    importers = (path for path in library if module.name in resolver.file(path).targets)
    is_script = file.runs_as_script and not file.exports and not any(importers)
    return folder.rpartition("/")[2] in SOURCE_FOLDERS and not is_script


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
