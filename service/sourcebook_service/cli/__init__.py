"""The `sourcebook` command. Each subcommand is imported only when it runs."""

import importlib
import io
import os
import resource
import sys

import click

from sourcebook_indexer import __version__
from sourcebook_indexer.base.errors import NotFound, SourcebookError, did_you_mean, quoted
from sourcebook_service.cli.output import remark

COMMAND_MODULES = {
    "index": "index",
    "serve": "serve",
    "connect": "connect",
    "search": "docs",
    "docs": "docs",
    "get": "docs",
    "schema": "schema",
    "grep": "code",
    "find": "code",
    "read": "code",
    "ls": "code",
    "symbols": "symbols",
    "now": "clock",
    "list": "library",
    "info": "library",
    "remove": "library",
}
"""The command `name` is the function `name_command` of its module."""

TOOL_COMMANDS = {
    "docs__list_docs": "docs",
    "docs__search_docs": "search",
    "docs__get_doc": "get",
    "docs__get_config_schema": "schema",
    "docs__list_projects": "list",
    "code__grep": "grep",
    "code__read": "read",
    "code__find": "find",
    "code__ls": "ls",
    "code__symbols": "symbols",
    "sys__now": "now",
}

NOTHING_FOUND, FAILED, INTERRUPTED = 1, 2, 130
OPEN_FILES = 8192


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMAND_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMAND_MODULES:
            ctx.fail(f"no command {quoted(cmd_name)}.{did_you_mean(cmd_name, COMMAND_MODULES)}")
        module = importlib.import_module(f"{__name__}.{COMMAND_MODULES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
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
