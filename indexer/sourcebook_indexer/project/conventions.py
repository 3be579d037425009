"""What convention says about a folder, and about which files are tests."""

import os
from collections.abc import Collection, Iterator
from itertools import islice

import msgspec

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.project.file_types import FileType, type_of
from sourcebook_indexer.project.model import Reason
from sourcebook_indexer.project.reading import peek
from sourcebook_indexer.store.manifest import bundle_entries

DOCS_FOLDERS = {"docs", "doc", "documentation", "manual", "guide", "guides", "handbook"}

_TEMPLATES = {"templates", "template", "_templates", "layouts", "_layouts", "_includes", "partials", "views"}
_FRONT_PAGES = {"index.md", "index.mdx", "_index.md", "index.rst", "index.adoc", "SUMMARY.md"}
_LEFT_OUT_ANYWHERE = {
    Reason.TOOL_STATE: """
        .git .hg .svn .bzr .jj __pycache__ .mypy_cache .pytest_cache .ruff_cache .hypothesis .tox .nox .eggs
        .ipynb_checkpoints .cache .gradle .idea .terraform .direnv .yarn .turbo .parcel-cache __MACOSX
    """,
    Reason.GENERATED: "_build _site htmlcov .next .nuxt .svelte-kit .docusaurus",
    Reason.KEY: ".ssh .gnupg .aws .azure .kube",
    Reason.VENDORED: "node_modules bower_components site-packages _vendor _vendored",
    Reason.TEST: "testdata __tests__ __test__ __e2e__ __mocks__ __snapshots__ __fixtures__ __testfixtures__",
}
_REASON_BY_NAME = {name: reason for reason, names in _LEFT_OUT_ANYWHERE.items() for name in names.split()}
_VENDORED = {"vendored", "third_party", "third-party", "thirdparty", "3rdparty"}
_ASSETS = lazy_regex(r"(?:^|/)(?:_?static|assets|public|wwwroot|js|javascripts|css|stylesheets|_sass)/")
_FIXTURES = lazy_regex(
    r"(?i)(?:.*[-_])?fixtures?|test[-_]?(?:data|cases|files)|(?:issue|pull_request)_template"
)
_HOUSEKEEPING = lazy_regex(
    r"(?:AGENTS|CLAUDE|GEMINI)(?:\.local)?\.md|(?i:(?:issue|pull_request)_template|copilot-instructions)\.\w+"
)
_COMMUNITY_PAGE = lazy_regex(r"(?i)(?:readme|contributing|security|support|governance|code_of_conduct)\.\w+")

_TESTS_AT_A_ROOT = {"test", "Tests", "tests", "_tests", "e2e", "cypress"}
_TESTS_IF_THEY_HOLD_SOME = {"test", "testing", "spec"}
_TESTS_BY_PATH = lazy_regex(r"(?:.*/)?(?:src/(?:test|testFixtures|[a-z]+Test)|[^/]+\.\w*Tests)/")
_TEST_FILE = lazy_regex(
    r"test_.*\.py|conftest\.py|tests\.(?:py|rs)|[^_].*_test\.(?:py|go|rb|exs|dart|c|cc|cpp|ts)"
    r"|.*_unittest\.(?:cc|cpp)|.*_spec\.(?:rb|lua|cr)|.*\.(?:test|test-d|spec|cy)\.[cm]?[jt]sx?"
)
_TESTING = lazy_regex(
    rb"(?m)^[ \t]*(?:assert|self\.assert|(?:from|import|use|using|#include) .*(?:\b|py|unit|vi|g)[Tt]est"
    rb"|#\[(?:\w+::)?test|@Test|(?:describe|it|test|expect|TEST\w*|EXPECT_\w+)\()"
)
SAMPLED_FILES, SAMPLED_BYTES = 20, 16 * 1024


class FolderTraits(msgspec.Struct, frozen=True):
    """What a folder, and those above it, say about its files."""

    docs: bool = False
    sphinx: bool = False
    templates: bool = False
    housekeeping: bool = False
    """Its pages are fixtures, or are written for tools."""
    code_left_out: str = ""
    """In a manual, `tests` or `vendor` may be a chapter: its pages stay, and only its code goes."""
    left_out: str = ""
    """Set when the folder is entered only because the settings spell it out."""


def root_traits(name: str, names: Collection[str]) -> FolderTraits:
    has_code = not {FileType.SOURCE, FileType.MANIFEST}.isdisjoint(map(type_of, names))
    is_manual = _is_manual(name, names) or not (has_code or _FRONT_PAGES.isdisjoint(names))
    sphinx = _is_sphinx_tree(names)
    return FolderTraits(docs=is_manual or sphinx, sphinx=sphinx)


def judge_folder(
    path: str,
    location: str,
    names: Collection[str],
    siblings: Collection[str],
    above: FolderTraits,
    keep_tests: bool,
) -> tuple[FolderTraits, str]:
    """Its traits, and the reason to leave it out, if there is one."""
    name = path[:-1].rpartition("/")[2]
    reason = _reason_by_name(name, siblings) or _reason_by_contents(names)
    # A Java package may have any name.
    code_reason = (
        "" if "/src/main/" in f"/{path}" else _reason_for_code(path, location, names, siblings, above)
    )
    if keep_tests:
        reason, code_reason = ("" if found == Reason.TEST else found for found in (reason, code_reason))
    sphinx = above.sphinx or _is_sphinx_tree(names)
    docs = above.docs or sphinx or _is_manual(name, names)
    templates = above.templates or (name in _TEMPLATES and (not docs or name.startswith("_")))
    reason = reason or ("" if above.docs else code_reason)
    # In a manual, `fixtures` may be a chapter.
    housekeeping = above.housekeeping or name.startswith(".") or bool(not docs and _FIXTURES.fullmatch(name))
    code_left_out, left_out = code_reason or above.code_left_out, reason or above.left_out
    return FolderTraits(docs, sphinx, templates, housekeeping, code_left_out, left_out), reason


def is_housekeeping(path: str, traits: FolderTraits) -> bool:
    """Whether a page is no part of the manual: a fixture, a forge's template, or a note for a tool."""
    folder, _, name = path.rpartition("/")
    if folder == ".github" and _COMMUNITY_PAGE.fullmatch(name):
        return False
    return traits.housekeeping or _HOUSEKEEPING.fullmatch(name) is not None


def is_test_file(name: str, location: str) -> bool:
    # Django applications keep their tests in a `tests.py`, but Jinja's is a part of the library.
    return _names_a_test(name) and (name != "tests.py" or _TESTING.search(peek(location)) is not None)


def _names_a_test(name: str) -> bool:
    # The substrings are quick to look for, and settle nearly every name.
    return ("test" in name or "spec" in name or ".cy." in name) and _TEST_FILE.fullmatch(name) is not None


def _reason_by_name(name: str, siblings: Collection[str]) -> str:
    is_sphinx_output = "searchindex.js" in siblings and name in ("_sources", "_static", "_modules")
    if is_sphinx_output or name.endswith((".egg-info", ".dist-info")):
        return Reason.GENERATED
    return _REASON_BY_NAME.get(name, "")


def _reason_by_contents(names: Collection[str]) -> str:
    if "pyvenv.cfg" in names or "conda-meta" in names:
        return Reason.ENVIRONMENT
    if names and bundle_entries(names).issuperset(names):
        return Reason.BUNDLE
    return Reason.TOOL_STATE if "CACHEDIR.TAG" in names or "CMakeCache.txt" in names else ""


def _reason_for_code(
    path: str, location: str, names: Collection[str], siblings: Collection[str], above: FolderTraits
) -> str:
    """`django/test/` and Go's `testing/` are libraries, `shop/vendor/` may be a feature, and so have none."""
    parent, _, name = path[:-1].rpartition("/")
    if name in _VENDORED or _TESTS_BY_PATH.fullmatch(path):
        return Reason.VENDORED if name in _VENDORED else Reason.TEST
    if "__init__.py" in siblings:
        return Reason.TEST if name in ("tests", "_tests") and "views.py" not in names else ""
    if name == "vendor":
        is_usual = above.docs or _is_root(parent, siblings) or _ASSETS.search(path)
        return Reason.VENDORED if is_usual else ""
    if name in ("tests", "_tests") and (above.docs or _holds_tests(location)):
        return Reason.TEST
    at_a_root = name in _TESTS_AT_A_ROOT and _is_root(parent, siblings)
    # Go keeps a package's tests beside its source.
    holds_tests = name in _TESTS_IF_THEY_HOLD_SOME and any(
        entry == "spec_helper.rb" or (_names_a_test(entry) and not entry.endswith(".go")) for entry in names
    )
    return Reason.TEST if at_a_root or holds_tests else ""


def _is_root(folder: str, names: Collection[str]) -> bool:
    return not folder or FileType.MANIFEST in map(type_of, names)


def _holds_tests(location: str) -> bool:
    return any(
        "test" in os.path.basename(file).lower() or _TESTING.search(peek(file, SAMPLED_BYTES))
        for file in islice(_source_files(location), SAMPLED_FILES)
    )


def _source_files(location: str) -> Iterator[str]:
    """In an order that is not the file system's."""
    for folder, folders, names in os.walk(location):
        folders.sort()
        yield from (os.path.join(folder, name) for name in sorted(names) if type_of(name) is FileType.SOURCE)


def _is_manual(name: str, names: Collection[str]) -> bool:
    return name.lower() in DOCS_FOLDERS or "SUMMARY.md" in names or "_toc.yml" in names


def _is_sphinx_tree(names: Collection[str]) -> bool:
    return "conf.py" in names and any(name.startswith(("index.", "contents.")) for name in names)
