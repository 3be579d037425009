"""Chat completions from the endpoint in `helpagent.url`, and from nowhere else."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import httpx2
import msgspec

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.secrets import mask_text
from sourcebook_indexer.base.secrets.known import KnownSecrets
from sourcebook_service.settings.model import HelpAgent
from sourcebook_service.web.ask.message import Message, StreamChunk

CONNECT_SECONDS = 10
SILENT_SECONDS = 300
"""A local server may have to load the model first."""
BODY_BYTES = 1024 * 1024
QUOTED_CHARACTERS = 400

NOT_OPENAI = "the model's endpoint did not answer in OpenAI's format. Check helpagent.url."
ADVICE = {
    400: "Check helpagent.model, and that the model can call tools.",
    401: "Check helpagent.apiKey.",
    403: "Check helpagent.apiKey.",
    404: "Check helpagent.url, which usually ends in /v1, and helpagent.model.",
}
# Servers agree on no code for it, and llama.cpp, vLLM, LM Studio, Gemini and the rest each have a wording.
OVERFLOW = re.compile(
    r"context[ _](?:size|length|window)|(?:prompt|input) is too long|prompt length|input token count",
    re.IGNORECASE,
)


class ModelEndpoint:
    def __init__(self, agent: HelpAgent) -> None:
        """Slow, since it loads certificates."""
        self._agent = agent
        self.context_tokens = agent.context_tokens
        # With no proxy and no redirects, the key goes only where it was meant to.
        self.client = httpx2.AsyncClient(
            timeout=httpx2.Timeout(SILENT_SECONDS, connect=CONNECT_SECONDS), trust_env=False
        )

    async def complete(
        self, request: dict[str, Any], on_growth: Callable[[Message], Awaitable[None]]
    ) -> Message:
        agent, message = self._agent, Message()
        body = request | {"stream": True} | ({"model": agent.model} if agent.model else {})
        headers = {"Authorization": f"Bearer {agent.api_key}"} if agent.api_key else {}
        try:
            async with self.client.sse(self._url(), method="POST", json=body, headers=headers) as events:
                if not _is_stream(events.response):
                    await self._read_whole(events.response, message)
                    await on_growth(message)
                    return message
                async for event in events:
                    if event.data.strip() == "[DONE]":
                        return message
                    if event.data.strip():
                        self._add(message, event.data)
                        await on_growth(message)
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise SourcebookError(_explained(error)) from None
        if not message.finish_reason:
            raise SourcebookError("the model's endpoint stopped before the answer was complete. Ask again.")
        return message

    def _url(self) -> httpx2.URL:
        url = httpx2.URL(self._agent.url)
        base = url.path.rstrip("/").removesuffix("/chat/completions") if url.path != "/" else "/v1"
        return url.copy_with(path=f"{base}/chat/completions")

    async def _read_whole(self, response: httpx2.Response, message: Message) -> None:
        body = bytearray()
        async for data in response.aiter_bytes():
            body += data
            if len(body) > BODY_BYTES:
                break
        text = body.decode(errors="replace")
        if not response.is_success:
            complaint: object = text
            with suppress(msgspec.MsgspecError, RecursionError):
                complaint = msgspec.json.decode(text, type=StreamChunk).error or text
            self._notice_overflow(complaint)
            advice = ADVICE.get(response.status_code, "Try again, or see that server's log.")
            raise SourcebookError(
                f"the model's endpoint answered {response.status_code}{self._said(complaint)} {advice}"
            )
        self._add(message, text)
        if not (message.finish_reason or message.text or message.calls):
            raise SourcebookError(NOT_OPENAI)

    def _add(self, message: Message, data: str) -> None:
        try:
            chunk = msgspec.json.decode(data, type=StreamChunk)
            message.add(chunk)
        except (msgspec.MsgspecError, RecursionError):
            raise SourcebookError(NOT_OPENAI) from None
        if chunk.error:
            self._notice_overflow(chunk.error)
            raise SourcebookError(f"the model's endpoint failed{self._said(chunk.error)}")

    def _notice_overflow(self, complaint: object) -> None:
        if OVERFLOW.search(str(complaint)):
            raise SourcebookError(
                f"the conversation overflowed the model's context{self._said(complaint)} Lower "
                f"helpagent.contextTokens from {self.context_tokens:,}, or raise the model's context size."
            )

    def _said(self, complaint: object) -> str:
        """The end of a sentence. Some servers repeat the key that they refuse."""
        text = str(complaint.get("message", complaint) if isinstance(complaint, dict) else complaint)
        text = mask_text(text[:10_000], KnownSecrets([self._agent.api_key]))
        text = " ".join(text.split())[:QUOTED_CHARACTERS]
        return f": “{text}”." if text else "."


def _is_stream(response: httpx2.Response) -> bool:
    return response.is_success and response.headers.get("content-type", "").startswith("text/event-stream")


def _explained(error: Exception) -> str:
    """Never with the address, which may hold a credential."""
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        cause = (
            "has a certificate that is not trusted" if "CERTIFICATE" in str(error) else "cannot be reached"
        )
        return f"the model's endpoint {cause}. Check that it is running at helpagent.url."
    if isinstance(error, httpx2.TimeoutException):
        return f"the model's endpoint was silent for {SILENT_SECONDS} s. Ask again, or see that server's log."
    if isinstance(error, httpx2.HTTPError):
        return "the connection to the model's endpoint broke. Ask again, or see that server's log."
    return "helpagent.url or helpagent.apiKey cannot be sent over HTTP. Correct it."
