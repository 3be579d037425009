"""PHP."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sourcebook_indexer.languages.language import C_COMMENT, Language
from sourcebook_indexer.languages.model import Kind, Parameter
from sourcebook_indexer.languages.parameters import type_first
from sourcebook_indexer.languages.syntax import child_of_type
from sourcebook_indexer.languages.walker import Place, Walker, named

if TYPE_CHECKING:
    from tree_sitter import Node


class PhpWalker(Walker):
    grammar = "php:php"
    containers = "if_statement else_clause compound_statement expression_statement"

    def parameters(self, node: Node) -> tuple[Parameter, ...]:
        texts = (re.sub(r"\b(?:public|protected|private|readonly) ", "", text) for text in self.items(node))
        return tuple(map(type_first, texts))

    def on_namespace_definition(self, node: Node, place: Place) -> None:
        self.enter(node.child_by_field_name("body"), self.in_package(node, place))

    def on_namespace_use_declaration(self, node: Node, place: Place) -> None:
        prefix = self.text(child_of_type(node, "namespace_name"))
        for clause in (node.child_by_field_name("body") or node).named_children:
            if clause.type == "namespace_use_clause":
                written = self.text(child_of_type(clause, "qualified_name", "name"))
                *module, name = re.findall(r"\w+", f"{prefix} {written}") or [""]
                self.add_import(
                    clause, ".".join(module), name, self.text(clause.child_by_field_name("alias")) or name
                )

    def on_class_declaration(self, node: Node, place: Place) -> None:
        if not (name := node.child_by_field_name("name")):
            return
        body = node.child_by_field_name("body")
        kind: Kind = "class" if node.type == "class_declaration" else "type"
        symbol = self.define(name, kind, node, place, body)
        for clause in [*node.named_children, *(body.named_children if body else ())]:
            if clause.type in ("base_clause", "class_interface_clause", "use_declaration"):
                symbol.bases += self.dotted_names(b for b in clause.named_children if b.type != "use_list")
        self.enter(body, place.members(symbol))

    on_interface_declaration = on_trait_declaration = on_enum_declaration = on_class_declaration
    on_function_definition = _function = named("function")
    on_enum_case = named("member")

    def on_method_declaration(self, node: Node, place: Place) -> None:
        PhpWalker._function(self, node, place)
        self.enter(node.child_by_field_name("parameters"), place)

    def on_property_promotion_parameter(self, node: Node, place: Place) -> None:
        if name := child_of_type(node.child_by_field_name("name"), "name"):
            self.define(name, "field", node, place)

    def on_property_declaration(self, node: Node, place: Place) -> None:
        for element in node.named_children:
            if element.type == "const_element" and (name := child_of_type(element, "name")):
                self.define(name, "constant", node, place)
            elif element.type == "property_element" and (name := child_of_type(element.child(0), "name")):
                self.define(name, "field", node, place)

    on_const_declaration = on_property_declaration

    def on_function_call_expression(self, node: Node, place: Place) -> None:
        """`define('LIMIT', 100)`."""
        if found := re.compile(rb"define\(\s*['\"](\w+)['\"]").match(self.source, node.start_byte):
            self.define(node.descendant_for_byte_range(*found.span(1)) or node, "constant", node, place)


PHP = Language(
    "php",
    ("PHP",),
    "php phtml",
    PhpWalker,
    rf"""{C_COMMENT}|#(?!\[).*|'(?:[^'\\]++|\\[\s\S])*+'|("(?:[^"\\]++|\\[\s\S])*+")"""
    r"""|<<<['"]?(?P<fence>\w+)[\s\S]*?\n\s*(?P=fence)\b""",
    interpreters="php",
    interpolation=r"(\$\w+(?:->\w+)*)",
)
