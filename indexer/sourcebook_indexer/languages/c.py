"""C and C++, read without a preprocessor."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.c_text import (
    read_directives,
    without_bodies,
    without_conditions,
    without_decorations,
)
from sourcebook_indexer.languages.language import C_COMMENT, CHARACTER, DOUBLE_QUOTED, FileModules, Language
from sourcebook_indexer.languages.model import Kind, Parameter, Symbol, Visibility
from sourcebook_indexer.languages.parameters import type_first
from sourcebook_indexer.languages.syntax import child_of_type
from sourcebook_indexer.languages.walker import Place, Walker, named

if TYPE_CHECKING:
    from tree_sitter import Node

HEADER_SAMPLE_BYTES = 64 * 1024
CPP_MARKS = lazy_regex(
    rb"\n[ \t]*(?:namespace\b[\w :]*\s*\{|template ?<|class \w[\w ]*\s*[:{;]|public:|using \w)"
)
DEFINING_MACRO = lazy_regex(rb"(?:DEFINE_\w+|\w*LIST_HEAD)\((\w+)\);")
NAMES = {
    *("identifier", "field_identifier", "type_identifier", "primitive_type", "destructor_name"),
    *("operator_name", "operator_cast"),
}


class CWalker(Walker):
    containers = "linkage_specification declaration_list template_declaration friend_declaration"
    local_keywords = re.compile(rb"(?:struct|union|enum|class)(?= \w+[^;=(){]*\{)|using(?= \w+ =)|typedef")

    def __init__(self, path: str, source: bytes) -> None:
        super().__init__(path, source)
        self._is_header = not path.endswith((".c", ".cc", ".cpp", ".cxx", ".c++"))
        visibility: Visibility = "public" if self._is_header else "private"
        self.source = read_directives(without_bodies(source), self.lines, self.file, visibility)
        extension = path.rpartition(".")[2]
        is_c = extension == "c" or (
            extension == "h" and not CPP_MARKS.search(self.source, 0, HEADER_SAMPLE_BYTES)
        )
        self.grammar = "c" if is_c else "cpp"
        self._access: dict[tuple[str, ...], Visibility] = {}

    def masked(self) -> bytes:
        return without_decorations(without_conditions(self.source))

    def visibility(self, symbol: Symbol, place: Place) -> Visibility:
        if place.inside != "module":
            return self._access.get(place.scope, "public")
        return (
            "private" if symbol.signature.startswith("static ") and not self._is_header else place.visibility
        )

    def parameters(self, node: Node) -> tuple[Parameter, ...]:
        return tuple([type_first(item) for item in self.items(node) if item != "void"])

    def on_declaration(self, node: Node, place: Place) -> None:
        body, type_node = node.child_by_field_name("body"), node.child_by_field_name("type")
        type_body = type_node.child_by_field_name("body") if type_node else None
        members = place
        for declarator in node.children_by_field_name("declarator"):
            symbol = self._declare(node, declarator, body, type_body, place)
            if symbol and type_node and type_body and not type_node.child_by_field_name("name"):
                members = place.members(symbol)._replace(inside="type")
        if type_body:
            self.visit(type_node, members)
        if body and body.has_error:
            # Braces that only balance after preprocessing make one function swallow those that follow.
            for child in body.named_children:
                if child.start_point[1] == 0:
                    self.visit(child, place)

    on_function_definition = on_field_declaration = on_type_definition = on_declaration

    def on_struct_specifier(self, node: Node, place: Place) -> None:
        if not (body := node.child_by_field_name("body")):
            return
        kind: Kind = "class" if node.type == "class_specifier" else "type"
        name, qualifiers, _ = self._unwrap(node.child_by_field_name("name"))
        if name:
            symbol = self.define(name, kind, node, place.within(*qualifiers), body)
            if clause := child_of_type(node, "base_class_clause"):
                symbol.bases = self.dotted_names(
                    b for b in clause.named_children if b.type != "access_specifier"
                )
            place = place.members(symbol)
            self._access[place.scope] = "private" if kind == "class" else "public"
        self.enter(body, place._replace(inside=kind))

    on_union_specifier = on_enum_specifier = on_class_specifier = on_struct_specifier
    on_alias_declaration = on_concept_definition = named("type")
    on_enumerator = named("member")

    def on_access_specifier(self, node: Node, place: Place) -> None:
        word = self.text(node)
        self._access[place.scope] = (
            "public" if word == "public" else "protected" if word == "protected" else "private"
        )

    def on_namespace_definition(self, node: Node, place: Place) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if not name:
            self.enter(body, place._replace(visibility="private"))
            return
        outer = re.findall(r"\w+", self.text(name))[:-1]
        while name.named_child_count:
            name = name.named_children[-1]
        symbol = self.define(name, "module", node, place.within(*outer), body)
        symbol.declaration = True  # A namespace is opened again in each of its files.
        self.enter(body, place.members(symbol))

    def on_expression_statement(self, node: Node, place: Place) -> None:
        """`DEFINE_MUTEX(lock);` reads as a call."""
        if found := DEFINING_MACRO.fullmatch(self.source, node.start_byte, node.end_byte):
            self.define(node.descendant_for_byte_range(*found.span(1)) or node, "variable", node, place)

    def _declare(
        self, node: Node, declarator: Node, body: Node | None, type_body: Node | None, place: Place
    ) -> Symbol | None:
        name, qualifiers, function = self._unwrap(declarator)
        if not name or (body and not function):
            return None
        kind: Kind = "variable" if not function else "method" if qualifiers else "function"
        if node.type == "type_definition":
            kind = "type"
        elif kind == "variable" and place.depth == 0 and place.inside == "module" and node.start_point[1]:
            return None  # A local variable of a function that could not be parsed.
        end: Node | None
        if body:
            end = (self.grammar == "cpp" and child_of_type(node, "field_initializer_list")) or body
        else:
            value = declarator.child_by_field_name("value")
            end = type_body or (value if value and value.type == "initializer_list" else None)
        parameters = function.child_by_field_name("parameters") if function else None
        symbol = self.define(name, kind, node, place.within(*qualifiers), end, parameters)
        if name.type == "operator_cast":
            symbol.name = symbol.name.partition("(")[0]
        symbol.declaration = not body and (
            bool(function and kind != "type") or symbol.signature.startswith("extern ")
        )
        if body and body.named_child_count and not body.has_error:
            self.enter_local(body, place.members(symbol))
        return symbol

    def _unwrap(self, declarator: Node | None) -> tuple[Node | None, list[str], Node | None]:
        """The name inside a declarator, what qualifies it, and its function declarator if it names one."""
        qualifiers, function = [], None
        while declarator and (kind := declarator.type) not in NAMES:
            if kind in ("function_declarator", "pointer_declarator", "array_declarator"):
                function = declarator if kind == "function_declarator" else None
            elif scope := declarator.child_by_field_name("scope"):
                qualifiers.append(self.text(scope.child_by_field_name("name") or scope))
            inner = declarator.child_by_field_name("declarator") or declarator.child_by_field_name("name")
            declarator = inner or next(
                iter(declarator.named_children if kind.endswith("_declarator") else ()), None
            )
        if declarator and declarator.type == "operator_cast":
            function = declarator.child_by_field_name("declarator")
        return (None if not declarator or declarator.is_missing else declarator), qualifiers, function


C = Language(
    "c",
    ("C", "C++"),
    "c h cc cpp cxx c++ hh hpp hxx h++ ipp tcc inl cppm ixx",
    CWalker,
    rf'{C_COMMENT}|R"(?P<fence>\w*)\([\s\S]*?\)(?P=fence)"|{DOUBLE_QUOTED}|{CHARACTER}|#\s*include\s*<.*',
    FileModules,
)
