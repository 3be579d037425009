"""Parses source with tree-sitter. A grammar is loaded when its language is first met."""

import importlib
import re
from functools import cache

from tree_sitter import Language, Node, Parser

FEED_BYTES = 16 * 1024
MAX_SIGNATURE_CHARACTERS = 2000


def parse(grammar: str, source: bytes) -> Node:
    """The root of the tree. Any bytes give one; what is not understood becomes an `ERROR` node."""
    parser = Parser(_language(grammar))
    # The parser holds the interpreter's lock. Feeding it in pieces lets other threads run in between.
    return parser.parse(lambda offset, _: source[offset : offset + FEED_BYTES]).root_node


@cache
def _language(grammar: str) -> Language:
    if grammar in ("typescript", "tsx"):
        return Language(getattr(importlib.import_module("tree_sitter_typescript"), f"language_{grammar}")())
    return Language(importlib.import_module(f"tree_sitter_{grammar}").language())


def text_of(source: bytes, node: Node | None) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""


def one_line(source: bytes, node: Node, end: int) -> str:
    """The node's text up to byte `end`, without comments, as if written on one line."""
    end = min(end, node.start_byte + MAX_SIGNATURE_CHARACTERS)
    text = source[node.start_byte : end]
    if b"\n" not in text:
        return text.decode(errors="ignore").strip()
    if re.search(rb"#|/[/*]", text):
        for comment in reversed(_comments(node, end)):
            text = text[: comment.start_byte - node.start_byte] + text[comment.end_byte - node.start_byte :]
    joined = " ".join(text.replace(b"\\\n", b" ").decode(errors="ignore").split())
    return re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", joined)


def _comments(node: Node, end: int) -> list[Node]:
    comments, pending = [], [node]
    while pending:
        node = pending.pop()
        if node.type.endswith("comment"):
            comments.append(node)
        else:
            pending += reversed([child for child in node.named_children if child.start_byte < end])
    return comments
