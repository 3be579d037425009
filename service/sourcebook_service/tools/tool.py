"""How a tool is declared: typed arguments, a function that returns a typed result, and a renderer."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Generic, TypeVar

import msgspec

from sourcebook_indexer.base.errors import DamagedBundle, SourcebookError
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
    project: Annotated[str, msgspec.Meta(description="name or name@version")] = ""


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
    notice: Notice | None = None


class Context(msgspec.Struct, frozen=True, kw_only=True):
    """What one call sees, from start to end."""

    projects: Projects
    capped: bool = True
    """Whether the reply is bound for a model's context window, unlike a terminal's."""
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
        return reply_bytes - FRAME_BYTES if self.capped else sys.maxsize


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
    idempotent: bool = True
    is_quick: Callable[[Context, A], bool] | None = None
    """Picks the calls that are sure to be over in about a millisecond, and so are not worth a thread."""

    def answer(self, context: Context, arguments: A) -> R:
        try:
            return self.run(context, arguments)
        except SourcebookError as error:
            say_where(error, context, arguments)
            raise


def say_where(error: SourcebookError, context: Context, arguments: Arguments) -> None:
    """Where another bundle might have answered, an error says which one it is about, as a result does."""
    projects = context.projects
    has_choice = (projects.several or projects.hides_library) and not isinstance(error, DamagedBundle)
    if has_choice and isinstance(arguments, ProjectArguments):
        with suppress(SourcebookError):
            label = projects.pick(arguments.project).label
            if projects.hides_library:
                label += ", the bundle in ./build. For the library's, use --index NAME"
            if label not in str(error):
                error.args = (f"{error}\n[Looked in {label}.]",)
