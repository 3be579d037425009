"""The `sourcebook` command. Each subcommand is imported only when it runs."""

import io
import os
import resource
import sys
from pkgutil import resolve_name

import click

from sourcebook_indexer import __version__
from sourcebook_indexer.base.errors import NotFound, SourcebookError, did_you_mean, quoted
from sourcebook_service.cli.output import remark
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
"""The command `name` is the function `name_command` of its module. The others are made from their tools."""
TOOL_COMMANDS = {tool.command: tool for tool in TOOLS.values()}
COMMANDS = sorted(WRITTEN_COMMANDS | TOOL_COMMANDS)

NOTHING_FOUND, FAILED, INTERRUPTED = 1, 2, 130
OPEN_FILES = 8192


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            ctx.fail(f"no command {quoted(cmd_name)}.{did_you_mean(cmd_name, COMMANDS)}")
        if cmd_name not in WRITTEN_COMMANDS:
            from sourcebook_service.cli.reading import command_for

            return command_for(TOOL_COMMANDS[cmd_name].load())
        command: click.Command = resolve_name(f"{__name__}.{WRITTEN_COMMANDS[cmd_name]}:{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes again as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (SourcebookError, OSError) as error:
            remark(f"Error: {error}")
            ctx.exit(NOTHING_FOUND if isinstance(error, NotFound) else FAILED)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="sourcebook")
def sourcebook() -> None:
    """Search a project's documentation and the source of the very same version."""


def main() -> None:
    # Starting numpy's pool of threads takes longer than a search, and nothing here gains from it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Each large file of an open bundle holds a descriptor, and macOS starts with room for 256.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(hard, OPEN_FILES), hard))
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            # It was closed. The next file or socket opened would get its number, and what is written to it.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sourcebook()
