"""Builds plain data from YAML's events, which lets limits apply before an alias or a level costs anything.

Scalars follow YAML 1.2, as Go, Rust and JavaScript programs read them: `on`, `22:22` and dates are text.
No message repeats anything from the file.
"""

import math
import re
from typing import Any, NamedTuple

import yaml

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.settings.values import TOO_DEEP, Budget, Value, as_text, distinct

_NULLS = frozenset(["", "~", "null", "Null", "NULL"])
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
# Programs disagree on `0755`, so a number with a leading zero stays as it was written.
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,999})|0x[0-9a-fA-F]{1,999}|0o[0-7]{1,999}")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|(?:0|[1-9][0-9]*)(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_TYPED_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Anchor(NamedTuple):
    value: Value
    values: int
    characters: int
    height: int


def read_yaml(text: str, *, typed: bool = True) -> Value:
    """Several documents make a list. Unless `typed`, every scalar but null is the text that was written."""
    try:
        documents = _Reader(text, typed).documents()
    except yaml.YAMLError as error:
        # libyaml reads ahead, and may meet its own limit on brackets before the budget sees them.
        if "nesting depth" in str(getattr(error, "problem", "")):
            raise SourcebookError(TOO_DEEP) from None
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise SourcebookError(f"it is not valid YAML{place}. {_advice(text, mark)}") from None
    return documents if len(documents) > 1 else next(iter(documents), None)


def scalar_of(text: str) -> Value:
    """What `text` means when it is written without quotes."""
    if text in _NULLS or text in _BOOLEANS:
        return _BOOLEANS.get(text)
    if _INTEGER.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) and math.isfinite(float(text)) else text


def _advice(text: str, mark: Any) -> str:
    if mark is None:
        return "Remove its control characters."
    line = "".join(text.split("\n")[mark.line : mark.line + 1])
    if re.match(r" *\t", line):
        return "Indent with spaces, not tabs."
    if "\xa0" in text:
        return "Replace the file's non-breaking spaces with ordinary ones."
    if "${" in line:
        return "Put a value with ${...} in quotes, and check the indentation."
    return "Check the indentation and the quotes there."


class _Reader:
    def __init__(self, text: str, typed: bool) -> None:
        self._next_event = _Loader(text).get_event
        self._typed = typed
        self._budget = Budget()
        self._anchors: dict[str, _Anchor] = {}
        self._deepest = 0

    def documents(self) -> list[Value]:
        documents: list[Value] = []
        while not isinstance(event := self._next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and (document := self._node(event, 0)) is not None:
                documents.append(document)
        return documents

    def _node(self, event: Any, depth: int) -> Value:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        budget = self._budget
        values, characters, deepest = budget.values, budget.characters, self._deepest
        self._deepest = depth
        value = self._content(event, depth)
        if event.anchor:
            spent = budget.values - values, budget.characters - characters
            self._anchors[event.anchor] = _Anchor(value, *spent, self._deepest - depth)
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Value:
        if not (anchor := self._anchors.get(event.anchor)):
            raise _fault(
                event, "an alias without a finished anchor before it. Quote text that starts with *."
            )
        self._deepest = max(self._deepest, depth + anchor.height)
        self._budget.spend(depth + anchor.height, anchor.values, anchor.characters)
        return anchor.value

    def _content(self, event: Any, depth: int) -> Value:
        if isinstance(event, yaml.ScalarEvent):
            self._budget.spend(depth, characters=len(event.value))
            return self._scalar(event)
        self._budget.spend(depth)
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(depth + 1)
        items = []
        while not isinstance(event := self._next_event(), yaml.SequenceEndEvent):
            items.append(self._node(event, depth + 1))
        return items

    def _scalar(self, event: Any) -> Value:
        text: str = event.value
        if event.tag and event.tag.startswith("!"):
            if not self._typed:
                raise _fault(event, "a tag. Quote text that starts with !.")
            return f"{event.tag} {text}".strip()
        if event.tag not in _TYPED_TAGS if event.tag else event.style:
            return text
        return scalar_of(text) if self._typed or text in _NULLS else text

    def _mapping(self, depth: int) -> dict[str, Value]:
        entries: dict[str, Value] = {}
        merged: dict[str, Value] = {}
        written = set()
        while not isinstance(event := self._next_event(), yaml.MappingEndEvent):
            key, value = self._node(event, depth), self._node(self._next_event(), depth)
            # As written, so that a version such as `1.10` keeps its name.
            name = event.value if isinstance(event, yaml.ScalarEvent) else as_text(key)
            if name == "<<" and not getattr(event, "style", None):
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise _fault(event, "a merge of something that is not a mapping. Check its alias.")
                    merged |= {name: item for name, item in source.items() if name not in merged}
            elif (name, type(key)) in written:
                raise _fault(event, "a key that its mapping already has. Join the two entries.")
            else:
                written.add((name, type(key)))
                entries[distinct(name, entries, len(entries))] = value
        return merged | entries


def _fault(event: Any, what: str) -> SourcebookError:
    return SourcebookError(f"line {event.start_mark.line + 1} has {what}")
