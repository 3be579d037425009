"""Rewrites Sphinx's `auto…` directives as the `py:` directives that autodoc would generate."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from sourcebook_indexer.apidocs.blocks import block_end, fence_labels, indent_of
from sourcebook_indexer.apidocs.docstrings import Row, rst_texts
from sourcebook_indexer.apidocs.model import Member
from sourcebook_indexer.apidocs.namespace import Found, Namespace
from sourcebook_indexer.apidocs.public import members_of

DIRECTIVE = re.compile(r"\s*\.\. +(?:py:)?([\w-]+)::\s*([\w.:]*)(.*)")
OPTION = re.compile(r"\s+:([\w-]+):(?:\s+(.*)|$)")
AUTO = re.compile(r"auto(?:module|class|exception|function|decorator|method|attribute|property|data)")
CODE_DIRECTIVES = {"code", "code-block", "sourcecode", "parsed-literal"}
MAX_NESTING = 6
STEP = "   "

Options = dict[str, list[str]]


class _Within(NamedTuple):
    owner: Found | None = None
    """The class whose directive this is inside."""
    depth: int = 0


def expand(rows: list[Row], namespace: Namespace, shown: set[int], *, in_markdown: bool) -> list[Row]:
    expander = _Expander(namespace, shown, sum(".. auto" in row.text for row in rows) == 1)
    if not in_markdown:
        return list(expander.expand(rows, _Within()))
    expanded: list[Row] = []
    for label, labelled in groupby(zip(fence_labels(rows), rows, strict=True), lambda pair: pair[0]):
        run = [row for _, row in labelled]
        expanded += expander.expand(run, _Within()) if label == "{eval-rst}" else run
    return expanded


class _Expander:
    def __init__(self, namespace: Namespace, shown: set[int], has_one_stub: bool) -> None:
        self.namespace = namespace
        self.shown = shown
        self.has_one_stub = has_one_stub
        self.module = ""

    def expand(self, rows: list[Row], within: _Within) -> Iterator[Row]:
        position = 0
        while position < len(rows):
            text, end = rows[position].text, position + 1
            directive, name, _ = found.groups() if (found := DIRECTIVE.match(text)) else ("", "", "")
            if directive in ("module", "currentmodule"):
                self.module = "" if name == "None" else name
            is_stub, is_class = AUTO.fullmatch(directive), directive in ("class", "exception")
            is_example = directive in CODE_DIRECTIVES or (not directive and text.rstrip().endswith("::"))
            if is_stub or is_class or is_example:
                end = block_end(rows, position)
            block, position = rows[position:end], end
            if is_example or within.depth >= MAX_NESTING or not (is_stub or is_class):
                yield from block
            elif is_class:
                yield block[0]
                yield from self.expand(block[1:], _Within(self.find(name, within)[0], within.depth + 1))
            else:
                yield from self.fill(block, within)

    def find(self, name: str, within: _Within) -> tuple[Found | None, bool]:
        """The object, and whether its name is a full one."""
        if within.owner and (found := self.namespace.attribute(within.owner, name.rpartition(".")[2])):
            return found, False
        if self.module and (found := self.namespace.resolve(f"{self.module}.{name}")):
            return found, False
        return self.namespace.resolve(name), True

    def fill(self, block: list[Row], within: _Within) -> Iterator[Row]:
        head = DIRECTIVE.match(block[0].text)
        assert head
        directive, name, signature = head[1].removeprefix("auto"), head[2].replace("::", "."), head[3].strip()
        is_module = directive == "module"
        found, is_full = (
            (self.namespace.module_or_object(name), True) if is_module else self.find(name, within)
        )
        if not found:
            yield from block
            return
        options, content = _split(block[1:])
        indent, line = indent_of(block[0].text), block[0].line
        inner = next((indent_of(row.text) for row in content if row.text.strip()), indent + STEP)
        if is_module:
            self.module, within = name, _Within(None, within.depth + 1)
            content = [row._replace(text=indent + row.text.removeprefix(inner)) for row in content]
            texts, inner = [f"{indent}.. py:module:: {name}"], indent
            # Alone on its page and without options, it counts on `autodoc_default_options`.
            options = options or ({"members": []} if self.has_one_stub else {})
        else:
            within = _Within(found if found.member.kind == "class" else None, within.depth + 1)
            texts = [f"{indent}.. py:{directive}:: {name}{signature or self.signature(found)}"]
            texts += [f"{inner}:module:"] if is_full and self.module else []
        yield from (Row(text, line) for text in (*texts, *self.docstring(found, inner)))
        yield from self.expand(content, within)
        written = {match[2].rpartition(".")[2] for row in content if (match := DIRECTIVE.match(row.text))}
        yield from (Row(text, line) for text in self.members(found, options, written, inner))

    def members(self, owner: Found, options: Options, written: set[str], indent: str) -> Iterator[str]:
        members = members_of(self.namespace, owner, inherited="inherited-members" in options)
        for name in options.get("members", ()):
            if found := self.namespace.attribute(owner, name):
                members[name] = found
        for name, found in members.items():
            if name in written or not _is_wanted(name, found.member, options):
                continue
            directive = _directive(found.member, owner.member)
            yield from ("", f"{indent}.. py:{directive}:: {name}{self.signature(found)}")
            yield from self.docstring(found, indent + STEP)
            if found.member.kind == "class" and owner.member.kind == "module":
                yield from self.members(found, options | {"members": []}, set(), indent + STEP)

    def signature(self, found: Found) -> str:
        """As Sphinx shows it: a class with its constructor's parameters, and no `self`."""
        is_class = found.member.kind == "class"
        function = self.namespace.attribute(found, "__init__") if is_class else found
        if not function or function.member.kind != "function":
            return ""
        signature = function.member.signature.removesuffix(" -> None" if is_class else "")
        return re.sub(r"^\((?:self|cls)(?:, /)?(?:, |(?=\)))", "(", signature)

    def docstring(self, found: Found, indent: str) -> Iterator[str]:
        constructor = found.member.members.get("__init__") if found.member.kind == "class" else None
        for member in filter(None, (found.member, constructor)):
            self.shown.add(id(member))
            yield from ["", *(text and indent + text for text in rst_texts(member))] if member.doc else ()


def _split(rows: list[Row]) -> tuple[Options, list[Row]]:
    """A directive's options, each a list of names, and its content."""
    options: Options = {}
    values: list[str] = []
    for position, row in enumerate(rows):
        if option := OPTION.match(row.text):
            values = options[option[1]] = re.findall(r"\w+", option[2] or "")
        elif row.text.strip() and options:
            values += re.findall(r"\w+", row.text)
        else:
            return options, rows[position:]
    return options, []


def _is_wanted(name: str, member: Member, options: Options) -> bool:
    if name in options.get("exclude-members", ()):
        return False
    option = "special-members" if member.is_special else "private-members" if member.is_private else "members"
    if name in options.get(option, ()) or name in options.get("members", ()):
        return True
    if "inherited-members" in options:
        options = {"members": []} | options
    return options.get(option) == [] and (bool(member.doc) or "undoc-members" in options)


def _directive(member: Member, owner: Member) -> str:
    if owner.kind == "module":
        return "data" if member.kind == "attribute" else member.kind
    return "method" if member.kind == "function" else member.kind
