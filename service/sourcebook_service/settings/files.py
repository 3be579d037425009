"""Reads configuration files. A parser's own message is never passed on, since it may quote a secret."""

import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.settings.values import MAX_DEPTH, TOO_DEEP, Value, plain

MAX_FILE_BYTES = 2 * 1024 * 1024

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*"?)|//.*|/\*(?s:.*?)(?:\*/|\Z)')
_STRING_OR_FINAL_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*"?)|,(?=\s*[]}])')
_LONG_DOTTED_KEY = re.compile(rf"""^[ \t[]*+(?:[\w"' -]++\.){{{MAX_DEPTH + 1}}}""", re.MULTILINE)


@contextmanager
def blaming(subject: object) -> Iterator[None]:
    """Says which configuration a fault is in."""
    try:
        yield
    except SourcebookError as error:
        raise SourcebookError(f"cannot use {subject}: {error}") from None


def read_bytes(path: Path) -> bytes:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise SourcebookError("it is not a regular file. Name the configuration file itself.")
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SourcebookError(f"{error.strerror}. Check the path and its permissions.") from None
    if len(data) > MAX_FILE_BYTES:
        raise SourcebookError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB. Name a smaller file.")
    return data


def text_of(data: bytes) -> str:
    # Here and below: a server with no file to read should not wait for these libraries.
    from sourcebook_indexer.base.text import decode

    return decode(data) if data else ""


def yaml_of(text: str, *, typed: bool = True) -> Value:
    from sourcebook_service.settings.yaml_reader import read_yaml

    return read_yaml(text, typed=typed)


def parse(data: bytes, suffix: str) -> Value:
    """An application's configuration: JSON or TOML by its suffix, else YAML."""
    text = text_of(data)
    try:
        match suffix.lower():
            case ".json" | ".jsonc":
                value = plain(json.loads(_without_comments(text)))
            case ".toml":
                value = plain(_read_toml(text))
            case _:
                value = yaml_of(text)
    except RecursionError:
        raise SourcebookError(TOO_DEEP) from None
    except ValueError as error:
        found = re.search(r"line (\d+),? column (\d+)[^'\"]*$", str(error))
        place = f" at line {found[1]}, column {found[2]}" if found else ""
        raise SourcebookError(f"it is not valid {suffix[1:].upper()}{place}. Check its syntax.") from None
    # YAML reads a key file or a `.env` file as one long text, in which names and values run together.
    if not isinstance(value, dict | list):
        raise SourcebookError("it holds no settings. It must be a YAML, JSON or TOML mapping.")
    return value


def _without_comments(text: str) -> str:
    """Many programs allow comments and a final comma in their JSON. Lines and columns are kept."""
    for extra in (_STRING_OR_COMMENT, _STRING_OR_FINAL_COMMA):
        text = extra.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
    return text


def _read_toml(text: str) -> object:
    import tomllib

    # tomllib's memory grows with the square of a dotted key's length.
    if _LONG_DOTTED_KEY.search(text):
        raise RecursionError
    return tomllib.loads(text)
