"""Web addresses for a project's files and pages. A bundle stores a `Links`, so it needs no git to answer."""

import posixpath
import re
from typing import Literal
from urllib.parse import quote

import msgspec

from sourcebook_indexer.formats.anchors import github_slug
from sourcebook_indexer.formats.readers import HTML_EXTENSIONS

Forge = Literal["github", "gitlab", "gitea"]
SiteStyle = Literal["folders", "html", "html-index", "astro", "docusaurus", "hugo", "plain"]
"""Where `guide/tea.md` is published: `guide/tea/`, `guide/tea.html`, a generator's way, or `guide/tea`.

With `html-index`, a README is its folder's `index.html`.
"""

# Forges show these rendered, and without line anchors, unless asked for their source.
_RENDERED = (".md", ".markdown", ".mdx", ".rst", ".rest", ".adoc", ".asciidoc", ".ipynb")
# Docusaurus drops the number in `02-brewing`, unless it starts a date or a version.
_ORDERING_PREFIX = r"(?<![^/])(?!\d+[-_.]\d)\d+ *[-_.]+ *(?=[^-_. /])"
# It also takes `tea/tea` for the folder's own page.
_NAMED_AS_FOLDER = r"(?i)(?<![^/])([^/]+)/\1$"


class Links(msgspec.Struct, frozen=True, kw_only=True):
    files_url: str = ""
    """The project's root on its forge at one ref, ready for a path to be added."""
    forge: Forge = "github"
    compared: bool = True
    """Whether the files were compared with that ref's. If not, no line number can be trusted."""
    modified: list[str] = []
    unpublished: list[str] = []
    """Files that the ref lacks."""
    site_url: str = ""
    """Where the documents under `site_root` are published, with a trailing `/`."""
    site_root: str = ""
    site_style: SiteStyle = "plain"
    addresses: dict[str, str] = {}
    """Where each page of a crawled site is, by path."""

    def source(self, path: str, first_line: int = 0, last_line: int = 0) -> str:
        if not self.files_url or path in self.unpublished:
            return ""
        url = self.files_url + quote(path)
        if not first_line or not self.compared or path in self.modified:
            return url
        if path.lower().endswith(_RENDERED):
            url += "?display=source" if self.forge == "gitea" else "?plain=1"
        if last_line <= first_line:
            return f"{url}#L{first_line}"
        return f"{url}#L{first_line}-{'' if self.forge == 'gitlab' else 'L'}{last_line}"

    def document(self, path: str, id: str, slug: str, anchor: str, line: int) -> str:
        """The published page if there is one, else the file on its forge."""
        if url := self.addresses.get(path):
            return f"{url}#{quote(anchor)}" if anchor else url
        # The id of a configuration key or an API entry is not its file's path, and no site has such a page.
        is_page = path.startswith(self.site_root) and f"/{id}." in f"/{path}."
        file = path.removeprefix(self.site_root)
        is_partial = self.site_style == "docusaurus" and "/_" in f"/{file}"
        if not self.site_url or not is_page or is_partial:
            return self.source(path, line)
        url = self.site_url + quote(self._address(file, slug))
        return f"{url}#{quote(anchor)}" if anchor else url

    def _address(self, file: str, slug: str) -> str:
        page, extension = posixpath.splitext(file.replace(".rst.txt", ".rst"))
        if extension in HTML_EXTENSIONS:
            return file
        match self.site_style:
            case "html":
                return f"{page}.html"
            case "html-index":
                return re.sub(r"(?i)(?<![^/])readme$", "index", page) + ".html"
            case "astro":
                page = re.sub(r"(?<![^/])index$", "", "/".join(map(github_slug, page.split("/"))))
                return posixpath.join(slug.lstrip("/") or page, "")
            case "folders":
                return posixpath.join(re.sub(r"(?<![^/])(?:index|README)$", "", page), "")
            case "hugo":
                return _hugo_address(page, slug)
            case "docusaurus":
                page = re.sub(_ORDERING_PREFIX, "", page)
                return _moved(page, slug) if slug else _without_index(re.sub(_NAMED_AS_FOLDER, r"\1/", page))
            case "plain" if extension in (".rst", ".txt", ".adoc"):
                return f"{page}.html"
            case _:
                return _moved(page, slug) if slug else _without_index(page)


def _hugo_address(page: str, slug: str) -> str:
    if slug.startswith("/"):
        return slug[1:] if posixpath.splitext(slug)[1] else posixpath.join(slug[1:], "")
    is_section = posixpath.basename(page) == "_index"
    page = _moved(re.sub(r"(?:^|/)_?index$", "", page.lower()), "" if is_section else slug.lower())
    # Of ASCII's punctuation, it keeps only these.
    return posixpath.join(re.sub(r"[^\w./#+~@\x80-\U0010ffff-]", "", page.replace(" ", "-")), "")


def _without_index(page: str) -> str:
    return re.sub(r"(?i)(?<![^/])(?:_?index|readme)$", "", page)


def _moved(page: str, slug: str) -> str:
    """A slug starts at the site's root, or else takes the place of the page's name."""
    return posixpath.join(posixpath.dirname(page), slug).lstrip("/") if slug else page
