"""Reads TOML and JSON manifests, whose values may be of any shape."""

from pathlib import Path
from typing import Any

import msgspec

from sourcebook_indexer.project.reading import peek_text


def read_table(file: Path) -> Any:
    """A TOML or JSON file's contents. Raises ValueError if it is malformed."""
    if not (text := peek_text(file)):
        return {}
    if file.suffix == ".json" or text.startswith("{"):
        return msgspec.json.decode(text)
    import tomllib

    return tomllib.loads(text)


def metadata(file: Path) -> dict[str, Any]:
    """A package's manifest. A broken one is empty, and costs only its package."""
    try:
        table = read_table(file)
    except (ValueError, RecursionError):
        return {}
    return mapping(table)


def value_at(table: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        table = table.get(key) if isinstance(table, dict) else None
    return table


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
