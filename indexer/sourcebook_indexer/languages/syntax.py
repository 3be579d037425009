"""Parses source with tree-sitter, which is safe only under `parsing`. Grammars load when first needed."""

import importlib
import re
from functools import cache

from tree_sitter import Language, Node, Parser

MAX_LINE_BYTES = 4000
COMMENT_MARK = re.compile(rb"#|/[/*]")


def parse(grammar: str, source: bytes) -> Node:
    """The root of the tree. Any bytes give one; what is not understood becomes an `ERROR` node."""
    return Parser(_language(grammar)).parse(source).root_node


@cache
def _language(grammar: str) -> Language:
    if grammar in ("typescript", "tsx"):
        return Language(getattr(importlib.import_module("tree_sitter_typescript"), f"language_{grammar}")())
    return Language(importlib.import_module(f"tree_sitter_{grammar}").language())


def text_of(source: bytes, node: Node | None) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""


def one_line(source: bytes, node: Node, end: int, start: int = 0) -> str:
    """The node's text up to byte `end`, without comments, as if written on one line."""
    start = max(start, node.start_byte)
    end = min(end, start + MAX_LINE_BYTES)
    text = source[start:end]
    if b"\n" not in text:
        return text.decode(errors="ignore").strip()
    for comment in reversed(_comments(source, node, start, end)):
        text = text[: comment.start_byte - start] + text[comment.end_byte - start :]
    joined = " ".join(text.replace(b"\\\n", b" ").decode(errors="ignore").split())
    return re.sub(r"(?<=[(\[]) |,? (?=[)\]])|,(?= \})", "", joined)


def _comments(source: bytes, node: Node, start: int, end: int) -> list[Node]:
    comments: list[Node] = []
    for mark in COMMENT_MARK.finditer(source, start, end):
        found = node.descendant_for_byte_range(mark.start(), mark.start() + 1)
        found = found.parent if found and not found.is_named else found
        if found and found.type.endswith("comment") and found.start_byte == mark.start():
            comments.append(found)
    return comments
