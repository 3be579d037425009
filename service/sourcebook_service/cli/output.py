"""Writes answers: styled on a terminal, plain in a pipe. Indexed text never drives the terminal."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

import msgspec

from sourcebook_indexer.base.platform import is_closed_pipe, stdout_is_terminal

CONTROL_CHARACTERS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
LOOKS = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36}


@cache
def on_terminal() -> bool:
    return stdout_is_terminal()


def inert(text: str) -> str:
    return re.sub(CONTROL_CHARACTERS, lambda found: ascii(found[0])[1:-1], text)


def styled(text: str, *looks: str) -> str:
    """`text` made safe to print, with some of the `LOOKS`. Every piece of an answer passes through."""
    if not on_terminal():
        return text
    if not looks or os.environ.get("NO_COLOR"):
        return inert(text)
    return "".join(f"\x1b[{LOOKS[look]}m" for look in looks) + f"{inert(text)}\x1b[0m"


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)


def print_json(value: object) -> None:
    print_lines([msgspec.json.encode(value).decode()])


def remark(message: object) -> None:
    """A message for the person, on standard error, so that a pipe carries only the answer."""
    sys.stdout.flush()
    print(inert(str(message)), file=sys.stderr)


@contextmanager
def until_reader_leaves() -> Iterator[None]:
    """A closed pipe ends the block quietly. Nothing is left to write after it."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        if not is_closed_pipe(error):
            raise
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            # It would fail again, before a message and at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
