"""Whether a definition answers a name, and which answers come first."""

import re
from collections.abc import Iterable
from functools import lru_cache

from sourcebook_indexer.languages.model import Definition, Kind, Name
from sourcebook_indexer.languages.registry import language_by_name

PERIPHERAL = re.compile(
    r"(?:^|/)(?:tests?|testdata|examples?|samples|bench(?:marks?)?|tools|scripts|dist|_?vendor|third_party)/"
    r"|[._](?:test|spec|min)\.\w+$"
)
INTERNAL = re.compile(r"(?:^|/)(?:internal|cmd)/")
KIND_ORDER: dict[Kind, int] = {
    **dict.fromkeys(("class", "type", "function", "macro"), 0),
    **dict.fromkeys(("module", "constant", "variable"), 1),
    "method": 2,
    "member": 2,
    "field": 4,
}
DECLARATION_ORDER = 3
PUBLIC_HEADERS_BONUS = 2
COPY_ENDINGS = ((".js", ".mjs"), (".d.ts", ".pyi"), (".cjs", ".d.cts", ".d.mts"))
"""A package often ships one definition several times. These follow its source, in this order."""


@lru_cache(1 << 14)
def folder_order(folder: str) -> tuple[int, int]:
    """A project's main code first, and in it the folders nearest the top."""
    folder = f"{folder}/" if folder else ""
    standing = 2 if PERIPHERAL.search(folder) else bool(INTERNAL.search(folder))
    return standing, folder.count("/") - (PUBLIC_HEADERS_BONUS if folder.startswith("include/") else 0)


def folded(text: str) -> str:
    """Forgives what differs between a package's name and its folder's: `_pytest`, `serde-json`."""
    return text.lower().replace("-", "").replace("_", "")


def best_first(found: Iterable[Definition], name: Name, project: str) -> list[Definition]:
    """Leaves out those that the name's qualifiers do not fit."""
    fits = {each: looseness for each in found if (looseness := _mismatch(each, name, project)) is not None}
    return sorted(fits, key=lambda each: _order(each, fits[each]))


def _mismatch(definition: Definition, name: Name, project: str) -> int | None:
    """How loosely the qualifiers fit, from 0; None when they do not.

    They must occur in order among the project's name, the path and the scope. So `requests.get` is the
    function in `requests/api.py`, and `http.Client.Do` the method in `net/http/client.go`.
    """
    if not name.qualifiers:
        return 0
    owner, scope = name.qualifiers[-1], definition.scope
    # `client.get` is how a member of `Client` is written in use.
    is_instance = bool(scope) and owner == scope[-1].lower() != scope[-1]
    if definition.kind in ("method", "field") and scope[-1:] != (owner,) and not is_instance:
        return None
    outer = [folded(word) for word in name.qualifiers]
    # A project is often its package's name with something added: `tokio-1.24`, `go-redis`.
    words = folded(
        "/".join([project, *project.split("-"), definition.path.rpartition(".")[0], *scope])
    ).split("/")
    if not _occur_in_order(outer, words):
        return None
    if scope[-1:] == (owner,):
        return 0
    # A function in `client.go` is no member of `Client`.
    if owner[0].isupper() and owner not in definition.path and owner not in scope:
        return None
    return 1 if outer[-1] in words[-2:] else 2


def _order(definition: Definition, looseness: int) -> tuple[object, ...]:
    folder, _, file = definition.path.rpartition("/")
    standing, depth = folder_order(folder)
    peripheral = standing == 2 or bool(PERIPHERAL.search(file))
    kind = DECLARATION_ORDER if definition.declaration else 0
    kind = max(kind, KIND_ORDER["method" if _is_local(definition) else definition.kind])
    copy = next((place for place, ends in enumerate(COPY_ENDINGS, 1) if file.endswith(ends)), 0)
    lesser = copy, _is_static(definition) or _is_specialisation(definition)
    place = depth, definition.path, definition.line
    return peripheral, _is_private(definition), looseness, kind, standing, lesser, place


def _is_private(definition: Definition) -> bool:
    before_name = definition.signature.partition(definition.name)[0].split()
    if definition.path.endswith(".rs"):
        return "pub" not in before_name and definition.kind != "macro"
    if definition.path.endswith(".java"):
        return "private" in before_name if definition.depth else "public" not in before_name
    return False


def _is_local(definition: Definition) -> bool:
    """Only in JavaScript does a function's body hold definitions."""
    language = language_by_name(definition.path)
    is_inner = definition.kind == "function" and definition.depth > 0
    return is_inner and language is not None and language.rules == "javascript"


def _is_static(definition: Definition) -> bool:
    return definition.signature.startswith(("static ", "#")) and definition.path.endswith(
        (".c", ".cc", ".cpp")
    )


def _is_specialisation(definition: Definition) -> bool:
    language = language_by_name(definition.path)
    is_cpp = language is not None and language.rules == "c"
    return is_cpp and definition.kind in ("class", "type") and f" {definition.name}<" in definition.signature


def _occur_in_order(wanted: Iterable[str], words: Iterable[str]) -> bool:
    remaining = iter(words)
    return all(word in remaining for word in wanted)
