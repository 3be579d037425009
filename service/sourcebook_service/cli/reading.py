"""The commands that run a tool offline. Each is made from the tool's declaration."""

import os
import shlex
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import click
import msgspec

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.library.loader import DEFAULT_FOLDER, Loader
from sourcebook_indexer.library.projects import Projects
from sourcebook_indexer.store.manifest import holds_bundle
from sourcebook_service.cli.output import on_terminal, print_json, print_lines, remark, styled
from sourcebook_service.tools import TOOLS
from sourcebook_service.tools.answering import answer, say_where
from sourcebook_service.tools.arguments import Field, checked_arguments, fields_of
from sourcebook_service.tools.tool import PLAIN, A, Context, R, Style, Tool

ROLES: dict[str, dict[str, Any]] = {
    "": {},
    "place": {"fg": "magenta"},
    "number": {"fg": "green"},
    "project": {"fg": "cyan"},
    "heading": {"bold": True},
    "folder": {"fg": "blue", "bold": True},
    "aside": {"dim": True},
    "remark": {"fg": "yellow"},
}

index_option = click.option(
    "--index",
    "indexes",
    multiple=True,
    envvar="SOURCEBOOK_INDEX",
    type=click.Path(readable=False),
    metavar="BUNDLE",
    help="A folder, or NAME[@VERSION] in the library. Repeatable. Default: ./build, else the library.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
project_option = click.option(
    "-p", "--project", default="", metavar="NAME[@VERSION]", help="One of several projects."
)


class Terminal(Style):
    is_terminal = True

    def paint(self, text: str, role: str = "") -> str:
        return styled(text, **ROLES[role])

    def mark(self, text: str, matches: Iterable[tuple[int, int]]) -> str:
        pieces: list[str] = []
        position = 0
        for start, end in matches:
            pieces += styled(text[position:start]), styled(text[start:end], fg="red", bold=True)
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
            remark(result.notice.render(lambda name, value: f"{_spell(name)} {shlex.quote(str(value))}"))


def open_projects(indexes: Sequence[str]) -> Projects:
    """Inside a project, a bare name means the version that is installed there."""
    names = [
        index for index in indexes if "@" not in index[1:] and not os.path.exists(os.path.expanduser(index))
    ]
    if names or not (indexes or holds_bundle(DEFAULT_FOLDER)):
        from sourcebook_indexer.library.installed import loader_inside

        projects = loader_inside(Path.cwd(), indexes, names, remark).projects
    else:
        projects = Loader(indexes, remark).projects
    projects.chosen_with = _spell("project")
    return projects


def _spell(name: str) -> str:
    return f"`sourcebook {TOOLS[name].command}`" if name in TOOLS else f"--{name.replace('_', '-')}"


def command_for(tool: Tool[Any, Any]) -> click.Command:
    def run(as_json: bool, indexes: Sequence[str] | None = None, **typed: Any) -> None:
        projects = Projects([]) if indexes is None else open_projects(indexes)
        Reader(projects, as_json).answer(tool, typed_arguments(tool, typed))

    return tool_command(tool)(run)


def tool_command(
    tool: Tool[A, Any], *, without: Collection[str] = ()
) -> Callable[[Callable[..., None]], click.Command]:
    """Makes a command of a function, with a parameter for each of the tool's arguments."""
    command = tool.command
    assert command
    fields = {name: field for name, field in fields_of(tool.arguments).items() if name not in without}
    called = {spelling: name for name, spelling in command.spellings.items()}
    parameters: list[Callable[..., Any]] = []
    for operand in command.operands.split():
        word = operand.strip("[].")
        name = called.get(word, word.lower())
        count = -1 if "..." in operand else 1
        parameters.append(click.argument(name, metavar=operand, nargs=count, required="[" not in operand))
        del fields[name]
    reads_bundles = fields.pop("project", None)
    for name, field in fields.items():
        parameters.append(_option(name, field, command.spellings.get(name, "").split()))
    parameters += [index_option, project_option, json_option] if reads_bundles else [json_option]
    kind = WordsCommand if "..." in command.operands else click.Command

    def decorate(function: Callable[..., None]) -> click.Command:
        made = click.command(TOOLS[tool.name].command, cls=kind, help=command.help)(function)
        for add in parameters:
            add(made)
        return made

    return decorate


def _option(name: str, field: Field, spellings: list[str]) -> Callable[..., Any]:
    names, description = [*spellings, _spell(name), name], f"{field.meta.description}."
    if field.kind is int:
        least = 1 if field.meta.ge is None else int(field.meta.ge)
        return click.option(*names, type=click.IntRange(least), metavar="N", help=description)
    return click.option(*names, is_flag=field.kind is bool, help=description)


def typed_arguments(tool: Tool[A, Any], typed: dict[str, Any]) -> A:
    fields, values = fields_of(tool.arguments), {}
    if "offset" in fields and "limit" in fields and fields["limit"].default:
        # The size of a page is for a model's sake.
        values["limit"] = sys.maxsize
    for name, value in typed.items():
        if isinstance(value, tuple):
            value = " ".join(map(str.strip, value))
        if value is not None:
            values[name] = min(value, sys.maxsize) if type(value) is int else value
    return tool.arguments(**values)


class WordsCommand(click.Command):
    """Takes `-Wno-error` for a word, where click would find `-n o-error` inside it."""

    ignore_unknown_options = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = {name for parameter in self.get_params(ctx) for name in parameter.opts} | {"--"}
        # With a space before it, an argument is no option.
        return super().parse_args(
            ctx, [f" {arg}" if arg.startswith("-") and arg[:2] not in own else arg for arg in args]
        )
