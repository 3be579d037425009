"""The address of each view, under whatever prefix the application is mounted."""

from typing import NamedTuple
from urllib.parse import quote, urlencode

from starlette.requests import Request


class Urls(NamedTuple):
    prefix: str
    project: str = ""
    """Carried by every address, when more than one bundle is loaded."""

    @classmethod
    def under(cls, request: Request) -> "Urls":
        return cls(quote(request.scope.get("root_path", "").rstrip("/")))

    def of(self, project: str) -> "Urls":
        return Urls(self.prefix, project)

    def help(self, view: str = "", /, **parameters: object) -> str:
        given = {name: value for name, value in (parameters | {"project": self.project}).items() if value}
        path = f"{self.prefix}/help/{quote(view)}".removesuffix("/")
        return f"{path}?{urlencode(given, safe='/@')}" if given else path

    def document(self, id: str, anchor: str = "") -> str:
        return self.help(f"docs/{id}") + (f"#{quote(anchor)}" if anchor else "")

    def source(self, path: str = "", first_line: int = 0, last_line: int = 0) -> str:
        lines = f"#L{first_line}" + (f"-L{last_line}" if last_line > first_line else "")
        return self.help(f"source/{path}") + (lines if first_line else "")


def public_url(request: Request, path: str) -> str:
    """An address for use outside the browser."""
    return f"{request.url.scheme}://{request.url.netloc}{Urls.under(request).prefix}{path}"
