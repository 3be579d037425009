"""Arranges a manual's pages as its navigation does: their order, their groups and their titles."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import groupby
from operator import itemgetter

from sourcebook_indexer.builder.folders import TOP_CATEGORY, Folders, NavNode
from sourcebook_indexer.formats.blocks import Caption, Close, Heading, Item, Paragraph, Toctree
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.editions import edition_of
from sourcebook_indexer.formats.extensions import strip_extension
from sourcebook_indexer.formats.references import LinkResolver
from sourcebook_indexer.formats.site import NavItem, Site, is_in_antora_module
from sourcebook_indexer.formats.summary import shorten

MAX_DEPTH = 20
_TITLED_TARGET = re.compile(r"(.*\S)\s*+<([^<>]++)>")


class Navigation:
    def __init__(self, pages: list[Document], site: Site, docs_root: str) -> None:
        self._pages, self._site = pages, site
        self._root = site.root if site.generator and site.root else docs_root
        self._by_name = sorted(((strip_extension(page.path), page) for page in pages), key=itemgetter(0))
        self._resolver = LinkResolver(pages, site)
        self._folders = Folders(site, self._root, self._resolver)
        self._by_id = {
            posixpath.join(posixpath.dirname(p.path), p.metadata.id): p for p in pages if p.metadata.id
        }
        self.listed: set[str] = set()
        """The paths of the pages that the navigation names."""
        self.lists: set[str] = set()
        """The paths of the files that are only navigation, as `SUMMARY.md` is."""
        self._copies = _copies(pages, site)
        self._by_folders: set[str] = set()
        self._tree = self._nodes(site.navigation, 0) or self._nodes(self._unconfigured(), 0)
        self.is_spelt_out = bool(self._tree) and not self._by_folders
        """Whether a page is in the navigation only if it is named there."""

    def arrange(self, documents: list[Document]) -> None:
        """The navigation's pages come first, then the rest, other editions and the API reference."""
        in_tree = {page.path for page, _ in _placed(self._tree, [])}
        rest = [each for each in documents if each.path not in in_tree or each.kind != "page"]
        pages = [each for each in rest if each.kind == "page" and each.path not in self._copies]
        tree = self._tree
        if not tree and self._folders.has_own_order(pages):
            tree = self._folders.tree(
                self._root, [page for page in pages if page.path.startswith(self._root)]
            )
            pages = [page for page in pages if not page.path.startswith(self._root)]
        elif (
            tree
            and (home := self._page("/") or self._page("ROOT/pages/"))
            and any(page.path == home.path for page in pages)
        ):
            tree, pages = [NavNode(page=home), *tree], [page for page in pages if page.path != home.path]
        if len(tree) == 1 and tree[0].children:
            tree = [NavNode(page=tree[0].page), *tree[0].children]
        inside = [page for page in pages if tree and page.path.startswith(self._root)]
        outside = [page for page in pages if not (tree and page.path.startswith(self._root))]
        api = [each for each in rest if each.kind == "api"]
        placed = list(_top_level(tree))
        for others in inside, outside + [each for each in rest if each.kind == "config"]:
            placed += _placed(self._folders.by_category(others), [])
        placed += self._placed_copies([each for each in rest if each.path in self._copies], placed)
        placed += _placed(self._folders.by_category(api), [])
        # Since the tree was made, partials have gone and stubs have been filled.
        current = {(each.path, each.id): each for each in documents}
        for position, (page, groups) in enumerate(placed):
            if document := current.get((page.path, page.id)):
                document.position, document.groups = position, groups
                document.category = document.metadata.category or groups[0]

    def _placed_copies(
        self, copies: list[Document], placed: list[tuple[Document, list[str]]]
    ) -> list[tuple[Document, list[str]]]:
        """Each edition is a group, in which a page stands where its original does."""
        places = {page.path: (position, groups) for position, (page, groups) in enumerate(placed)}
        keyed = []
        for copy in copies:
            edition = edition_of(strip_extension(copy.path))
            position, groups = places.get(self._copies[copy.path], (len(placed), []))
            label = " ".join(filter(None, (edition.locale, edition.version))) or TOP_CATEGORY
            groups = [label, *groups[groups[:1] == [TOP_CATEGORY] :]]
            keyed.append(
                (
                    (not edition.precedence(self._site.language).is_original, label, position, copy.id),
                    copy,
                    groups,
                )
            )
        return [(copy, groups) for _, copy, groups in sorted(keyed, key=itemgetter(0))]

    def _unconfigured(self) -> list[NavItem]:
        """The files that list a manual's pages by a convention of their own."""
        own = [page for page in self._pages if page.path not in self._copies]
        inside = [page for page in own if page.path.startswith(self._root)] or own
        starts = [
            page
            for page in inside
            if posixpath.basename(page.path) == "SUMMARY.md"
            or (posixpath.basename(strip_extension(page.path)) in ("index", "contents") and _toctrees(page))
        ]
        starts = sorted(starts, key=lambda page: (page.path.count("/"), "contents." not in page.path))[:1]
        starts = [page for page in starts if page.path.removeprefix(self._root).count("/") < 3]
        starts = starts or [
            page for page in own if is_in_antora_module(page.path) and "/nav" in page.path[-20:]
        ]
        return [
            NavItem(target=posixpath.relpath(f"/{page.path}", f"/{self._root}"), is_list=True)
            for page in starts
        ]

    def _nodes(self, items: Iterable[NavItem], depth: int) -> list[NavNode]:
        nodes: list[NavNode] = []
        for item in items if depth < MAX_DEPTH else ():
            page = self._page(item.target)
            if item.folder is not None:
                nodes += self._folder(posixpath.normpath(f"/{self._root}{item.folder.lstrip('/')}"))
            elif item.is_list:
                nodes += self._list(page) if page else []
            elif (node := self._node(item.title, page)).page or item.children:
                node.children = self._nodes(item.children, depth + 1)
                nodes += (
                    [node] if node.title or node.page or self._site.generator == "mkdocs" else node.children
                )
        return nodes

    def _page(self, target: str) -> Document | None:
        if not target or "://" in target or "#" in target:
            return None
        path = self._root + target.lstrip("/")
        return self._by_id.get(path) or self._resolver.at(path)

    def _node(self, title: str, page: Document | None) -> NavNode:
        """A page stands only where it is first named."""
        if not page or page.path in self.listed or page.path in self._by_folders:
            return NavNode(title)
        self.listed.add(page.path)
        first = next((section for section in page.sections if section.heading), None)
        has_own = page.metadata.title or (
            first and first.level == 1 and first.heading == page.metadata.heading
        )
        # To MkDocs and mdBook, the navigation's title is the page's. To the rest it is only a shorter one.
        if title and (self._site.generator in ("mkdocs", "mdbook") or not has_own):
            page.title = shorten(title)
        return NavNode(title, page)

    def _folder(self, rooted: str) -> list[NavNode]:
        folder = f"{rooted}/".lstrip("/")
        pages = [
            page
            for page in self._pages
            if page.path.startswith(folder)
            and not any(page.path in paths for paths in (self.listed, self._by_folders, self._copies))
        ]
        self._by_folders.update(page.path for page in pages)
        return self._folders.tree(folder, pages)

    def _list(self, page: Document) -> list[NavNode]:
        if _toctrees(page):
            return [self._node("", page), *self._below(page, 0)]
        nodes = self._links(page) if page.path.endswith(("SUMMARY.md", ".adoc")) else []
        self.lists |= {page.path} if nodes and page.path not in self.listed else set()
        return nodes

    def _below(self, parent: Document, depth: int) -> list[NavNode]:
        """By Sphinx's toctrees."""
        nodes: list[NavNode] = []
        for toctree in _toctrees(parent) if depth < MAX_DEPTH else ():
            entries = [entry for written in toctree.entries for entry in self._entries(parent, written)]
            children = []
            for title, page in reversed(entries) if "reversed" in toctree.options else entries:
                if (node := self._node(title, page)).page:
                    node.children = self._below(node.page, depth + 1)
                    children.append(node)
            caption = toctree.options.get("caption", "").strip()
            nodes += [NavNode(caption, children=children)] if caption and children else children
        return nodes

    def _entries(self, parent: Document, written: str) -> Iterator[tuple[str, Document | None]]:
        title, target = titled.groups() if (titled := _TITLED_TARGET.fullmatch(written)) else ("", written)
        folder = self._root if target.startswith("/") else posixpath.dirname(parent.path)
        path = posixpath.normpath(posixpath.join(folder, target.lstrip("/")))
        if not re.search(r"[*?\[]", target):
            yield title, self._resolver.at(path)
            return
        for name, page in self._by_name:
            if ("**" in path or name.count("/") == path.count("/")) and fnmatchcase(name, path):
                yield "", page

    def _links(self, listing: Document) -> list[NavNode]:
        """By a nested list of links, as in `SUMMARY.md` and `nav.adoc`. A title starts a part."""
        links = {row: list(each) for row, each in groupby(listing.links, lambda link: link.row)}
        top: list[NavNode] = []
        levels, is_first = [top], True
        for block in (block for section in listing.sections for block in section.blocks):
            if isinstance(block, Close):
                del levels[max(len(levels) - 1, 1) :]
            elif isinstance(block, Item):
                levels[-1].append(NavNode())
                levels.append(levels[-1][-1].children)
            elif isinstance(block, Heading | Caption | Paragraph):
                rows = range(block.row, block.row + block.text.count("\n") + 1)
                found = [
                    self._linked(listing, link.text, link.target)
                    for row in rows
                    for link in links.get(row, ())
                ]
                words = re.sub(r"\]\(\)|[\[*`]", "", block.text).strip()
                if len(levels) > 1 and not levels[-1] and not (item := levels[-2][-1]).title:
                    item.title, item.page = (found[0].title, found[0].page) if found else (words, None)
                elif isinstance(block, Paragraph):
                    (top if len(levels) == 1 else levels[-1]).extend(found)
                elif not (is_first and isinstance(block, Heading)):
                    top.append(found[0] if found else NavNode(words))
                    levels = [top[-1].children]
            is_first = is_first and not isinstance(block, Heading | Item | Paragraph)
        return top

    def _linked(self, listing: Document, text: str, target: str) -> NavNode:
        found = None if "#" in target else self._resolver.resolve(listing.path, target)
        # An `xref` without text shows its page's title.
        return self._node("" if target.endswith(f"/{text}") else text, found[0] if found else None)


def _toctrees(page: Document) -> list[Toctree]:
    return [block for section in page.sections for block in section.blocks if type(block) is Toctree]


def _copies(pages: list[Document], site: Site) -> dict[str, str]:
    """The path of each page in a translation or an older version, with that of any original."""
    editions = {page.path: edition_of(strip_extension(page.path)) for page in pages}
    by_page = defaultdict(list)
    for path, edition in editions.items():
        by_page[edition.page].append(path)
    copies = {}
    for paths in by_page.values():
        original = max(
            paths, key=lambda path: (editions[path].precedence(site.language), path.startswith(site.root))
        )
        for path in paths:
            own, other = editions[path], editions[original]
            # Within a site, `v1/` and `v2/` are chapters like any others.
            is_outside = not (site.generator and path.startswith(site.root))
            if own.locale != other.locale or (own.version != other.version and is_outside):
                copies[path] = original
    # A page that only the translations have is of their edition too.
    marks = {
        path: (edition.locale, "" if edition.locale else edition.version)
        for path, edition in editions.items()
    }
    sizes, copied = Counter(marks.values()), Counter(marks[path] for path in copies)
    others = {mark for mark, count in copied.items() if any(mark) and count > 1 and 2 * count >= sizes[mark]}
    return {path: "" for path, mark in marks.items() if mark in others} | copies


def _top_level(tree: list[NavNode]) -> Iterator[tuple[Document, list[str]]]:
    """A page between groups is a group of one. Several, and those that come first, are general."""
    tree = [node for node in tree if node.page or any(_placed([node], []))]
    for number, (is_group, run) in enumerate(groupby(tree, lambda node: any(_placed(node.children, [])))):
        nodes = list(run)
        is_general = not is_group and (len(nodes) > 1 or not number)
        yield from _placed(nodes, [] if is_group else [TOP_CATEGORY if is_general else nodes[0].label])


def _placed(nodes: list[NavNode], above: list[str]) -> Iterator[tuple[Document, list[str]]]:
    for node in nodes:
        groups = (
            [*above, node.label][:MAX_DEPTH]
            if any(each.page or each.children for each in node.children)
            else above
        )
        if node.page:
            yield node.page, groups
        yield from _placed(node.children, groups)
