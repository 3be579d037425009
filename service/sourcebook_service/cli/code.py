"""`grep`, `read`, `find` and `ls`."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import click
import msgspec

from sourcebook_indexer.grep.syntax import escape
from sourcebook_service.cli.output import highlighted, on_terminal, styled
from sourcebook_service.cli.reading import Reader, reads_bundles
from sourcebook_service.tools.code import FIND, GREP, LS, READ
from sourcebook_service.tools.code.browse import FileLines, FindArguments, Listing, LsArguments, ReadArguments
from sourcebook_service.tools.code.grep import GrepArguments, Matches, grep, render_lines, stream_grep

Command = TypeVar("Command", bound=Callable[..., None])

POSITIVE = click.IntRange(1)


def paged(noun: str) -> Callable[[Command], Command]:
    limit = click.option(
        "--limit", type=POSITIVE, default=sys.maxsize, metavar="N", help=f"Show at most N {noun}."
    )
    offset = click.option("--offset", type=POSITIVE, default=1, metavar="N", help="Start at the Nth, from 1.")
    return lambda command: limit(offset(command))


@click.command()
@click.argument("operands", nargs=-1, metavar="PATTERN [PATH]")
@click.option(
    "-e",
    "--regexp",
    "patterns",
    multiple=True,
    metavar="PATTERN",
    help="A pattern, even one that starts with a dash. Repeatable.",
)
@click.option("-i", "--ignore-case", is_flag=True, help="Match either case.")
@click.option(
    "-F", "--fixed-strings", "--literal", "literal", is_flag=True, help="Take patterns as plain text."
)
@click.option("-w", "--word-regexp", "whole_word", is_flag=True, help="Match whole words only.")
@click.option(
    "-l", "--files-with-matches", "--files-only", "files_only", is_flag=True, help="Print only the paths."
)
@click.option(
    "-g",
    "--glob",
    "globs",
    multiple=True,
    metavar="GLOB",
    help="Only such files; !GLOB excludes. Repeatable.",
)
@click.option(
    "-C", "--context", type=click.IntRange(0), default=0, metavar="N", help="Show N lines around each match."
)
@click.option(
    "-n", "--line-number", is_flag=True, expose_value=False, help="Accepted; lines are always numbered."
)
@paged("matches")
@reads_bundles
def grep_command(
    reader: Reader,
    operands: tuple[str, ...],
    patterns: tuple[str, ...],
    globs: tuple[str, ...],
    literal: bool,
    whole_word: bool,
    **options: Any,
) -> None:
    """Search the source, then the documents, for an RE2 pattern."""
    patterns, paths = (patterns, operands) if patterns else (operands[:1], operands[1:])
    if not patterns:
        raise click.UsageError("Missing argument 'PATTERN'.")
    if len(paths) > 1:
        raise click.UsageError(
            "Give one PATH. Quote a pattern that has spaces, and pick files with -g 'GLOB'."
        )
    pattern = patterns[0]
    if len(patterns) > 1:
        pattern, literal = "|".join(f"(?:{escape(one) if literal else one})" for one in patterns), False
    arguments = GrepArguments(
        pattern=pattern, path="".join(paths), glob="\n".join(globs), literal=literal, **options
    )
    # Streamed, so that the first lines come at once and a closed pipe ends the search.
    run = partial(
        grep if reader.as_json else stream_grep,
        highlight=reader.as_json or on_terminal(),
        whole_word=whole_word,
    )
    show = partial(_under_headings, with_gaps=arguments.context > 0) if on_terminal() else render_lines
    reader.answer(msgspec.structs.replace(GREP, run=run), arguments, show)


def _under_headings(result: Matches, *, with_gaps: bool) -> Iterator[str]:
    path, following = None, 0
    for line in result.lines:
        if line.path != path:
            if path and not result.files_only:
                yield ""
            yield styled(line.path, fg="magenta")
        elif with_gaps and line.line != following:
            yield "--"
        path, following = line.path, line.line + 1
        if not result.files_only:
            number = styled(str(line.line), fg="green")
            yield f"{number}{':' if line.is_match else '-'} {highlighted(line.text, line.highlights)}"


@click.command()
@click.argument("path")
@paged("lines")
@click.option(
    "--column", type=POSITIVE, default=1, metavar="N", help="Start the first line at its Nth character."
)
@reads_bundles
def read_command(reader: Reader, **options: Any) -> None:
    """Print a file of the snapshot, with line numbers."""
    reader.answer(READ, ReadArguments(**options), _numbered if on_terminal() else None)


def _numbered(result: FileLines) -> Iterator[str]:
    yield styled(result.link or result.path, fg="magenta")
    width = len(f"L{result.total_lines}")
    for line in result.lines:
        yield f"{styled(f'L{line.number}'.rjust(width), fg='green')}: {styled(line.text)}"


@click.command()
@click.argument("pattern", metavar="GLOB")
@click.argument("path", default="")
@paged("paths")
@reads_bundles
def find_command(reader: Reader, **options: Any) -> None:
    """List the files that match a glob. One without a / matches the name at any depth."""
    reader.answer(FIND, FindArguments(**options), _entries)


@click.command()
@click.argument("path", default="")
@paged("entries")
@reads_bundles
def ls_command(reader: Reader, **options: Any) -> None:
    """List a folder of the snapshot."""
    reader.answer(LS, LsArguments(**options), _entries)


def _entries(result: Listing) -> Iterator[str]:
    return (
        styled(entry, fg="blue", bold=True) if entry.endswith("/") else styled(entry)
        for entry in result.entries
    )
