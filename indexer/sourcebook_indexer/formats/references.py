"""Finds the document and section that a link leads to."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, takewhile
from typing import Protocol
from urllib.parse import unquote

from sourcebook_indexer.formats.anchors import docutils_slug
from sourcebook_indexer.formats.commonmark import is_internal
from sourcebook_indexer.formats.readers import strip_extension

Destination = tuple[str, str]
"""A document's id, and an anchor that is empty for its top."""

_INDEX_PAGES = ("index", "_index", "readme")


class LinkedSection(Protocol):
    @property
    def anchor(self) -> str: ...
    @property
    def aliases(self) -> Sequence[str]: ...
    @property
    def defines(self) -> Sequence[str]: ...


class LinkedDocument(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def slug(self) -> str: ...
    @property
    def sections(self) -> Sequence[LinkedSection]: ...


class LinkResolver:
    def __init__(self, documents: Iterable[LinkedDocument]) -> None:
        self._by_path: dict[str, LinkedDocument] = {}
        self._by_address: dict[str, LinkedDocument] = {}
        self._by_ending: dict[str, list[LinkedDocument]] = defaultdict(list)
        self._labels: dict[str, Destination] = {}
        self._definitions: dict[str, Destination] = {}
        self._short_names: dict[tuple[str, str], Destination | None] = {}
        self._anchors: dict[str, dict[str, str]] = {}
        for document in documents:
            self._add_addresses(document)
            for section in document.sections:
                self._add_names(document, section)

    def resolve(self, from_path: str, target: str) -> Destination | None:
        """None for another site's address, and for a link that leads nowhere."""
        if target.startswith("ref:"):
            role, _, _, name = unquote(target[4:] + "///").split("/")[:4]
            return self._by_name(from_path, "term-" * (role == "term") + name.lstrip("."))
        if not is_internal(target):
            return None
        address, _, anchor = target.partition("#")
        address = unquote(address.partition("?")[0])
        document = self._page(from_path, address) if address else self._by_path.get(from_path)
        if document is None:
            return self._by_name(from_path, address) if re.fullmatch(r"[\w-]+", address) else None
        return document.id, self._anchor_in(document, unquote(anchor))

    def _add_addresses(self, document: LinkedDocument) -> None:
        self._by_path.setdefault(document.path, document)
        address = _address(document.path)
        self._by_address.setdefault(address, document)
        endings = [address]
        if slug := document.slug:
            moved = slug if slug.startswith("/") else posixpath.join(posixpath.dirname(document.path), slug)
            self._by_address.setdefault(_address(moved), document)
            endings.append(_address(moved))
        for ending in {ending for each in endings for ending in _endings(each, "/")}:
            self._by_ending[ending].append(document)

    def _add_names(self, document: LinkedDocument, section: LinkedSection) -> None:
        place = document.id, section.anchor
        for label in [*section.aliases, *[section.anchor] * section.anchor.startswith("term-")]:
            self._labels.setdefault(label.lower(), place)
        for name in section.defines:
            # An entry of its own beats a row in a table of contents.
            is_own_entry = section.anchor.endswith(name.lstrip("-_"))
            if is_own_entry or name not in self._definitions:
                self._definitions[name] = place
            for ending in _endings(name, "."):
                if is_own_entry or (document.path, ending) not in self._short_names:
                    self._short_names[document.path, ending] = place
                is_ambiguous = self._short_names.get(("", ending), place) != place
                self._short_names["", ending] = None if is_ambiguous else place

    def _by_name(self, from_path: str, name: str) -> Destination | None:
        label = self._labels.get(re.sub(r"\s+", "-", name.lower())) or self._labels.get(docutils_slug(name))
        defined = self._short_names.get((from_path, name)) or self._definitions.get(name)
        if found := (label or defined) if re.search("[- ]", name[1:]) else (defined or label):
            return found
        own = self._by_path.get(from_path)
        if own and (anchor := self._anchor_in(own, name)):
            return own.id, anchor
        return self._short_names.get(("", name))

    def _page(self, from_path: str, address: str) -> LinkedDocument | None:
        if not address.startswith("/"):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(from_path), address))
            # Most sites publish `a/b.md` as the folder `a/b/`, which links may be relative to.
            below = posixpath.join(strip_extension(from_path), address)
            found = self._by_path.get(beside) or self._by_address.get(_address(beside))
            if found := found or self._by_address.get(_address(below)):
                return found
        if address == "/":
            return self._home(from_path)
        # The site's root is some folder of the project, and may be published under a prefix.
        wanted = _address(address.lstrip("./"))
        for ending in list(_endings(wanted, "/"))[: 3 if address.startswith("/") else 1]:
            if candidates := self._by_ending.get(ending):
                return min(candidates[:200], key=lambda document: _distance(from_path, document.path))
        return None

    def _home(self, from_path: str) -> LinkedDocument | None:
        """The outermost index page above a page."""
        folders = accumulate(from_path.split("/")[:-1], posixpath.join, initial=".")
        pages = filter(None, (self._by_address.get(_address(folder)) for folder in folders))
        return next((page for page in pages if "index." in page.path.lower()), None)

    def _anchor_in(self, document: LinkedDocument, anchor: str) -> str:
        if not anchor:
            return ""
        if document.id not in self._anchors:
            sections = document.sections[::-1]
            exact = {alias: section.anchor for section in sections for alias in section.aliases}
            exact |= {section.anchor: section.anchor for section in sections}
            self._anchors[document.id] = {_loose(name): own for name, own in exact.items()} | exact
        anchors = self._anchors[document.id]
        return anchors.get(anchor) or anchors.get(_loose(anchor), "")


def _address(path: str) -> str:
    """What a page's file and its published address have in common."""
    parts = strip_extension(posixpath.normpath(path)).lower().strip("/").split("/")
    parts = parts[:-1] if parts[-1] in (*_INDEX_PAGES, ".") else parts
    # Docusaurus orders pages by a number that it leaves out of the address.
    return "/".join(re.sub(r"^\d{1,3}[-_](?=\D)", "", part) for part in parts)


def _endings(name: str, separator: str) -> Iterator[str]:
    """From the longest to the shortest."""
    parts = name.split(separator)[-12:]
    return (separator.join(parts[start:]) for start in range(len(parts)))


def _distance(from_path: str, path: str) -> tuple[int, int]:
    """A page's own language or version comes first, and then the page nearest the top."""
    folders = zip(from_path.split("/")[:-1], path.split("/")[:-1], strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], folders)))
    return path.count("/") - 2 * shared, len(path)


def _loose(anchor: str) -> str:
    """Site generators differ in the punctuation that they keep."""
    return re.sub(r"[\W_]+", "", anchor.lower())
