"""Which web addresses belong to a site, which of them are one page, and the path that a page gets."""

import html
import posixpath
import re
from functools import lru_cache
from urllib.parse import quote, unquote, urljoin, urlsplit

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.project.model import printable
from sourcebook_indexer.project.remotes import without_credentials

MARKDOWN = (".md", ".mdx", ".markdown")

_PORTS = {"http": 80, "https": 443}
_PAGE_ENDING = re.compile(r"(?:(?:^|/)index)?(?:\.html?)?(?:\.mdx?)?/?$")
_NOT_A_PAGE = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|webp|avif|svg|ico|css|map|woff2?|ttf|pdf|epub|zip|gz|tgz|bz2|xz|whl|exe|dmg|mp[34]|webm"
    r"|xml|rss|atom|ipynb|inv)$"
    # What generators add beside the pages: their sources, highlighted code, and the whole book on one page.
    r"|(?:^|/)(?:_sources/|_modules/|_downloads/|_static/|print\.html$|llms(?:-\w+)*\.txt$)"
)
# A tree of each page would cost as much as indexing it. A link in a comment or a script only costs a request.
_HTML_LINK = re.compile(
    r"""<(?:a|area|i?frame)\s[^<>]*?(?<![\w-])(?:href|src)\s*=\s*(?:"([^"#]*)|'([^'#]*)|([^\s>#]*))"""
    r"""|<meta\s[^<>]*?content=["']\d+; *url=([^"'#>]*)""",
    re.IGNORECASE,
)
_BASE = re.compile(r"""(?i)<base\s[^<>]*?href=["']?([^"'\s>]+)""")
_MARKDOWN_LINK = re.compile(r"(?m)\]\(\s*<?([^\s()<>#]+)|^ {0,3}\[[^\]\n]+\]: *<?([^\s<>#]+)")


class CrawlScope:
    """One host, and a folder on it."""

    def __init__(self, url: str) -> None:
        if not (start := normalized(url if "://" in url else f"https://{url}").partition("?")[0]):
            raise SourcebookError(
                f"{quoted(without_credentials(url))} is no web address. Write it as in site:https://tea.example/docs/."
            )
        given, parts = urlsplit(url), urlsplit(start)
        self.login = (unquote(given.username), unquote(given.password or "")) if given.username else None
        is_file = re.search(r"\.(?:html?|mdx?|php|aspx?|txt|xml)$", parts.path)
        self._folder = posixpath.join(posixpath.dirname(parts.path) if is_file else parts.path, "")
        self._secure, self._host = parts.scheme == "https", parts.netloc
        self.top = f"{parts.scheme}://{parts.netloc}/"
        self.url = urljoin(self.top, self._folder)
        self.start = self.url if parts.path.endswith((".txt", ".xml")) else start
        # A server may have `docs` or `docs/` without sending the other to it.
        self.starts = [self.start] if is_file else [self.start, self.url]

    def on_host(self, url: str) -> bool:
        """A site may move from http to https, but not back."""
        parts = urlsplit(url)
        return parts.netloc == self._host and (parts.scheme == "https" or not self._secure)

    def holds(self, url: str) -> bool:
        return self.on_host(url) and f"{urlsplit(url).path}/".startswith(self._folder)

    def may_be_page(self, url: str) -> bool:
        return self.holds(url) and not _NOT_A_PAGE.search(self._within(url))

    def key(self, url: str) -> str:
        """The same for `tea`, `tea/`, `tea/index.html`, `tea.html` and `tea.md`."""
        return _PAGE_ENDING.sub("", self._within(url), count=1)

    def path(self, url: str, *, markdown: bool) -> str:
        """Folders stay as they are on the site, so that a page's relative links lead to other pages."""
        path = printable(self._within(url))
        if not path or path.endswith("/"):
            path += "index"
        if markdown:
            return path if path.endswith(MARKDOWN) else f"{path}.md"
        return path if path.endswith((".html", ".htm")) else f"{path}.html"

    def _within(self, url: str) -> str:
        parts = urlsplit(url)
        path = re.sub("/+", "/", unquote(parts.path[len(self._folder) :])).lstrip("/")
        return f"{path}_{quote(parts.query, safe='=')}" if parts.query else path


@lru_cache(maxsize=20_000)
def normalized(url: str) -> str:
    """One spelling for each address, without user or fragment; empty unless it is a web address."""
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        path = quote(
            re.sub(r"(?i)%(?:2[de]|5f|7e)", lambda code: unquote(code[0]), parts.path), safe="/%:@!$&'()*+,;="
        )
    except ValueError:
        return ""
    # A server may read an encoded slash as a slash, so `..` may not hide behind one.
    path = urljoin("http://host/", "./" + path.lstrip("/")).removeprefix("http://host")
    if parts.scheme not in _PORTS or not host or ".." in re.split(r"[/\\]", unquote(path)):
        return ""
    host = f"[{host}]" if ":" in host else host
    netloc = host if port in (None, _PORTS[parts.scheme]) else f"{host}:{port}"
    return f"{parts.scheme}://{netloc}{path}" + (f"?{parts.query}" if parts.query else "")


def resolved(base: str, link: str) -> str:
    try:
        return normalized(urljoin(base, link.strip()))
    except ValueError:
        return ""


def links_in(text: str, url: str, *, markdown: bool) -> list[str]:
    """In order, and without their queries, which sort, highlight or count without end."""
    written = dict.fromkeys(map("".join, (_MARKDOWN_LINK if markdown else _HTML_LINK).findall(text)))
    if not markdown and (base := _BASE.search(text, 0, 8192)):
        url = resolved(url, html.unescape(base[1])) or url
    found = (resolved(url, html.unescape(link).partition("?")[0]) for link in written if link)
    return list(dict.fromkeys(filter(None, found)))
