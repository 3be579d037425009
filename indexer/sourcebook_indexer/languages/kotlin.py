"""Kotlin. An extension belongs to the type that it extends, and a companion's members to its class."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.language import C_COMMENT, CHARACTER, DOUBLE_QUOTED, TRIPLE_QUOTED, Language
from sourcebook_indexer.languages.model import Kind
from sourcebook_indexer.languages.syntax import blanked, child_of_type
from sourcebook_indexer.languages.walker import Place, Walker

if TYPE_CHECKING:
    from tree_sitter import Node

IMPORT = lazy_regex(r"import\s+([\w.]+)\.(\*|\w+)(?:\s+as\s+(\w+))?")
# The grammar takes these for expressions, or gives up on the rest of the file.
ANNOTATION_ARGUMENTS = lazy_regex(rb'(?m)(^[ \t]*@[\w:.]+)(\((?:[^()"]++|"[^"]*+"|\([^()]*+\))*+\))')
DELEGATE = lazy_regex(rb"(?m)(^(?![ \t]*(?:\w+ )*va[lr] ).*?)( by [\w.]+)(?= \{$)")
SOFT_KEYWORD = lazy_regex(rb"\b(?:suspend|open|data|inline|operator|value)(?=[:(,)]| =)")
PARTED_CONSTRUCTOR = lazy_regex(rb"(\bclass [^\n({]+)(\n[ \t]*(?:@?\w+\s+)*constructor)\(")


class KotlinWalker(Walker):
    grammar = "kotlin"
    containers = "class_body enum_class_body primary_constructor class_parameters object_literal"
    local_keywords = re.compile(rb"(?:fun|class|object)(?=[ :])")

    def masked(self) -> bytes:
        source = SOFT_KEYWORD.sub(lambda found: found[0].upper(), self.source)
        source = source.replace(b"annotation class ", b"public     class ")
        source = PARTED_CONSTRUCTOR.sub(lambda found: found[1] + b"(" + blanked(found[2]), source)
        for pattern in ANNOTATION_ARGUMENTS, DELEGATE:
            source = pattern.sub(lambda found: found[1] + blanked(found[2]), source)
        return source

    def on_package_header(self, node: Node, place: Place) -> None:
        self.file.package = self.text(child_of_type(node, "qualified_identifier"))

    def on_import(self, node: Node, place: Place) -> None:
        if found := IMPORT.match(self.text(node)):
            self.add_import(node, found[1], found[2], found[3] or found[2].strip("*"))

    def on_class_declaration(self, node: Node, place: Place) -> None:
        if not (name := child_of_type(node, "identifier")):
            return
        body = child_of_type(node, "class_body", "enum_class_body")
        parameters = child_of_type(child_of_type(node, "primary_constructor"), "class_parameters")
        is_type = child_of_type(node, "interface", "typealias", "enum_class_body")
        symbol = self.define(name, "type" if is_type else "class", node, place, body, parameters)
        if bases := child_of_type(node, "delegation_specifiers"):
            symbol.bases = self.dotted_names(bases.named_children)
        self.enter(node, place.members(symbol))

    on_object_declaration = on_type_alias = on_class_declaration

    def on_companion_object(self, node: Node, place: Place) -> None:
        if name := child_of_type(node, "identifier"):
            self.define(name, "class", node, place, child_of_type(node, "class_body"))
        self.enter(node, place)

    def on_class_parameter(self, node: Node, place: Place) -> None:
        if child_of_type(node, "val", "var") and (name := child_of_type(node, "identifier")):
            self.define(name, "field", node, place)

    def on_enum_entry(self, node: Node, place: Place) -> None:
        if name := child_of_type(node, "identifier"):
            body = child_of_type(node, "class_body")
            self.enter(
                body, place.members(self.define(name, "member", node, place, body))._replace(inside="class")
            )

    def on_function_declaration(self, node: Node, place: Place) -> None:
        if name := child_of_type(node, "identifier", "constructor"):
            body = child_of_type(node, "function_body", "constructor_delegation_call", "block")
            parameters = child_of_type(node, "function_value_parameters")
            symbol = self.define(name, "function", node, self._receiver(node, name, place), body, parameters)
            self.enter_local(body, place.members(symbol))

    on_secondary_constructor = on_function_declaration

    def on_property_declaration(self, node: Node, place: Place) -> None:
        if name := child_of_type(child_of_type(node, "variable_declaration"), "identifier"):
            is_constant = b"const" in self.source[node.start_byte : name.start_byte].split()
            kind: Kind = "constant" if is_constant else "variable"
            self.define(
                name, kind, node, self._receiver(node, name, place), child_of_type(node, "getter", "setter")
            )

    def _receiver(self, node: Node, name: Node, place: Place) -> Place:
        receiver = child_of_type(node, "user_type", "nullable_type")
        if place.scope or not receiver or receiver.end_byte > name.start_byte:
            return place
        return place._replace(scope=self.dotted_names([receiver]))


KOTLIN = Language(
    "kotlin",
    ("Kotlin",),
    "kt kts",
    KotlinWalker,
    f"{C_COMMENT}|({TRIPLE_QUOTED}|{DOUBLE_QUOTED})|{CHARACTER}",
    interpreters="kotlin",
    interpolation=r"\$(\{[^}]*|\w+)",
)
