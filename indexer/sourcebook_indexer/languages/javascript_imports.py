"""The part of JavaScript's walker that reads imports and exports, in ECMAScript's form and in CommonJS's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.syntax import child_of_type
from sourcebook_indexer.languages.walker import Place, Walker

if TYPE_CHECKING:
    from tree_sitter import Node

FUNCTIONS = {"function_expression", "arrow_function", "generator_function"}
REQUIRE = lazy_regex(r"""(?:await )?(?:[\w.]+\()?(?:require|import)\(['"]([^'"]+)['"]\)\)?(?:\.([\w$]+))?""")
DOTTED = lazy_regex(r"(?!\d|true$|false$|null$|undefined$)[\w$]+(?:\.[\w$]+)*")
# What the TypeScript compiler writes for CommonJS.
EXPORT_STAR = lazy_regex(rb"[\w.]*__export(?:Star)?\(require")


class ImportWalker(Walker):
    _has_exports = _lists_exports = False

    def on_call_expression(self, node: Node, place: Place) -> None:
        if EXPORT_STAR.match(self.source, node.start_byte) and (found := REQUIRE.search(self.text(node))):
            self.add_import(node, found[1], "*", exported=True)
        self.enter(node, place)

    def on_import_statement(self, node: Node, place: Place) -> None:
        self._has_exports = True
        clause = child_of_type(node, "import_clause", "import_require_clause")
        module = self.text(child_of_type(node, "string") or child_of_type(clause, "string"))[1:-1]
        for part in clause.named_children if clause else ():
            if part.type == "identifier":
                self.add_import(
                    part,
                    module,
                    "default" if clause and clause.type == "import_clause" else "",
                    self.text(part),
                )
            elif part.type == "namespace_import":
                self.add_import(part, module, "", self.text(part.named_children[-1]))
            else:
                self._specifiers(part, module, exported=False)

    def on_export_statement(self, node: Node, place: Place) -> None:
        self._has_exports = True
        module = self.text(node.child_by_field_name("source"))[1:-1]
        is_whole = child_of_type(node, "default", "=")
        if clause := child_of_type(node, "export_clause"):
            self._lists_exports |= not place.depth
            self._specifiers(clause, module, exported=True)
        elif namespace := child_of_type(node, "namespace_export"):
            self.add_import(node, module, "", self.text(namespace.children[-1]), exported=True)
        elif module:
            self.add_import(node, module, "*", exported=True)
        elif is_whole and (value := is_whole.next_named_sibling):
            self._export_whole(value, place)
        else:
            self.enter(node, place)

    def _export_whole(self, value: Node, place: Place) -> None:
        """What follows `export default`, `export =` or `module.exports =`."""
        self._has_exports = True
        if (found := REQUIRE.fullmatch(self.text(value))) and not found[2]:
            self.add_import(value, found[1], "*", exported=True)
        if name := value.child_by_field_name("name"):
            self.add_import(value, "", self.text(name), "default", exported=True)
        elif self._alias(value, value, "default", exported=True):
            return
        for member in value.named_children if value.type == "object" else ():
            key = member.child_by_field_name("key") or member.child_by_field_name("name") or member
            named = member.child_by_field_name("value") or key
            if not self._alias(member, named, self.text(key), exported=True) and named.type in FUNCTIONS:
                self._alias(member, key, self.text(key), exported=True)
        self.visit(value, place)

    def _specifiers(self, clause: Node, module: str, exported: bool) -> None:
        for each in clause.named_children:
            if name := self.text(each.child_by_field_name("name")).strip("\"'"):
                local = self.text(each.child_by_field_name("alias")).strip("\"'") or name
                self.add_import(each, module, name, local, exported)

    def _alias(self, node: Node, value: Node | None, local: str, exported: bool) -> bool:
        """Records that `local` stands for another name, if that is all its value is."""
        text = self.text(value) if value and value.end_byte - value.start_byte < 200 else ""
        if found := REQUIRE.fullmatch(text):
            self.add_import(node, found[1], found[2] or "", local, exported)
        elif found := DOTTED.fullmatch(text):
            self.add_import(node, "", text, local, exported)
        return bool(found)

    def _require(self, name: Node, value: Node) -> bool:
        start = self.source[value.start_byte : min(value.end_byte, value.start_byte + 200)]
        if not (found := REQUIRE.match(start.decode(errors="replace"))):
            return False
        if name.type == "identifier":
            self.add_import(name, found[1], found[2] or "", self.text(name))
        for part in name.named_children:
            key, local = (self.text(part.child_by_field_name(field) or part) for field in ("key", "value"))
            self.add_import(part, found[1], key, local)
        return True
