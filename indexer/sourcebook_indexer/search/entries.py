"""What is known of a document without reading it, and the filters that choose by that."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from sourcebook_indexer.formats.document import DocumentKind, Markup

if TYPE_CHECKING:
    from sourcebook_indexer.grep.pattern import Pattern


class CatalogEntry(msgspec.Struct, frozen=True, gc=False, omit_defaults=True, kw_only=True):
    id: str
    path: str
    kind: DocumentKind = "page"
    title: str
    summary: str = ""
    category: str = ""
    folder: str = ""
    """The first of its id, which also serves as its category where the navigation gave it another."""
    groups: tuple[str, ...] = ()
    position: int = 0
    tags: tuple[str, ...] = ()
    slug: str = ""
    markup: Markup = "markdown"


class Filters(NamedTuple):
    """Each may be empty. Case does not matter."""

    category: str = ""
    tag: str = ""
    path: str = ""
    """A folder, a document or a glob, by id or by path."""

    def admit(self, entry: CatalogEntry) -> bool:
        if self.category and self.category.lower() not in (entry.category.lower(), entry.folder):
            return False
        if self.tag and self.tag.lower() not in map(str.lower, entry.tags):
            return False
        wanted = self.path.lower().removeprefix("./").strip("/")
        if wanted in ("", "."):
            return True
        names = entry.id.lower(), entry.path.lower()
        if any(f"{name}/".startswith(f"{wanted}/") for name in names):
            return True
        glob = _as_glob(wanted)
        return glob is not None and any(glob.first_span(name.encode()) for name in names)


@lru_cache(8)
def _as_glob(path: str) -> "Pattern | None":
    if not set(path) & set("*?[{"):
        return None
    # A search with no glob should not wait for RE2 to be imported.
    from sourcebook_indexer.grep.globs import compile_globs

    return compile_globs([path], with_contents=True)
