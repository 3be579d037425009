"""How a tool is declared: typed arguments, a function that returns a typed result, and a renderer."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.library.projects import Projects

REPLY_BYTES = 16_000
SHORT_REPLY_BYTES = 8_000
FRAME_BYTES = 600
"""Kept free in each reply for its project label and its notice."""


class Arguments(msgspec.Struct, frozen=True, kw_only=True):
    """Fields are `str`, `int` or `bool`, each annotated with a `msgspec.Meta` that describes it.

    `ge` and `le` clamp a number, and `max_length` refuses a longer text.
    """


class ProjectArguments(Arguments, frozen=True, kw_only=True):
    project: Annotated[str, msgspec.Meta(description="name[@version]")] = ""


class Notice(msgspec.Struct, frozen=True):
    """What a reply left out, and the arguments that fetch the rest."""

    summary: str
    resume: dict[str, int | str] = {}

    def render(self, spell: Callable[[str, int | str], str] = "{}={}".format) -> str:
        arguments = " ".join(spell(name, value) for name, value in self.resume.items())
        return f"[{self.summary}. Use {arguments} to continue.]" if arguments else f"[{self.summary}.]"


class Result(msgspec.Struct, kw_only=True):
    project: str = ""
    """The `name@version` that answered, when a single one did."""
    preface: str = ""
    """Sentences on which projects the answer is from, where that is not what was asked."""
    notice: Notice | None = None


class Context(msgspec.Struct, frozen=True, kw_only=True):
    """What one call sees, from start to end."""

    projects: Projects
    capped: bool = True
    """Whether the reply is bound for a model's context window, unlike a terminal's."""
    share: float = 1
    """Of the reply's room, when several projects answer."""
    suggests: bool = True
    """Whether a look-up that finds nothing searches for similar names, which takes far longer."""
    highlights: bool = False
    """Whether results say which characters match."""
    arrived: float = msgspec.field(default_factory=time.monotonic)
    """Time limits count from here."""
    cancelled: threading.Event | None = None
    """Set when the caller has gone."""
    private_files: Sequence[Path] = ()
    """Live configuration, which no code tool may show."""
    spell: Callable[[str], str] = str
    """Turns the name of a tool or an argument into what this caller types for it."""

    def room(self, reply_bytes: int = REPLY_BYTES) -> int:
        """The UTF-8 bytes that a renderer may fill."""
        return int((reply_bytes - FRAME_BYTES) * self.share) if self.capped else sys.maxsize


class Style:
    """Sets off the parts of an answer. A terminal has its own; this one leaves the text as it is."""

    is_terminal = False

    def paint(self, text: str, role: str = "") -> str:
        """`role` is place, number, project, heading, folder, aside or remark."""
        return text

    def mark(self, text: str, matches: Iterable[tuple[int, int]]) -> str:
        """The ranges of characters are in order and apart."""
        return text


PLAIN = Style()


class Command(msgspec.Struct, frozen=True):
    """How a tool is typed in a terminal. Every argument that is not an operand becomes an option."""

    operands: str
    """Arguments by name, as in `NAME [PATH]`. `QUERY...` takes all the words."""
    help: str
    spellings: dict[str, str] = {}
    """By argument: its option's other names, such as `-n`, or what `operands` calls it."""


A = TypeVar("A", bound=Arguments)
R = TypeVar("R", bound=Result)


class Across(msgspec.Struct, frozen=True, kw_only=True):
    """How a tool that is written for one bundle answers for several. `max_results` means ranked hits."""

    hits: str
    """The result's list."""
    named_by: str = ""
    """The argument that may name a project: by a word of a `query`, or else by its qualifier."""
    default_limit: int = 0
    """What a `limit` of 0 stands for."""
    order: Callable[[Any], Any] = lambda hit: 0
    """Sorts the hits of several projects, where their own order is not enough."""
    onward: Callable[[Context, Bundle, str], Iterable[tuple[Bundle, str]]] | None = None
    """Where else to look for a name that a bundle may re-export, and under which name."""
    by: str = "merging:answer_across"
    """Imported only when several projects are loaded."""


class Tool(msgspec.Struct, Generic[A, R], frozen=True, kw_only=True):
    name: str
    description: str
    arguments: type[A]
    run: Callable[[Context, A], R]
    """Raises `NotFound` or `SourcebookError` when it cannot answer."""
    render: Callable[[R], str]
    """The reply's text, without the project label or the notice."""
    show: Callable[[R, Style], Iterable[str]] | None = None
    """The lines that the command prints, if not `render`'s. Every piece must pass through the style."""
    command: Command | None = None
    across: Across | None = None
    idempotent: bool = True
    is_listed: Callable[[Projects], bool] = lambda projects: True
    """Where it has nothing to say, it takes up no room in a model's context."""
    is_quick: Callable[[Context, A], bool] | None = None
    """Picks the calls that are sure to be over in about a millisecond, and so are not worth a thread."""
