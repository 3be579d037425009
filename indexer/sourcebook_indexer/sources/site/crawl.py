"""Opens `site:URL`: the pages in its `llms.txt`, then those in its sitemap, then those that they link to."""

import asyncio
import re
from collections import deque
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

import httpx2

from sourcebook_indexer.base.errors import SourcebookError, listed
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.formats.site import Site
from sourcebook_indexer.project.links import Links
from sourcebook_indexer.project.model import Omission, Project
from sourcebook_indexer.sources.request import Request
from sourcebook_indexer.sources.site.addresses import CrawlScope
from sourcebook_indexer.sources.site.client import AGENT, Failure, SiteClient
from sourcebook_indexer.sources.site.listings import llms_pages, sitemap_pages
from sourcebook_indexer.sources.site.pages import Pages

MAX_PAGES = 5000
MAX_BYTES = 512 * 1024 * 1024
MAX_SECONDS = 900
CONNECTIONS = 6
LISTED = 5

_VERSION = re.compile(r"v?\d+(?:\.[\dx]+)*|latest|stable|dev|next")
_UNTELLING = ("docs", "doc", "documentation", "en")


def open_site(source: str, request: Request) -> Project:
    scope = CrawlScope(source.removeprefix("site:"))
    (name, version), origin = _identity(scope), f"site:{scope.url}"
    pages = Pages(scope, request.scratch, request.earlier(name, version, origin))
    crawl = _Crawl(scope, pages, request.progress)
    asyncio.run(crawl.run())
    crawl.check()
    files = pages.files()
    return Project(
        root=request.scratch,
        name=name,
        version=version,
        origin=origin,
        docs_root="",
        site=Site(base=urlsplit(scope.url).path),
        links=Links(addresses={file.path: pages.address(file.path) for file in files}),
        files=files,
        fetched={file.path: pages.fetched[file.path] for file in files},
        omissions=sorted(crawl.omissions(), key=lambda omission: omission.path),
        notes=crawl.notes(),
    )


def _identity(scope: CrawlScope) -> tuple[str, str]:
    """`docs.python.org/3.11/library/` is `docs.python.org/library@3.11`."""
    parts = urlsplit(scope.url)
    steps = [unquote(step) for step in parts.path.split("/") if step and step not in _UNTELLING]
    version = next(filter(_VERSION.fullmatch, steps), "latest")
    host = str(parts.hostname).removeprefix("www.")
    return "/".join([host, *(step for step in steps if step != version)]), version


class _Crawl:
    def __init__(self, scope: CrawlScope, pages: Pages, progress: Progress) -> None:
        self._scope, self._pages, self._progress = scope, pages, progress
        self._waiting: deque[str] = deque()
        self._asked: set[str] = set()
        self._changed_at: dict[str, str] = {}
        self._failures: dict[str, Failure] = {}
        self._answered = 0
        self._bound = ""

    async def run(self) -> None:
        headers = {"User-Agent": AGENT, "Accept-Encoding": "gzip"}
        async with httpx2.AsyncClient(headers=headers, auth=self._scope.login, timeout=None) as http:
            client = SiteClient(http, self._scope)
            try:
                async with asyncio.timeout(MAX_SECONDS):
                    await self._crawl(client)
            except TimeoutError:
                self._bound = f"{MAX_SECONDS} seconds"
        if self._bound:
            self._pages.keep_the_rest(
                but=[url for url, failure in self._failures.items() if not failure.passing], up_to=MAX_PAGES
            )

    async def _crawl(self, client: SiteClient) -> None:
        try:
            await client.read_robots()
        except Failure as failure:
            raise self._failed(f"{self._scope.top}robots.txt", failure) from None
        # Its pages are mostly Markdown, which is cleaner than HTML, so they come first and stand for it.
        linked = await self._visit_all(client, await llms_pages(client, self._scope), follow=False)
        self._changed_at = await sitemap_pages(client, self._scope)
        self._pages.published_at(self._changed_at)
        await self._visit_all(client, [*self._scope.starts, *self._changed_at, *linked], follow=True)

    async def _visit_all(self, client: SiteClient, urls: list[str], *, follow: bool) -> list[str]:
        """Returns the links that it did not follow."""
        unfollowed: list[str] = []
        running: set[asyncio.Task[list[str]]] = set()
        self._add(urls)
        try:
            while self._waiting or running:
                while self._waiting and len(running) < CONNECTIONS:
                    running.add(asyncio.create_task(self._visit(client, self._waiting.popleft())))
                done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    (self._add if follow else unfollowed.extend)(task.result())
                if client.received > MAX_BYTES:
                    self._bound = f"{MAX_BYTES // 1024**2} MiB"
                    break
                self._progress("Fetching pages", len(self._asked) - len(self._waiting), len(self._asked))
        finally:
            self._waiting.clear()
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        return unfollowed

    def _add(self, urls: Iterable[str]) -> None:
        for url in urls:
            if url not in self._asked and self._scope.may_be_page(url):
                if len(self._asked) >= MAX_PAGES:
                    self._bound = f"{MAX_PAGES:,} pages"
                    return
                self._asked.add(url)
                self._waiting.append(url)

    async def _visit(self, client: SiteClient, url: str) -> list[str]:
        """Returns the page's links."""
        if self._pages.has(url):
            return []
        changed_at = self._changed_at.get(url, "")
        try:
            if self._pages.is_unchanged(url, changed_at) and client.allows(url):
                links = self._pages.keep(url)
            else:
                links = self._pages.add(await client.get_page(url, self._pages.conditions), changed_at)
        except Failure as failure:
            self._failures[url] = failure
            return self._pages.keep(url) if failure.passing else []
        self._answered += 1
        return links

    def _stale(self) -> list[str]:
        """The pages that failed, and keep the text of the earlier bundle."""
        return sorted(
            url for url, failure in self._failures.items() if failure.passing and self._pages.has(url)
        )

    def check(self) -> None:
        """A site that is down must not pass for one that was crawled again."""
        if len(stale := self._stale()) > self._answered:
            share = f"{len(stale)} of {len(stale) + self._answered} pages failed. "
            raise self._failed(stale[0], self._failures[stale[0]], share)
        if self._answered and self._pages.fetched:
            return
        if failure := self._failures.get(self._scope.start):
            raise self._failed(self._scope.start, failure)
        cause = f"gave none in {self._bound}" if self._bound else "has no text, unless its scripts are run"
        raise SourcebookError(f"no pages to index: {self._scope.url} {cause}. Index its repository instead.")

    def _failed(self, url: str, failure: Failure, share: str = "") -> SourcebookError:
        cause = f"{failure} ({failure.detail})" if failure.detail else str(failure)
        advice = "Try again later" if failure.passing else "Check the address"
        return SourcebookError(
            f"cannot crawl {self._scope.url}. {share}{url}: {cause}. {advice}; no bundle was changed."
        )

    def omissions(self) -> list[Omission]:
        return self._pages.omissions + [
            Omission(url, str(failure)) for url, failure in self._failures.items() if not self._pages.has(url)
        ]

    def notes(self) -> list[str]:
        notes = []
        if stale := self._stale():
            notes.append(f"These pages failed, and keep their earlier text: {listed(stale, LISTED)}.")
        if self._bound:
            notes.append(
                f"The crawl stopped at its limit of {self._bound}. Give a longer path, for less of it."
            )
        return notes
