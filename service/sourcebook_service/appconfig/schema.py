"""Walks a JSON Schema by configuration key, seeing through references and unions."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from sourcebook_service.settings.values import MAX_DEPTH

Node = dict[str, Any]
ANY_NAME = "*"


class Schema:
    def __init__(self, root: Node) -> None:
        self.root = root

    @property
    def top(self) -> "Key":
        """A file that only defines types, as a protocol's does, is browsed by their names."""
        key = Key(self, [self.root])
        if key.children or key.item or key.entry():
            return key
        return Key(self, [self.root, {"properties": self.root.get("$defs") or self.root.get("definitions")}])

    def resolve(self, reference: str) -> object:
        """What a `$ref` within this file points at. Nothing is fetched."""
        file, _, fragment = reference.partition("#")
        target: Any = self._named.get(file.rpartition("/")[2]) if file else self.root
        if fragment and not fragment.startswith("/"):
            return self._named.get(f"#{fragment}")
        for step in unquote(fragment).split("/")[1:]:
            if isinstance(target, list):
                target = {str(index): item for index, item in enumerate(target)}
            name = step.replace("~1", "/").replace("~0", "~")
            target = target.get(name) if isinstance(target, dict) else None
        return target

    @cached_property
    def _named(self) -> dict[str, Node]:
        named: dict[str, Node] = {}
        pending: list[object] = [self.root]
        while pending:
            node = pending.pop()
            if isinstance(node, dict):
                for keyword, mark in (("$id", ""), ("id", ""), ("$anchor", "#"), ("$dynamicAnchor", "#")):
                    if isinstance(name := node.get(keyword), str):
                        named.setdefault(mark + name.rstrip("#").rpartition("/")[2], node)
                pending += node.values()
            elif isinstance(node, list):
                pending += node
        return named


class Key:
    """Everything that the schema says about one place in the configuration."""

    def __init__(
        self, schema: Schema, nodes: Iterable[object], certain: Iterable[object] | None = None
    ) -> None:
        self._schema = schema
        self._nodes = list(nodes)
        self._certain = self._nodes if certain is None else list(certain)

    @cached_property
    def parts(self) -> list[Node]:
        """Every subschema that may apply, the nearest first."""
        return self._reach(self._nodes, ("allOf", "oneOf", "anyOf", "then", "else"))

    @cached_property
    def certain_parts(self) -> list[Node]:
        """The subschemas that apply whichever branch of a union is taken."""
        return self._reach(self._certain, ("allOf",))

    def _reach(self, nodes: list[object], keywords: tuple[str, ...]) -> list[Node]:
        found: dict[int, Node] = {}
        pending = nodes[::-1]
        while pending:
            node = pending.pop()
            if isinstance(node, dict) and id(node) not in found:
                found[id(node)] = node
                pending += reversed(list(self._branches(node, keywords)))
        return list(found.values())

    def _branches(self, node: Node, keywords: tuple[str, ...]) -> Iterator[object]:
        if isinstance(reference := node.get("$ref", node.get("$dynamicRef")), str):
            yield self._schema.resolve(reference)
        for keyword in ("allOf", "oneOf", "anyOf", "then", "else"):
            branches = as_list(node.get(keyword))
            # "This or null" is how generators write an optional key; it leaves no real choice.
            real = [branch for branch in branches if branch != {"type": "null"}]
            if keyword in keywords or (keyword.endswith("Of") and len(real) == 1):
                yield from branches

    def values(self, keyword: str) -> list[Any]:
        return [part[keyword] for part in self.parts if keyword in part]

    def is_open_to(self, types: set[str]) -> bool:
        """Whether some branch takes values of `types` beyond those that `enum` and `const` list."""
        verdicts: dict[int, bool] = {}

        def is_open(node: object, depth: int = 0) -> bool:
            if not isinstance(node, dict) or depth > MAX_DEPTH:
                return node is True
            if id(node) not in verdicts:
                verdicts[id(node)] = False
                choices = [as_list(node[keyword]) for keyword in ("oneOf", "anyOf") if keyword in node]
                choices += ([branch] for branch in as_list(node.get("allOf")))
                if isinstance(reference := node.get("$ref"), str):
                    choices.append([self._schema.resolve(reference)])
                verdicts[id(node)] = (
                    node.keys().isdisjoint(("enum", "const"))
                    and ("type" not in node or not types.isdisjoint(map(str, as_list(node["type"]))))
                    and all(any(is_open(branch, depth + 1) for branch in choice) for choice in choices)
                )
            return verdicts[id(node)]

        return all(map(is_open, self._certain)) and any(map(is_open, self._nodes))

    @property
    def unresolved(self) -> list[str]:
        references = [reference for reference in self.values("$ref") if isinstance(reference, str)]
        return [reference for reference in references if self._schema.resolve(reference) is None]

    @cached_property
    def children(self) -> dict[str, "Key"]:
        """The fixed keys below this one."""
        certain = _properties(self.certain_parts)
        found = _properties(self.parts).items()
        return {name: Key(self._schema, nodes, certain.get(name, ())) for name, nodes in found}

    @cached_property
    def required(self) -> set[str]:
        return {str(name) for part in self.certain_parts for name in as_list(part.get("required"))}

    @cached_property
    def patterns(self) -> dict[str, object]:
        maps = [found for found in self.values("patternProperties") if isinstance(found, dict)]
        return {pattern: node for found in maps for pattern, node in found.items()}

    def entry(self, name: str = ANY_NAME) -> "Key | None":
        """What an entry of this map looks like, when the user calls it `name`."""
        nodes = [
            node for pattern, node in self.patterns.items() if name == ANY_NAME or _matches(pattern, name)
        ]
        if name == ANY_NAME or not nodes:
            extras = self.values("additionalProperties") + self.values("unevaluatedProperties")
            # Beside fixed keys, "anything else" would make every misspelling look like a key.
            nodes += [node for node in extras if node not in (True, {}) or not self.children]
        nodes = [node for node in nodes if node is not False]
        return Key(self._schema, nodes) if nodes else None

    @cached_property
    def item(self) -> "Key | None":
        """What an item of this list looks like."""
        listed = self.values("prefixItems") + self.values("items")
        nodes = [node for found in listed for node in as_list(found) if isinstance(node, dict)]
        return Key(self._schema, nodes) if nodes else None


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _properties(parts: list[Node]) -> dict[str, list[object]]:
    found: dict[str, list[object]] = {}
    for part in parts:
        if isinstance(properties := part.get("properties"), dict):
            for name, node in properties.items():
                if node is not False:
                    found.setdefault(name, []).append(node)
    return found


def _matches(pattern: str, name: str) -> bool:
    # RE2, since the pattern is a stranger's. One that it cannot read is given the benefit of the doubt.
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return bool(re2.search(pattern, name, options))
    except re2.error:
        return True
