"""C#."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.c_text import without_conditions
from sourcebook_indexer.languages.language import C_COMMENT, CHARACTER, DOUBLE_QUOTED, TRIPLE_QUOTED, Language
from sourcebook_indexer.languages.model import Kind, Parameter
from sourcebook_indexer.languages.parameters import type_first
from sourcebook_indexer.languages.syntax import child_of_type
from sourcebook_indexer.languages.walker import Place, Walker, named

if TYPE_CHECKING:
    from tree_sitter import Node

USING = lazy_regex(r"using\s+(?:static\s+)?(?:(\w+)\s*=\s*)?(?:global::)?([\w.]+)")


class CSharpWalker(Walker):
    grammar = "c_sharp"
    containers = "global_statement"

    def masked(self) -> bytes:
        return without_conditions(self.source)

    def start(self, root: Node) -> None:
        self.enter(root, Place(visibility="internal"))

    def parameters(self, node: Node) -> tuple[Parameter, ...]:
        return tuple(map(type_first, self.items(node)))

    def on_using_directive(self, node: Node, place: Place) -> None:
        if found := USING.search(self.text(node)):
            module, _, name = found[2].rpartition(".")
            self.add_import(node, *((module, name, found[1]) if found[1] else (found[2], "*", "")))

    def on_namespace_declaration(self, node: Node, place: Place) -> None:
        self.enter(node.child_by_field_name("body") or node, self.in_package(node, place))

    on_file_scoped_namespace_declaration = on_namespace_declaration

    def on_class_declaration(self, node: Node, place: Place) -> None:
        if not (name := node.child_by_field_name("name")):
            return
        body, parameters = node.child_by_field_name("body"), child_of_type(node, "parameter_list")
        kind: Kind = "class" if node.type in ("class_declaration", "record_declaration") else "type"
        symbol = self.define(name, kind, node, place, body, parameters)
        if (bases := child_of_type(node, "base_list")) and node.type != "enum_declaration":
            symbol.bases = self.dotted_names(b for b in bases.named_children if b.type != "argument_list")
        members = place.members(symbol)
        if node.type == "record_declaration":
            self.enter(parameters, members)
        is_open = node.type in ("interface_declaration", "enum_declaration")
        self.enter(body, members if is_open else members._replace(visibility="private"))

    on_record_declaration = on_struct_declaration = on_interface_declaration = on_class_declaration
    on_enum_declaration = on_class_declaration
    on_delegate_declaration = named("type")
    on_enum_member_declaration = named("member")
    on_parameter = named("field")
    on_method_declaration = on_constructor_declaration = on_destructor_declaration = named("method")
    on_local_function_statement = named("function")

    def on_property_declaration(self, node: Node, place: Place) -> None:
        if name := node.child_by_field_name("name"):
            accessors = node.child_by_field_name("accessors")
            is_automatic = accessors and not re.search(r".[{>]", self.text(accessors), re.DOTALL)
            body = None if is_automatic else accessors or node.child_by_field_name("value")
            self.define(name, "field", node, place, body)

    on_event_declaration = on_property_declaration

    def on_field_declaration(self, node: Node, place: Place) -> None:
        declaration = child_of_type(node, "variable_declaration")
        is_constant = any(self.text(child) == "const" for child in node.children if child.type == "modifier")
        for declarator in declaration.named_children if declaration else ():
            if declarator.type == "variable_declarator" and (name := declarator.child_by_field_name("name")):
                self.define(name, "constant" if is_constant else "field", node, place)

    on_event_field_declaration = on_field_declaration


CSHARP = Language(
    "csharp",
    ("C#",),
    "cs",
    CSharpWalker,
    rf'{C_COMMENT}|{TRIPLE_QUOTED}|\$({DOUBLE_QUOTED})|@"(?:[^"]|"")*+"|{DOUBLE_QUOTED}|{CHARACTER}',
    interpolation=r"\{\{|\{([^{}]*)\}",
)
