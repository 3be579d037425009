"""The documents as a tree of the manual's own groups, in its order."""

import re
from collections.abc import Iterator

from sourcebook_indexer.base.errors import NotFound, quoted
from sourcebook_service.tools.docs.listing import ListedDocument

INITIALS = re.compile(r"\b(api|cli|faq|http|mcp|sdk|ui)\b")


class Folder:
    def __init__(self, name: str, parent: "Folder | None", key: str) -> None:
        self.name, self.key = name, key
        self.trail: list[Folder] = [*parent.trail, self] if parent else []
        """From the outermost group down to itself."""
        self.entries: list[Folder | ListedDocument] = []
        self.count = 0

    @property
    def label(self) -> str:
        """A title stays as it is, and a folder's name is made into words."""
        if "." in self.name or " " in self.name or not self.name.islower():
            return self.name
        words = INITIALS.sub(lambda initials: initials[0].upper(), re.sub(r"(?<=[^\W_])[-_]", " ", self.name))
        return words[:1].upper() + words[1:]

    def documents(self) -> Iterator[ListedDocument]:
        for entry in self.entries:
            yield from entry.documents() if isinstance(entry, Folder) else [entry]


class Contents:
    def __init__(self, documents: list[ListedDocument]) -> None:
        self.root = Folder("", None, "")
        self._folders = {"": self.root}
        self._documents = documents
        self._positions = {document.id: position for position, document in enumerate(documents)}
        self.homes = {document.id: self._place(document) for document in documents}

    def _place(self, document: ListedDocument) -> Folder:
        home = self.root
        for name in document.groups:
            last = home.entries[-1] if home.entries else None
            if not isinstance(last, Folder) or last.name != name:
                key = f"{home.key}/{name}" if home.key else name
                # A manual may come back to a group's title.
                key += f"~{len(home.entries)}" * (key in self._folders)
                last = self._folders[key] = Folder(name, home, key)
                home.entries.append(last)
            home = last
        home.entries.append(document)
        for folder in self.root, *home.trail:
            folder.count += 1
        return home

    def folder(self, key: str) -> Folder:
        if key not in self._folders:
            raise NotFound(f"no documents are under {quoted(key)}.")
        return self._folders[key]

    def neighbour(self, id: str, step: int) -> ListedDocument | None:
        """The next document if `step` is 1, and the one before if it is -1."""
        position = self._positions[id] + step
        return self._documents[position] if 0 <= position < len(self._documents) else None
