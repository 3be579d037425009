"""The commands that run a tool offline. Each is made from the tool's declaration."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.library.loader import DEFAULT_FOLDER, Loader
from sourcebook_indexer.library.projects import Projects
from sourcebook_indexer.store.manifest import holds_bundle
from sourcebook_service.cli.command import Option, Subcommand, command, whole_number
from sourcebook_service.cli.output import on_terminal, print_json, print_lines, remark, styled
from sourcebook_service.tools import TOOLS
from sourcebook_service.tools.answering import answer, say_where
from sourcebook_service.tools.arguments import Field, checked_arguments, fields_of
from sourcebook_service.tools.tool import PLAIN, A, Context, R, Style, Tool

ROLES = {
    "": (),
    "place": ("magenta",),
    "number": ("green",),
    "project": ("cyan",),
    "heading": ("bold",),
    "folder": ("blue", "bold"),
    "aside": ("dim",),
    "remark": ("yellow",),
}

INDEX = Option(
    "--index",
    "A folder, or NAME[@VERSION] in the library. Repeatable. Default: ./build, else the library.",
    "BUNDLE",
    name="indexes",
    default=tuple(filter(None, os.environ.get("SOURCEBOOK_INDEX", "").split(os.pathsep))),
)
JSON = Option("--json", "Print the result as JSON.", name="as_json")
PROJECT = Option("-p --project", "One of several projects.", "NAME[@VERSION]", default="")


class Terminal(Style):
    is_terminal = True

    def paint(self, text: str, role: str = "") -> str:
        return styled(text, *ROLES[role])

    def mark(self, text: str, matches: Iterable[tuple[int, int]]) -> str:
        pieces: list[str] = []
        position = 0
        for start, end in matches:
            pieces += styled(text[position:start]), styled(text[start:end], "red", "bold")
            position = end
        return "".join(pieces) + styled(text[position:])


class Reader(msgspec.Struct, frozen=True):
    projects: Projects
    as_json: bool

    def answer(self, tool: Tool[A, R], arguments: A, *, highlights: bool = False) -> None:
        """Runs a tool with no cap on size or time, and prints its result."""
        highlights = highlights or on_terminal()
        context = Context(projects=self.projects, capped=False, highlights=highlights, spell=_spell)
        result = answer(tool, context, checked_arguments(arguments))
        if self.as_json:
            print_json(result)
            return
        if result.project and (self.projects.several or self.projects.hides_library):
            remark(f"[{result.project}]")
        if result.preface:
            remark(result.preface)
        style = Terminal() if on_terminal() else PLAIN
        try:
            print_lines(tool.show(result, style) if tool.show else [style.paint(tool.render(result))])
        except SourcebookError as error:  # a streamed search finds out late that it is empty
            say_where(error, context, arguments)
            raise
        if result.notice:
            import shlex

            remark(result.notice.render(lambda name, value: f"{_spell(name)} {shlex.quote(str(value))}"))


def open_projects(indexes: Sequence[str], project: str = "") -> Projects:
    """Inside a project, a bare name means the version that is installed there."""
    names = [
        index for index in indexes if "@" not in index[1:] and not os.path.exists(os.path.expanduser(index))
    ]
    if names or not (indexes or holds_bundle(DEFAULT_FOLDER)):
        from sourcebook_indexer.library.installed import loader_inside

        projects = loader_inside(Path.cwd(), indexes, names, remark, on_use=bool(project)).projects
    else:
        projects = Loader(indexes, remark, on_use=bool(project)).projects
    projects.chosen_with = _spell("project")
    return projects


def _spell(name: str) -> str:
    return f"`sourcebook {TOOLS[name].command}`" if name in TOOLS else f"--{name.replace('_', '-')}"


def command_for(tool: Tool[Any, Any]) -> Subcommand:
    def run(*operands: str, as_json: bool, indexes: Sequence[str] | None = None, **typed: Any) -> None:
        projects = Projects([]) if indexes is None else open_projects(indexes, typed["project"])
        typed |= zip(_operand_names(tool), operands, strict=False)
        Reader(projects, as_json).answer(tool, typed_arguments(tool, typed))

    return tool_command(tool)(run)


def tool_command(
    tool: Tool[A, Any], *more: Option, without: Collection[str] = ()
) -> Callable[[Callable[..., None]], Subcommand]:
    """Makes a command of a function. Each of the tool's arguments that is no operand becomes an option."""
    assert tool.command
    taken = {*without, *_operand_names(tool)}
    fields = {name: field for name, field in fields_of(tool.arguments).items() if name not in taken}
    shared = [INDEX, PROJECT, JSON] if fields.pop("project", None) else [JSON]
    own = (_option(name, field, tool.command.spellings.get(name, "")) for name, field in fields.items())
    return command(tool.command.operands, *more, *own, *shared, help=tool.command.help)


def _operand_names(tool: Tool[A, Any]) -> list[str]:
    assert tool.command
    called = {spelling: name for name, spelling in tool.command.spellings.items()}
    words = (operand.strip("[].") for operand in tool.command.operands.split())
    return [called.get(word, word.lower()) for word in words]


def _option(name: str, field: Field, spellings: str) -> Option:
    spellings, description = f"{spellings} {_spell(name)}", f"{field.meta.description}."
    if field.kind is int:
        least = 1 if field.meta.ge is None else int(field.meta.ge)
        return Option(spellings, description, "N", convert=whole_number(least))
    return Option(spellings, description, "" if field.kind is bool else "TEXT")


def typed_arguments(tool: Tool[A, Any], typed: dict[str, Any]) -> A:
    fields, values = fields_of(tool.arguments), {}
    if "offset" in fields and "limit" in fields and fields["limit"].default:
        # The size of a page is for a model's sake.
        values["limit"] = sys.maxsize
    for name, value in typed.items():
        if value is not None:
            values[name] = min(value, sys.maxsize) if type(value) is int else value
    return tool.arguments(**values)
