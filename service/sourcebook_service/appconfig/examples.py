"""Finds the settings that a project's examples use and its schema lacks."""

import re
from collections.abc import Iterator, Sequence

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.compare.check import Problem
from sourcebook_indexer.formats.blocks import Code
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.project.model import Role
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_service.appconfig.bundled import read_schema
from sourcebook_service.appconfig.schema import Key
from sourcebook_service.settings.files import parse

SYNTAXES = ("yaml", "yml", "json", "jsonc", "toml")


def unknown_settings(snapshot: Snapshot, pages: Sequence[Document]) -> Iterator[Problem]:
    paths = snapshot.paths(Role.SCHEMA)
    if not paths or not (schema := read_schema(snapshot.text(paths[0]), "this project")):
        return
    for path in snapshot.paths(Role.EXAMPLE_CONFIG):
        for row, message in _unknown(schema.top, snapshot.text(path), path.rpartition(".")[2], True):
            yield Problem(path, row + 1, "setting", message)
    for page in pages:
        rows = page.text.split("\n")
        for block in (block for section in page.sections for block in section.blocks):
            if isinstance(block, Code) and block.language in SYNTAXES:
                for row, message in _unknown(schema.top, block.text, block.language, False):
                    line = block.text.split("\n")[row].strip()
                    # A fence or a directive comes before the block's text.
                    later = range(block.row + row, len(rows))
                    yield Problem.at(
                        page, next((n for n in later if line in rows[n]), block.row), "setting", message
                    )


def _unknown(top: Key, text: str, syntax: str, is_certain: bool) -> Iterator[tuple[int, str]]:
    """Rows and messages. A page's block is taken for settings if the schema has most of its keys."""
    try:
        value = parse(text.encode(), f".{syntax}")
    except SourcebookError:
        return
    if isinstance(value, dict) and (is_certain or 2 * len(value.keys() & top.children.keys()) > len(value)):
        for path in _strangers(top, value, ()):
            position = 0
            for name in path:
                written = re.compile(rf"""(?m)^[^#\n]*?(?<![\w-]){re.escape(name)}(?=["']?\s*[:=.\]])""")
                position = found.start() if (found := written.search(text, position)) else position
            yield text.count("\n", 0, position), f"the schema has no setting {'.'.join(path)}"


def _strangers(key: Key, value: object, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(value, list) and key.item:
        for each in value:
            yield from _strangers(key.item, each, path)
    elif isinstance(value, dict) and not key.unresolved:
        is_open = not key.children or any(each in (True, {}) for each in key.values("additionalProperties"))
        for name, inner in value.items():
            if child := key.children.get(name) or key.entry(name):
                yield from _strangers(child, inner, (*path, name))
            elif not is_open and re.fullmatch(r"(?!x-)\w[\w.-]*", name):
                yield (*path, name)
