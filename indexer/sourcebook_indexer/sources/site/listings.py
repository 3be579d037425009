"""The pages that a site lists itself, in `llms.txt` and its sitemaps."""

import html
import re
import time
import zlib
from collections.abc import AsyncIterator

from sourcebook_indexer.sources.site.addresses import CrawlScope, links_in, resolved
from sourcebook_indexer.sources.site.client import Failure, SiteClient

MAX_SITEMAPS = 50
MAX_SITEMAP_BYTES = 50 * 1024 * 1024
"""The sitemap protocol's own limit."""

_FIELD = re.compile(r"<(url|sitemap)[\s>]|<(loc|lastmod)>\s*(?:<!\[CDATA\[)?([^<\]\s]*)")


async def llms_pages(client: SiteClient, scope: CrawlScope) -> list[str]:
    for url in dict.fromkeys([f"{scope.url}llms.txt", f"{scope.top}llms.txt"]):
        url, text = await _read(client, url)
        if pages := list(filter(scope.may_be_page, links_in(text, url, markdown=True))):
            return pages
    return []


async def sitemap_pages(client: SiteClient, scope: CrawlScope) -> dict[str, str]:
    """Each with the time of its last change, where that can be relied on."""
    declared = [resolved(scope.top, url) for url in client.robots.sitemaps]
    for first in (
        [f"{scope.url}sitemap.xml"],
        declared,
        [f"{scope.top}sitemap.xml"] * (scope.url != scope.top),
    ):
        pages = {url: changed async for url, changed in _entries(client, first) if scope.may_be_page(url)}
        if pages:
            # A page stamped only with today's date may change again today.
            recent = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 86_400))
            return {url: at if "T" in at or at < recent else "" for url, at in pages.items()}
    return {}


async def _entries(client: SiteClient, first: list[str]) -> AsyncIterator[tuple[str, str]]:
    sitemaps = first[:MAX_SITEMAPS]
    for sitemap in sitemaps:
        base, text = await _read(client, sitemap)
        entries: list[dict[str, str]] = []
        for kind, field, value in _FIELD.findall(text):
            if kind:
                entries.append({"kind": kind})
            elif entries:
                entries[-1][field] = html.unescape(value)
        for entry in entries:
            url = resolved(base, entry.get("loc", ""))
            if entry["kind"] == "url":
                yield url, entry.get("lastmod", "")
            elif url not in sitemaps and len(sitemaps) < MAX_SITEMAPS:
                sitemaps.append(url)


async def _read(client: SiteClient, url: str) -> tuple[str, str]:
    """Where it was found, and its text. Links find the pages of a site whose listing fails."""
    try:
        reply = await client.get_listing(url, MAX_SITEMAP_BYTES)
        body = reply.body or b""
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, MAX_SITEMAP_BYTES)
    except (Failure, zlib.error):
        return url, ""
    # Many sites answer every address with their front page.
    is_page = body.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html"))
    return reply.url, "" if is_page else body.decode(errors="replace")
