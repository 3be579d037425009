"""Builds a model's message from the chunks of a streamed chat completion."""

import secrets
from typing import Any

import msgspec

from sourcebook_indexer.base.errors import SourcebookError

MAX_CHARACTERS = 200_000
CALL_FIELDS = ("index", "id", "type", "function")
THINK, END_THINK = "<think>", "</think>"


class _Function(msgspec.Struct):
    name: str | None = None
    arguments: Any = None


class _CallFragment(msgspec.Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Part(msgspec.Struct):
    """Mistral's reasoning models send their content as a list of these."""

    text: str | None = None
    thinking: "str | list[_Part] | None" = None


class _Delta(msgspec.Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[dict[str, Any]] | None = None


class _Choice(msgspec.Struct):
    delta: _Delta | None = None
    message: _Delta | None = None
    """In place of `delta`, from a server that does not stream."""
    finish_reason: str | None = None


class StreamChunk(msgspec.Struct):
    choices: list[_Choice] | None = None
    error: Any = None


class ToolCall(msgspec.Struct):
    id: str
    index: int | None
    name: str = ""
    arguments: str = ""
    extras: dict[str, Any] = {}
    """The endpoint's own fields, which it may need back, as Gemini does its thought signature."""


class Message:
    def __init__(self) -> None:
        self.calls: list[ToolCall] = []
        self.finish_reason = ""
        self.reasoning: dict[str, str] = {}
        """By the name of its field, which differs between servers."""
        self._content = self._thinking = ""
        self._characters = 0

    @property
    def text(self) -> str:
        return self._split()[1]

    @property
    def thought(self) -> str:
        return next(iter(self.reasoning.values()), "") + self._thinking + self._split()[0]

    def add(self, chunk: StreamChunk) -> None:
        for choice in (chunk.choices or [])[:1]:
            delta = choice.delta or choice.message or _Delta()
            for part in _parts(delta.content or delta.refusal):
                self._content += self._counted(part.text or "")
                self._thinking += self._counted("".join(each.text or "" for each in _parts(part.thinking)))
            for field in "reasoning_content", "reasoning":
                if more := getattr(delta, field):
                    self.reasoning[field] = self.reasoning.get(field, "") + self._counted(more)
            for fields in delta.tool_calls or []:
                self._add_to_call(fields)
            self.finish_reason = choice.finish_reason or self.finish_reason

    def _add_to_call(self, fields: dict[str, Any]) -> None:
        fragment = msgspec.convert(fields, _CallFragment)
        function = fragment.function or _Function()
        call = self._continued_by(fragment, function)
        if not call:
            call = ToolCall(self._counted(fragment.id or f"call_{secrets.token_hex(8)}"), fragment.index)
            self.calls.append(call)
        call.extras |= {name: value for name, value in fields.items() if value and name not in CALL_FIELDS}
        # Some servers repeat the name in every fragment, and some send the arguments as an object.
        if function.name and function.name != call.name:
            call.name += self._counted(function.name)
        if (more := function.arguments) is not None:
            call.arguments += self._counted(
                more if isinstance(more, str) else msgspec.json.encode(more).decode()
            )

    def _continued_by(self, fragment: _CallFragment, function: _Function) -> ToolCall | None:
        """OpenAI numbers the calls. Others leave out the index or the id, or give every call index 0."""
        calls = [call for call in reversed(self.calls) if fragment.index in (None, call.index)]
        if fragment.id and (named := next((call for call in calls if call.id == fragment.id), None)):
            return named
        if not calls or (function.name and calls[0].name and (fragment.id or _is_json(calls[0].arguments))):
            return None
        return calls[0]

    def _split(self) -> tuple[str, str]:
        """A server that does not parse reasoning leaves it in tags. What may be half a tag is held back."""
        content = self._content.lstrip()
        thought, closed, text = content.removeprefix(THINK).partition(END_THINK)
        # A chat template may write the opening tag itself. An answer about the tags has them in code.
        was_opened = closed and not (self.reasoning or THINK in thought or thought.count("`") % 2)
        if not (content.startswith(THINK) or was_opened):
            return "", "" if THINK.startswith(content) else content
        return thought if closed else thought[: -len(END_THINK)], text.lstrip()

    def _counted(self, text: str) -> str:
        self._characters += len(text)
        if self._characters > MAX_CHARACTERS:
            raise SourcebookError(f"the model wrote more than {MAX_CHARACTERS:,} characters and was stopped.")
        return text


def _parts(content: str | list[_Part] | None) -> list[_Part]:
    return content if isinstance(content, list) else [_Part(content)]


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True
