"""The documents as a tree, by category and then by folder; and the branches that side panels show."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.errors import NotFound, quoted
from sourcebook_service.tools.docs_list import LIST_DOCS, ListedDocument
from sourcebook_service.web.site import Visit

BRANCH_ENTRIES = 400
DEEPEST = 20
FRONT_PAGES = ("index", "_index", "readme", "overview", "introduction", "intro", "getting-started")
FIRST_CATEGORIES = ("general", "introduction", "getting-started", "tutorial", "tutorials", "guide", "guides")
LAST_CATEGORIES = ("announce", "blog", "changelog", "changes", "news", "releases", "whatsnew")


class Node(NamedTuple):
    """A link, or a branch whose entries are either here or at `address`."""

    label: str
    address: str
    is_current: bool = False
    is_branch: bool = False
    entries: Sequence["Node"] = ()


def branch(count: int, current: int, node: Callable[[int], Node], everything: str) -> list[Node]:
    """All `count` entries, or those around the current one and a link to `everything`."""
    first = max(min(current - BRANCH_ENTRIES // 2, count - BRANCH_ENTRIES), 0)
    more = [Node(f"All {count:,} entries…", everything)] if count > BRANCH_ENTRIES else []
    return [*map(node, range(count)[first : first + BRANCH_ENTRIES]), *more]


@dataclass(eq=False)
class Folder:
    key: str
    name: str
    parent: "Folder | None" = None
    entries: list["Folder | ListedDocument"] = field(default_factory=list)

    @property
    def label(self) -> str:
        words = self.name.replace("-", " ") if "." not in self.name else self.name
        return "API" if words == "api" else words[:1].upper() + words[1:]

    @property
    def trail(self) -> list["Folder"]:
        """From its category down to itself."""
        return [*self.parent.trail, self] if self.parent else []

    def documents(self) -> Iterator[ListedDocument]:
        for entry in self.entries:
            yield from entry.documents() if isinstance(entry, Folder) else [entry]


class Contents:
    def __init__(self, documents: list[ListedDocument]) -> None:
        self.root = Folder("", "")
        self._folders = {"": self.root}
        self.homes = {document.id: self._place(document) for document in documents}
        for folder in list(self._folders.values())[1:]:
            folder.entries.sort(key=_order)
        self.root.entries.sort(key=_category_order)
        self.in_order = list(self.root.documents())
        self._positions = {document.id: position for position, document in enumerate(self.in_order)}

    def _place(self, document: ListedDocument) -> Folder:
        folders = document.id.split("/")[:-1]
        if folders and folders[0].lower() == document.category.lower():
            del folders[0]
        home = self.root
        for name in [document.category, *folders][:DEEPEST]:
            key = f"{home.key}/{name}" if home.key else name
            if key not in self._folders:
                self._folders[key] = Folder(key, name, home)
                home.entries.append(self._folders[key])
            home = self._folders[key]
        home.entries.append(document)
        return home

    def folder(self, key: str) -> Folder:
        if key not in self._folders:
            raise NotFound(f"no documents are under {quoted(key)}.")
        return self._folders[key]

    def neighbour(self, id: str, step: int) -> ListedDocument | None:
        position = self._positions[id] + step
        return self.in_order[position] if 0 <= position < len(self.in_order) else None


def _natural(name: str) -> list[str]:
    """Puts `part-9` before `part-10`."""
    return [run.zfill(20) if run.isdigit() else run for run in re.split(r"(\d+)", name.lower())]


def _order(entry: Folder | ListedDocument) -> tuple[int, list[str]]:
    if isinstance(entry, Folder):
        return len(FRONT_PAGES) + 1, _natural(entry.name)
    name = entry.id.rpartition("/")[2].lower()
    return FRONT_PAGES.index(name) if name in FRONT_PAGES else len(FRONT_PAGES), _natural(name)


def _category_order(category: Folder | ListedDocument) -> int:
    """What a newcomer reads first, then the rest as the listing has them, then the news."""
    name = category.name.lower() if isinstance(category, Folder) else ""
    first = FIRST_CATEGORIES.index(name) if name in FIRST_CATEGORIES else len(FIRST_CATEGORIES)
    return first + (name in LAST_CATEGORIES)


_contents: WeakKeyDictionary[Bundle, Contents] = WeakKeyDictionary()


def contents_of(visit: Visit) -> Contents:
    if (bundle := visit.bundle) not in _contents:
        _contents[bundle] = Contents(visit.use_uncut(LIST_DOCS).documents if bundle.docs.entries else [])
    return _contents[bundle]


def document_nodes(visit: Visit, folder: Folder, trail: Sequence[Folder] = (), id: str = "") -> list[Node]:
    """A folder's entries, with the branches in `trail` open and the document `id` marked."""
    urls, entries = visit.urls, folder.entries

    def leads_on(entry: Folder | ListedDocument) -> bool:
        return entry in trail if isinstance(entry, Folder) else entry.id == id

    def node(number: int) -> Node:
        if not isinstance(entry := entries[number], Folder):
            return Node(entry.title or entry.id, urls.document(entry.id), entry.id == id)
        inner = document_nodes(visit, entry, trail, id) if leads_on(entry) else []
        return Node(entry.label, urls.help("api/contents", folder=entry.key), is_branch=True, entries=inner)

    current = next((number for number, entry in enumerate(entries) if leads_on(entry)), 0)
    return branch(len(entries), current, node, urls.help(folder=folder.key))
