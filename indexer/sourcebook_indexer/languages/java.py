"""Java."""

from tree_sitter import Node

from sourcebook_indexer.languages.walker import Place, Rule, Walker, containers, named


def _fields(walker: Walker, node: Node, place: Place) -> None:
    for declarator in node.children_by_field_name("declarator"):
        if name := declarator.child_by_field_name("name"):
            walker.define(name, "constant" if walker.text(name).isupper() else "field", node, place)


def _record(walker: Walker, node: Node, place: Place) -> None:
    if name := node.child_by_field_name("name"):
        body = node.child_by_field_name("body")
        inner = walker.define(name, "class", node, place, body)
        walker.enter(node.child_by_field_name("parameters"), inner)
        walker.enter(body, inner)


RULES: dict[str, Rule] = containers("enum_body_declarations") | {
    "class_declaration": named("class", has_members=True),
    "interface_declaration": named("type", has_members=True),
    "enum_declaration": named("type", has_members=True),
    "annotation_type_declaration": named("type", has_members=True),
    "record_declaration": _record,
    "formal_parameter": named("field"),
    "method_declaration": named("method"),
    "constructor_declaration": named("method"),
    "annotation_type_element_declaration": named("method"),
    "field_declaration": _fields,
    "constant_declaration": _fields,
    "enum_constant": named("member"),
}
