"""JavaScript, TypeScript and TSX, and the script blocks of Vue and Svelte files.

Much of a JavaScript module can live inside a function, so bodies are entered too. There, only functions and
classes count as definitions.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.javascript_imports import DOTTED, FUNCTIONS, ImportWalker
from sourcebook_indexer.languages.javascript_modules import JavaScriptModules
from sourcebook_indexer.languages.language import C_COMMENT, DOUBLE_QUOTED, SINGLE_QUOTED, Language
from sourcebook_indexer.languages.model import Kind, ParsedFile, Symbol, Visibility
from sourcebook_indexer.languages.syntax import child_of_type
from sourcebook_indexer.languages.walker import Place

if TYPE_CHECKING:
    from tree_sitter import Node

STATEMENTS = {"export_statement", "ambient_declaration", "lexical_declaration", "variable_declaration"}
KINDS: dict[str, Kind] = {
    **dict.fromkeys(("class_declaration", "abstract_class_declaration", "class"), "class"),
    **dict.fromkeys(("interface_declaration", "type_alias_declaration"), "type"),
    **dict.fromkeys(("internal_module", "module"), "module"),
    **dict.fromkeys(("method_definition", "method_signature", "abstract_method_signature"), "method"),
}
PLUMBING = {"module", "exports", "prototype", "this", "window", "globalThis"}
SCRIPT_BLOCK = lazy_regex(
    rb"""<!--.*?(?:-->|\Z)|<script\b(?:[^<>"']|"[^"]*"|'[^']*')*+>(.*?)(?:</script>|\Z)""", re.DOTALL
)
HIDING_TAG = lazy_regex(r"(?:^|\s)@(?:internal|private|ignore|hidden)\b")
# What the TypeScript compiler writes for CommonJS.
PLACEHOLDERS = lazy_regex(rb"(?:exports\.[\w$]+ = )+void 0")
KEEPS_MEMBERS = lazy_regex(rb"(?:With|Set|Make|Deep)?(?:Required|Partial|Optional|Readonly)<")


def _unwrapped(base: Node) -> Node:
    """`Partial<Options>` and its like have the members of `Options`."""
    while base.type == "generic_type" and KEEPS_MEMBERS.match(base.text or b""):
        inner = next(iter(base.named_children[-1].named_children), None)
        if not inner or not inner.type.endswith(("type_identifier", "generic_type")):
            break
        base = inner
    return base


class JavaScriptWalker(ImportWalker):
    containers = """ambient_declaration lexical_declaration variable_declaration expression_statement
        statement_block if_statement else_clause try_statement return_statement new_expression arguments
        parenthesized_expression unary_expression sequence_expression as_expression satisfies_expression
        member_expression object object_type type_annotation intersection_type union_type generic_type
        type_arguments parenthesized_type array_type conditional_type"""
    letter = r"[\w$]"

    def __init__(self, path: str, source: bytes) -> None:
        extension = path.rpartition(".")[2]
        super().__init__(path, _scripts(source) if extension in ("vue", "svelte") else source)
        if extension == "tsx" or (extension == "vue" and re.search(rb"lang=.[jt]sx", source)):
            self.grammar = "typescript:tsx"
        else:
            is_typed = extension in ("ts", "mts", "cts", "vue", "svelte")
            self.grammar = "typescript:typescript" if is_typed else "javascript"
        self._is_ambient = ".d." in path.rpartition("/")[2]

    def read(self) -> ParsedFile:
        file = super().read()
        # A script's names are global. So are a declaration file's, unless it lists its exports.
        if self._lists_exports or (self._has_exports and not self._is_ambient):
            for symbol in file.symbols:
                if not symbol.depth and not symbol.scope and not _is_exported(symbol):
                    symbol.visibility = "private"
        return file

    def visibility(self, symbol: Symbol, place: Place) -> Visibility:
        is_hidden = symbol.kind in ("method", "field") and f"#{symbol.name}" in symbol.signature
        return "private" if is_hidden else super().visibility(symbol, place)

    def document(self, symbol: Symbol, node: Node, column: int) -> None:
        super().document(symbol, node, column)
        if symbol.visibility == "public" and HIDING_TAG.search(symbol.doc):
            symbol.visibility = "internal"

    def on_function_declaration(self, node: Node, place: Place) -> None:
        kind = KINDS.get(node.type, "function")
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name and name.type == "nested_identifier":
            name, place = name.named_children[-1], place.within(*self.text(name).split(".")[:-1])
        if not name or name.type == "computed_property_name":
            is_local = kind in ("function", "method")
            self.enter(body, place._replace(inside=kind, modifiers=place.modifiers or ("local",) * is_local))
            return
        value = node.child_by_field_name("value")
        end = body or (value if value and value.type == "object_type" else None)
        symbol = self._define(name, kind, _statement(node), node, place, end)
        symbol.declaration = node.type == "function_signature"
        if kind == "method" and (child_of_type(node, "get", "set")):
            symbol.modifiers += ("property",)
        if value:
            parts = [value]
            while parts[0].type == "intersection_type":
                parts[:1] = parts[0].named_children
            symbol.bases = self.dotted_names(
                _unwrapped(part) for part in parts if part.type.endswith(("identifier", "generic_type"))
            )
            self.visit(value, place.members(symbol))

    on_generator_function_declaration = on_function_signature = on_function_expression = (
        on_function_declaration
    )
    on_arrow_function = on_generator_function = on_method_definition = on_method_signature = (
        on_function_declaration
    )
    on_abstract_method_signature = on_class_declaration = on_abstract_class_declaration = (
        on_function_declaration
    )
    on_class = on_interface_declaration = on_type_alias_declaration = on_function_declaration
    on_internal_module = on_module = on_function_declaration

    def on_enum_declaration(self, node: Node, place: Place) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name and body:
            inner = place.members(self.define(name, "type", _statement(node), place, body))
            for member in body.named_children:
                if member.type != "comment":
                    self.define(member.child_by_field_name("name") or member, "member", member, inner)

    def on_variable_declarator(self, node: Node, place: Place) -> None:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if not name or (value and value.type != "string" and self._require(name, value)):
            return
        statement = _statement(node)
        is_constant = node.parent and self.source.startswith(b"const", node.parent.start_byte)
        kind: Kind = "constant" if is_constant else "variable"
        if name.type == "identifier":
            symbol = self._bind(
                statement, node, name, value, place, None if "local" in place.modifiers else kind
            )
            if symbol and not place.depth:
                self._alias(node, value, symbol.name, exported=False)
                if statement == node and node.parent and _statement(node.parent).type == "export_statement":
                    symbol.signature = f"export {'const' if is_constant else 'let'} {symbol.signature}"
        elif statement.type == "export_statement":
            for part in name.named_children:
                bound = part.child_by_field_name("value") or part
                if bound.type.startswith(("identifier", "shorthand")):
                    self.define(bound, kind, statement, place)

    def on_assignment_expression(self, node: Node, place: Place) -> None:
        """`exports.parse = …`, `Parser.prototype.feed = function …` and a constructor's `this.size = …`."""
        left, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        target, name = self.text(left), left and left.child_by_field_name("property")
        *owners, last = target.split(".")
        scope = [owner for owner in owners if owner not in PLUMBING]
        if PLACEHOLDERS.match(self.source, node.start_byte) or not value:
            return
        if target == "module.exports":
            self._export_whole(value, place)
        elif not name or last in PLUMBING or not DOTTED.fullmatch(target):
            self.visit(value, place.within(*scope) if last == "prototype" else place)
        elif owners == ["this"] and place.scope[-1:] == ("constructor",):
            fields = Place(place.scope[:-1], place.depth - 1, "class", modifiers=("instance",))
            self._bind(node, node, name, value, fields, "field")
        elif owners[-1] == "exports":
            self._has_exports = True
            if not self._alias(node, value, last, exported=True) or value.type == "call_expression":
                self._bind(node, node, name, value, Place(), "variable")
        else:
            inside = "class" if "prototype" in owners else place.inside
            self._bind(node, node, name, value, place.within(*scope)._replace(inside=inside), None)

    def on_pair(self, node: Node, place: Place) -> None:
        name = next(filter(None, map(node.child_by_field_name, ("name", "property", "key"))), None)
        if name and name.type != "computed_property_name":
            kind: Kind | None = None if node.type == "pair" else "field"
            self._bind(node, node, name, node.child_by_field_name("value"), place, kind)

    on_field_definition = on_public_field_definition = on_property_signature = on_pair

    def _bind(
        self, statement: Node, node: Node, name: Node, value: Node | None, place: Place, kind: Kind | None
    ) -> Symbol | None:
        """A name given a value. Unless that is a function or a class, it is a `kind` or no definition."""
        if value and value.type in (*FUNCTIONS, "class"):
            body = value.child_by_field_name("body")
            return self._define(name, KINDS.get(value.type, "function"), statement, value, place, body)
        if not kind:
            self.visit(value, place)
            return None
        annotation = node.child_by_field_name("type")
        function = child_of_type(annotation, "function_type")
        parameters = function.child_by_field_name("parameters") if function else None
        symbol = self.define(
            name, kind, statement, place, child_of_type(annotation, "object_type"), parameters
        )
        self.visit(annotation, place.members(symbol))
        self.visit(value, place.members(symbol))
        return symbol

    def _define(
        self, name: Node, kind: Kind, statement: Node, node: Node, place: Place, end: Node | None
    ) -> Symbol:
        parameters = node.child_by_field_name("parameters") or node.child_by_field_name("parameter")
        symbol = self.define(name, kind, statement, place, end, parameters)
        members = place.members(symbol)
        if heritage := child_of_type(node, "class_heritage", "extends_type_clause"):
            listed = (
                base
                for each in heritage.named_children
                for base in (each.named_children if each.type.endswith("_clause") else [each])
            )
            symbol.bases = self.dotted_names(
                _unwrapped(base) for base in listed if base.type != "type_arguments"
            )
        for parameter in parameters.named_children if parameters and self.grammar != "javascript" else ():
            pattern = parameter.child_by_field_name("pattern")
            if (
                pattern
                and symbol.name == "constructor"
                and child_of_type(parameter, "accessibility_modifier", "readonly")
            ):
                self.define(pattern, "field", parameter, place)
            # The members of an inline type are the function's options.
            self.visit(parameter.child_by_field_name("type"), members._replace(modifiers=place.modifiers))
        self.enter(node.child_by_field_name("body"), members)
        return symbol


def _statement(node: Node) -> Node:
    """The node with the `export`, `declare` and `const` that open its line."""
    while (parent := node.parent) and parent.type in STATEMENTS:
        if parent.type != "export_statement" and parent.named_child(0) != node:
            break
        node = parent
    return node


def _is_exported(symbol: Symbol) -> bool:
    return symbol.signature.startswith(("export ", "exports.", "module.exports.", "declare module "))


def _scripts(component: bytes) -> bytes:
    """A component's script blocks, on the lines where they stand."""
    pieces, end = [], 0
    for block in SCRIPT_BLOCK.finditer(component):
        if block[1]:
            pieces += [b"\n" * component.count(b"\n", end, block.start(1)), block[1], b";"]
            end = block.end(1)
    return b"".join(pieces)


# A slash starts a regular expression only where a value is due.
_REGULAR_EXPRESSION = (
    r"(?:(?<=[(=,:!&|?\[])|(?<=[(=,:!&|?\[] )|(?<=return ))/(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/"
)

JAVASCRIPT = Language(
    "javascript",
    ("JavaScript", "TypeScript", "Vue", "Svelte"),
    "js mjs cjs jsx ts mts cts tsx vue svelte",
    JavaScriptWalker,
    rf"{C_COMMENT}|<!--[\s\S]*?-->|{DOUBLE_QUOTED}|{SINGLE_QUOTED}|(`(?:[^`\\]++|\\[\s\S])*+`)"
    rf"|(?=/){_REGULAR_EXPRESSION}",
    JavaScriptModules,
    interpreters="node nodejs deno bun zx",
    interpolation=r"\$\{([^}]*)",
)
