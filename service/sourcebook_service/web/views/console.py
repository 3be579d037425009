"""The tool console: a form for each tool, the reply that an agent gets, and the same call in curl."""

import json
import shlex
import time
from typing import Any, NamedTuple

import msgspec
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from sourcebook_indexer.base.errors import NotFound, SourcebookError, counted, did_you_mean, quoted
from sourcebook_service.clients import KEY_VARIABLE
from sourcebook_service.exchange import JsonResponse, while_connected
from sourcebook_service.mcp.messages import MODERN_VERSION
from sourcebook_service.tools.docs.search import SEARCH_DOCS
from sourcebook_service.tools.toolbox import Reply
from sourcebook_service.web.responses import HEADERS
from sourcebook_service.web.site import HelpSite, Visit, read_body, refusing
from sourcebook_service.web.urls import public_url
from sourcebook_service.wire import decode_message


class ConsoleCall(msgspec.Struct):
    name: str
    arguments: dict[str, Any] = {}


class FormField(NamedTuple):
    name: str
    type: str
    description: str
    is_required: bool
    choices: list[str]
    default: str
    value: str


def routes(site: HelpSite) -> list[Route]:
    async def call(request: Request) -> Response:
        wanted, started = await read_body(request, ConsoleCall), time.perf_counter()
        reply = await while_connected(
            request.receive, site.service.toolbox.call(wanted.name, wanted.arguments)
        )
        text = _as_received(reply)
        size, milliseconds = counted(len(text.encode()), "byte"), (time.perf_counter() - started) * 1000
        verdict = "isError: true" if reply.is_error else "Answered"
        outcome = {
            "text": text,
            "is_error": reply.is_error,
            "summary": f"{verdict} · {size} · {milliseconds:.1f} ms",
            "curl": _curl(
                public_url(request, "/api/mcp"), wanted, bool(site.service.config.settings.api_keys)
            ),
        }
        return JsonResponse(outcome, headers=HEADERS)

    return [
        Route(
            "/help/tools",
            site.page(lambda visit: RedirectResponse(visit.urls.help(f"tools/{SEARCH_DOCS.name}"))),
        ),
        Route("/help/tools/{name:path}", site.page(console)),
        Route("/help/api/call", refusing(call), methods=["POST"]),
    ]


def console(visit: Visit) -> Response:
    listings, name = visit.toolbox.listings(on_mcp=True), visit.get("name")
    tools = {listing.definition["name"]: listing.definition for listing in listings}
    if name not in tools:
        raise NotFound(f"no tool is called {quoted(name)}.{did_you_mean(name, tools)}")
    from_elsewhere = visit.request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    given, error = None, ""
    try:
        if written := visit.get("arguments"):
            given = msgspec.convert(decode_message(written.encode()), dict[str, Any])
    except (SourcebookError, msgspec.ValidationError):
        error = f"the address's arguments must be one JSON object, not {quoted(written)}."
    return visit.page(
        "console",
        listings=listings,
        tool=tools[name],
        fields=_fields(
            tools[name]["inputSchema"], {"project": visit.urls.project} if given is None else given
        ),
        error=error,
        key_variable=KEY_VARIABLE,
        # Any link may fill in the form. Only built-in tools are known to be harmless.
        runs=given is not None and name in visit.toolbox.tools and not from_elsewhere,
    )


def _fields(schema: dict[str, Any], given: dict[str, Any]) -> list[FormField]:
    """What is not a plain value is typed as JSON. Wrong arguments get fields too, for the tool to refuse."""
    values = {name: value for name, value in given.items() if value not in (None, "")}
    properties, fields = _member(schema, "properties", dict), []
    unknown = {
        name: {"description": "The tool does not list it."} for name in values if name not in properties
    }
    for name, declared in (properties | unknown).items():
        value, kind = values.get(name, ""), _member(declared, "type", str)
        if not kind or (kind == "string" and not isinstance(value, str)):
            kind, value = "JSON", value if value == "" else json.dumps(value, ensure_ascii=False)
        choices = [True, False] if kind == "boolean" else _member(declared, "enum", list)
        default = declared.get("default", "") if isinstance(declared, dict) else ""
        fields.append(
            FormField(
                name,
                kind,
                _member(declared, "description", str),
                name in _member(schema, "required", list),
                list(dict.fromkeys(map(_typed, ["", *choices, value]))) if choices else [],
                _typed(default),
                _typed(value),
            )
        )
    return fields


def _member(schema: object, name: str, kind: type) -> Any:
    value = schema.get(name) if isinstance(schema, dict) else None
    return value if isinstance(value, kind) else kind()


def _typed(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_received(reply: Reply) -> str:
    if reply.structured is None and all(block["type"] == "text" for block in reply.content):
        return reply.text
    return json.dumps({"content": reply.content, "structuredContent": reply.structured}, indent=2)


def _curl(url: str, call: ConsoleCall, needs_key: bool) -> str:
    headers = {
        "Content-Type": "application/json",
        "Mcp-Protocol-Version": MODERN_VERSION,
        "Mcp-Method": "tools/call",
        "Mcp-Name": call.name,
    }
    body = msgspec.json.encode({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    lines = [
        f"curl -s {shlex.quote(url)}",
        *[f'-H "Authorization: Bearer ${KEY_VARIABLE}"'] * needs_key,
        *(f"-H {shlex.quote(f'{name}: {value}')}" for name, value in headers.items()),
        f"-d {shlex.quote(body.decode())}",
    ]
    return " \\\n  ".join(lines)
