"""Expands `${name}` from the nearest enclosing `macros`, and `${env.NAME}` from an environment."""

import re
from collections import ChainMap
from collections.abc import Callable, Mapping

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.settings.values import REDACTED, Budget, Value, as_text, distinct

PLACEHOLDER = re.compile(r"\$\{([\w.-]{1,128})\}")
ENVIRONMENT_PREFIX = "env."
MAX_CHAIN = 32
# A macro of several lines would break out of a command's comment.
_OUTSIDE_COMMENTS = re.compile(rf"^[ \t]*+#.*|{PLACEHOLDER.pattern}", re.MULTILINE)

IsSecret = Callable[[str, str], bool]
Chain = tuple[tuple[str, int], ...]
"""The macros being expanded, each with how many scopes out it was found."""


def expand(
    value: Value, environment: Mapping[str, str], is_secret: IsSecret = lambda name, value: False
) -> Value:
    """A placeholder that nothing defines stays. One that `is_secret` becomes `[REDACTED]`."""
    return _Expansion(environment, is_secret).value(value, ChainMap(), 0)


class _Expansion:
    def __init__(self, environment: Mapping[str, str], is_secret: IsSecret) -> None:
        self._environment = environment
        self._is_secret = is_secret
        self._budget = Budget()

    def value(self, value: Value, macros: ChainMap[str, Value], depth: int) -> Value:
        self._budget.spend(depth)
        if isinstance(value, list):
            return [self.value(item, macros, depth + 1) for item in value]
        if not isinstance(value, dict):
            return self._text(value, macros, ()) if isinstance(value, str) else value
        if isinstance(own := value.get("macros"), dict):
            macros = macros.new_child(own)
        entries: dict[str, Value] = {}
        for key, item in value.items():
            name = distinct(as_text(self._text(key, macros, ())), entries, len(entries))
            if key == "macros" and isinstance(item, dict):
                entries[name] = {macro: self._definition(macro, macros, 0, ()) for macro in item}
            else:
                entries[name] = self.value(item, macros, depth + 1)
        return entries

    def _text(self, text: str, macros: ChainMap[str, Value], chain: Chain) -> Value:
        if "${" not in text:
            return text
        # A value that is one placeholder keeps the macro's type, so `ttl: ${seconds}` is a number.
        if whole := PLACEHOLDER.fullmatch(text):
            return self._lookup(whole, macros, chain)
        pattern = _OUTSIDE_COMMENTS if "\n" in text else PLACEHOLDER
        return pattern.sub(
            lambda found: as_text(self._lookup(found, macros, chain)) if found[1] else found[0], text
        )

    def _lookup(self, placeholder: re.Match[str], macros: ChainMap[str, Value], chain: Chain) -> Value:
        name = placeholder[1]
        value: Value
        if name.startswith(ENVIRONMENT_PREFIX):
            value = self._environment.get(name.removeprefix(ENVIRONMENT_PREFIX))
        else:
            value = None
            for level, defined in enumerate(macros.maps):
                # A macro that names itself extends the one further out.
                if name in defined and chain[-1:] != ((name, level),):
                    value = self._definition(name, macros, level, chain)
                    break
        if value is None or isinstance(value, dict | list):
            value = placeholder[0]
        elif self._is_secret(name, as_text(value)):
            value = REDACTED
        self._budget.spend(0, characters=len(as_text(value)))
        return value

    def _definition(self, name: str, macros: ChainMap[str, Value], level: int, chain: Chain) -> Value:
        if (name, level) in chain or len(chain) >= MAX_CHAIN:
            raise SourcebookError(
                f"its macros refer to each other in a circle, or more than {MAX_CHAIN} deep, "
                f"through ${{{name}}}. Give that macro a plain value."
            )
        value = macros.maps[level][name]
        return self._text(value, macros, (*chain, (name, level))) if isinstance(value, str) else value
