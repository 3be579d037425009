"""Rust. What an `impl` block holds belongs to its type."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages import comments
from sourcebook_indexer.languages.language import C_COMMENT, CHARACTER, Language, Modules, folders_above
from sourcebook_indexer.languages.model import Import, Symbol, Visibility
from sourcebook_indexer.languages.syntax import blanked, child_of_type
from sourcebook_indexer.languages.walker import Place, Walker, named

if TYPE_CHECKING:
    from tree_sitter import Node

ITEM_START = rb"#\[|//|pub\b|(?:async|const|enum|fn|impl|mod|static|struct|trait|type|unsafe|use)\b"
# A macro's tokens are not parsed, so `wrap! { items }` is shown to the parser as `mod w { items }`.
WRAPPER = lazy_regex(rb"(?m)^[ \t]*(?:[\w:]{4,}! ?|\w{3}! )(?=\{\s*(?:if #\[|%s))" % ITEM_START)
BRANCH = lazy_regex(
    rb"\b(?:else +)?if #\[cfg\((?:[^\]{]*)\)\]\s*(?=\{)|(?<=\} )else (?=\{\s*(?:%s))" % ITEM_START
)
CFG_IF = lazy_regex(rb"(?ms)^([ \t]*)[\w:]*cfg_if! ?\{(?:[^\n]*\}$|.*?^\1\})")
STAND_IN = b"mod w"
CRATE_NAME = lazy_regex(r'^\[(?:package|lib)\][^\[]*?^name\s*=\s*"([^"]+)"', re.MULTILINE)


class RustWalker(Walker):
    grammar = "rust"
    containers = "foreign_mod_item declaration_list"
    local_keywords = re.compile(rb"(?:fn|struct|enum|impl|trait|type|mod)(?=[ <])|macro_rules!")

    def masked(self) -> bytes:
        def stand_in(found: re.Match[bytes]) -> bytes:
            return STAND_IN + blanked(found[0][len(STAND_IN) :])

        has_branches = b"cfg_if!" in self.source
        source = (
            CFG_IF.sub(lambda found: BRANCH.sub(stand_in, found[0]), self.source)
            if has_branches
            else self.source
        )
        return WRAPPER.sub(stand_in, source)

    def start(self, root: Node) -> None:
        self.file.doc, self.file.doc_line = self._inner_doc(root)
        self.enter(root, Place(visibility="private"))

    def visibility(self, symbol: Symbol, place: Place) -> Visibility:
        attributes = b"".join(self.lines[symbol.first_line - 1 : symbol.line - 1])
        if b"doc(hidden)" in attributes or symbol.signature.startswith("pub("):
            return "internal"
        return (
            "public"
            if symbol.signature.startswith("pub ") or b"macro_export" in attributes
            else place.visibility
        )

    on_function_item = on_function_signature_item = named("function")
    on_type_item = on_associated_type = named("type")
    _constant = named("constant")
    on_static_item = named("variable")
    on_field_declaration = named("field")
    on_enum_variant = named("member", has_members=True)

    def on_const_item(self, node: Node, place: Place) -> None:
        if self.text(node.child_by_field_name("name")) == "_":
            self.enter(node.child_by_field_name("value"), place)
        else:
            RustWalker._constant(self, node, place)

    def on_macro_definition(self, node: Node, place: Place) -> None:
        if name := node.child_by_field_name("name"):
            self.define(name, "macro", node, place, name.next_sibling)

    def on_struct_item(self, node: Node, place: Place) -> None:
        if not (name := node.child_by_field_name("name")):
            return
        body = child_of_type(node, "field_declaration_list", "enum_variant_list", "declaration_list")
        symbol = self.define(name, "type", node, place, body)
        if bounds := node.child_by_field_name("bounds"):
            symbol.bases = self.dotted_names(
                each for each in bounds.named_children if each.type != "lifetime"
            )
        is_open = node.type in ("enum_item", "trait_item")
        self.enter(body, place.members(symbol)._replace(visibility="public" if is_open else "private"))

    on_enum_item = on_union_item = on_trait_item = on_struct_item

    def on_impl_item(self, node: Node, place: Place) -> None:
        target = node.child_by_field_name("type")
        while target and (inner := target.child_by_field_name("type") or target.child_by_field_name("name")):
            target = inner
        members = place.within(" ".join(self.text(target).split()))._replace(inside="type")
        if node.child_by_field_name("trait"):
            members = members._replace(visibility="public", modifiers=(*place.modifiers, "impl"))
        self.enter(node.child_by_field_name("body"), members)

    def on_mod_item(self, node: Node, place: Place) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name and b"mod" in self.source[node.start_byte : name.start_byte].split():
            symbol = self.define(name, "module", node, place, body)
            symbol.declaration = not body
            if body and not symbol.doc:
                comments.attach(symbol, self._inner_doc(body))
            place = place.members(symbol)._replace(visibility="private")
        self.enter(body, place)

    def on_use_declaration(self, node: Node, place: Place) -> None:
        exported = self.source.startswith(b"pub ", node.start_byte)
        pending = [((), node.child_by_field_name("argument"))]
        while pending:
            prefix, tree = pending.pop()
            if not tree or tree.type.endswith("comment"):
                continue
            if tree.type == "use_list":
                pending += [(prefix, each) for each in reversed(tree.named_children)]
                continue
            path = (*prefix, *re.findall(r"[\w*]+", self.text(tree.child_by_field_name("path") or tree)))
            if tree.type == "scoped_use_list":
                pending.append(
                    (path if tree.child_by_field_name("path") else prefix, tree.child_by_field_name("list"))
                )
            else:
                if tree.type == "scoped_identifier":
                    path = (*prefix, *re.findall(r"\w+", self.text(tree)))
                self._use(tree, path, self.text(tree.child_by_field_name("alias")), exported, place)

    def on_extern_crate_declaration(self, node: Node, place: Place) -> None:
        name, alias = (self.text(node.child_by_field_name(field)) for field in ("name", "alias"))
        self._use(node, (name,), alias, self.source.startswith(b"pub ", node.start_byte), place)

    def _use(self, node: Node, path: tuple[str, ...], alias: str, exported: bool, place: Place) -> None:
        if len(path) > 1 and path[-1] == "self":
            path = path[:-1]
        if not path:
            return
        module, name = (path[:-1], path[-1]) if len(path) > 1 else (path, "")
        # The module is told from the file's point of view, and not from an inner module's.
        scope = place.scope
        while scope and module[:1] == ("super",):
            scope, module = scope[:-1], module[1:]
        if scope != place.scope or module[0] == "self":
            module = (
                module if module[:1] == ("super",) else ("self", *scope, *(m for m in module if m != "self"))
            )
        local = "" if name == "*" else alias or path[-1]
        line = node.start_point[0] + 1
        self.file.imports.append(Import("::".join(module), name, local, line, exported, place.scope))

    def _inner_doc(self, body: Node) -> comments.Comment:
        docs = [
            each for each in body.named_children if self.source.startswith((b"//!", b"/*!"), each.start_byte)
        ]
        if not docs:
            return comments.NO_COMMENT
        first, last = docs[0].start_point[0], docs[-1].start_point[0]
        if docs[0].type == "block_comment":
            return comments.starting_at(self.lines, first)
        rows = (line.lstrip() for line in self.lines[first : last + 1])
        text = b"\n".join(row[3:] if row.startswith(b"//!") else b"" for row in rows)
        return comments.cleaned(text.decode(errors="replace"), first)


class RustModules(Modules):
    def name(self, path: str) -> str:
        root = next((folder for folder in folders_above(path) if folder in self._crates), "")
        parts = path.removeprefix(root).lstrip("/").removeprefix("src/").removesuffix(".rs").split("/")
        if parts[-1] == "mod" or parts in (["lib"], ["main"]):
            parts.pop()
        return "::".join([self._crates.get(root) or self.tree.project_name or "crate", *parts]).replace(
            "-", "_"
        )

    def resolve(self, importer: str, module: str) -> list[str]:
        here, parts = self.name(importer).split("::"), module.split("::")
        if parts[0] == "crate":
            return self._files([here[0], *parts[1:]])
        while parts[:1] == ["super"]:
            here, parts = here[:-1], parts[1:]
        if parts[:1] == ["self"] or len(parts) <= module.count("::"):
            return self._files([*here, *(part for part in parts if part != "self")])
        # A bare path starts in this module, at another crate, or, before the 2018 edition, at the root.
        return self._files(here + parts) or self._files(parts) or self._files(here[:1] + parts)

    def entries(self) -> list[str]:
        return [path for path in self.paths if path.endswith("lib.rs") and "::" not in self.name(path)]

    def _files(self, parts: list[str]) -> list[str]:
        """A module's own files, or those that hold it, or an enumeration of that name, between braces."""
        outer = self.by_name.get("::".join(parts[:-1]), [])
        return self.by_name.get("::".join(parts)) or [
            path
            for path in outer
            if any(each.name == parts[-1] and not each.depth for each in self.tree.parsed(path).symbols)
        ]

    @cached_property
    def _crates(self) -> dict[str, str]:
        names = {folder: CRATE_NAME.findall(text) for folder, text in self.manifests("Cargo.toml").items()}
        return {folder: found[-1] for folder, found in names.items() if found}


RUST = Language(
    "rust",
    ("Rust",),
    "rs",
    RustWalker,
    rf'{C_COMMENT}|r(?P<fence>#*)"[\s\S]*?"(?P=fence)|"(?:[^"\\]++|\\[\s\S])*+"|{CHARACTER}',
    RustModules,
)
