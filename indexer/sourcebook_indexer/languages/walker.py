"""Walks a syntax tree for its definitions, entering only the nodes that can hold one."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tree_sitter import Node

from sourcebook_indexer.languages.model import Definition, Kind
from sourcebook_indexer.languages.syntax import one_line, text_of

MAX_SIGNATURE_CHARACTERS = 240


class Place(NamedTuple):
    scope: tuple[str, ...] = ()
    depth: int = 0
    inside: Kind = "module"


Rule = Callable[["Walker", Node, Place], None]


class Walker:
    def __init__(self, source: bytes, rules: Mapping[str, Rule]) -> None:
        self.source = source
        self._rules = rules
        self._found: list[tuple[int, Definition]] = []
        self._pending: list[tuple[Node, Place]] = []

    def walk(self, root: Node) -> list[Definition]:
        self.enter(root, Place())
        while self._pending:
            node, place = self._pending.pop()
            self._rules[node.type](self, node, place)
        return [definition for _, definition in sorted(self._found, key=lambda found: found[0])]

    def enter(self, node: Node | None, place: Place) -> None:
        """Applies the rules to the node's children. As a rule itself, it marks a mere container."""
        if node:
            self._pending += [(child, place) for child in node.named_children if child.type in self._rules]

    def enter_node(self, node: Node | None, place: Place) -> None:
        """Applies the rules to the node itself."""
        if node and node.type in self._rules:
            self._pending.append((node, place))

    def text(self, node: Node | None) -> str:
        return text_of(self.source, node)

    def define(
        self,
        name: Node,
        kind: Kind,
        node: Node,
        place: Place,
        body: Node | None = None,
        declaration: bool = False,
    ) -> Place:
        """Records `node`, whose signature ends where `body` starts. Returns the place of its members."""
        if name.start_byte == name.end_byte:
            return place  # The parser made it up to get past an error.
        if place.inside in ("class", "type"):
            kind = "method" if kind == "function" else "field" if kind == "variable" else kind
        definition = Definition(
            line=name.start_point[0] + 1,
            name=self.text(name).strip("\"'#"),
            scope=place.scope,
            kind=kind,
            signature=self._signature(node, name, body),
            depth=place.depth,
            declaration=declaration,
        )
        self._found.append((name.start_byte, definition))
        return Place((*place.scope, definition.name), place.depth + 1, kind)

    def _signature(self, node: Node, name: Node, body: Node | None) -> str:
        source, start, head = self.source, node.start_byte, ""
        type_node = node.child_by_field_name("type")
        type_body = type_node and type_node.child_by_field_name("body")
        if type_body and type_body.end_byte <= name.start_byte:
            head, start = one_line(source, node, type_body.start_byte) + " {…} ", type_body.end_byte
        nearest = name.start_byte - MAX_SIGNATURE_CHARACTERS // 2
        if start < nearest or source.startswith(b"@", start):
            # Annotations, or the other names of a long list, would crowd the name out.
            line_start = source.rfind(b"\n", max(start, nearest), name.start_byte) + 1
            start = line_start or (start if start >= nearest else name.start_byte)
        text = " ".join((head + one_line(source, node, self._signature_end(node, name, body), start)).split())
        text = text.rstrip(" ;,:\\" if "=" in text else " ;,:{\\")
        return text if len(text) <= MAX_SIGNATURE_CHARACTERS else text[:MAX_SIGNATURE_CHARACTERS] + "…"

    def _signature_end(self, node: Node, name: Node, body: Node | None) -> int:
        """A long value is cut at the end of the name's line; parameters are not."""
        if body and body.start_byte >= name.end_byte:
            return body.start_byte
        line_end = self.source.find(b"\n", name.end_byte, node.end_byte)
        has_parameters = self.source.startswith((b"(", b"<", b")"), name.end_byte)
        return node.end_byte if line_end < 0 or has_parameters else line_end


def named(kind: Kind, *, has_members: bool = False, field: str = "name", declaration: bool = False) -> Rule:
    """The rule for a node that defines the names in one of its fields."""

    def rule(walker: Walker, node: Node, place: Place) -> None:
        body = node.child_by_field_name("body")
        for name in node.children_by_field_name(field):
            if name.is_named:
                inner = walker.define(name, kind, node, place, body, declaration)
                walker.enter(body if has_members else None, inner)

    return rule


def containers(*node_types: str) -> dict[str, Rule]:
    return dict.fromkeys((*node_types, "ERROR"), Walker.enter)
