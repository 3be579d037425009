"""Regular expressions for the modules that a command imports, and mostly does not use."""

import re
from functools import cached_property
from typing import Any, AnyStr, cast


class _LazyRegex:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    @cached_property
    def compiled(self) -> re.Pattern[Any]:
        return re.compile(self.pattern, self._flags)

    def __getattr__(self, name: str) -> object:
        found = getattr(self.compiled, name)
        setattr(self, name, found)
        return found


_declared: list[_LazyRegex] = []


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`, which takes up to a millisecond, but on first use. Call its methods, not `re`'s."""
    _declared.append(regex := _LazyRegex(pattern, flags))
    return cast("re.Pattern[AnyStr]", regex)


def compile_declared() -> None:
    """For a server, whose first caller should not wait."""
    while _declared:
        _ = _declared.pop().compiled
