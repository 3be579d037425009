"""What the commands that read bundles share: their options, and running a tool offline."""

import functools
import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import click
import msgspec

from sourcebook_indexer.library.projects import Projects
from sourcebook_indexer.library.shelf import Shelf
from sourcebook_service.cli import TOOL_COMMANDS
from sourcebook_service.cli.output import print_json, print_lines, remark, styled
from sourcebook_service.tools.arguments import checked_arguments
from sourcebook_service.tools.tool import Arguments, Context, Result, Tool

A = TypeVar("A", bound=Arguments)
R = TypeVar("R", bound=Result)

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


class Reader(msgspec.Struct, frozen=True):
    projects: Projects
    as_json: bool

    def answer(
        self, tool: Tool[A, R], arguments: A, show: Callable[[R], Iterable[str]] | None = None
    ) -> None:
        """Runs a tool with no size cap, and prints the lines of `show`, or else the tool's own text."""
        context = Context(projects=self.projects, capped=False, spell=_spell)
        result = tool.answer(context, checked_arguments(arguments))
        if self.as_json:
            print_json(result)
            return
        if result.project and context.projects.several:
            remark(f"[{result.project}]")
        print_lines(show(result) if show else [styled(tool.render(result))])
        if result.notice:
            remark(result.notice.render(lambda name, value: f"{_spell(name)} {shlex.quote(str(value))}"))


def reads_bundles(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `--index`, `--json` and `--project`. The command takes a `Reader` first, and `project` by name."""

    @index_option
    @click.option("-p", "--project", default="", metavar="NAME[@VERSION]", help="One of several projects.")
    @json_option
    @functools.wraps(command)
    def with_reader(indexes: tuple[str, ...], as_json: bool, **options: Any) -> None:
        command(Reader(open_projects(indexes), as_json), **options)

    return with_reader


def open_projects(indexes: Sequence[str]) -> Projects:
    projects = Shelf(indexes, remark).projects
    projects.chosen_with = _spell("project")
    return projects


def _spell(name: str) -> str:
    return f"`sourcebook {TOOL_COMMANDS[name]}`" if name in TOOL_COMMANDS else f"--{name.replace('_', '-')}"
