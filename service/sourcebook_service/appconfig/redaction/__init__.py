"""Replaces credentials with `[REDACTED]`.

A secret is recognised by its place or its form, and from then on by its value, so that a copy which an
anchor, a macro or a person put under a harmless key is hidden too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from sourcebook_indexer.base.secrets import mask_secrets, names
from sourcebook_indexer.base.secrets.commands import spans_in_arguments
from sourcebook_indexer.base.secrets.known import SHORTEST_INSIDE_WORD, KnownSecrets
from sourcebook_indexer.base.secrets.values import Span, replaced
from sourcebook_service.appconfig.redaction.texts import secret_spans
from sourcebook_service.settings.macros import ENVIRONMENT_PREFIX, PLACEHOLDER
from sourcebook_service.settings.values import REDACTED, Value, as_text, distinct

_LABEL_FIELDS = names.any_of("name key header variable parameterkey")
_VALUE_FIELDS = names.any_of("value values default parametervalue")
_BESIDE_A_LABEL = names.any_of("operator effect value Value")
"""Beside these, `key` is the name of something, as in Kubernetes' selectors."""
_POINTER_FIELDS = names.any_of("file path type name secretName provider region algorithm ttl")
_FIELD_NAME = re.compile(r"[A-Za-z_. -]{1,40}|(?:[A-Z]+\d?_)+[A-Z]+")
_COMMAND_NAME = re.compile(r"(?i)cmd|command|entrypoint|exec|script|args|^run$|^test$|^macros$")
_VARIABLE = re.compile(r"([\w.-]+)=(.*)", re.DOTALL)
# Hiding every `postgres` would wreck the configuration, and tell the reader what the password is.
_STOCK_PASSWORDS = names.any_of("""
    admin changeme default example guest localhost mariadb minio mongo mysql password postgres rabbitmq redis
    root secret test token user yes no on off 0 1 [redacted]
""")
_ORDINARY = re.compile(r"[a-z_ -]{1,15}|\d{1,5}|[.~]?/.*")


class Redaction:
    def __init__(self) -> None:
        self._known = KnownSecrets()
        self._placeholders: set[str] = set()
        """The macros and variables that go into a secret."""
        self._objects: dict[int, str] = {}
        """An alias is the very object that its anchor is, however ordinary it reads."""
        self._spans: dict[tuple[str, bool], list[Span]] = {}
        self._macros: defaultdict[str, set[str]] = defaultdict(set)
        """The placeholders in each macro's definitions."""
        self._learning = True

    def learn(self, value: Value) -> None:
        """Notes the secrets in `value`, wherever `apply` meets them."""
        self._walk(value, "")
        pending = list(self._placeholders)
        while pending:
            inner = self._macros.pop(pending.pop(), set())
            self._placeholders |= inner
            pending += inner

    def learn_environment(self, environment: Mapping[str, str]) -> None:
        for name, value in environment.items():
            text = value.encode(errors="replace").decode()
            if len(text) >= SHORTEST_INSIDE_WORD and names.is_secret(name, text):
                self._note(text, certain=not text.startswith("/") and not names.is_vague(name))

    def hides_placeholder(self, name: str, value: str) -> bool:
        variable = name.removeprefix(ENVIRONMENT_PREFIX)
        return name in self._placeholders or names.is_secret(variable, value)

    def apply(self, value: Value) -> Value:
        self.learn(value)
        self._learning = False
        return self._walk(value, "")

    def _walk(self, value: Value, name: str) -> Value:
        if isinstance(value, dict):
            visit = self._hide_mapping if names.holds_secrets(name) else self._mapping
            return visit(value, name)
        if isinstance(value, list):
            if names.is_secret_name(name):
                return [self._secret_item(item, name) for item in value]
            return self._list(value, name)
        return value if value is None or isinstance(value, bool) else self._scalar(value, name)

    def _scalar(self, value: str | float, name: str) -> Value:
        text = as_text(value)
        if names.is_secret(name, text):
            return self._hide(text, certain=not names.is_vague(name))
        if not isinstance(value, str):
            return REDACTED if text in self._known else value
        # The path of a webhook is its password.
        host = re.match(r"https://[^/]+/", text) if "webhook" in name.lower() else None
        return self._text(text, name, [(host.end(), len(text))] if host else [])

    def _mapping(self, entries: dict[str, Value], name: str) -> Value:
        shown: dict[str, Value] = {}
        for key, item in entries.items():
            meaning = self._meaning(key, entries, name)
            shown[distinct(self._text(key), shown, len(shown))] = self._walk(item, meaning)
        return shown

    def _meaning(self, key: str, entries: dict[str, Value], parent: str) -> str:
        """The name that says what an entry holds, which is not always its key."""
        if parent == "macros":
            self._macros[key].update(PLACEHOLDER.findall(as_text(entries[key])))
            if key in self._placeholders:
                return "secret"
            return key if names.is_secret_name(key) else parent
        if key.lower() in _VALUE_FIELDS:
            labels = [as_text(label) for field, label in entries.items() if field.lower() in _LABEL_FIELDS]
            return next(filter(names.is_secret_name, [*labels, parent]), key)
        if key in ("data", "stringData") and entries.get("kind") == "Secret":
            return "secret"
        if key in ("key", "Key") and (parent.endswith("Ref") or not _BESIDE_A_LABEL.isdisjoint(entries)):
            return ""
        return key

    def _list(self, items: list[Value], name: str) -> Value:
        texts = ["" if isinstance(item, dict | list | bool | None) else as_text(item) for item in items]
        shown: list[Value] = []
        for item, text, spans in zip(items, texts, spans_in_arguments(texts), strict=True):
            # An item is one variable, so its value runs to the end, through any spaces or lines.
            variable = None if _COMMAND_NAME.search(name) and " " in text else _VARIABLE.fullmatch(text)
            if variable and names.is_secret(*variable.groups()):
                spans.append(variable.span(2))
            shown.append(self._text(text, name, spans) if spans else self._walk(item, name))
        return shown

    def _secret_item(self, item: Value, name: str) -> Value:
        if not isinstance(item, dict):
            return self._walk(item, name)
        # Either a record such as `{name: ci, key: abc}`, or the one pair `{abc: alice}`.
        return self._hide_mapping(item, name if len(item) == 1 else "")

    def _hide_mapping(self, entries: dict[str, Value], name: str) -> Value:
        shown: dict[str, Value] = {}
        keyed_by_secrets = names.is_keyed_by_secrets(name)
        for key, item in entries.items():
            is_field = not keyed_by_secrets and _FIELD_NAME.fullmatch(key)
            label = self._text(key) if is_field else self._hide(key, certain=False)
            is_plain = is_field and (key in _POINTER_FIELDS or names.is_secret_name(key))
            hidden = self._walk(item, key) if is_plain else self._hide_below(item)
            shown[distinct(label, shown, len(shown))] = hidden
        return shown

    def _hide_below(self, value: Value) -> Value:
        """For what may be a secret, or only a user's name beside one."""
        if isinstance(value, dict):
            return self._hide_mapping(value, "")
        if isinstance(value, list):
            return [self._hide_below(item) for item in value]
        if value in (None, "") or isinstance(value, bool):
            return value
        return self._hide(as_text(value), certain=False)

    def _hide(self, text: str, *, certain: bool) -> str:
        if self._learning:
            self._note(text, certain=certain)
            self._text(text)
        return REDACTED

    def _text(self, text: str, name: str = "", placed: Iterable[Span] = ()) -> str:
        spans = [*self._spans_in(text, bool(_COMMAND_NAME.search(name)))]
        for start, end in placed:
            self._note(text[start:end])
            spans.append((start, end))
        if self._learning:
            return text
        if text.strip() in self._known or (len(text) > 1 and id(text) in self._objects):
            return REDACTED
        return mask_secrets(replaced(text, [*spans, *self._known.copies(text)]).encode()).decode()

    def _spans_in(self, text: str, is_command: bool) -> list[Span]:
        if (spans := self._spans.get((text, is_command))) is None:
            spans = self._spans[text, is_command] = secret_spans(text, is_command=is_command)
            for start, end in spans:
                self._note(text[start:end], certain=end - start >= SHORTEST_INSIDE_WORD)
        return spans

    def _note(self, secret: str, *, certain: bool = True) -> None:
        """Unless `certain`, something that reads like a word or a path is not searched for."""
        self._placeholders.update(PLACEHOLDER.findall(secret))
        self._objects[id(secret)] = secret
        secret = secret.strip()
        if (
            secret in self._known
            or PLACEHOLDER.fullmatch(secret)
            or (not certain and _ORDINARY.fullmatch(secret))
        ):
            return
        # One value may list several keys, or put a scheme before one.
        parts = [part for part in re.findall(r"[^\s,;]{8,}", secret) if re.search(r"\d", part)]
        for part in (secret, *parts):
            if part.lower() not in _STOCK_PASSWORDS:
                self._known.add(part)
