"""`sourcebook serve`."""

import ipaddress
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.platform import stop_on_hangup
from sourcebook_service.cli.command import (
    Option,
    UsageError,
    command,
    existing,
    file_path,
    folder_path,
    whole_number,
)
from sourcebook_service.cli.log import process_log
from sourcebook_service.cli.output import print_lines, remark, styled
from sourcebook_service.cli.reading import INDEX

if TYPE_CHECKING:
    from sourcebook_service.service import Service

NAMED_PROJECTS = 5

DEPS = Option(
    "--deps",
    "Serve a project's dependencies, at the versions installed. Default: this folder.",
    "[FOLDER]",
    convert=lambda typed: existing(folder_path)(typed).resolve(),
    implied=".",
)
PYTHON = Option("--python", "The Python environment for --deps.", "INTERPRETER")


@command(
    "",
    INDEX,
    DEPS,
    PYTHON,
    Option("--host", "The address to listen on. Default: 127.0.0.1.", "ADDRESS", default="127.0.0.1"),
    Option("--port", "0 picks a free one. Default: 8080.", "N", convert=whole_number(0, 65535), default=8080),
    Option("--workers", "Processes to run. Default: 1.", "N", convert=whole_number(1), default=1),
    Option(
        "--config", "Keys, hosts and other settings, in YAML. Reloaded on change.", "FILE", convert=file_path
    ),
    Option("--public", "Serve other machines without a key, unless apiKeys lists some."),
    Option("--mcp-config", "Upstream MCP servers, whose tools are served too.", "FILE", convert=file_path),
    Option("--stdio", "Speak MCP on standard input and output instead."),
)
def serve_command(
    indexes: tuple[str, ...],
    deps: Path | None,
    python: str | None,
    host: str,
    port: int,
    workers: int,
    config: Path | None,
    public: bool,
    mcp_config: Path | None,
    stdio: bool,
) -> None:
    """Serve bundles over MCP, REST and the Help page."""
    from sourcebook_service.settings.live import LiveConfig

    loopback = stdio or _is_loopback(host)
    if not loopback and not indexes and not deps:
        raise SourcebookError(
            f"{host} is open to other machines, so say what to serve with --index or --deps."
        )
    if python and not deps:
        raise UsageError("--python goes with --deps.")
    if stdio and workers > 1:
        raise UsageError("--stdio has one client, so it takes no --workers.")
    # A terminal that closes does not reach the gateway's children, which have sessions of their own.
    stop_on_hangup()
    live = LiveConfig(config, loopback=loopback, has_gateway=bool(mcp_config), public=public or stdio)
    open_service = partial(
        _open_service, indexes, config=live, mcp_config=mcp_config, deps=deps, python=python
    )
    if stdio:
        _serve_stdio(open_service())
    else:
        _serve_http(open_service, host, port, workers)


def _open_service(indexes: tuple[str, ...], **options: Any) -> "Service":
    from sourcebook_service.service import Service

    log = process_log()
    service = Service(indexes, **options)
    service.toolbox.observers.append(log.call)
    return service


def _serve_stdio(service: "Service") -> None:
    import asyncio

    from sourcebook_service.mcp.stdio import serve_stdio

    async def serve() -> None:
        async with service.running():
            await serve_stdio(service)

    asyncio.run(serve())


def _serve_http(open_service: Callable[[], "Service"], host: str, port: int, workers: int) -> None:
    from sourcebook_service.http import server

    service = open_service()
    if workers > 1 and service.gateway and service.gateway.has_stdio:
        raise SourcebookError("--workers would start each stdio upstream several times. Use one worker.")
    listeners = server.listen(host, port, workers)
    _announce(service, host, listeners[0].getsockname()[1])
    if workers > 1:
        config = service.config
        del service
        server.run_workers(open_service, config, listeners)
    else:
        server.serve(service, listeners[0])


def _announce(service: "Service", host: str, port: int) -> None:
    labels = [bundle.label for bundle in service.projects.bundles]
    if service.projects.is_live:
        labels.append("the installed dependencies")
    if not labels and not service.gateway:
        remark("There is no bundle yet. Build one with `sourcebook index SOURCE`, and it will be served.")
    served = ", ".join(labels) if 0 < len(labels) <= NAMED_PROJECTS else f"{len(labels)} bundles"
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    print_lines(
        [
            f"Serving {styled(served, 'bold')}",
            f"  MCP    {url}/mcp",
            f"         {url}/api/mcp (revision 2026-07-28 only)",
            f"  REST   {url}/v1/mcp/tools",
            f"  Help   {url}/help",
        ]
    )
    sys.stdout.flush()


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
