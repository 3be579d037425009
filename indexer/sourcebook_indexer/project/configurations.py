"""Reads the plain data in a generator's configuration. None of it is run, and what is computed is None."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sourcebook_indexer.languages.syntax import parser_for

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_CHARACTERS = 1 << 20
MAX_VALUES = 200_000
MAX_DEPTH = 64

ReadText = Callable[[str], str]
"""Empty for a file that the project lacks."""

_SCRIPTS = ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"
_WRAPPERS = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "await_expression",
    "return_statement",
    "expression_statement",
)


class _TooLarge(ValueError):
    pass


def read_configuration(path: str, read: ReadText) -> dict[str, Any]:
    """Empty for a file that cannot be understood. A list is the value of the empty key."""
    data = None
    if (text := read(path)) and len(text) <= MAX_CHARACTERS:
        with suppress(ValueError, SyntaxError, RecursionError):
            if path.endswith(_SCRIPTS):
                data = _plain(_Script(path, read, iter(range(MAX_VALUES))).named("default", 0))
            else:
                data = _plain(_PARSERS.get(posixpath.splitext(path)[1], _yaml)(text))
    return data if isinstance(data, dict) else {"": data} if data and isinstance(data, list) else {}


def _plain(value: Any, depth: int = 0) -> Any:
    """Maps, lists, text that UTF-8 can hold, and None."""
    if value is None or depth > MAX_DEPTH:
        return None
    if isinstance(value, dict):
        return {_plain(str(key)): _plain(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each, depth + 1) for each in value]
    return str(value).lower() if isinstance(value, bool) else str(value).encode(errors="replace").decode()


def _toml(text: str) -> Any:
    import tomllib

    return tomllib.loads(text, parse_float=str)


def _json(text: str) -> Any:
    import json

    return json.loads(text, parse_float=str)


def _yaml(text: str) -> Any:
    """Scalars stay text, as `1.10` must. Tags such as MkDocs's `!ENV` make code of a value."""
    import yaml

    loader, budget = getattr(yaml, "CBaseLoader", yaml.BaseLoader), iter(range(MAX_VALUES))

    def value(node: yaml.Node | None, depth: int) -> Any:
        if next(budget, None) is None or depth > MAX_DEPTH:
            raise _TooLarge
        if node and node.tag == "!ENV" and isinstance(node, yaml.SequenceNode) and node.value[1:]:
            return value(node.value[-1], depth + 1)
        if not node or node.tag.startswith(("!", "tag:yaml.org,2002:python")):
            return None
        if isinstance(node, yaml.MappingNode):
            return {str(value(key, depth + 1)): value(each, depth + 1) for key, each in node.value}
        return (
            node.value
            if isinstance(node, yaml.ScalarNode)
            else [value(each, depth + 1) for each in node.value]
        )

    try:
        depth = 0
        # The C library would overflow its stack on the way down.
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise _TooLarge
        return value(yaml.compose(text, loader), 0)
    except yaml.YAMLError:
        return None


def _python(text: str) -> dict[str, Any]:
    """The top-level assignments of literals, and of names that hold them."""
    import ast
    import warnings

    with warnings.catch_warnings(action="ignore"):
        try:
            statements = ast.parse(text).body
        except MemoryError:  # how the parser refuses deep nesting
            return {}
    names: dict[str, Any] = {}
    for statement in statements:
        if isinstance(statement, ast.Assign):
            value = names.get(statement.value.id) if isinstance(statement.value, ast.Name) else None
            with suppress(ValueError, TypeError):
                value = ast.literal_eval(statement.value)
            names |= {target.id: value for target in statement.targets if isinstance(target, ast.Name)}
    return names


_PARSERS: dict[str, Callable[[str], Any]] = {".toml": _toml, ".json": _json, ".py": _python}


def _text(node: "Node | None") -> str:
    return (node.text or b"").decode() if node else ""


def _children(node: "Node | None") -> list["Node"]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


class _Script:
    """JavaScript or TypeScript. A name is what it was declared as, and a function what it returns."""

    def __init__(self, path: str, read: ReadText, budget: Iterator[int]) -> None:
        self._path, self._read, self._budget = path, read, budget
        self._declared: dict[str, Node | None] = {}
        self._imported: dict[str, tuple[str, str]] = {}
        self._modules: dict[str, _Script] = {}
        text = read(path)[:MAX_CHARACTERS]
        self._spend(len(text) // 20)
        self._declare(parser_for("typescript:typescript").parse(text.encode()).root_node)

    def _spend(self, values: int) -> None:
        if any(next(self._budget, None) is None for _ in range(values)):
            raise _TooLarge

    def _declare(self, parent: "Node") -> None:
        for node in _children(parent):
            field = node.child_by_field_name
            if node.type == "variable_declarator":
                self._declared[_text(field("name"))] = field("value")
            elif node.type == "function_declaration":
                self._declared[_text(field("name"))] = node
            elif node.type == "assignment_expression" and _text(field("left")) == "module.exports":
                self._declared["default"] = field("right")
            elif node.type == "import_statement":
                self._import(node, _text(field("source"))[1:-1])
            elif node.type.endswith(("_declaration", "export_statement", "expression_statement")):
                if any(child.type == "default" for child in node.children):
                    self._declared["default"] = field("value") or field("declaration")
                self._declare(node)

    def _import(self, node: "Node", source: str) -> None:
        for child in _children(node):
            if child.type == "identifier":
                self._imported[_text(child)] = source, "default"
            elif child.type == "import_specifier":
                self._imported[_text(_children(child)[-1])] = source, _text(_children(child)[0])
            else:
                self._import(child, source)

    def named(self, name: str, depth: int) -> Any:
        source, exported = self._imported.get(name, ("", ""))
        return (
            self._exported(source, exported, depth)
            if source
            else self._value(self._declared.get(name), depth)
        )

    def _exported(self, source: str, name: str, depth: int) -> Any:
        if source not in self._modules and source.startswith("."):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(self._path), source))
            stem = path.removesuffix(".js").removesuffix(".mjs")
            paths = [path, *(each + ending for each in (stem, f"{path}/index") for ending in _SCRIPTS)]
            if found := next(filter(self._read, paths), None):
                self._modules[source] = _Script(found, self._read, self._budget)
        return self._modules[source].named(name, depth + 1) if source in self._modules else None

    def _value(self, node: "Node | None", depth: int) -> Any:
        self._spend(1)
        if node is None or depth > 2 * MAX_DEPTH:
            return None
        field, children, depth = node.child_by_field_name, _children(node), depth + 1
        if node.type in ("string", "template_string"):
            is_plain = all(child.type != "template_substitution" for child in children)
            return _text(node)[1:-1].replace("\\'", "'").replace('\\"', '"') if is_plain else None
        if node.type in ("number", "true", "false"):
            return _text(node)
        if node.type in ("object", "array"):
            return self._object(children, depth) if node.type == "object" else self._array(children, depth)
        if node.type in ("identifier", "shorthand_property_identifier"):
            return self.named(_text(node), depth)
        if node.type == "call_expression":
            return self._call(_text(field("function")), _children(field("arguments")), depth)
        if node.type == "binary_expression" and _text(field("operator")) in ("||", "??"):
            return self._value(field("left"), depth) or self._value(field("right"), depth)
        if node.type == "statement_block":
            self._declare(node)
            return self._value(children[-1] if children else None, depth)
        return self._value(children[0] if node.type in _WRAPPERS and children else field("body"), depth)

    def _call(self, function: str, arguments: list["Node"], depth: int) -> Any:
        """Any function but the project's own is taken for a wrapper such as `defineConfig`."""
        if (returned := self.named(function, depth)) is not None or not arguments:
            return returned
        first = self._value(arguments[0], depth)
        if function == "require" and isinstance(first, str):
            return self._exported(first, "default", depth)
        return first if isinstance(first, dict | list) or function == "require.resolve" else None

    def _object(self, members: list["Node"], depth: int) -> dict[str, Any]:
        data: dict[str, Any] = {}
        for member in members:
            if member.type == "spread_element":
                spread = self._value(member.named_children[-1], depth)
                data |= spread if isinstance(spread, dict) else {}
            else:
                key = _text(member.child_by_field_name("key") or member).strip("\"'")
                data[key] = self._value(member.child_by_field_name("value") or member, depth)
        return data

    def _array(self, members: list["Node"], depth: int) -> list[Any]:
        data = []
        for member in members:
            is_spread = member.type == "spread_element"
            value = self._value(member.named_children[-1] if is_spread else member, depth)
            data += value if is_spread and isinstance(value, list) else [value]
        return data
