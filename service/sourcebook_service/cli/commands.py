"""Picks the subcommand, which is imported only when it runs, and turns its outcome into an exit status."""

from collections.abc import Sequence
from importlib import import_module

from sourcebook_indexer import __version__
from sourcebook_indexer.base.errors import NotFound, SourcebookError, did_you_mean, quoted
from sourcebook_service.cli.command import HELP_COLUMNS, Subcommand, UsageError
from sourcebook_service.cli.output import print_lines, remark, until_reader_leaves
from sourcebook_service.tools import TOOLS

WRITTEN_COMMANDS = {
    "index": "index",
    "serve": "serve",
    "connect": "connect",
    "grep": "grep",
    "changes": "changes",
    "check": "check",
    "list": "library",
    "info": "library",
    "remove": "library",
}
"""The command `name` is `name_command` in its module. The others are made from their tools."""
TOOL_COMMANDS = {tool.command: tool for tool in TOOLS.values()}
COMMANDS = sorted(WRITTEN_COMMANDS | TOOL_COMMANDS)

USAGE = "sourcebook [OPTIONS] COMMAND [ARGS]..."
HELP = f"""Usage: {USAGE}

  Search a project's documentation and the source of the very same version.

Options:
  --version   Show the version and exit.
  -h, --help  Show this message and exit.

Commands:"""

NOTHING_FOUND, FAILED, INTERRUPTED = 1, 2, 130


def run(words: Sequence[str]) -> int:
    if not words:
        remark(_help())
        return FAILED
    try:
        with until_reader_leaves():
            _run(words[0], words[1:])
    except (SourcebookError, OSError) as error:
        if isinstance(error, UsageError):
            remark(_usage(words[0]))
        remark(f"Error: {error}")
        return NOTHING_FOUND if isinstance(error, NotFound) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _run(name: str, words: Sequence[str]) -> None:
    if name in COMMANDS:
        load_command(name).invoke(name, words)
    elif name == "--version":
        print_lines([f"sourcebook, version {__version__}"])
    elif name in ("-h", "--help"):
        print_lines([_help()])
    elif name.startswith("-"):
        raise UsageError(f"no option {quoted(name)}. A command's options go after its name.")
    else:
        raise UsageError(f"no command {quoted(name)}.{did_you_mean(name, COMMANDS)}")


def load_command(name: str) -> Subcommand:
    if name not in WRITTEN_COMMANDS:
        from sourcebook_service.cli.reading import command_for

        return command_for(TOOL_COMMANDS[name].load())
    command: Subcommand = getattr(import_module(f"{__package__}.{WRITTEN_COMMANDS[name]}"), f"{name}_command")
    return command


def _usage(name: str) -> str:
    usage, typed = (load_command(name).usage(name), f" {name}") if name in COMMANDS else (USAGE, "")
    return f"Usage: {usage}\nTry 'sourcebook{typed} --help' for help.\n"


def _help() -> str:
    from textwrap import fill

    width = max(map(len, COMMANDS)) + 4
    rows = (
        fill(
            load_command(name).help.partition(". ")[0].partition("\n")[0].removesuffix(".") + ".",
            HELP_COLUMNS,
            initial_indent=f"  {name}".ljust(width),
            subsequent_indent=" " * width,
        )
        for name in COMMANDS
    )
    return "\n".join([HELP, *rows])
