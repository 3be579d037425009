"""Go. A method belongs to the type of its receiver, and a package is a folder."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages import comments
from sourcebook_indexer.languages.language import (
    C_COMMENT,
    CHARACTER,
    DOUBLE_QUOTED,
    Language,
    Modules,
    folders_above,
)
from sourcebook_indexer.languages.model import Kind, Parameter, Symbol, Visibility
from sourcebook_indexer.languages.syntax import child_of_type
from sourcebook_indexer.languages.walker import Place, Walker, named

if TYPE_CHECKING:
    from tree_sitter import Node

GROUP = lazy_regex(rb"\w*\s*\(")
RECEIVER = lazy_regex(r"(\w+)\s*(\[.*\])?[\s,)]*$")
PACKAGE_IN_PATH = lazy_regex(r"(?:go-)?([^/]+?)(?:[-.]go|[./]v\d+)?$")
MODULE_PATH = lazy_regex(r'^module\s+"?([^\s"]+)', re.MULTILINE)
KINDS: dict[str, Kind] = {"const_spec": "constant", "var_spec": "variable", "field_declaration": "field"}
PROSE = rf"{C_COMMENT}|{DOUBLE_QUOTED}|{CHARACTER}|`[^`]*`"
# As gofmt lays it out. A raw string or a block comment could hide the end, so their bodies are parsed.
FUNCTION_BODY = lazy_regex(rb"(\nfunc [^\n`/]*\{)((?:\n(?:\t[^\n`]*+|\w+:)?(?=\n))++)(?=\n\}\n)")


class GoWalker(Walker):
    grammar = "go"
    containers = """type_declaration const_declaration var_declaration var_spec_list import_declaration
        import_spec_list struct_type interface_type field_declaration_list slice_type pointer_type"""

    def __init__(self, path: str, source: bytes) -> None:
        super().__init__(path, source)
        self.source = FUNCTION_BODY.sub(lambda found: found[1] + b"\n" * found[2].count(b"\n"), source)

    def visibility(self, symbol: Symbol, place: Place) -> Visibility:
        return "public" if symbol.name[:1].isupper() else "internal"

    def parameters(self, node: Node) -> tuple[Parameter, ...]:
        found = []
        for each in node.named_children:
            if type_node := each.child_by_field_name("type"):
                type_ = self.one_line(type_node, *type_node.byte_range)
                for name in [self.text(name) for name in each.children_by_field_name("name")] or [""]:
                    found.append(Parameter(name, type_, "", "rest" if "variadic" in each.type else ""))
        return tuple(found)

    def on_package_clause(self, node: Node, place: Place) -> None:
        self.file.package = self.text(child_of_type(node, "package_identifier"))
        self.file.runs_as_script = self.file.package == "main"
        self.file.doc, self.file.doc_line = comments.above(self.lines, node.start_point[0], b"//")

    def on_import_spec(self, node: Node, place: Place) -> None:
        module = self.text(node.child_by_field_name("path")).strip('"`')
        usual = PACKAGE_IN_PATH.search(module)
        local = self.text(node.child_by_field_name("name")) or (usual[1] if usual else "")
        self.add_import(node, module, *(("*", "") if local == "." else ("", local)))

    on_function_declaration = named("function")
    on_method_elem = _method = named("method")

    def on_method_declaration(self, node: Node, place: Place) -> None:
        receiver = RECEIVER.search(self.text(node.child_by_field_name("receiver")))
        GoWalker._method(self, node, place._replace(scope=(receiver[1],) if receiver else ()))

    def on_type_spec(self, node: Node, place: Place) -> None:
        # Outside a parenthesised group, the keyword is part of the signature.
        group = None if node.type == "field_declaration" else node.parent
        whole = group if group and not GROUP.match(self.source, group.start_byte) else node
        type_node = node.child_by_field_name("type")
        body = child_of_type(type_node, "field_declaration_list", "{")
        for name in node.children_by_field_name("name"):
            if not name.is_named or self.text(name) == "_":
                continue
            symbol = self.define(name, KINDS.get(node.type, "type"), whole, place, body)
            self.visit(type_node, place.members(symbol))
            if body and type_node:
                members = body.named_children or type_node.named_children
                symbol.bases = self.dotted_names(filter(_is_embedded, members))
            elif node.type == "type_alias" and re.fullmatch(r"[\w.]+", self.text(type_node)):
                self.add_import(node, "", self.text(type_node), symbol.name)
            elif group and not symbol.doc:
                group = group.parent or group if group.type == "var_spec_list" else group
                comments.attach(symbol, comments.above(self.lines, group.start_point[0], b"//"))

    on_type_alias = on_const_spec = on_var_spec = on_field_declaration = on_type_spec


def _is_embedded(member: Node) -> bool:
    return member.type in ("field_declaration", "type_elem") and not member.child_by_field_name("name")


class GoModules(Modules):
    def name(self, path: str) -> str:
        folder = path.rpartition("/")[0]
        if "/vendor/" in f"/{folder}":
            return f"/{folder}".rpartition("/vendor/")[2]
        root = next((each for each in folders_above(path) if each in self._roots), "")
        inside = folder.removeprefix(root).strip("/")
        return f"{self._roots.get(root, '')}/{inside}".strip("/") or self.tree.project_name

    def resolve(self, importer: str, module: str) -> list[str]:
        # Without a `go.mod`, only the end of an import path is known.
        while not self._roots and module not in self.by_name and "/" in module:
            module = module.partition("/")[2]
        return [path for path in self.by_name.get(module, []) if not path.endswith("_test.go")]

    @cached_property
    def _roots(self) -> dict[str, str]:
        declared = {folder: MODULE_PATH.search(text) for folder, text in self.manifests("go.mod").items()}
        roots = {folder: "" if found[1] == "std" else found[1] for folder, found in declared.items() if found}
        # A vendored module comes without its `go.mod`.
        return ({"": self.tree.origin[3:]} if self.tree.origin.startswith("go:") else {}) | roots


GO = Language("go", ("Go",), "go", GoWalker, PROSE, GoModules)
