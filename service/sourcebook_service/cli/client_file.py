"""Adds Sourcebook to a client's own file. Everything else there stays as it is, comments and layout too."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.clients import NAME, ClientSettings

CONNECTION_KEYS = {"type", "command", "args", "url", "httpUrl", "headers", "oauth", "bearer_token_env_var"}
"""Those of an earlier entry that go. The user's own, such as `env` or a time limit, stay."""

_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[]}}])")
_KEY = re.compile(rf"[\s,]*({_STRING})\s*:\s*")


def add_settings(file: Path, settings: ClientSettings) -> None:
    file = Path(os.path.realpath(file))
    try:
        text = file.read_bytes().decode() if file.exists() else ""
        mark = "\ufeff" * text.startswith("\ufeff")
        text = mark + (_with_toml if file.suffix == ".toml" else _with_json)(text[len(mark) :], settings)
    except (ValueError, TypeError, AttributeError, RecursionError, TOMLKitError) as error:
        raise SourcebookError(
            f"cannot add to {file}: {error}. Mend it, or leave --write out and paste the settings."
        ) from None
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.touch()
        if file.exists():
            shutil.copymode(file, draft)
        draft.write_bytes(text.encode())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _updated(earlier: Mapping[str, Any], entry: ClientSettings) -> ClientSettings:
    return entry | {key: value for key, value in earlier.items() if key not in CONNECTION_KEYS | entry.keys()}


def _with_toml(text: str, settings: ClientSettings) -> str:
    document = tomlkit.parse(text)
    for section, servers in settings.items():
        table = document.setdefault(section, tomlkit.table(is_super_table=True))
        entry = table.setdefault(NAME, {})
        for key in CONNECTION_KEYS & entry.keys() - servers[NAME].keys():
            del entry[key]
        entry.update(servers[NAME])
    written = tomlkit.dumps(document)
    return re.sub(r"\r?\n", "\r\n", written) if "\r\n" in text else written


def _with_json(text: str, settings: ClientSettings) -> str:
    if not _plain(text).strip():
        text += "\n{}\n" if text.strip() else "{}\n"
    for section, added in settings.items():
        earlier = json.loads(_plain(text)).get(section)
        if isinstance(added, list):
            missing = [each for each in added if each["id"] not in [old.get("id") for old in earlier or []]]
            text = _with_member(text, [section], [*(earlier or []), *missing]) if missing else text
            continue
        path, earlier = [section], earlier or {}
        if section == "mcp" and "servers" in earlier:  # opencode's second version
            path, earlier = [section, "servers"], earlier["servers"]
        text = _with_member(text, [*path, NAME], _updated(earlier.get(NAME, {}), added[NAME]))
    return text


def _plain(text: str) -> str:
    """JSON, with spaces for comments and trailing commas, so that every position stays."""
    return _blanked(_LAST_COMMA, _blanked(_COMMENT, text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or " " * len(found[0]), text)


def _with_member(text: str, path: list[str], value: object) -> str:
    """Sets the value at `path`, as far as that exists, and nests it in what is missing."""
    plain, decode = _plain(text), json.JSONDecoder().raw_decode
    start, end, depth = plain.index("{"), len(plain.rstrip()), 0
    while depth < len(path) and plain[start] == "{":
        position, members = start + 1, {}
        while key := _KEY.match(plain, position):
            position = decode(plain, key.end())[1]
            members[json.loads(key[1])] = key.end(), position
        if path[depth] not in members:
            break
        (start, end), depth = members[path[depth]], depth + 1
    for name in reversed(path[depth:]):
        value = {name: value}
    line_end = "\r\n" if "\r\n" in text else "\n"
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', plain)) else "  "
    written = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", line_end + indent * depth)
    if depth == len(path) or not plain[start + 1 : end - 1].strip() or plain[start] != "{":
        # Those inside an earlier entry move to the top of the new one.
        inside = (found[0] for found in _COMMENT.finditer(text, start, end) if not found[1])
        comments = (line_end + indent * (depth + 1)).join(inside)
        comments = comments and f" {comments}"
        return text[:start] + written[0] + comments + written[1:] + text[end:]
    # As the first member, it needs no comma after a neighbour, whose line may end in a comment.
    return text[: start + 1] + written[1:-1].rstrip() + "," + text[start + 1 :]
