"""The scripts and styles. Their addresses hold a digest of them all, so a browser may keep them for ever."""

from functools import cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from xxhash import xxh3_64_hexdigest

from sourcebook_service.web.urls import Urls

MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@cache
def _files() -> dict[str, bytes]:
    paths = sorted(Path(__file__).with_name("static").iterdir())
    return {path.name: path.read_bytes() for path in paths if path.suffix in MEDIA_TYPES}


@cache
def _version() -> str:
    return xxh3_64_hexdigest(b"".join(_files().values()))


def address(urls: Urls, name: str) -> str:
    return f"{urls.prefix}/help/static/{_version()}/{name}"


async def serve(request: Request) -> Response:
    version, _, name = request.path_params["rest"].removeprefix("/").partition("/")
    if name not in _files():
        return PlainTextResponse("Not Found", 404)
    # During an upgrade, a replica may be asked for another version's file.
    is_ours = version == _version()
    headers = {"Cache-Control": "public, max-age=31536000, immutable" if is_ours else "no-store"}
    return Response(_files()[name], headers=headers, media_type=MEDIA_TYPES[Path(name).suffix])
