"""Python. The attributes that `__init__` sets are fields of its class."""

from __future__ import annotations

import inspect
import re
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages import comments
from sourcebook_indexer.languages.language import (
    DOUBLE_QUOTED,
    SINGLE_QUOTED,
    Language,
    Modules,
    folders_above,
)
from sourcebook_indexer.languages.model import Kind, Parameter, ParsedFile, Symbol, Visibility
from sourcebook_indexer.languages.parameters import name_first
from sourcebook_indexer.languages.syntax import blanked, child_of_type
from sourcebook_indexer.languages.walker import Place, Walker

if TYPE_CHECKING:
    from tree_sitter import Node

SOURCE_FOLDERS = {"src", "lib", "Lib", "python", "site-packages"}
MAIN_GUARD = lazy_regex(rb"if\s+__name__\s*==\s*.__main__")
DECORATOR = lazy_regex(rb"@[\w.]*?(overload|classmethod|staticmethod|property|\.setter|\.deleter)\b")
DEPRECATION_WARNING = lazy_regex(rb"[\w.]*warn\(.*DeprecationWarning", re.DOTALL)
LONG_COMMENT = lazy_regex(rb"\n(?:[ \t]*+#(?!.*(?:\"\"\"|''')).*\n){40,}")
ESCAPES = {"\\\\": "\\", '\\"': '"', "\\'": "'", "\\\n": "\n"}


class PythonWalker(Walker):
    grammar = "python"
    containers = """block elif_clause else_clause try_statement except_clause finally_clause with_statement
        decorated_definition"""
    comment_marker = b"#:"
    local_keywords = re.compile(rb"def(?= )|class(?= )")

    def read(self) -> ParsedFile:
        file = super().read()
        listed = set(file.exports)
        # A package's imports are its interface; a plain module's are its tools.
        only_gathers = self.path.rpartition("/")[2].startswith("__init__.") or not file.symbols
        for position, each in enumerate(file.imports):
            is_offered = only_gathers or each.name == "*" or not each.module
            if each.local in listed or (is_offered and not file.exports_only_those and each.local[:1] != "_"):
                file.imports[position] = replace(each, exported=True)
        return file

    def masked(self) -> bytes:
        """Without long comments, such as code commented out, over which the grammar takes quadratic time."""
        return LONG_COMMENT.sub(lambda found: blanked(found[0]), self.source)

    def start(self, root: Node) -> None:
        self.file.runs_as_script = self.source.startswith(b"#!")
        self.file.doc, self.file.doc_line = self._docstring(next(iter(_statements(root)), None))
        self.enter(root, Place())

    def visibility(self, symbol: Symbol, place: Place) -> Visibility:
        is_special = symbol.name.startswith("__") and symbol.name.endswith("__")
        return "private" if symbol.name.startswith("_") and not is_special else place.visibility

    def document(self, symbol: Symbol, node: Node, column: int) -> None:
        """A docstring, which follows an assignment. Else Sphinx's `#:` comment."""
        if body := node.child_by_field_name("body"):
            statements = _statements(body)
            comments.attach(symbol, self._docstring(statements[0] if statements else None))
            for first in statements[bool(symbol.doc) :][:1]:
                symbol.deprecated |= bool(DEPRECATION_WARNING.match(self.source, *first.byte_range))
        elif (comment := self._docstring(node.next_named_sibling))[0]:
            comments.attach(symbol, comment)
        elif self.lines[symbol.last_line - 1][node.end_point[1] :].lstrip().startswith(b"#:"):
            row = self.lines[symbol.last_line - 1][node.end_point[1] :].lstrip()[2:]
            comments.attach(symbol, comments.cleaned(row.decode(errors="replace"), symbol.last_line - 1))
        else:
            comments.attach(symbol, comments.above(self.lines, symbol.first_line - 1, self.comment_marker))
        if ":meta private:" in symbol.doc:
            symbol.visibility = "private"

    def parameters(self, node: Node) -> tuple[Parameter, ...]:
        found: list[Parameter] = []
        by_name_only = False
        for text in self.items(node):
            if text == "/":
                found = [replace(each, kind="positional") for each in found]
            elif text != "*":
                each = name_first(text)
                found.append(replace(each, kind="keyword") if by_name_only and not each.kind else each)
            by_name_only |= text.startswith("*")
        return tuple(found)

    def on_if_statement(self, node: Node, place: Place) -> None:
        if MAIN_GUARD.match(self.source, node.start_byte):
            self.file.runs_as_script = True
            place = place._replace(modifiers=("local",))
        self.enter(node, place)

    def on_class_definition(self, node: Node, place: Place) -> None:
        if symbol := self._define(node, "class", place):
            listed = node.child_by_field_name("superclasses")
            bases = listed.named_children if listed else []
            symbol.bases = self.dotted_names(
                base for base in bases if base.type in ("identifier", "attribute", "subscript")
            )
            self.enter(node.child_by_field_name("body"), place.members(symbol))

    def on_function_definition(self, node: Node, place: Place) -> None:
        if not (symbol := self._define(node, "function", place)):
            return
        for line in self.lines[symbol.first_line - 1 : symbol.line - 1]:
            if not (found := DECORATOR.match(line.lstrip())):
                continue
            if found[1] == b"overload":
                symbol.declaration = True
            else:
                symbol.modifiers += (found[1].decode() if found[1].endswith(b"method") else "property",)
        self.enter_local(node.child_by_field_name("body"), place.members(symbol))
        if symbol.kind == "method" and symbol.name == "__init__":
            inside = place._replace(inside="method", modifiers=(*place.modifiers, "instance"))
            self.enter(node.child_by_field_name("body"), inside)

    def on_expression_statement(self, node: Node, place: Place) -> None:
        if place.inside == "module" and self.source.startswith(b"__all__", node.start_byte):
            self._read_exports(node)
            return
        assignment = node.named_child(0) if node.named_child_count else None
        while assignment and assignment.type == "assignment":
            left, assignment = assignment.child_by_field_name("left"), assignment.child_by_field_name("right")
            for target in (
                left.named_children if left and left.type.endswith(("_list", "_pattern")) else [left]
            ):
                if target:
                    self._assign(target, assignment if target == left else None, node, place)

    def on_type_alias_statement(self, node: Node, place: Place) -> None:
        name = node
        while name.named_child_count:
            name = name.named_children[0]
        if name.type == "identifier" and place.inside != "method":
            self.define(name, "type", node, place)

    def on_import_statement(self, node: Node, place: Place) -> None:
        if place.inside != "module" or place.modifiers:
            return
        module = self.text(node.child_by_field_name("module_name"))
        if node.children[-1].type == "wildcard_import":
            self.add_import(node, module, "*")
        for imported in node.children_by_field_name("name"):
            name = self.text(imported.child_by_field_name("name") or imported)
            local = self.text(imported.child_by_field_name("alias")) or name
            is_restated = local == name and imported.type == "aliased_import"
            self.add_import(imported, module or name, name if module else "", local, is_restated)

    on_import_from_statement = on_import_statement

    def _define(self, node: Node, kind: Kind, place: Place) -> Symbol | None:
        if not (name := node.child_by_field_name("name")) or place.inside == "method":
            return None
        colon = child_of_type(node, ":") or node.child_by_field_name("body")
        return self.define(name, kind, node, place, colon, node.child_by_field_name("parameters"))

    def _assign(self, target: Node, value: Node | None, statement: Node, place: Place) -> None:
        if place.inside == "method":
            owner, name = target.child_by_field_name("object"), target.child_by_field_name("attribute")
            if name and self.text(owner) == "self":
                self.define(name, "field", statement, place)
        elif target.type == "identifier":
            kind: Kind = "constant" if self.text(target).isupper() else "variable"
            symbol = self.define(target, kind, statement, place)
            other = self.text(value) if value and value.type in ("identifier", "attribute") else ""
            if place == Place() and re.fullmatch(r"[\w.]+", other):
                self.add_import(statement, "", other, symbol.name)

    def _docstring(self, statement: Node | None) -> comments.Comment:
        if not statement or statement.type != "expression_statement":
            return comments.NO_COMMENT
        node, raw = statement.children[0], ""
        for string in node.named_children if node.type == "concatenated_string" else [node]:
            if string.type == "string":
                opening, closing = string.children[0], string.children[-1]
                piece = self.source[opening.end_byte : closing.start_byte].decode(errors="replace")
                # Other escapes stay as written: a `\n` would part the rows from the file's lines.
                plain = "r" not in self.text(opening).lower()
                raw += re.sub(r"\\[\\\"'\n]", lambda found: ESCAPES[found[0]], piece) if plain else piece
        if not raw.strip():
            return comments.NO_COMMENT
        blank_lines = raw.count("\n", 0, len(raw) - len(raw.lstrip()))
        return inspect.cleandoc(raw).strip(), node.start_point[0] + 1 + blank_lines

    def _read_exports(self, node: Node) -> None:
        statement = re.sub(r"#.*", "", self.text(node))
        self.file.exports += re.findall(r"[\"'](\w+)[\"']", statement)
        rest = re.sub(r"^__all__(\.append|\.extend|\s*:[^=]*)?|[\"']\w+[\"']", "", statement)
        replaces = node.children[0].type == "assignment" and statement.count("__all__") == 1
        is_literal = not re.search(r"\w", rest)
        self.file.exports_only_those = is_literal and (replaces or self.file.exports_only_those)


def _statements(body: Node) -> list[Node]:
    return [child for child in body.named_children if child.type != "comment"]


class PythonModules(Modules):
    def name(self, path: str) -> str:
        stem = path.rpartition(".")[0] or path
        parts = stem.removesuffix("-stubs").replace("-stubs/", "/").split("/")
        if "" in self._packages:
            parts.insert(0, re.sub(r"\W", "_", self.tree.project_name) or "package")
        elif not self.tree.origin.startswith("python:"):  # There, paths start at `site-packages`.
            del parts[: self._import_root(path, parts)]
        return ".".join(parts).removesuffix(".__init__")

    def resolve(self, importer: str, module: str) -> list[str]:
        rest = module.lstrip(".")
        if levels := len(module) - len(rest):
            parts = self.name(importer).split(".")
            is_package = importer.rpartition("/")[2].startswith("__init__.")
            module = ".".join(filter(None, [*parts[: max(len(parts) - levels + is_package, 0)], rest]))
        return self.by_name.get(module, [])

    def _import_root(self, path: str, parts: list[str]) -> int:
        """How many of a path's folders lie outside its dotted name."""
        packages = [folder for folder in folders_above(path) if folder in self._packages]
        top = packages[-1].count("/") if packages else path.count("/")
        # A namespace package has no `__init__.py`. The project's own imports, or a `src/` above it, show it.
        for start in range(top):
            if ".".join(parts[start : top + 1]) in self._imported:
                return start
        return next((start + 1 for start in reversed(range(top)) if parts[start] in SOURCE_FOLDERS), top)

    @cached_property
    def _packages(self) -> set[str]:
        folders = (path.rpartition("/")[0] for path in self.paths if "/__init__." in f"/{path}")
        return {
            folder
            for folder in folders
            if not folder or folder.rpartition("/")[2].removesuffix("-stubs").isidentifier()
        }

    @cached_property
    def _imported(self) -> set[str]:
        """Each dotted name that some file imports absolutely, and every start of one."""
        names = set()
        for path in self.paths:
            for each in self.tree.parsed(path).imports:
                name = f"{each.module}.{each.name}".rstrip(".*")
                while name and name not in names and name[0] != ".":
                    names.add(name)
                    name = name.rpartition(".")[0]
        return names


_TRIPLE_QUOTED = r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"""'
_STRING = "|".join([_TRIPLE_QUOTED, _TRIPLE_QUOTED.replace('"', "'"), DOUBLE_QUOTED, SINGLE_QUOTED])

PYTHON = Language(
    "python",
    ("Python",),
    "py pyi pyw",
    PythonWalker,
    rf"#.*|(?=[\"'])(?:(?:(?<=[fF])|(?<=[fF][rR]))({_STRING})|{_STRING})",
    PythonModules,
    interpreters="python pypy uv",
    interpolation=r"\{\{|\{([^{}]*)\}",
)
