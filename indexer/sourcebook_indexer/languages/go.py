"""Go. A method belongs to the type of its receiver."""

import re

from tree_sitter import Node

from sourcebook_indexer.languages.model import Kind
from sourcebook_indexer.languages.walker import Place, Rule, Walker, containers, named


def _method(walker: Walker, node: Node, place: Place) -> None:
    receiver = re.search(r"(\w+)\s*(\[.*\])?[\s,)]*$", walker.text(node.child_by_field_name("receiver")))
    named("method")(walker, node, place._replace(scope=(receiver[1],) if receiver else ()))


def _specification(kind: Kind) -> Rule:
    def rule(walker: Walker, node: Node, place: Place) -> None:
        # Outside a parenthesised group, the keyword is part of the signature.
        parent = node.parent
        alone = parent and node.type != "field_declaration" and parent.child_count == 2
        for name in node.children_by_field_name("name"):
            if name.is_named and walker.text(name) != "_":
                walker.enter(node, walker.define(name, kind, parent if parent and alone else node, place))

    return rule


RULES: dict[str, Rule] = containers(
    *("type_declaration", "const_declaration", "var_declaration", "var_spec_list"),
    *("struct_type", "interface_type", "field_declaration_list"),
) | {
    "function_declaration": named("function"),
    "method_declaration": _method,
    "method_elem": named("method"),
    "type_spec": _specification("type"),
    "type_alias": _specification("type"),
    "const_spec": _specification("constant"),
    "var_spec": _specification("variable"),
    "field_declaration": _specification("field"),
}
