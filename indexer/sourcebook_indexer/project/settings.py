"""`sourcebook.yaml`. Whoever wrote the project wrote it, so it can run nothing and name no outside file."""

import os
import re
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from sourcebook_indexer.base.errors import SourcebookError, did_you_mean, quoted
from sourcebook_indexer.project.model import UNPRINTABLE
from sourcebook_indexer.project.reading import peek_text
from sourcebook_indexer.project.remotes import parse_remote
from sourcebook_indexer.project.tree import Tree

if TYPE_CHECKING:
    from yaml import Node

# Windows and macOS forgive the case, and Notepad adds `.txt`.
SETTINGS_FILE = re.compile(r"(?i)sourcebook\.ya?ml(?:\.txt)?")
MAX_SETTINGS_BYTES = 64 * 1024


class DocsSettings(msgspec.Struct, frozen=True):
    root: str = ""
    url: str = ""
    include: list[str] = []
    exclude: list[str] = []


class CodeSettings(msgspec.Struct, frozen=True):
    include: list[str] = []
    exclude: list[str] = []


class ConfigSettings(msgspec.Struct, frozen=True):
    example: str = ""
    schema: str = ""


class ProjectSettings(msgspec.Struct, frozen=True):
    name: str = ""
    version: str = ""
    repository: str = ""
    docs: DocsSettings = DocsSettings()
    code: CodeSettings = CodeSettings()
    config: ConfigSettings = ConfigSettings()


Group = TypeVar("Group", bound=msgspec.Struct)


class _Mistake(Exception):
    def __init__(self, node: "Node", problem: str) -> None:
        super().__init__(f"line {node.start_mark.line + 1}: {problem}")


def read_settings(tree: Tree) -> ProjectSettings:
    """With every path in it resolved."""
    files = [tree.root / name for name in sorted(filter(SETTINGS_FILE.fullmatch, tree.listing("")))]
    if not files:
        return ProjectSettings()
    file, *others = files
    if others:
        raise SourcebookError(f"{tree.root} has both {file.name} and {others[0].name}. Keep one.")
    target = tree.entry(tree.resolve(file.name) or "")
    if not (target and target.is_file() and os.access(target, os.R_OK)):
        raise SourcebookError(f"{file} must be a readable file inside the project.")
    if target.stat().st_size > MAX_SETTINGS_BYTES:
        raise SourcebookError(f"{file} is over {MAX_SETTINGS_BYTES // 1024} KiB. Use patterns to shorten it.")
    import yaml

    try:
        # Composing builds no object and expands no alias, and leaves `1.10` the text that it is.
        document = yaml.compose(peek_text(target.path), yaml.SafeLoader)
        return _read_group(ProjectSettings, document, "", tree) if document else ProjectSettings()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = " Put a pattern that starts with * in quotes." if "alias" in str(error.context) else ""
        raise SourcebookError(f"{file}, line {line}: not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, RecursionError):
        raise SourcebookError(f"{file} is not valid YAML: it is binary, or nested too deeply.") from None
    except _Mistake as mistake:
        raise SourcebookError(f"{file}, {mistake}") from None


def _read_group(group: type[Group], node: "Node", prefix: str, tree: Tree) -> Group:
    kinds = {field.name: field.type for field in msgspec.structs.fields(group)}
    if _is_null(node):
        return group()
    if node.tag != "tag:yaml.org,2002:map":
        raise _Mistake(node, f"{prefix[:-1] or 'the file'} must hold keys, such as {', '.join(kinds)}.")
    values: dict[str, Any] = {}
    for key_node, value in node.value:
        key = _read_text(key_node, "a key")
        if key not in kinds:
            raise _Mistake(key_node, _unknown_key(prefix, key, list(kinds)))
        if key in values:
            raise _Mistake(key_node, f"{prefix}{key} is set twice. Keep one.")
        values[key] = _read_value(kinds[key], value, prefix + key, tree)
    return group(**values)


def _read_value(kind: Any, node: "Node", key: str, tree: Tree) -> object:
    if kind == list[str]:
        items = node.value if node.tag == "tag:yaml.org,2002:seq" else [node]
        return [_checked_pattern(item, key) for item in items if _read_text(item, f"each entry of {key}")]
    if kind is not str:
        return _read_group(kind, node, f"{key}.", tree)
    if not (text := _read_text(node, key)):
        return ""
    if key in ("docs.root", "config.example", "config.schema"):
        return _checked_path(node, key, tree)
    if key in ("repository", "docs.url"):
        remote = parse_remote(text)
        if (
            not remote
            or not remote.web
            or (key == "docs.url" and not text.startswith(("http://", "https://")))
        ):
            raise _Mistake(node, f"{key} must be a web address, starting with https://.")
    return text


def _read_text(node: "Node", key: str) -> str:
    if not isinstance(node.value, str) or UNPRINTABLE.search(node.value.strip()):
        raise _Mistake(node, f"{key} must be one line of text.")
    if node.tag.rpartition(":")[2] not in ("str", "int", "float", "bool", "null", "timestamp", "merge"):
        raise _Mistake(node, f"{key} takes no YAML tag. Put a value that starts with ! in quotes.")
    return "" if _is_null(node) else node.value.strip()


def _is_null(node: "Node") -> bool:
    return bool(node.tag == "tag:yaml.org,2002:null")


def _checked_pattern(node: "Node", key: str) -> str:
    pattern = _read_text(node, key)
    if ".." in pattern.split("/"):
        raise _Mistake(node, f"{key} may name nothing outside the project, as {quoted(pattern)} does.")
    return pattern[1:] if pattern.startswith("./") else pattern


def _checked_path(node: "Node", key: str, tree: Tree) -> str:
    written = _read_text(node, key)
    if not (path := tree.resolve(written)):
        raise _Mistake(node, f"{key} may name nothing outside the project, as {quoted(written)} does.")
    kind, exists = ("folder", tree.is_folder) if key == "docs.root" else ("file", tree.is_file)
    if not exists(path):
        raise _Mistake(
            node, f"{key}: there is no {kind} {quoted(written)}. Paths start at the project's root."
        )
    return path


def _unknown_key(prefix: str, key: str, siblings: list[str]) -> str:
    groups = {"docs": DocsSettings, "code": CodeSettings, "config": ConfigSettings}
    nested = [f"{name}.{field}" for name, group in groups.items() for field in group.__struct_fields__]
    if key in nested:
        return f"write {key} as `{key.partition('.')[2]}:`, indented under `{key.partition('.')[0]}:`."
    known = [prefix + sibling for sibling in siblings]
    hint = did_you_mean(key, siblings) or did_you_mean(key, nested) or f" The keys are {', '.join(known)}."
    return f"unknown key {quoted(prefix + key)}.{hint}"
