"""A tool's arguments on the wire: a schema that any model takes, and a forgiving reader."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar, get_args

import msgspec

from sourcebook_indexer.base.errors import SourcebookError, did_you_mean, quoted
from sourcebook_service.tools.tool import Arguments

A = TypeVar("A", bound=Arguments)

MAX_TEXT_CHARACTERS = 4096
MAX_INTEGER = 2**31 - 1
JSON_TYPES = {str: "string", int: "integer", bool: "boolean"}
EXPECTED = {str: "text", int: "a whole number", bool: "true or false"}


class Field(msgspec.Struct, frozen=True):
    kind: type
    meta: msgspec.Meta
    required: bool
    default: object


@cache
def fields_of(declared: type[Arguments]) -> dict[str, Field]:
    fields = {}
    for field in msgspec.structs.fields(declared):
        kind, meta = get_args(field.type)
        fields[field.name] = Field(kind, meta, field.required, None if field.required else field.default)
    return fields


def input_schema(declared: type[Arguments], *, with_project: bool) -> dict[str, Any]:
    """Flat and plain: Gemini and llama.cpp reject references, unions and length limits."""
    fields = fields_of(declared)
    names = _listed(fields, with_project)
    properties = {name: _property(fields[name]) for name in names}
    required = [name for name in names if fields[name].required]
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})


def _listed(fields: Mapping[str, Field], with_project: bool) -> list[str]:
    names = sorted(fields, key=lambda name: name == "project")
    return [name for name in names if with_project or name != "project"]


def _property(field: Field) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": JSON_TYPES[field.kind], "description": field.meta.description}
    # Offsets and columns start at 1, which goes without saying.
    return schema | ({"default": field.default} if field.default and field.default != 1 else {})


def read_arguments(declared: type[A], given: Mapping[str, object], *, with_project: bool = True) -> A:
    fields = fields_of(declared)
    values = {}
    for name, value in given.items():
        if name not in fields:
            names = _listed(fields, with_project)
            raise SourcebookError(
                f"unknown argument {quoted(name)}.{did_you_mean(name, names)} "
                f"The arguments are: {', '.join(names)}."
            )
        if value is not None and (value != "" or fields[name].kind is str):
            values[name] = _coerce(name, fields[name], value)
    for name, field in fields.items():
        if field.required and name not in values:
            raise SourcebookError(f'the argument "{name}" is required: {field.meta.description}.')
    return declared(**values)


def _coerce(name: str, field: Field, value: object) -> object:
    if field.kind is str and isinstance(value, str | int | float):
        return _checked_text(
            name, field, value if isinstance(value, str) else msgspec.json.encode(value).decode()
        )
    try:
        typed: object = msgspec.convert(value, field.kind, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        raise SourcebookError(f'"{name}" must be {EXPECTED[field.kind]}, not {quoted(value)}.') from None
    if type(typed) is int:
        return max(field.meta.ge or 0, min(typed, field.meta.le or MAX_INTEGER))
    return typed


def checked_arguments(arguments: A) -> A:
    """For a command line, whose numbers need no clamping."""
    values = msgspec.structs.asdict(arguments)
    fields = fields_of(type(arguments))
    texts = {
        name: _checked_text(name, fields[name], values[name]) for name in fields if fields[name].kind is str
    }
    return msgspec.structs.replace(arguments, **texts)


def _checked_text(name: str, field: Field, text: str) -> str:
    longest = field.meta.max_length or MAX_TEXT_CHARACTERS
    if len(text) > longest:
        raise SourcebookError(f'"{name}" has {len(text)} characters, and the limit is {longest}. Shorten it.')
    # A terminal or a JSON escape can deliver lone surrogates, which nothing downstream can encode.
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
