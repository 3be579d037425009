"""Python. Of a function's body, only the attributes that `__init__` sets are definitions."""

import re

from tree_sitter import Node

from sourcebook_indexer.languages.walker import Place, Rule, Walker, containers

BRANCHES = (
    *("block", "if_statement", "elif_clause", "else_clause", "try_statement", "except_clause"),
    *("finally_clause", "with_statement"),
)
OVERLOAD = re.compile(rb"@(?:\w+\.)?overload\b")
LONG_COMMENT = re.compile(rb"\n(?:[ \t]*+#(?!.*(?:\"\"\"|''')).*\n){40,}")


def prepare(source: bytes) -> bytes:
    """Blanks long comments, such as code commented out, over which the grammar takes quadratic time."""
    return LONG_COMMENT.sub(lambda found: re.sub(rb"[^\n]", b" ", found[0]), source)


def is_overload(definition: Node) -> bool:
    parent = definition.parent
    decorators = parent.children if parent and parent.type == "decorated_definition" else []
    return any(each.type == "decorator" and OVERLOAD.match(each.text or b"") for each in decorators)


def _definition(walker: Walker, node: Node, place: Place) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if not name or place.inside == "method":
        return
    colon = next((child for child in node.children if child.type == ":"), body)
    is_class = node.type == "class_definition"
    inner = walker.define(name, "class" if is_class else "function", node, place, colon, is_overload(node))
    if is_class:
        walker.enter(body, inner)
    elif inner.inside == "method" and inner.scope[-1] == "__init__":
        walker.enter(body, place._replace(inside="method"))


def _assignment(walker: Walker, node: Node, place: Place) -> None:
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    targets = left.named_children if left and left.type.endswith(("_list", "_pattern")) else [left]
    for target in filter(None, targets):
        if place.inside == "method":
            owner, name = target.child_by_field_name("object"), target.child_by_field_name("attribute")
            if name and walker.text(owner) == "self":
                walker.define(name, "field", node, place)
        elif target.type == "identifier":
            walker.define(target, "constant" if walker.text(target).isupper() else "variable", node, place)
    if right and right.type == "assignment":
        walker.enter(node, place)


def _type_alias(walker: Walker, node: Node, place: Place) -> None:
    name = node
    while name.named_child_count:
        name = name.named_children[0]
    if name.type == "identifier" and place.inside != "method":
        walker.define(name, "type", node, place)


RULES: dict[str, Rule] = containers(*BRANCHES, "decorated_definition", "expression_statement") | {
    "function_definition": _definition,
    "class_definition": _definition,
    "assignment": _assignment,
    "type_alias_statement": _type_alias,
}
