"""A configuration as plain data, which is all that jq and JSON can hold, and the limits on its size."""

import dataclasses
import datetime
import decimal
import enum
import ipaddress
import itertools
import math
import os
import re
import uuid
from collections.abc import Container, Mapping, Set
from typing import Any, TypeAlias

import msgspec

from sourcebook_indexer.base.errors import SourcebookError

Value: TypeAlias = "dict[str, Value] | list[Value] | str | int | float | bool | None"

REDACTED = "[REDACTED]"
MAX_DEPTH = 64
MAX_VALUES = 200_000
MAX_CHARACTERS = 8_000_000
MAX_INTEGER_BITS = 4096
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep. Flatten it."

_SHOWN_AS_TEXT = (
    datetime.timedelta,
    decimal.Decimal,
    ipaddress.IPv4Address,
    ipaddress.IPv4Network,
    ipaddress.IPv6Address,
    ipaddress.IPv6Network,
    os.PathLike,
    uuid.UUID,
)


class Budget:
    """Counts a value as it is built, so that one which multiplies itself is refused early."""

    def __init__(self) -> None:
        self.values = 0
        self.characters = 0

    def spend(self, depth: int, values: int = 1, characters: int = 0) -> None:
        self.values += values
        self.characters += characters
        if depth > MAX_DEPTH:
            raise SourcebookError(TOO_DEEP)
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            raise SourcebookError(
                f"it expands to more than {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters. "
                "Look for aliases or macros that repeat each other."
            )


def distinct(name: str, taken: Container[str], position: int) -> str:
    """`name`, numbered if need be: `1` and `"1"`, or two redacted keys, would otherwise be one entry."""
    if name not in taken:
        return name
    return next(key for number in itertools.count(position + 1) if (key := f"{name} ({number})") not in taken)


def as_text(value: Value) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def plain(value: object, budget: Budget | None = None, depth: int = 0, *, aliases: bool = True) -> Value:
    """A copy of what a host application or a parser supplied. Fields go by their `aliases`, if any."""
    budget = budget or Budget()
    budget.spend(depth, characters=len(value) if isinstance(value, str) else 0)
    value = _opened(value, aliases)
    if isinstance(value, Mapping):
        entries: dict[str, Value] = {}
        for key, item in list(value.items()):
            name = distinct(as_text(plain(key, budget, depth + 1)), entries, len(entries))
            entries[name] = plain(item, budget, depth + 1, aliases=aliases)
        return entries
    if isinstance(value, list | tuple | Set):
        items = [plain(item, budget, depth + 1, aliases=aliases) for item in list(value)]
        return sorted(items, key=as_text) if isinstance(value, Set) else items
    return _scalar(value)


def _opened(value: Any, aliases: bool) -> object:
    """The fields of a record, by name."""
    if type(value) in (str, int, dict, list):
        return value
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, msgspec.Struct):
        names = value.__struct_encode_fields__ if aliases else value.__struct_fields__
        return dict(zip(names, msgspec.structs.astuple(value), strict=True))
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "model_dump"):
        # Pydantic's warnings quote values, and its JSON mode would spell out bytes.
        return value.model_dump(by_alias=aliases, warnings=False)
    return value._asdict() if hasattr(type(value), "_asdict") else value


def _scalar(value: object) -> Value:
    match value:
        case None | bool():
            return value
        case str():
            return value.encode(errors="replace").decode()
        case int() if value.bit_length() <= MAX_INTEGER_BITS:
            return int(value)
        case float():
            return float(value) if math.isfinite(value) else str(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case bytes() | bytearray():
            return REDACTED
        case re.Pattern():
            return _scalar(value.pattern)
    # Pydantic's secrets and addresses.
    if hasattr(type(value), "get_secret_value"):
        return REDACTED
    if isinstance(value, _SHOWN_AS_TEXT) or hasattr(type(value), "unicode_string"):
        return _scalar(str(value))
    # Any other object's own text could hold a credential in a form that nothing recognises.
    return f"<{type(value).__name__}>"
