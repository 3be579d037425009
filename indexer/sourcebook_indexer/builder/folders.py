"""Orders the pages that no navigation lists, by their folders."""

import posixpath
import re
from collections import defaultdict
from math import inf

from msgspec import Struct

from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.extensions import strip_extension
from sourcebook_indexer.formats.references import LinkResolver
from sourcebook_indexer.formats.site import Site
from sourcebook_indexer.formats.summary import shorten

TOP_CATEGORY = "general"
DEEPEST = 20
LINKED_SHARE = 2 / 3
"""A front page that links to this much of its folder is its table of contents."""

_INDEX_PAGES = "index", "_index", "readme"
_FRONT_PAGES = *_INDEX_PAGES, "overview", "introduction", "intro", "getting-started"
_FIRST_CATEGORIES = (
    *(TOP_CATEGORY, "intro", "introduction", "getting-started", "getting_started"),
    *("tutorial", "tutorials", "guide", "guides"),
)
_LAST_CATEGORIES = "announce", "blog", "changelog", "changes", "news", "posts", "releases", "whatsnew"
_NUMBER = re.compile(r"(?!\d+[-_.]\d)(\d{1,9}) *[-_.]+ *(?=[^-_. ])")
# Folders that a generator asks for, which say nothing about their pages.
_SCAFFOLDING = re.compile(
    r"^(?:(?:src|source|content|_?docs?)/)+|(?<![^/])(?:src|content)/|(?<![^/])_(?=posts/)|(?<![^/])modules/(?:ROOT/|([^/]+/))pages/"
)


class NavNode(Struct):
    """A page, a group, or a page that heads a group."""

    title: str = ""
    page: Document | None = None
    children: list["NavNode"] = []
    name: str = ""
    """That of its file or folder."""
    position: float = inf

    @property
    def label(self) -> str:
        first = self.page.title if self.page else self.children[0].label if self.children else ""
        return shorten(self.title) or first or TOP_CATEGORY


def _grouped(pages: list[tuple[list[str], Document]]) -> list[NavNode]:
    """From each page with the folders above it. A folder has no page of its own yet."""
    nodes, folders = [], defaultdict(list)
    for names, page in pages:
        if names:
            folders[names[0]].append((names[1:DEEPEST], page))
        else:
            own = posixpath.basename(strip_extension(page.path) if page.kind == "page" else page.id)
            nodes.append(NavNode(page=page, name=own))
    return nodes + [NavNode(name, children=_grouped(inner), name=name) for name, inner in folders.items()]


class Folders:
    def __init__(self, site: Site, root: str, resolver: LinkResolver) -> None:
        self._site, self._root, self._resolver = site, root, resolver

    def has_own_order(self, pages: list[Document]) -> bool:
        """Whether the generator makes its navigation from the folders."""
        inside = (page for page in pages if page.path.startswith(self._root))
        is_automatic = self._site.generator in ("docusaurus", "astro", "hugo", "mkdocs") and self._site.root
        return bool(is_automatic or self._site.folders) or any(
            page.metadata.position is not None for page in inside
        )

    def tree(self, folder: str, pages: list[Document]) -> list[NavNode]:
        """In the generator's order."""
        return self._sorted(
            _grouped([(page.path[len(folder) :].split("/")[:-1], page) for page in pages]), folder
        )

    def _sorted(self, nodes: list[NavNode], folder: str) -> list[NavNode]:
        generator = self._site.generator
        for node in nodes:
            if node.children:
                self._describe(node, f"{folder}{node.name}/")
            if node.position == inf and node.page and node.page.metadata.position is not None:
                node.position = node.page.metadata.position
            if node.position == inf and generator == "docusaurus" and (number := _NUMBER.match(node.name)):
                node.position = int(number[1])

        def order(node: NavNode) -> tuple[bool, float, bool, str]:
            is_index = node.name.lower() in _INDEX_PAGES and (node.position == inf or generator == "hugo")
            if generator == "hugo":
                return not is_index, node.position or inf, False, node.label.lower()
            if generator == "mkdocs":
                return not is_index, inf, bool(node.children), f"{node.name}."
            # Starlight compares as a dictionary does, and Docusaurus by code point.
            name = node.name.lower() if generator == "astro" else node.name + ("/" if node.children else ".")
            return not (is_index and folder == self._root), node.position, not is_index, name

        return sorted(nodes, key=order)

    def _describe(self, node: NavNode, folder: str) -> None:
        """Sorts a folder, and gives it its own page, its label and its position."""
        generator, children = self._site.generator, self._sorted(node.children, folder)
        label, position = self._site.folders.get(folder, ("", None))
        names = (*_INDEX_PAGES, *[node.name.lower()] * (generator in ("docusaurus", "")))
        indexes = [
            each for name in names for each in children if not each.children and each.name.lower() == name
        ]
        if generator == "astro":
            position = min(child.position for child in children)
        elif indexes and generator != "mkdocs":
            node.page, children = indexes[0].page, [child for child in children if child is not indexes[0]]
        node.children, node.position = children, inf if position is None else position
        bare = node.name[number.end() :] if (number := _NUMBER.match(node.name)) else node.name
        node.title = label or (node.page.title if node.page else bare)

    def by_category(self, documents: list[Document]) -> list[NavNode]:
        """What a newcomer reads first, then the rest by name, then the news."""
        spellings: dict[str, str] = {}
        placed = []
        for document in documents:
            is_inside = document.kind == "page" and document.path.startswith(self._root)
            name = document.path[len(self._root.removesuffix("modules/")) :] if is_inside else document.id
            names = (_SCAFFOLDING.sub(r"\1", name) if document.kind == "page" else name).split("/")[:-1]
            own = document.metadata.category if document.kind == "page" else document.category
            category = own or "".join(names[:1]) or TOP_CATEGORY
            del names[: bool(names) and names[0].lower() == category.lower()]
            placed.append(([spellings.setdefault(category.lower(), category), *names], document))
        categories = sorted(_grouped(placed), key=lambda node: node.name.lower())
        for node in categories:
            self._sort_by_name(node)
        return sorted(
            categories, key=lambda node: _rank(node, _FIRST_CATEGORIES) + (node.name in _LAST_CATEGORIES)
        )

    def _sort_by_name(self, folder: NavNode) -> None:
        for child in folder.children:
            if child.children:
                self._sort_by_name(child)
        front, *rest = sorted(folder.children, key=_name_order)
        if front.page and front.name.lower() in _FRONT_PAGES and len(rest) > 1:
            found = (self._resolver.resolve(front.page.path, link.target) for link in front.page.links)
            mentions = {
                page.path: number for number, (page, _) in reversed(list(enumerate(filter(None, found))))
            }
            firsts = [_first_mention(node, mentions) for node in rest]
            if sum(first < inf for first in firsts) >= LINKED_SHARE * len(rest):
                rest = [rest[at] for at in sorted(range(len(rest)), key=firsts.__getitem__)]
        folder.children = [front, *rest]


def _name_order(node: NavNode) -> tuple[bool, float, int, list[str]]:
    """Front pages, other pages, then folders; `part-9` comes before `part-10`."""
    runs = [run.zfill(20) if run.isdigit() else run for run in re.split(r"(\d+)", node.name.lower())]
    position = node.page.metadata.position if node.page else None
    is_index = node.name.lower() in _INDEX_PAGES
    return (
        bool(node.children),
        -inf if is_index else inf if position is None else position,
        _rank(node, _FRONT_PAGES),
        runs,
    )


def _rank(node: NavNode, favoured: tuple[str, ...]) -> int:
    return favoured.index(name) if (name := node.name.lower()) in favoured else len(favoured)


def _first_mention(node: NavNode, mentions: dict[str, int]) -> float:
    own = mentions.get(node.page.path, inf) if node.page else inf
    return min([own, *(_first_mention(child, mentions) for child in node.children)])
