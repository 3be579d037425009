"""JavaScript, TypeScript and TSX.

Much of a JavaScript module can live inside a function, so bodies are entered too. There, only functions and
classes count as definitions.
"""

import re

from tree_sitter import Node

from sourcebook_indexer.languages.model import Kind
from sourcebook_indexer.languages.walker import Place, Rule, Walker, containers

FUNCTIONS = {"function_expression", "arrow_function", "generator_function"}
IMPORT = re.compile(rb"(await )?(\w+\()?(require|import)\(")
PLUMBING = {"module", "exports", "prototype", "this", "window", "globalThis"}


def _statement(node: Node) -> Node:
    """The node with the `export`, `declare` and `const` that open its line."""
    wrappers = ("export_statement", "ambient_declaration", "lexical_declaration", "variable_declaration")
    while (parent := node.parent) and parent.type in wrappers and parent.named_child(0) == node:
        node = parent
    return node


def _declaration(kind: Kind) -> Rule:
    def rule(walker: Walker, node: Node, place: Place) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name and name.type == "nested_identifier":
            *outer, _ = walker.text(name).split(".")
            name, place = name.named_children[-1], place._replace(scope=(*place.scope, *outer))
        if name and name.type != "computed_property_name":
            place = walker.define(
                name, kind, _statement(node), place, body, node.type == "function_signature"
            )
        else:
            place = place._replace(inside=kind)
        walker.enter(body or (node if kind == "type" else None), place)
        if name and walker.text(name) == "constructor":
            fields = Place(place.scope[:-1], place.depth - 1, "class")
            walker.enter(node.child_by_field_name("parameters"), fields)

    return rule


def _bind(
    walker: Walker, node: Node, name: Node, value: Node | None, place: Place, kind: Kind | None
) -> None:
    """A name given a value. Unless that is a function or a class, it is a `kind`, or else no definition."""
    if value and value.type in (*FUNCTIONS, "class"):
        body = value.child_by_field_name("body")
        walker.enter(
            body, walker.define(name, "class" if value.type == "class" else "function", node, place, body)
        )
    elif kind and not (value and IMPORT.match(walker.source, value.start_byte) and name.type == "identifier"):
        walker.enter_node(value, walker.define(name, kind, node, place))
    else:
        walker.enter_node(value, place)


def _is_local(place: Place) -> bool:
    return place.inside in ("function", "method")


def _variable(walker: Walker, node: Node, place: Place) -> None:
    name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
    statement = _statement(node)
    kind: Kind = (
        "constant"
        if node.parent and walker.source.startswith(b"const", node.parent.start_byte)
        else "variable"
    )
    if name and name.type == "identifier":
        _bind(walker, statement, name, value, place, None if _is_local(place) else kind)
    elif name and statement.type == "export_statement":
        for part in name.named_children:
            if (bound := part.child_by_field_name("value") or part).type.startswith(
                ("identifier", "shorthand")
            ):
                walker.define(bound, kind, statement, place)


def _assignment(walker: Walker, node: Node, place: Place) -> None:
    """`exports.parse = …`, `Parser.prototype.feed = function …` and a constructor's `this.size = …`."""
    left, value = node.child_by_field_name("left"), node.child_by_field_name("right")
    *owners, last = walker.text(left).split(".")
    name = left and left.child_by_field_name("property")
    if (
        not name
        or last in PLUMBING
        or not all(map(str.isidentifier, (owner.replace("$", "_") for owner in owners)))
    ):
        scope = (*place.scope, *(owner for owner in owners if owner not in PLUMBING and last == "prototype"))
        walker.enter_node(value, place._replace(scope=scope))
    elif owners == ["this"] and place.scope[-1:] == ("constructor",):
        _bind(walker, node, name, value, Place(place.scope[:-1], place.depth - 1, "class"), "field")
    else:
        scope = (*place.scope, *(owner for owner in owners if owner not in PLUMBING))
        is_placeholder = walker.source.endswith(b"void 0", 0, node.end_byte)
        exported = owners[-1] == "exports" and not is_placeholder
        inside = "class" if "prototype" in owners else place.inside
        _bind(walker, node, name, value, Place(scope, place.depth, inside), "variable" if exported else None)


def _property(kind: Kind | None) -> Rule:
    def rule(walker: Walker, node: Node, place: Place) -> None:
        name = next(filter(None, map(node.child_by_field_name, ("name", "property", "key"))), None)
        if name and name.type != "computed_property_name":
            _bind(
                walker,
                node,
                name,
                node.child_by_field_name("value") or node.child_by_field_name("type"),
                place,
                kind,
            )

    return rule


def _parameter_property(walker: Walker, node: Node, place: Place) -> None:
    is_field = any(child.type in ("accessibility_modifier", "readonly") for child in node.children)
    if is_field and (name := node.child_by_field_name("pattern")):
        walker.define(name, "field", node, place)


def _enumeration(walker: Walker, node: Node, place: Place) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name and body:
        inner = walker.define(name, "type", _statement(node), place, body)
        for member in body.named_children:
            if member.type != "comment":
                walker.define(member.child_by_field_name("name") or member, "member", member, inner)


RULES: dict[str, Rule] = containers(
    *("export_statement", "ambient_declaration", "lexical_declaration", "variable_declaration"),
    *("expression_statement", "statement_block", "if_statement", "else_clause", "try_statement"),
    *("return_statement", "call_expression", "new_expression", "arguments", "parenthesized_expression"),
    *(
        "unary_expression",
        "sequence_expression",
        "as_expression",
        "satisfies_expression",
        "member_expression",
    ),
    *("object", "object_type", "type_annotation", "intersection_type", "union_type"),
) | {
    **dict.fromkeys(("class_declaration", "abstract_class_declaration", "class"), _declaration("class")),
    **dict.fromkeys(("interface_declaration", "type_alias_declaration"), _declaration("type")),
    **dict.fromkeys(("internal_module", "module"), _declaration("module")),
    **dict.fromkeys(
        ("function_declaration", "generator_function_declaration", "function_signature", *FUNCTIONS),
        _declaration("function"),
    ),
    **dict.fromkeys(
        ("method_definition", "method_signature", "abstract_method_signature"), _declaration("method")
    ),
    **dict.fromkeys(
        ("field_definition", "public_field_definition", "property_signature"), _property("field")
    ),
    **dict.fromkeys(("required_parameter", "optional_parameter"), _parameter_property),
    "pair": _property(None),
    "variable_declarator": _variable,
    "assignment_expression": _assignment,
    "enum_declaration": _enumeration,
}
