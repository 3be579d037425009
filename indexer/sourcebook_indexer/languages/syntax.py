"""Syntax trees, and the text that their nodes stand for."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from sourcebook_indexer.base.regex import lazy_regex

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_VALUE_BYTES = 240
MAX_BYTES_BEFORE_NAME = 400
COMMENT_MARK = lazy_regex(rb"#|/[/*]")
NESTING = lazy_regex(rb"""[(\[{<"'#/]""")
CLOSED_UP = [("( ", "("), ("[ ", "["), (" )", ")"), (" ]", "]"), (",)", ")"), (",]", "]"), (", }", " }")]
TYPE_ARGUMENTS_SPACE = lazy_regex(r"(?<=\w<) |,? (?=>\()|,(?= >)")
DOTTED_NAME = lazy_regex(r"[\w$]+(?:(?:\.|::|\\)[\w$]+)*")


class SourceText:
    def __init__(self, source: bytes) -> None:
        self.source = source

    def text(self, node: Node | None) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def one_line(self, node: Node, start: int, end: int) -> str:
        """A span of the node's text without comments, as if written on one line."""
        text = self.source[start:end].decode(errors="ignore")
        if "/" in text or "#" in text:
            text = self._without_comments(node, start, end)
        if "\n" not in text:
            return " ".join(text.split())
        text = " ".join(text.replace("\\\n", " ").split())
        for broken, whole in CLOSED_UP:
            text = text.replace(broken, whole)
        return TYPE_ARGUMENTS_SPACE.sub("", text) if "< " in text else text

    def items(self, node: Node) -> list[str]:
        """What the commas part in a bracketed list."""
        start, end = node.start_byte, node.end_byte
        if self.source.startswith(b"(", start):
            start, end = start + 1, end - 1
        if NESTING.search(self.source, start, end):
            commas = [child.start_byte for child in node.children if child.type == ","]
            spans = zip([start, *(comma + 1 for comma in commas)], [*commas, end], strict=True)
            items = [self.one_line(node, *span) for span in spans]
        else:
            items = " ".join(self.source[start:end].decode(errors="replace").split()).split(",")
        return [stripped for item in items if (stripped := item.strip())]

    def dotted_names(self, nodes: Iterable[Node]) -> tuple[str, ...]:
        """The name with which each node starts, such as a base without its type arguments."""
        found = (DOTTED_NAME.search(self.text(node)) for node in nodes if not node.type.endswith("comment"))
        return tuple(re.sub(r"::|\\", ".", name[0]) for name in found if name)

    def signature(self, node: Node, start: int, name: Node, body: Node | None, is_callable: bool) -> str:
        head, end, cut = "", node.end_byte, ""
        if name.start_byte - start > MAX_BYTES_BEFORE_NAME:
            start = name.start_byte  # The other names of a long list would crowd this one out.
        if body and body.end_byte <= name.start_byte:
            head, start = self.one_line(node, node.start_byte, body.start_byte) + " {…} ", body.end_byte
        elif body:
            end = body.start_byte
        if not is_callable and end - name.end_byte > MAX_VALUE_BYTES * (4 if body else 1):
            limit = name.end_byte + MAX_VALUE_BYTES
            line_end = self.source.find(b"\n", name.end_byte, limit)
            end, cut = limit if line_end < 0 else line_end, "…"
        text = head + self.one_line(node, start, end)
        return text + cut if cut else text.rstrip(" ;,:=\\")

    def _without_comments(self, node: Node, start: int, end: int) -> str:
        pieces = []
        for mark in COMMENT_MARK.finditer(self.source, start, end):
            found = node.descendant_for_byte_range(mark.start(), mark.start() + 1)
            found = found.parent if found and not found.is_named else found
            if found and found.type.endswith("comment") and found.start_byte == mark.start():
                pieces.append(self.source[start : found.start_byte])
                start = found.end_byte
        return b" ".join([*pieces, self.source[start:end]]).decode(errors="ignore")


@cache
def parser_for(grammar: str) -> Parser:
    """`NAME` for the package `tree_sitter_NAME`, or `NAME:DIALECT`."""
    from tree_sitter import Language, Parser

    package, _, dialect = grammar.partition(":")
    module = importlib.import_module(f"tree_sitter_{package}")
    return Parser(Language(getattr(module, f"language_{dialect}" if dialect else "language")()))


def child_of_type(node: Node | None, *types: str) -> Node | None:
    return next((child for child in node.children if child.type in types), None) if node else None


def blanked(text: bytes) -> bytes:
    """Spaces, with the line ends where they were."""
    return re.sub(rb"[^\n]", b" ", text)
