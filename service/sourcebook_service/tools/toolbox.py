"""Lists and runs every tool that a server offers, its own and the gateway's."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

import msgspec
from msgspec.structs import replace

from sourcebook_indexer.base.errors import DamagedBundle, SourcebookError, did_you_mean, quoted
from sourcebook_indexer.base.mapping import FileMap
from sourcebook_indexer.bundle import LOOK_SECONDS
from sourcebook_indexer.library.projects import Projects
from sourcebook_service.tools.answering import answer
from sourcebook_service.tools.arguments import input_schema, read_arguments
from sourcebook_service.tools.paging import clip
from sourcebook_service.tools.threads import Job, jobs_under_way
from sourcebook_service.tools.tool import SHORT_REPLY_BYTES, Context, Result, Tool

T = TypeVar("T")
Observer = Callable[[str, float, bool], None]
"""Takes a finished call's tool name, its seconds, and whether it failed."""

MAX_CALLS = 64
"""Of one kind, under way at once."""

logger = logging.getLogger("sourcebook")


class ToolListing(msgspec.Struct, frozen=True):
    server: str
    definition: dict[str, Any]
    """The MCP `Tool` object, under its full name."""
    on_mcp: bool = True
    """False for an upstream tool that may write, which only REST offers."""


class Reply(msgspec.Struct, frozen=True):
    content: list[dict[str, Any]]
    """MCP content blocks."""
    is_error: bool = False
    structured: Any = None
    """An upstream's `structuredContent`."""
    result: Result | None = None
    """A built-in tool's typed result."""

    @classmethod
    def error(cls, message: object) -> "Reply":
        return cls([{"type": "text", "text": clip(f"Error: {message}", SHORT_REPLY_BYTES)}], is_error=True)

    @property
    def text(self) -> str:
        return "\n".join(block["text"] for block in self.content if block["type"] == "text")


class UnknownTool(SourcebookError):
    """A fault in the request, where any other failure is a tool's reply."""


class Stopping(SourcebookError):
    status = 503


class Upstreams(Protocol):
    def listings(self) -> Sequence[ToolListing]: ...

    def serves(self, name: str) -> bool: ...

    async def call(self, name: str, arguments: Mapping[str, object], *, on_mcp: bool) -> Reply: ...


class Toolbox:
    def __init__(
        self,
        tools: Sequence[Tool[Any, Any]],
        projects: Callable[[], Projects],
        private_files: Callable[[], Sequence[Path]] = tuple,
        upstreams: Upstreams | None = None,
    ) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.projects = projects
        self._private_files = private_files
        self._upstreams = upstreams
        self.observers: list[Observer] = []
        self._listings = {several: [_listing(tool, several) for tool in tools] for several in (False, True)}
        self._deadlines: set[asyncio.Timeout] = set()

    def builtin_listings(self) -> list[ToolListing]:
        projects = self.projects()
        listings = zip(self.tools.values(), self._listings[projects.several], strict=True)
        return [listing for tool, listing in listings if tool.is_listed(projects)]

    def listings(self, *, on_mcp: bool) -> list[ToolListing]:
        upstream = self._upstreams.listings() if self._upstreams else ()
        return [*self.builtin_listings(), *(tool for tool in upstream if tool.on_mcp or not on_mcp)]

    async def call(self, name: str, arguments: Mapping[str, object], *, on_mcp: bool = True) -> Reply:
        """Raises `UnknownTool`; every other failure is a reply. Cancelling the task stops the work."""
        started = time.perf_counter()
        if tool := self.tools.get(name):
            reply = await self._call_builtin(tool, arguments)
        elif self._upstreams and self._upstreams.serves(name):
            try:
                reply = await self._unless_stopped(self._upstreams.call(name, arguments, on_mcp=on_mcp))
            except Stopping as error:
                reply = Reply.error(error)
        else:
            names = [listing.definition["name"] for listing in self.listings(on_mcp=on_mcp)]
            raise UnknownTool(f"unknown tool {quoted(name)}.{did_you_mean(name, names)}")
        seconds = time.perf_counter() - started
        for observe in self.observers:
            observe(name, seconds, reply.is_error)
        return reply

    async def run(
        self, kind: str, work: Callable[[Context], T], is_quick: Callable[[Context], bool] | None = None
    ) -> T:
        """Does `work` in a thread, unless it `is_quick`. Each `kind` has its own limit."""
        context = Context(projects=self.projects(), private_files=self._private_files())
        try:
            if is_quick and not context.projects.is_live and is_quick(context):
                return _on_whole_bundles(work, context)
            return await self._run_in_thread(kind, work, context)
        except DamagedBundle as error:
            logger.error("%s", error)
            raise _without_folder(error, context.projects) from None

    def stop_calls(self) -> None:
        """Answers every call under way with an error, for a server that can wait no longer."""
        for deadline in self._deadlines:
            deadline.reschedule(0)

    async def _unless_stopped(self, call: Awaitable[T]) -> T:
        deadline = asyncio.timeout(None)
        try:
            async with deadline:
                self._deadlines.add(deadline)
                return await call
        except TimeoutError:
            if deadline.expired():
                raise Stopping("the server is stopping. Try again.") from None
            raise
        finally:
            self._deadlines.discard(deadline)

    async def _run_in_thread(self, kind: str, work: Callable[[Context], T], context: Context) -> T:
        if jobs_under_way(kind) >= MAX_CALLS:
            raise SourcebookError(f"{MAX_CALLS} {kind} calls are under way. Try again shortly.")
        cancelled = threading.Event()
        context = replace(context, cancelled=cancelled)
        try:
            job = Job(kind, partial(_on_whole_bundles, work, context))
            if not job.ends_shortly():
                await self._unless_stopped(job.ended())
            return job.result()
        finally:
            cancelled.set()

    async def _call_builtin(self, tool: Tool[Any, Any], given: Mapping[str, object]) -> Reply:
        try:
            arguments = read_arguments(tool.arguments, given, with_project=self.projects().several)
            return await self.run(
                tool.name,
                lambda context: _answer(tool, context, arguments),
                lambda context: bool(tool.is_quick and tool.is_quick(context, arguments)),
            )
        except SourcebookError as error:
            return Reply.error(error)
        except Exception:
            logger.exception("%s failed", tool.name)
            return Reply.error(f"{tool.name} failed unexpectedly. The server's log has the details.")


def _on_whole_bundles(work: Callable[[Context], T], context: Context) -> T:
    """Whatever came of reading a file that went blank meanwhile, a result or a failure, is void."""
    try:
        return work(
            replace(context, projects=context.projects.current()) if context.projects.is_live else context
        )
    finally:
        if FileMap.last_blanked > context.arrived - LOOK_SECONDS:
            raise SourcebookError("a bundle's files were overwritten during this call. Try again.")


def _answer(tool: Tool[Any, Any], context: Context, arguments: Any) -> Reply:
    result: Result = answer(tool, context, arguments)
    text = f"{result.preface}\n{tool.render(result)}" if result.preface else tool.render(result)
    if result.project and context.projects.several:
        text = f"[{result.project}]\n{text}"
    if result.notice:
        text = f"{text}\n{result.notice.render()}"
    return Reply([{"type": "text", "text": text}], result=result)


def _without_folder(error: DamagedBundle, projects: Projects) -> DamagedBundle:
    """Where a bundle lies is for the log, since the caller may be anyone."""
    file, fault = Path(error.args[0]), error.args[1]
    for bundle in projects.bundles:
        if file.is_relative_to(generation := bundle.folder / bundle.manifest.generation):
            return DamagedBundle(f"in {bundle.label}, {file.relative_to(generation)}", fault)
    return DamagedBundle(file.name, fault)


def _listing(tool: Tool[Any, Any], several_projects: bool) -> ToolListing:
    definition = {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": input_schema(tool.arguments, with_project=several_projects),
        "annotations": {"readOnlyHint": True} | ({"idempotentHint": True} if tool.idempotent else {}),
    }
    return ToolListing(tool.name.partition("__")[0], definition)
