"""The documents as a tree, by category and then by folder, in the order that a person would read them."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from sourcebook_indexer.base.errors import NotFound, quoted
from sourcebook_service.tools.docs.listing import ListedDocument

DEEPEST = 20
FRONT_PAGES = ("index", "_index", "readme", "overview", "introduction", "intro", "getting-started")
FIRST_CATEGORIES = (
    *("general", "intro", "introduction", "getting-started", "getting_started"),
    *("tutorial", "tutorials", "guide", "guides"),
)
LAST_CATEGORIES = ("announce", "blog", "changelog", "changes", "news", "releases", "whatsnew")
INITIALS = re.compile(r"\b(api|cli|faq|http|mcp|sdk|ui)\b")
LINKED_SHARE = 2 / 3
"""A front page that links to this much of its folder is its table of contents."""

LinksOf = Callable[[str], list[str]]
"""The ids that a document links to, in order."""


class Folder:
    def __init__(self, name: str, parent: "Folder | None", links_of: LinksOf) -> None:
        self.name = name
        self.trail: list[Folder] = [*parent.trail, self] if parent else []
        """From its category down to itself."""
        self.parent = parent
        self.key = "/".join(folder.name for folder in self.trail)
        self.members: list[Folder | ListedDocument] = []
        self.count = 0
        self._links_of = links_of

    @property
    def label(self) -> str:
        if "." in self.name:
            return self.name
        words = INITIALS.sub(lambda initials: initials[0].upper(), re.sub(r"(?<=[^\W_])[-_]", " ", self.name))
        return words[:1].upper() + words[1:]

    @cached_property
    def entries(self) -> list["Folder | ListedDocument"]:
        """`members` in order. Only a folder that is shown pays for reading its front page."""
        if not self.parent:
            return sorted(self.members, key=_category_order)
        front, *rest = sorted(self.members, key=_name_order)
        if isinstance(front, ListedDocument) and _name(front) in FRONT_PAGES and len(rest) > 1:
            linked = self._links_of(front.id)
            mentions = [_first_mention(entry, front.id.rpartition("/")[0], linked) for entry in rest]
            if sum(mention < len(linked) for mention in mentions) >= LINKED_SHARE * len(rest):
                rest = [rest[at] for at in sorted(range(len(rest)), key=mentions.__getitem__)]
        return [front, *rest]

    def documents(self, step: int = 1) -> Iterator[ListedDocument]:
        return _documents(self.entries[::step], step)


class Contents:
    def __init__(self, documents: list[ListedDocument], links_of: LinksOf) -> None:
        self.root = Folder("", None, links_of)
        self._links_of = links_of
        self._folders = {"": self.root}
        self._documents = {document.id: document for document in documents}
        self.homes = {document.id: self._place(document) for document in documents}

    def _place(self, document: ListedDocument) -> Folder:
        names = document.id.split("/")[:-1]
        if names and names[0].lower() == document.category.lower():
            del names[0]
        home = self.root
        for name in [document.category, *names][:DEEPEST]:
            if (key := f"{home.key}/{name}" if home.key else name) not in self._folders:
                self._folders[key] = Folder(name, home, self._links_of)
                home.members.append(self._folders[key])
            home = self._folders[key]
        home.members.append(document)
        for folder in self.root, *home.trail:
            folder.count += 1
        return home

    def folder(self, key: str) -> Folder:
        if key not in self._folders:
            raise NotFound(f"no documents are under {quoted(key)}.")
        return self._folders[key]

    def neighbour(self, id: str, step: int) -> ListedDocument | None:
        """The next document if `step` is 1, and the one before if it is -1."""
        here: Folder | ListedDocument = self._documents[id]
        for folder in reversed([self.root, *self.homes[id].trail]):
            entries = folder.entries[::step]
            if found := next(_documents(entries[entries.index(here) + 1 :], step), None):
                return found
            here = folder
        return None


def _documents(entries: list[Folder | ListedDocument], step: int) -> Iterator[ListedDocument]:
    for entry in entries:
        yield from entry.documents(step) if isinstance(entry, Folder) else [entry]


def _name(entry: Folder | ListedDocument) -> str:
    return (entry.name if isinstance(entry, Folder) else entry.id.rpartition("/")[2]).lower()


def _name_order(entry: Folder | ListedDocument) -> tuple[bool, int, list[str]]:
    """Front pages, other pages, then folders; `part-9` comes before `part-10`."""
    runs = [run.zfill(20) if run.isdigit() else run for run in re.split(r"(\d+)", _name(entry))]
    return isinstance(entry, Folder), _rank(_name(entry), FRONT_PAGES), runs


def _category_order(category: Folder | ListedDocument) -> int:
    """What a newcomer reads first, then the rest as the listing has them, then the news."""
    return _rank(_name(category), FIRST_CATEGORIES) + (_name(category) in LAST_CATEGORIES)


def _rank(name: str, favoured: tuple[str, ...]) -> int:
    return favoured.index(name) if name in favoured else len(favoured)


def _first_mention(entry: Folder | ListedDocument, beside: str, linked: list[str]) -> int:
    wanted = f"{beside}/{entry.name}/" if isinstance(entry, Folder) else f"{entry.id}/"
    return next((at for at, id in enumerate(linked) if f"{id}/".startswith(wanted)), len(linked))
