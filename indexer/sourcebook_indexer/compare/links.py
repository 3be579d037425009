"""Tells a dead link from one to something that only the site's own build or host has."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import unquote

from sourcebook_indexer.base.filenames import as_listed
from sourcebook_indexer.formats.blocks import Link
from sourcebook_indexer.formats.commonmark import is_internal
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.extensions import strip_extension
from sourcebook_indexer.formats.references import LinkResolver
from sourcebook_indexer.project.git import Repository
from sourcebook_indexer.project.ignore import Ignores
from sourcebook_indexer.project.model import Project
from sourcebook_indexer.project.reading import peek_text
from sourcebook_indexer.search.priors import originals

COMPUTED = re.compile(r"[{}$*<>|@%~^]|^(?:self|genindex|modindex|py-modindex|search)$|^www\.|^[A-Z_]+_URL$")
BUILT_IN_ANCHOR = re.compile(r"(?i)top|readme|L\d+.*|id\d+|user-content-.*|fn.*|[/!:].*")
MAY_ADD_HEADINGS = re.compile(r"^[ \t]*(?:<[A-Z]\w*[^<>]*/>|\{[{%][^\n]*[}%]\}[ \t]*$)", re.MULTILINE)
FENCED = re.compile(r"```[^`]*+(?:`(?!``)[^`]*+)*+```")
STATIC_FOLDERS = ("", "public/", "static/", "assets/", "src/pages/")
REDIRECTS = re.compile(
    r"(?i)redirect|^(?:vercel|docs|mint)\.json$|^netlify\.toml$|^book\.toml$|\.config\.\w+$"
)
ALIKE = 0.9


class Destinations:
    def __init__(self, project: Project, documents: Sequence[Document]) -> None:
        self._root, self._site = project.root, project.site
        self._by_id = {document.id: document for document in documents}
        originals_of = zip(documents, originals(documents, project.site.language), strict=True)
        self._copies = {document.id for document, original in originals_of if original is not None}
        self._resolver = LinkResolver(documents, project.site)
        self._ignores = Ignores.above(project.root, Repository.around(project.root))
        self._names = cache(_names_in)

    def fault(self, page: Document, link: Link) -> tuple[str, str] | None:
        """Its kind and a message."""
        written, _, anchor = link.target.partition("#")
        if link.target.startswith("ref:"):
            role, *_, name = link.target[4:].split("/", 3)
            if link.id:
                return self._anchor_fault(link, name.partition("#")[2], name)
            return ("link", f"dead reference {name}") if self._lacks_label(page, role, name) else None
        if COMPUTED.search(unquote(link.target)) or not is_internal(link.target):
            return None
        if link.id:
            return self._anchor_fault(link, unquote(anchor), link.target)
        if page.id in self._copies:  # Its site falls back on the original's pages.
            return None
        hosts = {page.path, (page.origin(link.row) or (page.path,))[0]}
        is_dead = all(self._is_dead(host, unquote(written.partition("?")[0])) for host in hosts)
        return ("link", f"dead link {link.target}") if is_dead else None

    def is_made(self, page: str, target: str) -> bool:
        """Whether git ignores the file, which a build then makes."""
        return any(map(self._may_exist, self._places(page, target)))

    def _anchor_fault(self, link: Link, anchor: str, shown: str) -> tuple[str, str] | None:
        page = self._by_id[link.id]
        if link.anchor is not None or page.kind != "page" or BUILT_IN_ANCHOR.fullmatch(anchor):
            return None
        is_partly_known = page.unexpanded or page.stubs or (page.unfilled and "." in anchor)
        spelt_out = rf"""(?i)(?:\b(?:id|name|anchor)\s*[=:]\s*["'{{]*|\{{:? *#){re.escape(anchor)}(?![\w-])"""
        if (
            is_partly_known
            or re.search(spelt_out, page.text)
            or MAY_ADD_HEADINGS.search(FENCED.sub("", page.text))
        ):
            return None
        return "anchor", f"dead anchor {shown}"

    def _lacks_label(self, page: Document, role: str, name: str) -> bool:
        if role != "ref" or self._site.generator != "sphinx" or COMPUTED.search(name) or ":" in name:
            return False
        # Labels may come from other manuals, from headings, or from a file that is no page.
        if "autosectionlabel" in self._configuration or any(
            f"_{name}:" in each.text for each in self._by_id.values()
        ):
            return False
        labels = (
            each[6:] for page in self._by_id.values() for section in page.sections for each in section.targets
        )
        return "intersphinx" not in self._configuration or bool(get_close_matches(name, labels, 1, ALIKE))

    def _is_dead(self, page: str, written: str) -> bool:
        places = list(self._places(page, written))
        if not written or self._resolver.page(page, written) or any(map(self._may_exist, places)):
            return False
        is_in_site = bool(self._site.generator) and page.startswith(self._site.root)
        is_source = strip_extension(written) != written and not written.endswith(".html")
        if written.startswith("/") and not is_in_site:
            return is_source and any((self._root / each).parent.is_dir() for each in places)
        if not is_in_site:
            # It may be read where it is published, or in an editor, whose paths start at the root.
            return not written.endswith(".html") and not (
                places and self._may_exist(posixpath.normpath(written))
            )
        if is_source:
            return True
        if strip_extension(written).strip("./") in self._redirects:
            return False
        # A site may also serve what a plugin or another project makes, but seldom among its own pages.
        folders = {posixpath.dirname(each.rstrip("/")) for each in places}
        if written.startswith("/") and "." not in posixpath.basename(written):
            folders -= {self._site.root.rstrip("/"), self._site.folder.rstrip("/"), ""}
        return any((self._root / each).is_dir() for each in folders)

    def _places(self, page: str, written: str) -> Iterator[str]:
        """Where the target may lie, from the project's root."""
        site = self._site
        if "\\" in written:
            return  # No site takes it for a slash, and Windows would look for it, even on another host.
        if written.startswith("/"):
            folders = {
                "",
                site.root,
                *(top + each for top in (site.folder, site.root) for each in STATIC_FOLDERS),
            }
            rests = {written[1:], written.removeprefix(site.base).lstrip("/")}
            yield from (posixpath.normpath(folder + rest) for folder in folders for rest in rests)
            return
        yield posixpath.normpath(posixpath.join(posixpath.dirname(page), written))
        if site.generator and page.startswith(site.root) and not written.endswith(".md"):
            yield posixpath.normpath(f"{strip_extension(page)}/{written}")

    def _may_exist(self, path: str) -> bool:
        """True outside the project too: `../../issues` is the host's."""
        folder, ignores, names = self._root, self._ignores, path.split("/")
        if names[0] in (".", ".."):
            return True
        for name in names[:-1]:
            ignores, folder = ignores.with_file(folder / ".gitignore").inside(f"{name}/"), folder / name
            if (self._root / ".gitmodules").exists() and self._names(folder) == {""}:
                return True
        ignores = ignores.with_file(folder / ".gitignore")
        name = as_listed(names[-1], self._names(folder))
        is_there = not self._names(folder).isdisjoint((name, name.removesuffix(".html")))
        return is_there or any(ignores.leave_out(names[-1] + ending) for ending in ("", "/", ".md"))

    @cached_property
    def _configuration(self) -> str:
        return peek_text(self._root / self._site.folder / "conf.py")

    @cached_property
    def _redirects(self) -> str:
        folders = {
            self._root / each
            for top in ("", self._site.folder)
            for each in (top, f"{top}public", f"{top}static")
        }
        files = [
            folder / name for folder in folders for name in self._names(folder) if REDIRECTS.search(name)
        ]
        return "".join(map(peek_text, files))


def _names_in(folder: Path) -> set[str]:
    """With and without their extensions, and the empty name. None at all where there is no folder."""
    try:
        return {"", *(name for each in folder.iterdir() for name in (each.name, each.stem))}
    except (OSError, ValueError):
        return set()
