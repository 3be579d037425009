"""Says why a connection or a call failed, from evidence that the SDK discards, and without secrets."""

import os
import re
from typing import Any

import anyio
import httpx2
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError
from pydantic import ValidationError

from sourcebook_indexer.base.secrets import mask_text, names
from sourcebook_indexer.base.secrets.commands import spans_in_arguments
from sourcebook_indexer.base.secrets.known import SHORTEST_INSIDE_TEXT, SHORTEST_INSIDE_WORD, KnownSecrets
from sourcebook_indexer.base.secrets.shapes import place_spans, token_spans
from sourcebook_indexer.base.secrets.values import replaced
from sourcebook_service.gateway.entries import Entry

MAX_QUOTED_CHARACTERS = 400
ERROR_LINE = re.compile(r"(?:error|exception|fatal|panic)\b[^(]{0,30}:", re.IGNORECASE)
SEPARATORS = re.compile(r"""[\s=:@&?#,;/"'{}\[\]]+""")
ASSIGNED = re.compile(r"[\s=:](?=([^\s&@]{1,4096}))")
FLAG = re.compile(r"--?[a-z][a-z-]*")
SYNTAX = {"true", "false", "http", "https", "Bearer", "Basic", "localhost", "127.0.0.1"}


class Failures:
    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._last_words = ""
        self._known = _values_of(entry)
        self._credentials = _credentials_of(entry)
        self.status = 0
        """Of the last HTTP response, if that was an error."""

    def scrub(self, text: str) -> str:
        return mask_text(text, self._known)

    def without_credentials(self, value: Any) -> Any:
        """For a successful result, in which the entry's other values may be the very answer."""
        if isinstance(value, dict):
            return {key: self.without_credentials(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.without_credentials(item) for item in value]
        return replaced(value, [*self._credentials.copies(value)]) if isinstance(value, str) else value

    def overhear(self, line: str) -> None:
        """Takes a line of a child's standard error. A stack trace often follows the one that matters."""
        if ERROR_LINE.search(line) or not ERROR_LINE.search(self._last_words):
            self._last_words = line.strip() or self._last_words

    def explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ConnectionClosedError) and error.__cause__:
            error = error.__cause__
        said = self._quote(str(error) or type(error).__name__)
        match error:
            case TimeoutError() | RequestTimeoutError() | httpx2.TimeoutException():
                return f'no answer within {self._entry.timeout:g} s. Raise its "timeout" if it needs longer.'
            case httpx2.RequestError():
                return f"cannot reach its URL: {said}"
            case _ if self.status:
                return self._refusal(said if isinstance(error, MCPError) else "")
            case ConnectionClosedError():
                ended = (
                    "its process ended." if self._entry.transport == "stdio" else "it closed the connection."
                )
                return f"{ended} It last said: {self._quote(self._last_words)}" if self._last_words else ended
            case OSError() if self._entry.transport == "stdio":
                command = self._quote(self._entry.command)
                return f'cannot start {command}: {error.strerror}. Check its "command" and "cwd".'
            case anyio.DelimiterNotFound():
                return "it sent a message larger than the limit. Ask it for less at a time."
            case ValidationError():
                # Pydantic's own message quotes shortened values, which would not be recognised.
                first = error.errors()[0]
                fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
                return f"its answer is not valid MCP: {self._quote(fault)}"
        return said

    def _refusal(self, said: str) -> str:
        advice = {401: 'Check its "headers".', 403: 'Check its "headers".', 404: 'Check its "url".'}
        phrase = httpx2.codes.get_reason_phrase(self.status)
        return f"it answered HTTP {self.status} {phrase}. {advice.get(self.status, said)}".strip()

    def _quote(self, text: str) -> str:
        return self.scrub(text)[:MAX_QUOTED_CHARACTERS]


def _credentials_of(entry: Entry) -> KnownSecrets:
    named = [*entry.env.items(), *entry.headers.items()]
    named += re.findall(r"(?:^|[?&])([\w-]+)=([^&#]+)", " &".join([entry.url, *entry.args]))
    secrets = [value.split()[-1] for name, value in named if value.strip() and names.is_secret(name, value)]
    for argument, spans in zip(entry.args, spans_in_arguments(entry.args), strict=True):
        secrets += (argument[start:end] for start, end in spans)
    for text in (entry.url, *entry.args, *entry.env.values()):
        secrets += (text[start:end] for start, end in (*token_spans(text), *place_spans(text)))
    # A short or plain one, such as `postgres`, is as likely a word of the answer.
    return KnownSecrets(
        secret
        for secret in secrets
        if len(secret) >= SHORTEST_INSIDE_WORD and not re.fullmatch("[a-z_]{,15}|/.*", secret)
    )


def _values_of(entry: Entry) -> KnownSecrets:
    """Nothing marks a value as secret, so every one counts, apart from flags and paths that exist."""
    arguments = [argument for argument in entry.args if not FLAG.fullmatch(argument)]
    # People also put a whole command line in `command`.
    _, _, line = entry.command.partition(" ")
    pieces: set[str] = set()
    for value in (*entry.env.values(), *entry.headers.values(), *arguments, line, entry.url):
        if not (os.path.isabs(value) and os.path.exists(value)):
            # A secret may be only part of a value, as in `Bearer …`, `--key=…` or a URL.
            pieces.update([value], ASSIGNED.findall(value), SEPARATORS.split(value))
    return KnownSecrets(piece for piece in pieces - SYNTAX if len(piece) >= SHORTEST_INSIDE_TEXT)
