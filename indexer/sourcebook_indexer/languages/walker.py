"""Walks a syntax tree for its definitions, entering only the nodes that can hold one.

A language's walker has a method `on_TYPE` for each type of node that it reads. tree-sitter can hang or crash,
so a walker runs only in a child process.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, cast

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages import comments
from sourcebook_indexer.languages.model import Import, Kind, Parameter, ParsedFile, Symbol, Visibility
from sourcebook_indexer.languages.parameters import name_first
from sourcebook_indexer.languages.syntax import MAX_VALUE_BYTES, SourceText, parser_for

if TYPE_CHECKING:
    from tree_sitter import Node

ANNOTATIONS = {
    *("decorator", "attribute_item", "attribute_list", "annotation", "marker_annotation"),
    *("template_parameter_list", "annotated_expression"),
}
ACCESS = lazy_regex(r"\b(?:public|protected|internal|private)\b")
DEPRECATING_ANNOTATION = lazy_regex(rb"(?:[@\[.\\]|, ?)(?:[Dd]eprecated|Obsolete)\b")
FILE_COMMENT = lazy_regex(rb"[@\\](?:file|fileoverview|module|packageDocumentation)\b")


class Place(NamedTuple):
    scope: tuple[str, ...] = ()
    depth: int = 0
    inside: Kind = "module"
    visibility: Visibility = "public"
    """Of a definition that does not state its own."""
    modifiers: tuple[str, ...] = ()
    """Those that every definition here gets."""

    def members(self, owner: Symbol) -> Place:
        local = "local" in self.modifiers or owner.kind in ("function", "method")
        return Place((*owner.scope, owner.name), owner.depth + 1, owner.kind, "public", ("local",) * local)

    def within(self, *names: str) -> Place:
        return self._replace(scope=(*self.scope, *names)) if names else self


Rule = Callable[[Any, "Node", Place], None]


class Walker(SourceText):
    grammar = ""
    """As `parser_for` takes it."""
    containers = ""
    """The types of node that define nothing, and whose children may."""
    comment_marker = b"//"
    letter = r"\w"
    """A pattern for one character of a name."""
    local_keywords: re.Pattern[bytes] | None = None
    """The words that open a definition inside a function."""
    rules: ClassVar[dict[str, Rule]]

    def __init_subclass__(cls) -> None:
        cls.rules = dict.fromkeys((*cls.containers.split(), "ERROR"), cls.enter)
        cls.rules |= {name[3:]: getattr(cls, name) for name in dir(cls) if name.startswith("on_")}

    def __init__(self, path: str, source: bytes) -> None:
        super().__init__(source)
        self.path = path
        self.lines = source.split(b"\n")
        self.file = ParsedFile()
        self._pending: list[tuple[Rule, Node, Place]] = []
        self._first_annotation: dict[int, Node] = {}

    def read(self) -> ParsedFile:
        self.start(parser_for(self.grammar).parse(self.masked()).root_node)
        pending = self._pending
        pending.reverse()
        while pending:
            rule, node, place = pending.pop()
            known = len(pending)
            rule(self, node, place)
            if len(pending) > known + 1:
                pending[known:] = reversed(pending[known:])
        self.file.symbols.sort(key=lambda symbol: symbol.line)
        return self.file

    def masked(self) -> bytes:
        """What the parser sees. Every offset stays, so names and signatures are read from the real text."""
        return self.source

    def start(self, root: Node) -> None:
        if tag := FILE_COMMENT.search(self.source, 0, 4096):
            row = self.source.count(b"\n", 0, max(self.source.rfind(b"/*", 0, tag.start()), 0))
            self.file.doc, self.file.doc_line = comments.starting_at(self.lines, row)
        self.enter(root, Place())

    def enter(self, node: Node | None, place: Place) -> None:
        """Applies the rules to the node's children."""
        annotation = None
        for child in node.named_children if node else ():
            if rule := self.rules.get(kind := child.type):
                self._pending.append((rule, child, place))
                if annotation:
                    self._first_annotation[child.start_byte], annotation = annotation, None
            elif kind in ANNOTATIONS:
                annotation = annotation or child
            elif annotation and not kind.endswith("comment"):
                annotation = None

    def enter_local(self, body: Node | None, place: Place) -> None:
        """Applies the rules to what `local_keywords` open in a body, which saves walking its statements."""
        if not body or not self.local_keywords:
            return
        position, end = body.byte_range
        while word := self.local_keywords.search(self.source, position, end):
            keyword, position = body.descendant_for_byte_range(*word.span()), word.end()
            node = keyword.parent if keyword and not keyword.is_named else None
            if node and node.type in self.rules and node.type != "ERROR":
                self.visit(node, place._replace(inside="function", modifiers=("local",)))
                position = max(position, node.end_byte)

    def visit(self, node: Node | None, place: Place) -> None:
        """Applies the rules to the node itself."""
        if node and (rule := self.rules.get(node.type)):
            self._pending.append((rule, node, place))

    def define(
        self,
        name: Node,
        kind: Kind,
        node: Node,
        place: Place,
        body: Node | None = None,
        parameters: Node | None = None,
    ) -> Symbol:
        """Records `node`, whose signature ends where `body` starts."""
        if place.inside in ("class", "type"):
            kind = "method" if kind == "function" else "field" if kind == "variable" else kind
        first = self._first_annotation.get(start := node.start_byte, node)
        if self.source[start : start + 1] in b"@[#":
            start = _past_annotations(node)
        first_row, column = first.start_point
        last_row, end_column = node.end_point
        symbol = Symbol(
            self.text(name).strip("\"'`#:"),
            kind,
            (first_row if first_row == last_row else name.start_point[0]) + 1,
            first_row + 1,
            last_row + (end_column > 0),
            self.signature(node, start, name, body, parameters is not None),
            place.scope,
            place.depth,
            modifiers=place.modifiers,
        )
        if parameters:
            symbol.parameters = self.parameters(parameters)
        symbol.visibility = "private" if "local" in place.modifiers else self.visibility(symbol, place)
        self.document(symbol, node, column)
        if start > first.start_byte and DEPRECATING_ANNOTATION.search(self.source, first.start_byte, start):
            symbol.deprecated = True
        if symbol.name:  # The parser makes up an empty one to get past an error.
            self.file.symbols.append(symbol)
        return symbol

    def add_import(
        self, node: Node, module: str, name: str = "", local: str = "", exported: bool = False
    ) -> None:
        self.file.imports.append(Import(module, name, local, node.start_point[0] + 1, exported))

    def in_package(self, node: Node, place: Place) -> Place:
        """Enters a namespace. The file's first is its package, and any other is part of the scope."""
        name = ".".join(re.findall(r"\w+", self.text(node.child_by_field_name("name"))))
        self.file.package = self.file.package or name
        return place if name == self.file.package else place.within(*name.split("."))

    def visibility(self, symbol: Symbol, place: Place) -> Visibility:
        stated = ACCESS.search(symbol.signature, 0, max(symbol.signature.rfind(symbol.name, 0, 200), 0))
        return cast(Visibility, stated[0]) if stated else place.visibility

    def document(self, symbol: Symbol, node: Node, column: int) -> None:
        """Gives the symbol the comment above it, or else the one after it."""
        lines, row, comment = self.lines, symbol.first_line - 1, comments.NO_COMMENT
        before = lines[row][:column].strip() if column < MAX_VALUE_BYTES else b"..."
        if before in (b"", b"template", b"|"):
            comment = comments.above(lines, row, self.comment_marker)
            if not comment[0] and symbol.line > row + 1 and (own_row := node.start_point[0]) > row:
                comment = comments.above(lines, own_row, self.comment_marker)
        elif before.startswith(b"/*") and before.endswith(b"*/"):
            comment = comments.starting_at(lines, row)
        is_short = symbol.last_line - symbol.line < 2
        if is_short and not comment[0] and self.comment_marker[0] in lines[symbol.last_line - 1]:
            comment = comments.after(lines, *node.end_point)
        if comment[0]:
            comments.attach(symbol, comment)

    def parameters(self, node: Node) -> tuple[Parameter, ...]:
        return tuple(map(name_first, self.items(node)))


def named(kind: Kind, *, has_members: bool = False, declaration: bool = False) -> Rule:
    """The rule for a node with the usual fields: `name`, and perhaps `parameters` and `body`."""

    def rule(walker: Walker, node: Node, place: Place) -> None:
        if name := node.child_by_field_name("name"):
            body, parameters = node.child_by_field_name("body"), node.child_by_field_name("parameters")
            symbol = walker.define(name, kind, node, place, body, parameters)
            symbol.declaration = declaration
            if has_members:
                walker.enter(body, place.members(symbol))
            elif body := body or node.child_by_field_name("value"):
                walker.enter_local(body, place.members(symbol))

    return rule


def _past_annotations(node: Node) -> int:
    for child in node.children:
        for part in child.children if child.type == "modifiers" else [child]:
            if part.type not in ANNOTATIONS and not part.type.endswith("comment"):
                return part.start_byte
    return node.start_byte
