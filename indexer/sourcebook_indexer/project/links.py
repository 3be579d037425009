"""Web addresses for a project's files and pages. A bundle stores a `Links`, so it needs no git to answer."""

import posixpath
import re
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote

import msgspec

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.formats.anchors import github_slug
from sourcebook_indexer.formats.extensions import HTML_EXTENSIONS

if TYPE_CHECKING:
    from sourcebook_indexer.formats.blocks import Metadata
    from sourcebook_indexer.formats.site import Site

Forge = Literal["github", "gitlab", "gitea", "bitbucket"]
SiteStyle = Literal[
    "folders", "html", "html-index", "astro", "docusaurus", "hugo", "jekyll", "antora", "plain"
]
"""Where `guide/tea.md` is published: `guide/tea/`, `guide/tea.html`, a generator's way, or `guide/tea`.

With `html-index`, a README is its folder's `index.html`.
"""

# Forges show these rendered, and without line anchors, unless asked for their source.
_RENDERED = (
    ".md",
    ".markdown",
    ".mdx",
    ".rst",
    ".rest",
    ".adoc",
    ".asciidoc",
    ".ipynb",
    ".org",
    ".pod",
    ".rdoc",
)
# A site generator makes no page of these.
_NOT_A_PAGE = lazy_regex(
    r"(?i)\.(?:pdf|ya?ml|json|proto|rd|pod|rdoc|tex|texi|texinfo|txi|man|in|[1-9][a-z]*)$"
)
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
    anchored_level: int = 1
    """The site gives no anchor to a heading of a lower level than this."""
    addresses: dict[str, str] = {}
    """Where each page of a crawled site is, by path."""

    def source(self, path: str, first_line: int = 0, last_line: int = 0) -> str:
        if not self.files_url or path in self.unpublished:
            return ""
        url = self.files_url + quote(path)
        # A PDF's lines are those of its text, which the forge does not have.
        if not first_line or not self.compared or path in self.modified or path.lower().endswith(".pdf"):
            return url
        if self.forge == "bitbucket":
            return f"{url}#lines-{first_line}" + (f":{last_line}" if last_line > first_line else "")
        if path.lower().endswith(_RENDERED):
            url += "?display=source" if self.forge == "gitea" else "?plain=1"
        if last_line <= first_line:
            return f"{url}#L{first_line}"
        return f"{url}#L{first_line}-{'' if self.forge == 'gitlab' else 'L'}{last_line}"

    def document(self, path: str, id: str, slug: str, anchor: str, line: int, level: int = 2) -> str:
        """The published page if there is one, else the file on its forge."""
        if url := self.addresses.get(path):
            return f"{url}#{quote(anchor)}" if anchor else url
        # The id of a configuration key or an API entry is not its file's path, and no site has such a page.
        is_page = path.startswith(self.site_root) and f"/{id}." in f"/{path}."
        file = path.removeprefix(self.site_root)
        if not self.site_url or not is_page or not self._is_published(file, slug):
            return self.source(path, line)
        url = self.site_url + quote(self._address(file, slug))
        return f"{url}#{quote(anchor)}" if anchor and level >= self.anchored_level else url

    def _is_published(self, file: str, slug: str) -> bool:
        if _NOT_A_PAGE.search(file):
            return False
        if self.site_style == "antora":
            return "/pages/" in file and "/_" not in file
        is_hidden = self.site_style == "docusaurus" or (self.site_style == "jekyll" and not slug)
        return not (is_hidden and "/_" in f"/{file}")

    def _address(self, file: str, slug: str) -> str:
        page, extension = posixpath.splitext(file.replace(".rst.txt", ".rst"))
        if self.site_style == "jekyll" and slug:
            return slug.lstrip("/")
        if extension in HTML_EXTENSIONS:
            return file
        match self.site_style:
            case "html":
                return f"{page}.html"
            case "antora":
                return re.sub(r"^(?:ROOT/|([^/]+/))pages/", r"\1", page) + ".html"
            case "html-index" | "jekyll":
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


def slug_of(site: "Site", path: str, metadata: "Metadata") -> str:
    """Where the front matter or the site's configuration moves a page."""
    page = posixpath.splitext(path.removeprefix(site.root))[0]
    if site.generator == "docusaurus":
        # A folder's own page keeps the folder's address, whatever its id.
        is_index = _without_index(page) != page or re.search(_NAMED_AS_FOLDER, page)
        is_by_id = metadata.slug in ("", metadata.id)
        return ("" if is_index else metadata.id) if is_by_id and metadata.id else metadata.slug
    if site.generator != "jekyll" or "/" in metadata.slug:
        return metadata.slug
    collected = re.fullmatch(r"(?:.*/)?_([^/]+)/(.*)", page)
    collection, inner = collected.groups() if collected else ("", page)
    if not collection and _without_index(page) != page:
        return f"/{_without_index(page)}"
    name = posixpath.basename(inner)
    dated = re.fullmatch(r"(?:(\d{4})-(\d\d)-(\d\d)-)?(.*)", name)
    year, month, day, title = dated.groups("") if dated else ("",) * 4
    values = {
        "collection": collection,
        "path": inner,
        "year": year,
        "month": month,
        "day": day,
        "output_ext": ".html",
    }
    values |= {
        "name": _jekyll_slug(name),
        "title": metadata.slug or title,
        "categories": metadata.category.lower(),
    }
    values["slug"] = _jekyll_slug(values["title"])
    address = re.sub(
        r":(output_ext|[a-z]+)", lambda found: values.get(found[1], ""), site.permalinks.get(collection, "")
    )
    return re.sub("/+", "/", f"/{address}") if address else ""


def _jekyll_slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name).strip("-").lower()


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
