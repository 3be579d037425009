"""The parts of a running service, whatever the transport, kept current by one background thread."""

import gc
import importlib
import logging
import os
import threading
import time
import weakref
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.mapping import survive_truncation
from sourcebook_indexer.base.regex import compile_declared
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.library.loader import Loader
from sourcebook_indexer.library.projects import Projects
from sourcebook_service.settings.live import LiveConfig
from sourcebook_service.tools import TOOLS
from sourcebook_service.tools.config.effective import config_tool
from sourcebook_service.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from sourcebook_service.gateway import Gateway

POLL_SECONDS = 0.5
WARMED_MODULES = (
    "rapidfuzz.process",
    "sourcebook_indexer.search.docs_index",
    "sourcebook_indexer.search.code.index",
    "sourcebook_indexer.search.marks",
    "sourcebook_indexer.search.spellings",
    "sourcebook_indexer.grep.excerpts",
    "sourcebook_indexer.grep.scan",
    "sourcebook_indexer.symbols.references",
    "sourcebook_service.tools.across.docs",
    "sourcebook_service.tools.across.merging",
    "sourcebook_service.tools.code.definitions",
)
"""What the tools leave until their first call, so that a server's first caller does not wait."""

logger = logging.getLogger("sourcebook")


class Service:
    def __init__(
        self,
        indexes: Sequence[str | os.PathLike[str]] = (),
        *,
        config: Path | LiveConfig | None = None,
        mcp_config: Path | None = None,
        app_config: Callable[[], object] | None = None,
        deps: Path | None = None,
        python: str | None = None,
    ) -> None:
        if not isinstance(config, LiveConfig):
            config = LiveConfig(config, app_config=app_config, has_gateway=bool(mcp_config))
        survive_truncation()
        self.config = config
        self.keeps_warm = False
        """Whether the background thread warms up each new bundle."""
        self._just_replaced = False
        self.gateway = _gateway(mcp_config) if mcp_config else None
        loader = self._loader = _loader(indexes, deps, python)
        live, gateway_files = self.config, [mcp_config.resolve()] if mcp_config else []
        tools = [*(tool.load() for tool in TOOLS.values()), config_tool(live)]
        if deps and not indexes and not live.private_files:
            # A package brings no schema, and with no --config there is no configuration to show.
            tools = [tool for tool in tools if "config" not in tool.name]
        self.toolbox = Toolbox(
            tools,
            lambda: loader.projects,
            lambda: [*live.private_files, *gateway_files],
            self.gateway,
        )
        # A mounted application gets no lifespan events, so the thread lives as long as this object.
        threading.Thread(target=_keep_current, args=[weakref.ref(self)], daemon=True).start()

    @property
    def projects(self) -> Projects:
        return self._loader.projects

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with closing(self._loader):
            async with self.gateway.running() if self.gateway else nullcontext():
                yield

    def refresh(self) -> None:
        for refresh in (self.config.refresh, self._refresh_bundles, self._stay_warm):
            try:
                refresh()
            except Exception:
                logger.exception("Could not look for changes")

    def warm_up(self) -> None:
        """Warms up now, and after each rebuild. One bundle is enough to import it all."""
        self.keeps_warm = True
        for bundle in self.projects.bundles[:1]:
            # Damage is reported to the call that meets it.
            with suppress(SourcebookError):
                _warm_up(bundle)

    def _refresh_bundles(self) -> None:
        # A replaced bundle keeps its deleted files on the disk until it is collected.
        if self._just_replaced:
            gc.collect()
        before = self.projects
        self._loader.refresh()
        self._just_replaced = self.projects is not before

    def _stay_warm(self) -> None:
        if self.keeps_warm:
            self.warm_up()


def _loader(indexes: Sequence[str | os.PathLike[str]], deps: Path | None, python: str | None) -> Loader:
    if not deps:
        return Loader(indexes, logger.warning)
    from sourcebook_indexer.library.dependencies import Dependencies
    from sourcebook_indexer.library.installed import InstalledLoader

    return InstalledLoader(indexes, logger.warning, Dependencies(deps, python, logger.info), is_live=True)


def _gateway(path: Path) -> "Gateway":
    from sourcebook_service.gateway import Gateway

    return Gateway(path)


def _keep_current(reference: "weakref.ref[Service]") -> None:
    while True:
        time.sleep(POLL_SECONDS)
        if (service := reference()) is None:
            return
        service.refresh()
        del service


def _warm_up(bundle: Bundle) -> None:
    for module in WARMED_MODULES:
        importlib.import_module(module)
    compile_declared()
    bundle.notice_changes()
    from sourcebook_indexer.grep.signatures import signatures_of

    signatures_of(bundle.snapshot)
    _ = bundle.docs_index, bundle.links, bundle.snapshot.names
    if bundle.has_symbols:
        _ = bundle.symbols.modules_by_name, bundle.docs_index.explainer
