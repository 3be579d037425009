"""How a command is declared, and how its words are read."""

import optparse
import os
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from sourcebook_indexer.base.errors import SourcebookError, did_you_mean, quoted

HELP_COLUMNS = 80


class UsageError(SourcebookError):
    """Shown with the command's usage."""


class Option(msgspec.Struct, frozen=True):
    spellings: str
    """As in `-g --glob`."""
    help: str
    value: str = ""
    """What the help calls its value. A switch has none."""
    name: str = ""
    """The function's parameter, if the last spelling does not name it."""
    convert: Callable[[str], object] = str
    """Raises `ValueError`, with the end of a sentence that starts with the value."""
    default: Any = None
    """A tuple makes the option repeatable."""
    implied: str = ""
    """The value when none follows, if it may be left out."""

    @property
    def parameter(self) -> str:
        return self.name or self.spellings.rpartition("--")[2].replace("-", "_")

    def read(self, typed: list[str] | None) -> object:
        if not self.value:
            return bool(typed)
        try:
            values = tuple(map(self.convert, typed or ()))
        except ValueError as error:
            raise UsageError(f"{self.spellings.split()[-1]} {error}.") from None
        return self.default if not values else values if isinstance(self.default, tuple) else values[-1]


HELP = Option("-h --help", "Show this message and exit.")


class Subcommand(msgspec.Struct, frozen=True):
    run: Callable[..., None]
    """Takes the operands in order, and the options by name."""
    operands: str
    """As in `NAME [PATH]`. `QUERY...` takes all the words, even those that look like unknown options."""
    options: Sequence[Option]
    help: str
    counts_operands: bool = True

    def invoke(self, name: str, words: Sequence[str]) -> None:
        parser = _Parser(self.usage(name), [*self.options, HELP])
        found, operands = parser.parse_args(list(self._disambiguated(words)))
        if found.help:
            print(f"{parser.get_usage()}\n{paragraphs(self.help)}\n\n{parser.format_option_help()}", end="")
            return
        values = {option.parameter: option.read(getattr(found, option.parameter)) for option in self.options}
        self.run(*(self._counted(operands) if self.counts_operands else operands), **values)

    def usage(self, name: str) -> str:
        return f"sourcebook {name} [OPTIONS] {self.operands}".rstrip()

    def _disambiguated(self, words: Sequence[str]) -> Iterator[str]:
        """optparse has no optional values, and would find `-n o-error` in a query's `-Wno-error`."""
        known = {spelling: each for each in (*self.options, HELP) for spelling in each.spellings.split()}
        for word, following in pairwise([*words, "-"]):
            spelling = word.partition("=")[0] if word.startswith("--") else word[:2]
            if word in known and known[word].implied and following.startswith("-"):
                yield f"{word}={known[word].implied}"
            elif self.operands.endswith("...") and word.startswith("-") and spelling not in (*known, "--"):
                yield f" {word}"  # with a space before it, it is no option
            else:
                yield word

    def _counted(self, operands: list[str]) -> list[str]:
        names = self.operands.split()
        if missing := [name for name in names[len(operands) :] if "[" not in name]:
            raise UsageError(f"{missing[0].strip('.')} is missing.")
        if self.operands.endswith("..."):
            return [" ".join(map(str.strip, operands))]
        if len(operands) > len(names):
            raise UsageError(f"{quoted(operands[len(names)])} is one word too many. Quote what has spaces.")
        return operands


class _Parser(optparse.OptionParser):
    """argparse cannot take `-e -x`, and importing click would add a third to a short command."""

    def __init__(self, usage: str, options: Iterable[Option]) -> None:
        formatter = optparse.IndentedHelpFormatter(max_help_position=32, width=HELP_COLUMNS)
        super().__init__(usage, formatter=formatter, add_help_option=False)
        for each in options:
            self.add_option(
                *each.spellings.split(),
                dest=each.parameter,
                action="append" if each.value else "store_true",
                metavar=each.value,
                help=each.help,
            )

    def _match_long_opt(self, opt: str) -> str:
        """Only in full, so that a new option never changes what an old script means."""
        if opt not in self._long_opt:
            raise UsageError(f"no option {quoted(opt)}.{did_you_mean(opt, self._long_opt)}")
        return opt

    def error(self, msg: str) -> NoReturn:
        raise UsageError(f"{msg}.")


def command(operands: str, *options: Option, help: str = "") -> Callable[[Callable[..., None]], Subcommand]:
    """Declares a function as a command. Its docstring is the help."""
    return lambda run: Subcommand(run, operands, options, help or run.__doc__ or "")


def paragraphs(text: str) -> str:
    lines = (" ".join(paragraph.split()) for paragraph in text.split("\n\n"))
    return textwrap.indent("\n\n".join(textwrap.fill(line, HELP_COLUMNS - 2) for line in lines), "  ")


def whole_number(least: int, most: float = float("inf")) -> Callable[[str], int]:
    def convert(typed: str) -> int:
        try:
            if least <= (number := int(typed)) <= most:
                return number
        except ValueError:
            pass
        span = f"from {least} to {most}" if isinstance(most, int) else f"of at least {least}"
        raise ValueError(f"takes a whole number {span}, not {quoted(typed)}")

    return convert


def file_path(typed: str) -> Path:
    if os.path.isdir(typed):
        raise ValueError(f"takes a file, and {quoted(typed)} is a folder")
    return Path(typed)


def folder_path(typed: str) -> Path:
    if os.path.isfile(typed):
        raise ValueError(f"takes a folder, and {quoted(typed)} is a file")
    return Path(typed)


def existing(convert: Callable[[str], Path]) -> Callable[[str], Path]:
    def checked(typed: str) -> Path:
        if not os.path.exists(typed):
            raise ValueError(f"names {quoted(typed)}, which does not exist")
        return convert(typed)

    return checked
