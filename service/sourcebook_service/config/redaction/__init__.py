"""Replaces credentials with `[REDACTED]`.

A secret is recognised by its place (`names`) or its form (`shapes`), and from then on by its value, so that
a copy which an anchor, a macro or a person put under a harmless key is hidden too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, unquote

from sourcebook_indexer.secrets import mask_secrets
from sourcebook_service.config.macros import ENVIRONMENT_PREFIX, PLACEHOLDER
from sourcebook_service.config.redaction import names, shapes
from sourcebook_service.config.redaction.shapes import Span
from sourcebook_service.config.values import REDACTED, Value, as_text, distinct

SHORTEST_INSIDE_TEXT = 4
SHORTEST_INSIDE_WORD = 8
# Hiding every `postgres` would wreck the configuration, and tell the reader what the password is.
_STOCK_PASSWORDS = frozenset(
    """admin changeme default example guest localhost mariadb minio mongo mysql password postgres rabbitmq redis
    root secret test token user yes no on off 0 1 [redacted]""".split()
)
_NAME_FIELDS = ("name", "key", "header", "variable", "Name", "Key", "ParameterKey")
_VALUE_FIELDS = ("value", "values", "default", "Value", "ParameterValue")
_ORDINARY_WORD = re.compile(r"[a-z_ -]{1,15}|\d{1,5}|[.~]?/.*")


class Redaction:
    def __init__(self) -> None:
        self._values: set[str] = set()
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        """Of the known values, by their first characters."""
        self._placeholders: set[str] = set()
        self._spans: dict[str, list[Span]] = {}

    def learn(self, value: Value) -> None:
        self._walk(value, "")

    def learn_environment(self, environment: Mapping[str, str]) -> None:
        for name, value in environment.items():
            if (
                len(value) >= SHORTEST_INSIDE_WORD
                and names.is_secret_name(name)
                and not value.startswith("/")
            ):
                self._remember(value.encode(errors="replace").decode())

    def hides_placeholder(self, name: str) -> bool:
        return name in self._placeholders or names.is_secret_name(name.removeprefix(ENVIRONMENT_PREFIX))

    def apply(self, value: Value) -> Value:
        # The second walk knows the secrets that the first met only after their copies.
        self.learn(value)
        return self._walk(value, "")

    def _walk(self, value: Value, name: str) -> Value:
        if isinstance(value, dict):
            return self._hide_all(value, name) if names.holds_secrets(name) else self._mapping(value, name)
        if names.is_secret_name(name):
            return self._hide_all(value, name)
        if isinstance(value, list):
            return self._list(value)
        if (
            isinstance(value, str)
            and "webhook" in name.lower()
            and (url := re.match(r"https://[^/]+/", value))
        ):
            return self._text(value, [(url.end(), len(value))])
        return self._scalar(value)

    def _mapping(self, entries: dict[str, Value], name: str) -> Value:
        label = next((text for field in _NAME_FIELDS if isinstance(text := entries.get(field), str)), "")
        # Beside these, `key` is the name of something, as in Kubernetes' selectors and references.
        key_is_label = name.endswith("Ref") or not entries.keys().isdisjoint(
            ("operator", "effect", "value", "Value")
        )
        shown: dict[str, Value] = {}
        for key, item in entries.items():
            meaning = key
            if key in _VALUE_FIELDS and label:
                meaning = label
            elif key in ("data", "stringData") and entries.get("kind") == "Secret":
                meaning = "secret"
            elif key in ("key", "Key") and key_is_label:
                meaning = ""
            if name == "macros" and self.hides_placeholder(key):
                meaning = "secret" if key in self._placeholders else key
            shown[distinct(self._text(key), shown, len(shown))] = self._walk(item, meaning)
        return shown

    def _list(self, items: list[Value]) -> Value:
        """An argument can be secret for the one before it, as in `["--api-key", "x"]` or a header's pair."""
        shown: list[Value] = []
        command = previous = ""
        for item in items:
            text = "" if isinstance(item, dict | list | bool | None) else as_text(item)
            is_flag = re.fullmatch(r"--?[\w.-]+", previous) or (
                len(items) == 2 and re.fullmatch(r"[\w-]+", previous)
            )
            start = shapes.secret_start(previous, text, command) if text and is_flag else None
            if start is None and shapes.attached_password(text, command):
                start = 2
            shown.append(self._walk(item, "") if start is None else self._text(text, [(start, len(text))]))
            command, previous = f"{command} {text}"[-shapes.COMMAND_CHARACTERS :], text
        return shown

    def _hide_all(self, value: Value, name: str, *, certain: bool = True) -> Value:
        """Keeps the shape. Unless `certain`, a value may be only a user's or a file's name."""
        if isinstance(value, list):
            return [
                self._hide_all(
                    item, name if not isinstance(item, dict) else "", certain=certain and name != "secrets"
                )
                for item in value
            ]
        if isinstance(value, dict):
            shown: dict[str, Value] = {}
            for key, item in value.items():
                is_secret = (
                    names.is_keyed_by_secrets(name)
                    and not names.is_secret_name(key)
                    or not re.fullmatch(r"[A-Za-z_. -]{1,40}", key)
                )
                label = as_text(self._hide_all(key, "", certain=False)) if is_secret else self._text(key)
                shown[distinct(label, shown, len(shown))] = self._hide_all(
                    item, key, certain=names.is_secret_name(key)
                )
            return shown
        if value is None or names.is_harmless_value(name, as_text(value)):
            return value
        text = as_text(value)
        if certain or not _ORDINARY_WORD.fullmatch(text):
            self._remember(text)
            self._text(text)
        return REDACTED

    def _scalar(self, value: Value) -> Value:
        if isinstance(value, str):
            return self._text(value)
        return REDACTED if not isinstance(value, bool | None) and as_text(value) in self._values else value

    def _text(self, text: str, known: Iterable[Span] = ()) -> str:
        if text not in self._spans:
            self._spans[text] = self._noted(text, shapes.secret_spans(text))
        spans = [*self._spans[text], *self._noted(text, known), *self._copies(text)]
        return mask_secrets(_replaced(text, spans).encode()).decode()

    def _noted(self, text: str, spans: Iterable[Span]) -> list[Span]:
        found = [(start, end) for start, end in spans if start < end]
        for start, end in found:
            self._remember(text[start:end])
        return found

    def _remember(self, secret: str) -> None:
        self._placeholders.update(PLACEHOLDER.findall(secret))
        secret = secret.strip()
        if PLACEHOLDER.fullmatch(secret) or secret in self._values:
            return
        parts = [
            part
            for part in re.split(r"[\s,;]+", secret)
            if len(part) >= SHORTEST_INSIDE_WORD and not part.isalpha()
        ]
        for form in {secret, unquote(secret), quote(secret, safe=""), *parts}:
            if form and form.lower() not in _STOCK_PASSWORDS:
                self._values.add(form)
                self._lengths[form[:SHORTEST_INSIDE_TEXT]].add(len(form))

    def _copies(self, text: str) -> Iterator[Span]:
        if text.strip() in self._values:
            yield 0, len(text)
            return
        for start in range(len(text) - SHORTEST_INSIDE_TEXT + 1):
            for length in self._lengths.get(text[start : start + SHORTEST_INSIDE_TEXT], ()):
                end = start + length
                inside_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
                if (length >= SHORTEST_INSIDE_WORD or not inside_word) and text[start:end] in self._values:
                    yield start, end


def _replaced(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not pieces:
            pieces += text[position:start], REDACTED
        position = max(position, end)
    return "".join(pieces) + text[position:]
