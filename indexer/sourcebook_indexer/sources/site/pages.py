"""The pages that a crawl has: those that it fetched, and those that it kept from the earlier bundle."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from w3lib.encoding import html_to_unicode
from xxhash import xxh3_128_hexdigest

from sourcebook_indexer.base.secrets.values import REDACTED
from sourcebook_indexer.project.model import Fetched, Omission, ProjectFile, Reason, Role
from sourcebook_indexer.sources.request import Earlier
from sourcebook_indexer.sources.site.addresses import MARKDOWN, CrawlScope, links_in
from sourcebook_indexer.sources.site.client import Failure, SiteReply

SHELL_CHARACTERS = 8192
"""A longer page is taken to have text."""

_UNREAD = re.compile(r"(?is)<(head|title|script|style|noscript)\b.*?(?:</\1>|\Z)|<[^>]*>?")
_FORWARDS = re.compile(r"""(?i)http-equiv=["']?refresh""")


class Pages:
    def __init__(self, scope: CrawlScope, scratch: Path, earlier: Earlier) -> None:
        self._scope, self._scratch, self._earlier = scope, scratch, earlier
        self._earlier_paths = {record.url: path for path, record in earlier.fetched.items()}
        self._earlier_by_key = {scope.key(url): path for url, path in self._earlier_paths.items()}
        self._locations: dict[str, Path] = {}
        self._is_markdown: dict[str, bool] = {}
        self._published: dict[str, str] = {}
        self._copies: Counter[str] = Counter()
        self.fetched: dict[str, Fetched] = {}
        self.omissions: list[Omission] = []

    def has(self, url: str) -> bool:
        """Also in another format: a site may serve `tea.md` beside `tea/`."""
        is_markdown = url.endswith(MARKDOWN)
        has_twin = self._is_markdown.get(self._scope.key(url), is_markdown) != is_markdown
        return has_twin or self._scope.path(url, markdown=is_markdown) in self.fetched

    def conditions(self, url: str) -> dict[str, str]:
        """The headers that ask for a page only if it has changed."""
        record = self._earlier.fetched.get(self._earlier_paths.get(url, ""))
        headers = {"If-None-Match": record.etag, "If-Modified-Since": record.modified} if record else {}
        return {name: value for name, value in headers.items() if value}

    def is_unchanged(self, url: str, changed_at: str) -> bool:
        """A sitemap is often stale, so its word counts only where the server itself cannot be asked."""
        record = self._earlier.fetched.get(self._earlier_paths.get(url, ""))
        return bool(record and changed_at and record.listed == changed_at and not self.conditions(url))

    def add(self, reply: SiteReply, changed_at: str) -> list[str]:
        """Returns the page's links, as `keep` does."""
        if reply.body is None:
            return self.keep(reply.url)
        is_markdown = "html" not in reply.media_type and (
            reply.media_type != "" or reply.url.endswith(MARKDOWN)
        )
        if reply.media_type == "text/plain" and not re.search(
            r"(?:/[^./]*|\.(?:mdx?|markdown|txt))$", reply.url
        ):
            raise Failure(Reason.OTHER)
        text = html_to_unicode(reply.headers.get("Content-Type"), reply.body)[1]
        if not is_markdown and len(text) < SHELL_CHARACTERS:
            is_forward = _FORWARDS.search(text)
            if is_forward or not _UNREAD.sub("", text).strip():
                self.omissions += [] if is_forward else [Omission(reply.url, Reason.NO_TEXT)]
                return links_in(text, reply.url, markdown=False)
        etag, modified = (_if_plain(reply.headers.get(name, "")) for name in ("ETag", "Last-Modified"))
        digest = xxh3_128_hexdigest(reply.body)
        record = Fetched(digest, len(reply.body), reply.url, etag, modified, changed_at)
        return self._store(self._scope.path(reply.url, markdown=is_markdown), record, text)

    def keep(self, url: str) -> list[str]:
        """Takes the page from the earlier bundle, if that has it."""
        path = self._earlier_paths.get(url) or self._earlier_by_key.get(self._scope.key(url))
        links = self._store(path, self._earlier.fetched[path], self._earlier.text(path)) if path else []
        legible = [link for link in links if quote(REDACTED) not in link]
        # The snapshot is masked, and a masked link may have led to any of the earlier pages.
        return legible if legible == links else [*legible, *self._earlier_paths]

    def keep_the_rest(self, *, but: Iterable[str], up_to: int) -> None:
        """A crawl that was cut short says nothing about the pages that it did not reach."""
        for url in sorted(self._earlier_paths.keys() - set(but)):
            if len(self.fetched) < up_to and not self.has(url):
                self.keep(url)

    def _store(self, path: str, record: Fetched, text: str) -> list[str]:
        if known := self.fetched.get(path):
            # The bundle must not depend on which of `tea/` and `tea/index.html` answers first.
            self.fetched[path] = min(known, record, key=lambda each: len(each.url))
            return []
        is_markdown = path.endswith(MARKDOWN)
        # Files are numbered, so no address names a place on the disk. The mark outranks a declared charset.
        location = self._locations[path] = self._scratch / str(len(self._locations))
        location.write_bytes(codecs.BOM_UTF8 + text.encode(errors="replace"))
        self.fetched[path] = record
        self._is_markdown.setdefault(self._scope.key(record.url), is_markdown)
        # A server that gives the same page at `a/`, `a/a/` and so on would never run out of links.
        self._copies[record.digest] += 1
        return links_in(text, record.url, markdown=is_markdown) if self._copies[record.digest] <= 2 else []

    def published_at(self, urls: Iterable[str]) -> None:
        self._published = {self._scope.key(url): url for url in urls}

    def address(self, path: str) -> str:
        """A reader wants the page that a Markdown copy stands for."""
        url = self.fetched[path].url
        return self._published.get(self._scope.key(url), url) if url.endswith(MARKDOWN) else url

    def files(self) -> list[ProjectFile]:
        """A page that is served at several addresses counts once, at the shortest."""
        first: dict[str, str] = {}
        for path in sorted(self.fetched, key=lambda path: (len(self.fetched[path].url), path)):
            first.setdefault(self.fetched[path].digest, path)
        return [
            ProjectFile(path, Role.DOCUMENT, str(self._locations[path]), self.fetched[path].size, 0)
            for path in sorted(first.values())
        ]


def _if_plain(value: str) -> str:
    """It will be sent back in a header."""
    return value if value.isascii() and value.isprintable() else ""
