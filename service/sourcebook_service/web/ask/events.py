"""What the browser is told while a question is answered, one JSON line each. `static/turn.js` draws them."""

from collections.abc import Awaitable, Callable

import msgspec


class Event(msgspec.Struct, tag=str.lower):
    pass


class Reasoning(Event):
    text: str


class Text(Event):
    """More of the model's message, not yet rendered."""

    text: str


class Html(Event):
    """The whole message so far."""

    html: str


class Retraction(Event):
    """The message so far has turned out to be reasoning."""


class Call(Event):
    name: str
    arguments: str


class Result(Event):
    text: str
    is_error: bool


class Source(msgspec.Struct, frozen=True):
    label: str
    address: str


class Done(Event):
    answer: str
    """As Markdown, for the browser to send back with the next question."""
    sources: list[Source]
    note: str


class Error(Event):
    message: str


Emit = Callable[[Event], Awaitable[None]]
