"""Java."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sourcebook_indexer.languages import comments
from sourcebook_indexer.languages.language import C_COMMENT, CHARACTER, DOUBLE_QUOTED, TRIPLE_QUOTED, Language
from sourcebook_indexer.languages.model import Kind, Parameter
from sourcebook_indexer.languages.parameters import type_first
from sourcebook_indexer.languages.syntax import child_of_type
from sourcebook_indexer.languages.walker import Place, Walker, named

if TYPE_CHECKING:
    from tree_sitter import Node


class JavaWalker(Walker):
    grammar = "java"
    local_keywords = re.compile(rb"(?:new|class|record|interface|enum)(?= )")

    def start(self, root: Node) -> None:
        self.enter(root, Place(visibility="internal"))

    def parameters(self, node: Node) -> tuple[Parameter, ...]:
        return tuple(map(type_first, self.items(node)))

    def on_package_declaration(self, node: Node, place: Place) -> None:
        self.file.package = self.text(child_of_type(node, "scoped_identifier", "identifier"))
        if self.path.endswith("package-info.java"):
            self.file.doc, self.file.doc_line = comments.above(self.lines, node.start_point[0], b"//")

    def on_import_declaration(self, node: Node, place: Place) -> None:
        dotted = self.text(child_of_type(node, "scoped_identifier", "identifier"))
        module, _, name = dotted.rpartition(".")
        self.add_import(
            node, *((dotted, "*", "") if child_of_type(node, "asterisk") else (module, name, name))
        )

    def on_class_declaration(self, node: Node, place: Place) -> None:
        if not (name := node.child_by_field_name("name")):
            return
        body, components = node.child_by_field_name("body"), node.child_by_field_name("parameters")
        kind: Kind = "class" if node.type in ("class_declaration", "record_declaration") else "type"
        symbol = self.define(name, kind, node, place, body, components)
        for clause in node.named_children:
            if clause.type in ("superclass", "super_interfaces", "extends_interfaces"):
                symbol.bases += self.dotted_names(
                    (child_of_type(clause, "type_list") or clause).named_children
                )
        members = place.members(symbol)
        self.enter(components, members)
        self.enter(body, members._replace(visibility="internal") if kind == "class" else members)

    on_interface_declaration = on_enum_declaration = on_class_declaration
    on_record_declaration = on_annotation_type_declaration = on_class_declaration
    on_formal_parameter = named("field")
    on_enum_constant = named("member", has_members=True)

    def on_enum_body_declarations(self, node: Node, place: Place) -> None:
        self.enter(node, place._replace(visibility="internal"))

    def on_method_declaration(self, node: Node, place: Place) -> None:
        if name := node.child_by_field_name("name"):
            body = node.child_by_field_name("body")
            symbol = self.define(name, "method", node, place, body, node.child_by_field_name("parameters"))
            self.enter_local(body, place.members(symbol))

    on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration
    on_annotation_type_element_declaration = on_method_declaration

    def on_object_creation_expression(self, node: Node, place: Place) -> None:
        self.enter_local(node.child_by_field_name("arguments"), place)
        self.enter(child_of_type(node, "class_body"), place._replace(inside="class"))

    def on_field_declaration(self, node: Node, place: Place) -> None:
        for declarator in node.children_by_field_name("declarator"):
            if name := declarator.child_by_field_name("name"):
                symbol = self.define(name, "constant" if self.text(name).isupper() else "field", node, place)
                self.enter_local(declarator, place.members(symbol))

    on_constant_declaration = on_field_declaration


JAVA = Language(
    "java", ("Java",), "java", JavaWalker, f"{C_COMMENT}|{TRIPLE_QUOTED}|{DOUBLE_QUOTED}|{CHARACTER}"
)
