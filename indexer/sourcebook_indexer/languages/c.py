"""C and C++, read without a preprocessor."""

import re

from tree_sitter import Node

from sourcebook_indexer.languages.c_macros import prepare
from sourcebook_indexer.languages.model import Kind
from sourcebook_indexer.languages.walker import Place, Rule, Walker, containers, named

__all__ = ["RULES", "prepare"]

DEFINING_MACRO = re.compile(rb"(?:DEFINE_\w+|\w*LIST_HEAD)\((\w+)\);")
NAMES = {
    "identifier",
    "field_identifier",
    "type_identifier",
    "primitive_type",
    "destructor_name",
    "operator_name",
}


def _unwrap(walker: Walker, declarator: Node | None) -> tuple[Node | None, tuple[str, ...], bool]:
    """The name inside a declarator, what qualifies it, and whether it names a function."""
    qualifiers, is_function = [], False
    while declarator and declarator.type not in NAMES:
        if declarator.type in ("function_declarator", "pointer_declarator", "array_declarator"):
            is_function = declarator.type == "function_declarator"
        if scope := declarator.child_by_field_name("scope"):
            qualifiers.append(walker.text(scope.child_by_field_name("name") or scope))
        inner = declarator.child_by_field_name("declarator") or declarator.child_by_field_name("name")
        is_wrapper = declarator.type.endswith("_declarator")
        declarator = inner or next(iter(declarator.named_children if is_wrapper else ()), None)
    return (None if not declarator or declarator.is_missing else declarator), tuple(qualifiers), is_function


def _declaration(walker: Walker, node: Node, place: Place) -> None:
    body, type_node = node.child_by_field_name("body"), node.child_by_field_name("type")
    initialisers = next((child for child in node.children if child.type == "field_initializer_list"), None)
    members = place
    for declarator in node.children_by_field_name("declarator"):
        name, qualifiers, is_function = _unwrap(walker, declarator)
        if not name or (body and not is_function):
            continue
        kind: Kind = "function" if is_function else "variable"
        kind = "type" if node.type == "type_definition" else "method" if is_function and qualifiers else kind
        if kind == "variable" and place.depth == 0 and place.inside == "module" and node.start_point[1]:
            continue  # A local variable of a function that could not be parsed.
        is_prototype = is_function and not body and kind != "type"
        is_extern = walker.source.startswith(b"extern ", node.start_byte) and not body
        inner = place._replace(scope=(*place.scope, *qualifiers))
        inner = walker.define(name, kind, node, inner, initialisers or body, is_prototype or is_extern)
        if type_node and not type_node.child_by_field_name("name"):
            members = inner._replace(inside="type")
    walker.enter_node(type_node, members)
    if body and body.has_error:
        # Braces that only balance after preprocessing make one function swallow those that follow.
        for child in body.named_children:
            if child.start_point[1] == 0:
                walker.enter_node(child, place)


def _type(kind: Kind) -> Rule:
    def rule(walker: Walker, node: Node, place: Place) -> None:
        body = node.child_by_field_name("body")
        name, qualifiers, _ = _unwrap(walker, node.child_by_field_name("name"))
        if body and name:
            place = walker.define(name, kind, node, place._replace(scope=(*place.scope, *qualifiers)), body)
        walker.enter(body, place._replace(inside=kind))

    return rule


def _namespace(walker: Walker, node: Node, place: Place) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name:
        outer = re.findall(r"\w+", walker.text(name))[:-1]
        while name.named_child_count:
            name = name.named_children[-1]
        # A namespace is opened again in each of its files.
        place = walker.define(name, "module", node, place._replace(scope=(*place.scope, *outer)), body, True)
    walker.enter(body, place)


def _defined_by_macro(walker: Walker, node: Node, place: Place) -> None:
    """`DEFINE_MUTEX(lock);` reads as a call."""
    if found := DEFINING_MACRO.fullmatch(walker.source, node.start_byte, node.end_byte):
        name = node.descendant_for_byte_range(*found.span(1))
        walker.define(name or node, "variable", node, place)


def _macro(walker: Walker, node: Node, place: Place) -> None:
    named("macro")(walker, node, Place(depth=place.depth))


RULES: dict[str, Rule] = containers(
    *("preproc_if", "preproc_ifdef", "preproc_else", "preproc_elif", "preproc_elifdef"),
    *("linkage_specification", "declaration_list", "template_declaration", "field_declaration_list"),
    "enumerator_list",
) | {
    **dict.fromkeys(
        ("function_definition", "declaration", "field_declaration", "type_definition"), _declaration
    ),
    **dict.fromkeys(("struct_specifier", "union_specifier", "enum_specifier"), _type("type")),
    **dict.fromkeys(("alias_declaration", "concept_definition"), named("type")),
    **dict.fromkeys(("preproc_def", "preproc_function_def"), _macro),
    "expression_statement": _defined_by_macro,
    "class_specifier": _type("class"),
    "enumerator": named("member"),
    "namespace_definition": _namespace,
}
