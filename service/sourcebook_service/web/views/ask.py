"""Ask: its page, and the route that streams an answer."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from sourcebook_indexer.base.errors import NotFound, SourcebookError
from sourcebook_service import auth
from sourcebook_service.exchange import while_connected
from sourcebook_service.web import links
from sourcebook_service.web.ask import events
from sourcebook_service.web.ask.conversation import Conversation, Question
from sourcebook_service.web.ask.sources import Sources
from sourcebook_service.web.responses import HEADERS, sentence
from sourcebook_service.web.site import HelpSite, Visit, read_body, refusing

if TYPE_CHECKING:
    from sourcebook_service.web.ask.endpoint import ModelEndpoint

MAX_ANSWERS_AT_ONCE = 16
ANSWER_SECONDS = 900
HEARTBEAT_SECONDS = 15
"""Proxies close a connection that is silent for a minute, as it is while a model loads."""


def routes(site: HelpSite) -> list[Route]:
    places = asyncio.Semaphore(MAX_ANSWERS_AT_ONCE)

    async def ask(request: Request) -> Response:
        if not site.service.config.settings.helpagent.url:
            raise NotFound("Ask is off. Set helpagent.url in the file that --config names.")
        return _Answer(site, request, await read_body(request, Question), places)

    return [Route("/help/ask", site.page(page)), Route("/help/api/ask", refusing(ask), methods=["POST"])]


def page(visit: Visit) -> Response:
    agent = visit.settings.helpagent
    return visit.page("ask", is_on=bool(agent.url), model=agent.model, session=auth.session_of(visit.request))


class _Answer(Response):
    """Events as JSON lines. When the browser leaves, the request to the model ends too."""

    media_type = "application/x-ndjson"

    def __init__(
        self, site: HelpSite, request: Request, question: Question, places: asyncio.Semaphore
    ) -> None:
        self.status_code = 200
        self.init_headers(HEADERS | {"Cache-Control": "no-store", "X-Accel-Buffering": "no"})
        self._site = site
        self._request = request
        self._question = question
        self._places = places

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(line: bytes) -> None:
            await send({"type": "http.response.body", "body": line + b"\n", "more_body": True})

        async def beat() -> None:
            with suppress(OSError):
                while True:
                    await asyncio.sleep(HEARTBEAT_SECONDS)
                    await write(b"")

        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        heartbeat = asyncio.create_task(beat())
        try:
            with suppress(ClientDisconnect, OSError):
                await while_connected(receive, self._stream(lambda event: write(msgspec.json.encode(event))))
                await send({"type": "http.response.body"})
        finally:
            heartbeat.cancel()

    async def _stream(self, emit: events.Emit) -> None:
        try:
            if self._places.locked():
                raise SourcebookError(
                    f"{MAX_ANSWERS_AT_ONCE} questions are being answered. Ask again shortly."
                )
            async with self._places, asyncio.timeout(ANSWER_SECONDS):
                await self._converse(emit)
        except TimeoutError:
            await emit(
                events.Error(f"The answer took more than {ANSWER_SECONDS // 60} minutes and was stopped.")
            )
        except SourcebookError as error:
            await emit(events.Error(sentence(error)))

    async def _converse(self, emit: events.Emit) -> None:
        async def render(text: str) -> str:
            return await self._site.run(self._request, partial(_rendered, text))

        def prepare(visit: Visit) -> tuple[Conversation, "ModelEndpoint"]:
            from sourcebook_service.web.ask.endpoint import ModelEndpoint

            project = visit.bundle.label if visit.project or visit.chosen else ""
            conversation = Conversation(visit.toolbox, project, Sources(visit.urls_of), render, emit)
            return conversation, ModelEndpoint(visit.settings.helpagent)

        conversation, endpoint = await self._site.run(self._request, prepare)
        async with endpoint.client:
            await conversation.answer(self._question, endpoint)


def _rendered(text: str, visit: Visit) -> str:
    return visit.renderer.markdown(text, partial(links.from_answer, visit))
