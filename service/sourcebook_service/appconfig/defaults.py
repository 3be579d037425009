"""Fills a schema's defaults into a configuration."""

from sourcebook_service.appconfig.schema import Key
from sourcebook_service.settings.values import MAX_DEPTH, Value

MAX_VISITS = 20_000
"""Sections that refer to each other can describe exponentially many keys. The rest are left unset."""


def with_defaults(value: Value, key: Key) -> Value:
    """Along fixed keys only. Entries that the user named, and lists, show just what is set."""
    return _Defaults().fill(value, key, ())


class _Defaults:
    def __init__(self) -> None:
        self._visits = 0

    def fill(self, value: Value, key: Key, enclosing: tuple[frozenset[int], ...]) -> Value:
        if not isinstance(value, dict) or len(enclosing) > MAX_DEPTH or self._visits > MAX_VISITS:
            return value
        self._visits += len(key.children)
        enclosing = (*enclosing, _shape(key))
        filled = dict(value)
        for name, child in key.children.items():
            if name in filled:
                filled[name] = self.fill(filled[name], child, enclosing)
            elif defaults := [part["default"] for part in child.certain_parts if "default" in part]:
                filled[name] = (
                    defaults[0] if _shape(child) in enclosing else self.fill(defaults[0], child, enclosing)
                )
            # A section with required keys is off until it is written, so its defaults are not in force.
            elif not (child.required or _shape(child) in enclosing) and (
                section := self.fill({}, child, enclosing)
            ):
                filled[name] = section
        return filled


def _shape(key: Key) -> frozenset[int]:
    """The same wherever a recursive section appears."""
    return frozenset(id(part) for part in key.certain_parts if "properties" in part)
