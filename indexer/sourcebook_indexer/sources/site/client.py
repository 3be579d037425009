"""Asks one site for its files, as politely as it wishes, and never for long or for much."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import httpx2
from protego import Protego

from sourcebook_indexer.project.model import MAX_FILE_BYTES, Reason
from sourcebook_indexer.sources.site.addresses import CrawlScope, resolved

AGENT = "sourcebook"
REQUEST_SECONDS = 30
MAX_PAUSE_SECONDS = 120
MAX_REDIRECTS = 10
ATTEMPTS = 3
RETRY_SECONDS = 0.25

_TEXT_TYPES = ("text/html", "application/xhtml+xml", "text/markdown", "text/x-markdown", "text/plain", "")


class Failure(Exception):
    """Its text is the reason to report."""

    def __init__(self, reason: str, *, passing: bool = False, detail: str = "") -> None:
        super().__init__(reason)
        self.passing = passing
        """Whether the page may well be there another time."""
        self.detail = detail


class SiteReply(NamedTuple):
    url: str
    headers: httpx2.Headers
    media_type: str
    body: bytes | None
    """None if the page has not changed."""


class SiteClient:
    def __init__(self, http: httpx2.AsyncClient, scope: CrawlScope) -> None:
        self._http, self._scope = http, scope
        self.robots = Protego.parse("")
        self.received = 0
        self._delay = 0.0
        self._not_before = 0.0

    async def read_robots(self) -> None:
        """As RFC 9309 says, a missing file allows everything, and one that cannot be reached nothing."""
        try:
            reply = await self.get_listing(f"{self._scope.top}robots.txt")
        except Failure as failure:
            if failure.passing:
                raise
            return
        self.robots = Protego.parse((reply.body or b"").decode("utf-8-sig", "replace"))
        self._delay = self.robots.crawl_delay(AGENT) or 0.0

    def allows(self, url: str) -> bool:
        return self.robots.can_fetch(url, AGENT)

    async def get_listing(self, url: str, limit: int = MAX_FILE_BYTES) -> SiteReply:
        """robots.txt, llms.txt or a sitemap, which a site keeps at the top of its host."""
        return await self._follow(url, self._scope.on_host, lambda _: {}, limit, any_type=True)

    async def get_page(self, url: str, conditions: Callable[[str], dict[str, str]]) -> SiteReply:
        return await self._follow(url, self._scope.holds, conditions, MAX_FILE_BYTES, any_type=False)

    async def _follow(
        self,
        url: str,
        allowed: Callable[[str], bool],
        conditions: Callable[[str], dict[str, str]],
        limit: int,
        *,
        any_type: bool,
    ) -> SiteReply:
        for _ in range(MAX_REDIRECTS):
            if not allowed(url):
                raise Failure(Reason.REDIRECTED, detail=f"to {url or 'no web address'}")
            if not self.allows(url):
                raise Failure(Reason.ROBOTS)
            response, body = await self._persist(url, conditions(url), limit, any_type)
            if not response.has_redirect_location:
                body_or_none = None if response.status_code == 304 else body
                return SiteReply(url, response.headers, _media_type(response), body_or_none)
            url = resolved(url, response.headers["Location"])
        raise Failure("failed: too many redirects")

    async def _persist(
        self, url: str, headers: dict[str, str], limit: int, any_type: bool
    ) -> tuple[httpx2.Response, bytes]:
        for attempt in range(ATTEMPTS):
            await self._turn()
            try:
                async with asyncio.timeout(REQUEST_SECONDS):
                    response, body = await self._request(url, headers, limit, any_type)
            except TimeoutError:
                raise Failure(f"failed: not received in {REQUEST_SECONDS} s", passing=True) from None
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                failure = Failure("failed: no sound reply", passing=True, detail=str(error))
            else:
                status = response.status_code
                if response.is_success or response.has_redirect_location or (status == 304 and headers):
                    return response, body
                is_busy = status in (408, 429) or status >= 500
                # A firewall's refusal does not say that a page is gone.
                is_refused = status in (401, 403) and not any_type
                failure = Failure(f"failed: HTTP {status}", passing=is_busy or is_refused)
                if not is_busy:
                    break
                # The wish covers the whole site, so every request waits.
                self._not_before = max(self._not_before, time.monotonic() + _retry_after(response))
            await asyncio.sleep(RETRY_SECONDS * attempt)
        raise failure

    async def _turn(self) -> None:
        while (wait := self._not_before - time.monotonic()) > 0:
            if wait > MAX_PAUSE_SECONDS:
                raise Failure(f"failed: the site asks to wait over {MAX_PAUSE_SECONDS} s", passing=True)
            await asyncio.sleep(wait)
        self._not_before = time.monotonic() + self._delay

    async def _request(
        self, url: str, headers: dict[str, str], limit: int, any_type: bool
    ) -> tuple[httpx2.Response, bytes]:
        body = bytearray()
        async with self._http.stream("GET", url, headers=headers) as response:
            if response.is_success and not any_type and _media_type(response) not in _TEXT_TYPES:
                raise Failure(Reason.OTHER)
            # An error's body is read too, so that the connection can be used again.
            async for chunk in response.aiter_bytes():
                body += chunk
                self.received += len(chunk)
                if len(body) > limit:
                    raise Failure(Reason.TOO_LARGE)
        return response, bytes(body)


def _media_type(response: httpx2.Response) -> str:
    return str(response.headers.get("Content-Type", "")).partition(";")[0].strip().lower()


def _retry_after(response: httpx2.Response) -> float:
    """It is a number of seconds, or a date."""
    stated = response.headers.get("Retry-After", "").strip()
    with suppress(ValueError, OverflowError):
        return float(stated) if stated.isdigit() else parsedate_to_datetime(stated).timestamp() - time.time()
    return 1.0 if response.status_code == 429 else 0.0
