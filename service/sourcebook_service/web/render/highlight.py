"""Colours code with Pygments, within a limit of processor time."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from html import escape

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename, get_lexer_by_name
from pygments.token import Comment, Generic, Keyword, Literal, Name, Number, Operator, String, _TokenType
from pygments.util import ClassNotFound

from sourcebook_indexer.base.platform import tick

SECONDS = 1.0
TICK_SECONDS = 0.02

# A token takes the class of its nearest listed ancestor. The file view looks up those of class "name".
CLASSES: dict[_TokenType, str] = {
    Comment: "comment",
    Comment.Preproc: "keyword",
    Comment.PreprocFile: "string",
    Generic.Deleted: "deleted",
    Generic.Heading: "constant",
    Generic.Inserted: "tag",
    Generic.Prompt: "comment",
    Generic.Subheading: "constant",
    Keyword: "keyword",
    Keyword.Constant: "constant",
    Keyword.Type: "constant",
    Literal.Date: "constant",
    Name: "name",
    Name.Attribute: "name constant",
    Name.Builtin: "name constant",
    Name.Class: "name title",
    Name.Constant: "name constant",
    Name.Decorator: "name title",
    Name.Exception: "name title",
    Name.Function: "name title",
    Name.Tag: "name tag",
    Number: "constant",
    Operator.Word: "keyword",
    String: "string",
}
# Names that documentation sites know and Pygments does not.
LANGUAGES = {"cjs": "js", "jsonc": "json", "mdx": "md", "mjs": "js", "svelte": "html", "yml": "yaml"}


class TooSlow(BaseException):
    """Not an `Exception`, which a lexer might swallow."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """A signal is the one thing that stops a regular expression."""
    deadline = time.process_time() + seconds

    def check(*_: object) -> None:
        nonlocal deadline
        if time.process_time() > deadline:
            deadline = math.inf
            raise TooSlow

    stop_ticking = tick(check, TICK_SECONDS)
    try:
        yield
    finally:
        deadline = math.inf
        stop_ticking()


@lru_cache(256)
def lexer_for_language(language: str) -> Lexer:
    try:
        return get_lexer_by_name(LANGUAGES.get(language, language), stripnl=False)
    except ClassNotFound:
        return get_lexer_by_name("text", stripnl=False)


def lexer_for_file(path: str) -> Lexer:
    found = find_lexer_class_for_filename(path)
    return lexer_for_language(
        found.aliases[0] if found and found.aliases else path.rpartition(".")[2].lower()
    )


def coloured_lines(lines: list[str], lexer: Lexer) -> Iterator[str]:
    """The HTML of each line. It ends early if the lexer loses or changes text, as a few do."""
    for line, tokens in zip(lines, _by_line(lexer.get_tokens("\n".join(lines) + "\n")), strict=False):
        if "".join(text for _, text in tokens) != line:
            return
        yield "".join(_span(kind, text) for kind, text in tokens)


def completed(coloured: list[str], lines: list[str]) -> str:
    """`coloured`, then the rest of `lines` without colour."""
    return "\n".join(coloured + [escape(line, quote=False) for line in lines[len(coloured) :]])


class Highlighter:
    """For the code blocks of one text, which share the time limit."""

    def __init__(self) -> None:
        self._seconds = SECONDS

    def html(self, code: str, language: str) -> str:
        lines, lexer = code.removesuffix("\n").split("\n"), lexer_for_language(language)
        coloured: list[str] = []
        if self._seconds > 0:
            started = time.process_time()
            take(coloured, coloured_lines(lines, lexer), self._seconds)
            self._seconds -= time.process_time() - started
        return completed(coloured, lines)


def take(coloured: list[str], more: Iterable[str], seconds: float) -> None:
    """Extends `coloured` as far as the lexer gets, in time and without failing."""
    try:
        with time_limit(seconds):
            coloured.extend(more)
    except (TooSlow, Exception):
        return


def _by_line(tokens: Iterable[tuple[_TokenType, str]]) -> Iterator[list[tuple[_TokenType, str]]]:
    line: list[tuple[_TokenType, str]] = []
    for kind, text in tokens:
        *ended, rest = text.split("\n")
        for part in ended:
            yield [*line, (kind, part)]
            line = []
        line.append((kind, rest))


def _span(kind: _TokenType, text: str) -> str:
    html, css_class = escape(text, quote=False), _css_class(kind)
    return f'<span class="{css_class}">{html}</span>' if css_class and text else html


@cache
def _css_class(kind: _TokenType) -> str:
    return next((CLASSES[ancestor] for ancestor in reversed(kind.split()) if ancestor in CLASSES), "")
