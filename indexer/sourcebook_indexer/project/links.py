"""Web addresses for a project's files and pages. A bundle stores a `Links`, so it needs no git to answer."""

import posixpath
from typing import Literal
from urllib.parse import quote

import msgspec

Forge = Literal["github", "gitlab", "gitea"]
SiteStyle = Literal["folders", "html", "docusaurus", "hugo", "bare"]

# Forges show these rendered, and without line anchors, unless asked for their source.
_RENDERED = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".ipynb")
_FOLDER_PAGES = ("index", "_index", "readme")


class Links(msgspec.Struct, frozen=True, kw_only=True):
    files_url: str = ""
    """The project's root on its forge at one ref, ready for a path to be added."""
    forge: Forge = "github"
    modified: list[str] = []
    """Files whose lines may differ from that ref's."""
    unpublished: list[str] = []
    """Files that the ref lacks."""
    site_url: str = ""
    """Where the documents under `site_root` are published, with a trailing `/`."""
    site_root: str = ""
    site_style: SiteStyle = "bare"

    def source(self, path: str, first_line: int = 0, last_line: int = 0) -> str:
        if not self.files_url or path in self.unpublished:
            return ""
        url = self.files_url + quote(path)
        if not first_line or path in self.modified:
            return url
        if path.lower().endswith(_RENDERED):
            url += "?display=source" if self.forge == "gitea" else "?plain=1"
        if last_line <= first_line:
            return f"{url}#L{first_line}"
        return f"{url}#L{first_line}-{'' if self.forge == 'gitlab' else 'L'}{last_line}"

    def document(self, path: str, id: str, slug: str, anchor: str, line: int) -> str:
        """The published page if there is one, else the file on its forge."""
        # The ids of configuration keys and API entries are not their files' paths; no site has those pages.
        is_page = path.startswith(self.site_root) and (
            id == path or path.startswith(f"{self.site_root}{id}.")
        )
        if not (self.site_url and is_page):
            return self.source(path, line)
        page = posixpath.splitext(path.removeprefix(self.site_root))[0] if id == path else id
        if path.endswith((".html", ".htm")):
            url = self.site_url + quote(path.removeprefix(self.site_root))
        else:
            url = self.site_url + quote(self._address(page, slug))
        return f"{url}#{quote(anchor)}" if anchor else url

    def _address(self, page: str, slug: str) -> str:
        folder, name = posixpath.split(page)
        return posixpath.join(folder, "" if name.lower() in _FOLDER_PAGES else name)
