"""The secrets met so far, and the search for their copies."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import quote, unquote

from sourcebook_service.appconfig.redaction.names import any_of
from sourcebook_service.appconfig.redaction.quoting import Span
from sourcebook_service.settings.macros import PLACEHOLDER

SHORTEST_INSIDE_TEXT = 4
SHORTEST_INSIDE_WORD = 8

# Hiding every `postgres` would wreck the configuration, and tell the reader what the password is.
_STOCK_PASSWORDS = any_of("""
    admin changeme default example guest localhost mariadb minio mongo mysql password postgres rabbitmq redis
    root secret test token user yes no on off 0 1 [redacted]
""")
_ORDINARY = re.compile(r"[a-z_ -]{1,15}|\d{1,5}|[.~]?/.*")


class KnownSecrets:
    def __init__(self) -> None:
        self.placeholders: set[str] = set()
        """The macros and variables that go into a secret."""
        self._objects: dict[int, str] = {}
        """An alias is the very object that its anchor is, however ordinary it reads."""
        self._values: set[str] = set()
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        """By a value's first characters, so that a search takes no longer for many values than for one."""

    def add(self, secret: str, *, certain: bool = True) -> None:
        """Unless `certain`, something that reads like a word or a path is not searched for."""
        self.placeholders.update(PLACEHOLDER.findall(secret))
        self._objects[id(secret)] = secret
        secret = secret.strip()
        if (
            secret in self._values
            or PLACEHOLDER.fullmatch(secret)
            or (not certain and _ORDINARY.fullmatch(secret))
        ):
            return
        # One value may list several keys, or put a scheme before one.
        parts = [part for part in re.findall(r"[^\s,;]{8,}", secret) if re.search(r"\d", part)]
        for form in {secret, unquote(secret), quote(secret, safe=""), *parts}:
            if form and form.lower() not in _STOCK_PASSWORDS:
                self._values.add(form)
                self._lengths[form[:SHORTEST_INSIDE_TEXT]].add(len(form))

    def __contains__(self, text: str) -> bool:
        return text in self._values

    def copies(self, text: str) -> Iterator[Span]:
        if text.strip() in self._values or (len(text) > 1 and id(text) in self._objects):
            yield 0, len(text)
            return
        for start in range(len(text) - SHORTEST_INSIDE_TEXT + 1):
            for length in self._lengths.get(text[start : start + SHORTEST_INSIDE_TEXT], ()):
                end = start + length
                inside_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
                if (length >= SHORTEST_INSIDE_WORD or not inside_word) and text[start:end] in self._values:
                    yield start, end
