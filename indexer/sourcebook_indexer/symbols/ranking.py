"""Which of a name's definitions come first. A rank is fixed at build time, and the lowest is the best."""

from functools import cache, lru_cache

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.model import Import, Kind, Symbol, Visibility

PERIPHERAL = lazy_regex(
    r"(?:^|/)(?:tests?|testdata|examples?|samples|bench(?:marks?)?|tools|scripts|_?vendor|third_party"
    r"|docs|website|demos?|buildSrc)/"
    r"|[._](?:test|spec|min|gradle)\.\w+$"
)
INTERNAL = lazy_regex(r"(?:^|/)(?:internal|cmd)/")
BUILD_FOLDER = lazy_regex(r"(?:^|(?<=/))(?:dist|build|out|esm?\d*|cjs|umd|commonjs)/")
DECLARATIONS = lazy_regex(r"(?:^|(?<=/))(?:types/|typings/)?[^/]+\.d\.[cm]?ts$")
OUTPUT_FOLDER = lazy_regex(rf"{BUILD_FOLDER.pattern}|(?:^|(?<=/))(?:src|lib|types|modern|legacy|ts[\d.]+)/")
OUTPUT_NAMING = lazy_regex(rf"{OUTPUT_FOLDER.pattern}|-stubs\b|\.[^/]*$")
"""What differs between the paths of a file and of its copies."""
COMMONJS = ".cjs", ".cts"
"""Such a build wraps a module's names in another shape."""
JAVASCRIPT = lazy_regex(r"\.[cm]?[jt]sx?$")
SPECIALISATION = lazy_regex(r"(?:class|struct) \w+<")
KIND_ORDER: dict[Kind, int] = {
    **dict.fromkeys(("class", "type", "function", "macro"), 0),
    **dict.fromkeys(("module", "constant", "variable"), 1),
    **dict.fromkeys(("method", "member"), 2),
    "field": 4,
}
DECLARATION_ORDER = 3
PUBLIC_HEADERS_BONUS = 2

# A rank's bits, from the one that counts most. The four lowest hold the folder's depth.
IMPORTED, SIDELINE, BUILT, PRIVATE = 1 << 15, 1 << 14, 1 << 13, 1 << 12
KIND, INNER, COPY, SPECIAL = 1 << 9, 1 << 8, 1 << 6, 1 << 5
OWNED = 1 << 4
"""A method or a field, which a name reaches only through its type."""
NOT_RENAMED = BUILT
"""With `IMPORTED`. An import has `PRIVATE` unless its file offers the name to others."""


@lru_cache(1 << 12)
def file_rank(path: str) -> int:
    """A project's main code first; the source before its copies; the folders nearest the top."""
    depth = path.count("/") + (0 if path.startswith("include/") else PUBLIC_HEADERS_BONUS)
    is_built = bool(JAVASCRIPT.search(path) and BUILD_FOLDER.search(path))
    # Where only built files are shipped, the declarations have the types and the comments.
    if path.endswith((".cjs", ".d.cts", ".d.mts")):
        copy = 3
    elif path.endswith((".js", ".mjs")):
        copy = 2 if is_built else 1
    elif path.endswith((".d.ts", ".pyi")):
        copy = 1 if is_built else 2
    else:
        copy = 0
    return (
        SIDELINE * bool(PERIPHERAL.search(path))
        | BUILT * is_built
        | INNER * bool(INTERNAL.search(path))
        | COPY * copy
        | min(depth, OWNED - 1)
    )


def may_be_copy(path: str) -> bool:
    return path.endswith((".js", ".mjs", ".cjs", ".d.ts", ".d.cts", ".d.mts", ".pyi"))


def is_copy(path: str, of: str) -> bool:
    """Whether a file that `may_be_copy` repeats a better one, given that both define the same name."""
    if path == of or not (of.endswith(".py") if path.endswith(".pyi") else JAVASCRIPT.search(of)):
        return False
    if OUTPUT_NAMING.sub("", path) == OUTPUT_NAMING.sub("", of):
        return True
    # A bundler gathers many source files into one, and so do the declarations written for plain JavaScript.
    gathered = BUILD_FOLDER.search(path) or (of.endswith("js") and DECLARATIONS.search(path))
    return bool(gathered and of.startswith(path[: gathered.start()]) and not file_rank(of) & BUILT)


def symbol_rank(symbol: Symbol) -> int:
    """Added to its file's rank."""
    is_specialisation = symbol.kind in ("class", "type") and bool(SPECIALISATION.match(symbol.signature))
    return (
        _rank(symbol.kind, symbol.visibility, symbol.declaration, symbol.modifiers)
        | SPECIAL * is_specialisation
    )


@cache
def _rank(kind: Kind, visibility: Visibility, is_declaration: bool, modifiers: tuple[str, ...]) -> int:
    is_incidental = "local" in modifiers or "impl" in modifiers
    order = max(KIND_ORDER[kind], DECLARATION_ORDER * is_declaration, KIND_ORDER["method"] * is_incidental)
    is_lesser = is_incidental or visibility in ("internal", "private") or kind == "field"
    return PRIVATE * is_lesser | KIND * order | OWNED * (kind in ("method", "field"))


def import_rank(imported: Import) -> int:
    """Added to its file's rank, less `BUILT`."""
    return IMPORTED | NOT_RENAMED * (imported.name == imported.local) | PRIVATE * (not imported.exported)
