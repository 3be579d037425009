"""Whether a definition answers a name, and which answers come first."""

import re
from collections.abc import Iterable
from functools import lru_cache

from sourcebook_indexer.code.symbols.model import Definition, Kind, Name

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


@lru_cache(1 << 14)
def folder_order(folder: str) -> tuple[int, int]:
    """A project's main code first, and in it the folders nearest the top."""
    folder = f"{folder}/" if folder else ""
    standing = 2 if PERIPHERAL.search(folder) else bool(INTERNAL.search(folder))
    return standing, folder.count("/") - (PUBLIC_HEADERS_BONUS if folder.startswith("include/") else 0)


def folded(text: str) -> str:
    """Forgives what differs between a package's name and its folder's: `_pytest`, `serde-json`."""
    return text.lower().replace("-", "").replace("_", "")


def mismatch(definition: Definition, name: Name, project: str) -> int | None:
    """How loosely the qualifiers fit, from 0; None when they do not.

    They must occur in order among the project's name, the path and the scope. So `requests.get` is the
    function in `requests/api.py`, and `http.Client.Do` the method in `net/http/client.go`.
    """
    if not name.qualifiers:
        return 0
    owner, scope = name.qualifiers[-1], definition.scope
    if definition.kind in ("method", "field") and scope[-1:] != (owner,):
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


def order(definition: Definition) -> tuple[object, ...]:
    folder, _, file = definition.path.rpartition("/")
    standing, depth = folder_order(folder)
    kind = max(KIND_ORDER[definition.kind], DECLARATION_ORDER if definition.declaration else 0)
    is_local = definition.kind == "function" and bool(definition.scope)
    is_static = definition.signature.startswith(("static ", "#")) and file.endswith((".c", ".cc", ".cpp"))
    peripheral = standing == 2 or bool(PERIPHERAL.search(file))
    return peripheral, kind, standing, is_local or is_static, depth, definition.path, definition.line


def _occur_in_order(wanted: Iterable[str], words: Iterable[str]) -> bool:
    remaining = iter(words)
    return all(word in remaining for word in wanted)
