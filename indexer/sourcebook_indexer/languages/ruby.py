"""Ruby. A bare `private` holds for the methods that follow it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, cast

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.language import FileModules, Language
from sourcebook_indexer.languages.model import Kind, Parameter, Symbol, Visibility
from sourcebook_indexer.languages.parameters import name_first
from sourcebook_indexer.languages.syntax import child_of_type
from sourcebook_indexer.languages.walker import Place, Walker

if TYPE_CHECKING:
    from tree_sitter import Node

ACCESS = {"public", "protected", "private"}
CLASS_MAKER = lazy_regex(rb"(?:Struct\.new|Class\.new|Data\.define)\b")
KEYWORD_PARAMETER = lazy_regex(r"(\w+): ?(.*)")


class RubyWalker(Walker):
    grammar = "ruby"
    containers = "body_statement if unless then else elsif begin rescue if_modifier unless_modifier do_block"
    comment_marker = b"#"

    def __init__(self, path: str, source: bytes) -> None:
        super().__init__(path, source)
        self._access: dict[Place, Visibility] = {}
        self._by_name: dict[tuple[str, ...], Symbol] = {}

    def visibility(self, symbol: Symbol, place: Place) -> Visibility:
        self._by_name[*symbol.scope, symbol.name] = symbol
        if ":nodoc:" in self.lines[symbol.line - 1].decode(errors="replace"):
            return "internal"
        if symbol.kind not in ("method", "field") or symbol.signature.startswith("def self."):
            return "public"
        return self._access.get(place, place.visibility)

    def parameters(self, node: Node) -> tuple[Parameter, ...]:
        keywords = ((text, KEYWORD_PARAMETER.fullmatch(text)) for text in self.items(node))
        return tuple(
            Parameter(found[1], "", found[2], "keyword") if found else name_first(text)
            for text, found in keywords
        )

    def on_class(self, node: Node, place: Place) -> None:
        if not (written := node.child_by_field_name("name")):
            return
        name, base = written.child_by_field_name("name") or written, node.child_by_field_name("superclass")
        place = place.within(*re.findall(r"\w+", self.text(written))[:-1])
        symbol = self._define(
            name, "class" if node.type == "class" else "module", node, place, base or written
        )
        symbol.bases = self.dotted_names(base.named_children if base else ())
        members = place.members(symbol)._replace(inside="class")
        self._access.pop(members, None)
        self.enter(node.child_by_field_name("body"), members)

    on_module = on_class

    def on_singleton_class(self, node: Node, place: Place) -> None:
        self.enter(node.child_by_field_name("body"), place._replace(modifiers=("classmethod",)))

    def on_method(self, node: Node, place: Place) -> None:
        if name := node.child_by_field_name("name"):
            self._define(name, "function", node, place, node.child_by_field_name("parameters") or name)

    on_singleton_method = on_method

    def on_alias(self, node: Node, place: Place) -> None:
        if name := node.child_by_field_name("name"):
            self.define(name, "function", node, place)

    def on_assignment(self, node: Node, place: Place) -> None:
        name, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        if name and value and name.type == "constant":
            block = value.child_by_field_name("block")
            kind: Kind = "class" if CLASS_MAKER.match(self.source, value.start_byte) else "constant"
            self.visit(block, place.members(self.define(name, kind, node, place, block)))

    def on_identifier(self, node: Node, place: Place) -> None:
        if self.text(node) in ACCESS:
            self._access[place] = cast(Visibility, self.text(node))

    def on_call(self, node: Node, place: Place) -> None:
        called, listed = self.text(node.child_by_field_name("method")), node.child_by_field_name("arguments")
        arguments = listed.named_children if listed else []
        names = [each for each in arguments if each.type == "simple_symbol"]
        if called in ("require", "require_relative", "autoload"):
            if path := self.text(child_of_type(child_of_type(listed, "string"), "string_content")):
                self.add_import(node, path, "*")
        elif called in ("attr", "attr_reader", "attr_writer", "attr_accessor"):
            for name in names:
                self.define(name, "field", node, place)
        elif called in ("alias_method", "define_method") and names:
            self.define(names[0], "function", node, place, node.child_by_field_name("block"))
        elif called in ("include", "prepend") and (owner := self._by_name.get(place.scope)):
            owner.bases += self.dotted_names(arguments)
        else:
            access = called.removesuffix("_constant").removesuffix("_class_method")
            if access in ACCESS:
                place = place._replace(visibility=cast(Visibility, access))
                for known in filter(
                    None, (self._by_name.get((*place.scope, self.text(n)[1:])) for n in names)
                ):
                    known.visibility = place.visibility
            self.visit(child_of_type(listed, "method", "singleton_method"), place)
            self.visit(node.child_by_field_name("block"), place)

    def _define(self, name: Node, kind: Kind, node: Node, place: Place, last: Node) -> Symbol:
        """The signature ends with `last`."""
        return self.define(
            name, kind, node, place, last.next_sibling, last if last.type.endswith("parameters") else None
        )


class RubyModules(FileModules):
    extension = ".rb"

    def name(self, path: str) -> str:
        """Names are known by their modules, wherever they are written."""
        return ""


RUBY = Language(
    "ruby",
    ("Ruby",),
    "rb rake gemspec",
    RubyWalker,
    r"""#.*|\n=begin[\s\S]*?\n=end|'(?:[^'\\\n]++|\\.)*+'|("(?:[^"\\\n]++|\\[\s\S])*+")"""
    r"""|(<<[~-]['"]?(?P<fence>[A-Z_]+)[\s\S]*?\n\s*(?P=fence)\b)""",
    RubyModules,
    interpreters="ruby jruby",
    interpolation=r"#\{([^}]*)",
)
