"""Scans an OpenAPI 2 or 3 description, in YAML or JSON, with a section for each operation and schema."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

import yaml

from sourcebook_indexer.formats.anchors import github_slug
from sourcebook_indexer.formats.blocks import (
    CLOSE,
    Block,
    Caption,
    Close,
    Code,
    Heading,
    Item,
    Label,
    Metadata,
    Page,
    Paragraph,
    Table,
)
from sourcebook_indexer.formats.commonmark import code_span, escape, link, one_paragraph
from sourcebook_indexer.formats.markdown.inline import MarkdownInline
from sourcebook_indexer.formats.markdown.scanner import scan_markdown

MAX_DEPTH = 64
MAX_SCHEMA_DEPTH = 6
MAX_TITLE_CHARACTERS = 100
MAX_GROWTH = 8
"""References and aliases repeat text. The page may be this many times as long as its file."""

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_COMBINERS = {"allOf": " and ", "oneOf": " or ", "anyOf": " or "}
_FLAGS = {
    "deprecated": "deprecated",
    "nullable": "nullable",
    "readOnly": "read-only",
    "writeOnly": "write-only",
}
_FACTS = (
    "default",
    "const",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "maxItems",
    "pattern",
    "example",
)
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class _Node(NamedTuple):
    row: int
    """That of its key, if it has one."""
    value: "str | list[_Node] | dict[str, _Node]" = ""

    def at(self, key: str) -> "_Node":
        return self.fields.get(key) or _Node(self.row)

    def has(self, flag: str) -> bool:
        return self.at(flag).text.lower() in ("true", "yes")

    @property
    def fields(self) -> "dict[str, _Node]":
        return self.value if isinstance(self.value, dict) else {}

    @property
    def entries(self) -> "list[_Node]":
        return self.value if isinstance(self.value, list) else []

    @property
    def text(self) -> str:
        return self.value.strip() if isinstance(self.value, str) else ""


def scan_openapi(text: str) -> Page:
    """Raises `ValueError` for a file that cannot be parsed, or that grows out of all proportion."""
    try:
        blocks = _Scanner(text).scan()
    except yaml.YAMLError as error:
        raise ValueError(error) from None
    return Page(blocks, MarkdownInline(), Metadata())


def _parse(text: str, spend: Callable[[int], None]) -> _Node:
    """Scalars stay as written, and an alias shares its node."""
    if text.lstrip().startswith("{"):
        # JSON is YAML but for tabs, and for the surrogate pairs that it escapes.
        text = _JSON_STRING.sub(lambda found: _respelt(found[0]), text).replace("\t", " ")
    anchored: dict[str | None, _Node] = {}
    unfinished: list[tuple[Any, list[_Node]]] = [(None, [])]
    for event in yaml.parse(_NOT_IN_YAML.sub(" ", text), getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((event, []))
            if len(unfinished) > MAX_DEPTH:
                raise ValueError("nested too deeply")
        elif isinstance(event, yaml.AliasEvent):
            unfinished[-1][1].append(anchored.get(event.anchor) or _Node(0))
        elif isinstance(event, yaml.ScalarEvent | yaml.CollectionEndEvent):
            start, children = (event, []) if isinstance(event, yaml.ScalarEvent) else unfinished.pop()
            is_mapping = isinstance(start, yaml.MappingStartEvent)
            value = _mapping(children, spend) if is_mapping else getattr(start, "value", children)
            anchored[start.anchor] = _Node(start.start_mark.line if start.start_mark else 0, value)
            unfinished[-1][1].append(anchored[start.anchor])
    return next(iter(unfinished[0][1]), _Node(0))


def _respelt(string: str) -> str:
    return json.dumps(json.loads(string, strict=False), ensure_ascii=False) if "\\u" in string else string


def _mapping(children: list[_Node], spend: Callable[[int], None]) -> dict[str, _Node]:
    pairs = zip(children[::2], children[1::2], strict=True)
    fields = {key.text: _Node(key.row, node.value) for key, node in pairs}
    merged = fields.pop("<<", _Node(0))
    sources = [source.fields for source in (merged.entries or [merged])[::-1]]
    spend(sum(map(len, sources)))
    return {key: node for source in (*sources, fields) for key, node in source.items()}


class _Scanner:
    def __init__(self, text: str) -> None:
        self._budget = MAX_GROWTH * len(text) + 100_000
        self._root = _parse(text, self._spend)
        self._blocks: list[Block] = []
        self._row = 0

    def scan(self) -> list[Block]:
        info = self._root.at("info")
        self._add(Heading(0, 1, escape(info.at("title").text or "API")))
        self._prose(info.at("description").text or info.at("summary").text)
        self._overview()
        components = self._root.at("components")
        chapters = {
            "Operations": self._root.at("paths"),
            "Webhooks": self._root.at("webhooks"),
            "Schemas": components.at("schemas") if components.fields else self._root.at("definitions"),
            "Security": self._root.fields.get("securityDefinitions") or components.at("securitySchemes"),
        }
        # In the file's order, since a document's lines never go back.
        for title, chapter in sorted(chapters.items(), key=lambda pair: pair[1].row):
            if chapter.fields:
                self._head(chapter.row, 2, title, title.lower())
            for name, node in chapter.fields.items():
                if title == "Schemas":
                    self._schema(name, node)
                elif title == "Security":
                    self._security(name, node)
                elif not name.startswith("x-"):
                    self._path(name, node)
        return self._blocks

    def _overview(self) -> None:
        root = self._root
        servers = [server.at("url").text for server in root.at("servers").entries]
        self._listed("Version", [root.at("info").at("version").text])
        self._listed("Servers", servers or [root.at("host").text + root.at("basePath").text])
        self._listed("Security", [name for each in root.at("security").entries for name in each.fields])
        for tag in root.at("tags").entries:
            self._item(tag.at("name").text, "", tag.at("description").text)

    def _path(self, path: str, node: _Node) -> None:
        item = self._followed(node)
        if not item.fields.keys() & _METHODS:
            self._head(node.row, 3, code_span(path), github_slug(path.replace("/", " ").strip()))
            self._listed("Described in", [node.at("$ref").text])
        for method, operation in item.fields.items():
            if method in _METHODS:
                route, name = f"{method.upper()} {path}", operation.at("operationId").text
                summary = operation.at("summary").text
                is_title = 0 < len(summary) <= MAX_TITLE_CHARACTERS
                title = code_span(route) + f": {summary}" * is_title
                anchor = "-".join(re.findall(r"\w+", name or route.lower()))
                self._head(operation.row if item is node else node.row, 3, title, anchor, route, name)
                self._prose("" if is_title else summary)
                self._operation(operation, item)

    def _operation(self, operation: _Node, item: _Node) -> None:
        if operation.has("deprecated"):
            self._add(Caption(self._row, "Deprecated."))
        self._prose(operation.at("description").text or item.at("description").text)
        self._listed("Operation", [operation.at("operationId").text])
        self._listed("Tags", [tag.text for tag in operation.at("tags").entries])
        security = operation.at("security").entries
        scopes = [(name, scopes.entries) for each in security for name, scopes in each.fields.items()]
        self._listed("Security", [" ".join([name, *(s.text for s in each)]) for name, each in scopes])
        written = map(self._followed, item.at("parameters").entries + operation.at("parameters").entries)
        parameters = {
            (each.at("name").text or each.at("$ref").text, each.at("in").text): each for each in written
        }
        self._caption("Parameters", parameters)
        for (name, place), parameter in parameters.items():
            notes = [place, "required" * parameter.has("required")]
            self._field(name, parameter.fields.get("schema", parameter), notes, parameter)
        body = self._followed(operation.at("requestBody"))
        self._caption("Request body" + " (required)" * body.has("required"), body.fields)
        self._prose(body.at("description").text)
        self._content(body)
        self._caption("Responses", operation.at("responses").fields)
        for status, response in operation.at("responses").fields.items():
            response = self._followed(response)
            self._item(status, "", response.at("description").text, is_open=True)
            self._content(response)
            for name, header in response.at("headers").fields.items():
                header = self._followed(header)
                self._field(name, header.fields.get("schema", header), ["header"], header)
            self._add(CLOSE)

    def _content(self, holder: _Node) -> None:
        if "schema" in holder.fields:
            self._field("body", holder.at("schema"), [], holder.at("schema"))
        for media_type, media in holder.at("content").fields.items():
            self._field(media_type, media.at("schema"), [], media.at("schema"))

    def _schema(self, name: str, schema: _Node) -> None:
        self._head(schema.row, 3, code_span(name), _schema_anchor(name), name)
        self._prose(schema.at("description").text or schema.at("title").text)
        self._add(Paragraph(self._row, "Type: " + (", ".join(self._facts(schema)) or "any")))
        self._properties(schema, 0)

    def _security(self, name: str, scheme: _Node) -> None:
        self._head(scheme.row, 3, code_span(name), f"security-{github_slug(name)}", name)
        self._prose(scheme.at("description").text)
        for holder in scheme, *scheme.at("flows").fields.values():
            facts = [(key, value.text) for key, value in holder.fields.items() if key != "description"]
            self._add(Paragraph(self._row, ", ".join(f"{escape(k)}: {code_span(v)}" for k, v in facts if v)))
            for scope, meaning in holder.at("scopes").fields.items():
                self._item(scope, "scope", meaning.text)

    def _properties(self, schema: _Node, depth: int) -> None:
        if depth >= MAX_SCHEMA_DEPTH:
            return
        required = {name.text for name in schema.at("required").entries}
        self._spend(1 + len(required))
        for name, field in schema.at("properties").fields.items():
            self._field(name, field, ["required" * (name in required)], field, depth + 1)
        inner = [part for key in _COMBINERS for part in schema.at(key).entries]
        for part in filter(lambda part: part.fields, [*inner, schema.at("items")]):
            self._properties(part, depth + 1)

    def _field(self, name: str, schema: _Node, notes: list[str], described: _Node, depth: int = 0) -> None:
        flags = [word for key, word in _FLAGS.items() if schema.has(key) or described.has(key)]
        facts = ", ".join(filter(None, [*map(escape, notes), *self._facts(schema), *flags]))
        description = described.at("description").text or schema.at("description").text
        self._item(name, facts, description, is_open=True)
        self._properties(schema, depth)
        self._add(CLOSE)

    def _facts(self, schema: _Node) -> Iterator[str]:
        yield from filter(None, [self._type(schema, 0)])
        if choices := schema.at("enum").entries or schema.at("items").at("enum").entries:
            yield "one of " + " ".join(code_span(choice.text) for choice in choices)
        yield from (f"{key} {code_span(value)}" for key in _FACTS if (value := schema.at(key).text))

    def _type(self, schema: _Node, depth: int) -> str:
        self._spend(1)
        if depth >= MAX_SCHEMA_DEPTH or not schema.fields:
            return ""
        if target := schema.at("$ref").text:
            named = re.fullmatch(r"#/(?:definitions|components/schemas)/([^/]+)", unquote(target))
            return link(escape(named[1]), f"#{_schema_anchor(named[1])}") if named else code_span(target)
        for key, word in _COMBINERS.items():
            if parts := schema.at(key).entries:
                return word.join(dict.fromkeys(self._type(part, depth + 1) or "object" for part in parts))
        for key, words in ("items", "array of"), ("additionalProperties", "map of"):
            if inner := self._type(schema.at(key), depth + 1):
                return f"{words} {inner}"
        names = " or ".join(each.text for each in schema.at("type").entries or [schema.at("type")])
        return escape(f"{names} {schema.at('format').text}".strip())

    def _followed(self, node: _Node) -> _Node:
        """What a reference within the file stands for."""
        for _ in range(MAX_SCHEMA_DEPTH):
            if not (pointer := node.at("$ref").text).startswith("#/"):
                break
            target = self._root
            for key in unquote(pointer).split("/")[1:]:
                target = target.at(key.replace("~1", "/").replace("~0", "~"))
            node = target if target.fields else node
        self._spend(len(node.fields))
        return node

    def _head(self, row: int, level: int, title: str, anchor: str, *names: str) -> None:
        self._row = max(self._row, row)
        self._add(Heading(self._row, level, " ".join(title.split()), anchor))
        self._blocks += [Label(self._row, "", name, stays=True) for name in names if name]

    def _caption(self, title: str, content: object) -> None:
        if content:
            self._add(Caption(self._row, title))

    def _listed(self, label: str, values: list[str]) -> None:
        if any(values):
            self._add(Paragraph(self._row, f"{label}: {', '.join(map(code_span, values))}"))

    def _item(self, name: str, facts: str, description: str, *, is_open: bool = False) -> None:
        is_short = "\n\n" not in description and "```" not in description
        lead = code_span(name) + (facts and f" ({facts})")
        self._add(Item(self._row, term=code_span(name)))
        self._add(
            Paragraph(
                self._row, one_paragraph(f"{lead}: {description}" if description and is_short else lead)
            )
        )
        self._prose("" if is_short else description)
        self._blocks += [] if is_open else [CLOSE]

    def _prose(self, markdown: str) -> None:
        """A description's own headings start no sections."""
        self._spend(len(markdown))
        for block in scan_markdown(markdown).blocks if markdown else ():
            block = Caption(0, block.text) if isinstance(block, Heading) else block
            if not isinstance(block, Close):
                block.row = self._row
            if isinstance(block, Table):
                block.rows = []
            self._blocks.append(block)

    def _add(self, block: Block) -> None:
        self._spend(4 + (len(block.text) if isinstance(block, Heading | Paragraph | Code) else 0))
        self._blocks.append(block)

    def _spend(self, characters: int) -> None:
        self._budget -= characters
        if self._budget < 0:
            raise ValueError("its references repeat too much")


def _schema_anchor(name: str) -> str:
    return f"schema-{github_slug(name.replace('.', '-'))}"
