"""Writes answers: styled on a terminal, plain in a pipe. Indexed text never drives the terminal."""

import os
import re
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

import click
import msgspec

CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@cache
def on_terminal() -> bool:
    return sys.stdout.isatty()


def inert(text: str) -> str:
    return CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def styled(text: str, **style: Any) -> str:
    """`text` made safe to print, in a style of `click.style`. Every piece of an answer passes through."""
    if not on_terminal():
        return text
    return click.style(inert(text), **style) if style and not os.environ.get("NO_COLOR") else inert(text)


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)


def print_json(value: object) -> None:
    print_lines([msgspec.json.encode(value).decode()])


def remark(message: object) -> None:
    """A message for the person, on standard error, so that a pipe carries only the answer."""
    sys.stdout.flush()
    print(inert(str(message)), file=sys.stderr)
