"""Fits each request into the model's context. Past it, Ollama drops the oldest messages in silence."""

import json
import re
from itertools import islice
from typing import Any

import msgspec

from sourcebook_indexer.base.errors import SourcebookError

Json = dict[str, Any]

TOKEN = re.compile(r" ?(?:[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|[!-/:-@\[-`{-~]{1,2})|\s{1,16}|.")
"""Cuts text a little finer than tokenizers do, since the model's own is unknown."""
MESSAGE_TOKENS = 12
"""What a chat template puts around a message or a call."""
TEMPLATE_TOKENS = 120
"""What it says about calling tools."""
STUB_TOKENS = 40
MOST_ANSWER_TOKENS = 8192
SHORTENED = "\n[Cut to fit. For more, ask for one section or set offset.]"

# What a small context is offered, since all the tools in full would take half of it.
BRIEF_TOOLS = {
    "docs__search_docs": ("query", "also"),
    "docs__get_doc": ("id", "offset"),
    "docs__get_config_schema": ("path",),
    "config__get_config": ("path",),
    "code__search": ("query", "also"),
    "code__symbols": ("name",),
    "code__references": ("name",),
    "code__grep": ("pattern",),
    "code__read": ("path", "offset"),
}


class Exchange(msgspec.Struct):
    question: str
    answer: str


class Step(msgspec.Struct):
    """The model's message that calls tools, and their replies."""

    message: Json
    replies: list[Json]


class ContextBudget:
    """The instructions and the question go whole. A quarter of the context is left for the answer."""

    def __init__(self, context: int, instructions: str, tools: list[Json]) -> None:
        self._context, self._instructions = context, instructions
        self.tools = [_function(tool) for tool in tools]
        if _json_tokens(self.tools) > context // 4:
            self.tools = [_function(_brief(tool)) for tool in tools if tool["name"] in BRIEF_TOOLS]
        self._room = context - min(context // 4, MOST_ANSWER_TOKENS) - _json_tokens(self.tools)
        self._room -= TEMPLATE_TOKENS + tokens(instructions) + 2 * MESSAGE_TOKENS
        self.has_cut_a_reply = False

    def messages(self, earlier: list[Exchange], question: str, steps: list[Step]) -> list[Json]:
        if _start(question, max(self._room * 2 // 3, 0)) != question:
            raise SourcebookError(
                f"the question is too long for helpagent.contextTokens, which is {self._context:,}. "
                "Shorten it, or raise that setting and the model's context size."
            )
        room = self._room - tokens(question)
        history = _history(earlier, room // 3)
        room -= sum(map(_message_tokens, history))
        return [
            {"role": "system", "content": self._instructions},
            *history,
            {"role": "user", "content": question},
            *self._fitted(steps, room),
        ]

    def _fitted(self, steps: list[Step], room: int) -> list[Json]:
        """Every text starts as a stub. They grow back while there is room, the newest replies first."""
        kept: list[tuple[Step, Step]] = []
        for step in reversed(steps):
            stub = Step(_cut(step.message, STUB_TOKENS), [_cut(each, STUB_TOKENS) for each in step.replies])
            size = sum(map(_message_tokens, [stub.message, *stub.replies]))
            if kept and size > room:
                break
            room -= size
            kept.append((step, stub))

        def grow(stub: Json, whole: Json, sharers: int) -> None:
            nonlocal room
            before = _message_tokens(stub)
            stub |= _cut(whole, STUB_TOKENS + max(room, 0) // sharers)
            room -= _message_tokens(stub) - before

        for step, stub in kept:
            shortest_first = sorted(zip(stub.replies, step.replies, strict=True), key=_whole_length)
            for done, (short, whole) in enumerate(shortest_first):
                grow(short, whole, len(shortest_first) - done)
                self.has_cut_a_reply |= step is steps[-1] and short != whole
        for step, stub in kept:
            grow(stub.message, step.message, len(_texts(step.message)))
        return [each for _, stub in reversed(kept) for each in (stub.message, *stub.replies)]


def tokens(text: str) -> int:
    return len(TOKEN.findall(text))


def _start(text: str, count: int) -> str:
    following = next(islice(TOKEN.finditer(text), count, None), None)
    return text[: following.start()] if following else text


def _shortened(text: str, count: int) -> str:
    if _start(text, count) == text:
        return text
    start = _start(text, max(count - tokens(SHORTENED), 0))
    line_end = start.rfind("\n")
    return (start[:line_end] if line_end > len(start) // 2 else start) + SHORTENED


def _texts(message: Json) -> list[str]:
    return [name for name in ("content", "reasoning", "reasoning_content") if name in message]


def _cut(message: Json, count: int) -> Json:
    return message | {name: _shortened(message[name], count) for name in _texts(message)}


def _whole_length(pair: tuple[Json, Json]) -> int:
    return len(pair[1]["content"])


def _message_tokens(message: Json) -> int:
    calls = [call["function"] for call in message.get("tool_calls", ())]
    texts = [message[name] for name in _texts(message)] + [call["name"] + call["arguments"] for call in calls]
    return sum(map(tokens, texts)) + MESSAGE_TOKENS * (1 + 2 * len(calls))


def _json_tokens(value: object) -> int:
    return tokens(json.dumps(value))


def _history(earlier: list[Exchange], room: int) -> list[Json]:
    """The latest exchanges. The oldest of them may be cut, since a question often leans on the one before."""
    messages: list[Json] = []
    for exchange in reversed(earlier):
        if (room := room - 2 * MESSAGE_TOKENS) < 2 * STUB_TOKENS:
            break
        question = _shortened(exchange.question, room // 2)
        answer = _shortened(exchange.answer, room - tokens(question))
        room -= tokens(question) + tokens(answer)
        messages[:0] = [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
    return messages


def _brief(tool: Json) -> Json:
    schema, names = tool["inputSchema"], (*BRIEF_TOOLS[tool["name"]], "project")
    properties = {
        name: {"type": declared["type"]} | ({} if name == "project" else _first_clause(declared))
        for name, declared in schema["properties"].items()
        if name in names
    }
    return tool | _first_clause(tool) | {"inputSchema": schema | {"properties": properties}}


def _first_clause(described: Json) -> Json:
    return {"description": re.split(r"[.;] |, (?:such as|and) ", described["description"])[0]}


def _function(tool: Json) -> Json:
    declared = {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
    return {"type": "function", "function": declared}
