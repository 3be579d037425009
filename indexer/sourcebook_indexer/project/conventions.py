"""What each language's conventions say about folders, and about which files are tests."""

import re
from collections.abc import Collection

from sourcebook_indexer.project.kinds import Kind, kind_of
from sourcebook_indexer.project.model import Reason

DOCS_FOLDERS = {"docs", "doc", "documentation", "manual", "guide", "guides", "handbook"}
TEMPLATE_FOLDERS = {
    "templates",
    "template",
    "_templates",
    "layouts",
    "_layouts",
    "_includes",
    "partials",
    "views",
}
_INDEX_PAGES = {
    "index.md",
    "index.mdx",
    "_index.md",
    "index.rst",
    "index.adoc",
    "contents.rst.txt",
    "SUMMARY.md",
}

_NEVER_ENTERED = {
    Reason.TOOL_STATE: """
        .git .hg .svn .bzr .jj __pycache__ .mypy_cache .pytest_cache .ruff_cache .hypothesis .tox .nox .eggs
        .ipynb_checkpoints .cache .gradle .idea .terraform .direnv .yarn .turbo .parcel-cache __MACOSX
    """,
    Reason.GENERATED: "_build _site htmlcov .next .nuxt .svelte-kit .docusaurus",
    Reason.KEY: ".ssh .gnupg .aws .azure .kube",
}
_REASON_BY_NAME = {name: reason for reason, names in _NEVER_ENTERED.items() for name in names.split()}
_INSTALLED = {"node_modules", "bower_components", "site-packages"}
_VENDORED = {
    "vendor",
    "vendored",
    "_vendor",
    "_vendored",
    "third_party",
    "third-party",
    "thirdparty",
    "3rdparty",
}

_ALWAYS_TESTS = {"tests", "__tests__", "__mocks__", "__snapshots__", "__fixtures__", "testdata"}
_TESTS_AT_A_ROOT = {"test", "Tests", "e2e", "cypress"}
_TESTS_IF_THEY_HOLD_SOME = {"test", "testing", "spec"}
_TEST_SOURCE_SET = re.compile(
    r"(?:.*/)?(?:src/(?:test|testFixtures|[a-z]+Test)|[^/]+\.(?:Unit|Integration)?Tests)/"
)
_TEST_FILE = re.compile(
    r"test_.*\.py|conftest\.py|tests\.(?:py|rs)|.*_test\.(?:py|go|rb|exs|dart|c|cc|cpp|ts)|.*_unittest\.(?:cc|cpp)"
    r"|.*_spec\.(?:rb|lua|cr)|.*\.(?:test|test-d|spec|cy)\.[cm]?[jt]sx?"
)


def is_test_file(name: str) -> bool:
    # The substrings are quick to look for, and settle nearly every name.
    return ("test" in name or "spec" in name or ".cy." in name) and _TEST_FILE.fullmatch(name) is not None


def is_test_folder(path: str, names: Collection[str], siblings: Collection[str]) -> bool:
    """`django/test/`, `numpy/testing/` and Go's `testing/` are libraries: they hold no tests of their own."""
    parent, _, name = path[:-1].rpartition("/")
    if "/src/main/" in f"/{path}":
        return False
    if name in _ALWAYS_TESTS or _TEST_SOURCE_SET.fullmatch(path):
        return True
    if "__init__.py" in siblings:
        return False
    if name in _TESTS_AT_A_ROOT and (not parent or Kind.MANIFEST in map(kind_of, siblings)):
        return True
    # Go keeps a package's tests beside its source.
    return name in _TESTS_IF_THEY_HOLD_SOME and any(
        entry == "spec_helper.rb" or (is_test_file(entry) and not entry.endswith(".go")) for entry in names
    )


def is_vendored(name: str, in_docs: bool) -> bool:
    return name in _INSTALLED or (name in _VENDORED and not in_docs)


def reason_by_name(name: str, siblings: Collection[str]) -> str | None:
    """Why a folder holds nothing of the project's own, if its name tells."""
    is_sphinx_output = "searchindex.js" in siblings and name in ("_sources", "_static", "_modules")
    if is_sphinx_output or name.endswith((".egg-info", ".dist-info")):
        return Reason.GENERATED
    return _REASON_BY_NAME.get(name)


def reason_by_contents(names: Collection[str]) -> str | None:
    if "pyvenv.cfg" in names or "conda-meta" in names:
        return Reason.ENVIRONMENT
    has_generation = "manifest.json" in names and any(name.startswith("generation-") for name in names)
    if has_generation or ".sourcebook.lock" in names:
        return Reason.BUNDLE
    return Reason.TOOL_STATE if "CACHEDIR.TAG" in names or "CMakeCache.txt" in names else None


def is_sphinx_tree(names: Collection[str]) -> bool:
    return "conf.py" in names and any(name.startswith(("index.", "contents.")) for name in names)


def is_manual(names: Collection[str]) -> bool:
    """Whether a project's root is itself a folder of documentation."""
    kinds = set(map(kind_of, names))
    if Kind.SOURCE in kinds or Kind.MANIFEST in kinds:
        return False
    return not _INDEX_PAGES.isdisjoint(names)
