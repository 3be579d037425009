"""Rust. What an `impl` block holds belongs to its type."""

import re

from tree_sitter import Node

from sourcebook_indexer.languages.walker import Place, Rule, Walker, containers, named

ITEM_START = rb"#\[|//|pub\b|(?:async|const|enum|fn|impl|mod|struct|trait|unsafe|use) "
WRAPPING_MACRO = re.compile(rb"(?m)^[ \t]*[\w:]{5,}! ?(?=\{\s*(?:%s))" % ITEM_START)


def prepare(source: bytes) -> bytes:
    """Rewrites `cfg_rt! { items }` as `extern  { items }`, since a macro's tokens are not parsed."""
    return WRAPPING_MACRO.sub(lambda found: b"extern".ljust(len(found[0])), source)


def _implementation(walker: Walker, node: Node, place: Place) -> None:
    target = node.child_by_field_name("type")
    while target and (inner := target.child_by_field_name("type") or target.child_by_field_name("name")):
        target = inner
    scope = (*place.scope, walker.text(target))
    walker.enter(node.child_by_field_name("body"), Place(scope, place.depth, "type"))


def _module(walker: Walker, node: Node, place: Place) -> None:
    in_another_file = not node.child_by_field_name("body")
    named("module", has_members=True, declaration=in_another_file)(walker, node, place)


RULES: dict[str, Rule] = containers("foreign_mod_item", "declaration_list") | {
    "function_item": named("function"),
    "function_signature_item": named("function"),
    "struct_item": named("type", has_members=True),
    "enum_item": named("type", has_members=True),
    "union_item": named("type", has_members=True),
    "trait_item": named("type", has_members=True),
    "type_item": named("type"),
    "associated_type": named("type"),
    "const_item": named("constant"),
    "static_item": named("variable"),
    "macro_definition": named("macro"),
    "field_declaration": named("field"),
    "enum_variant": named("member", has_members=True),
    "impl_item": _implementation,
    "mod_item": _module,
}
