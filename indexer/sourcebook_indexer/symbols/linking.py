"""Asks each language which module a file belongs to, and where its imports lead."""

from functools import lru_cache

import msgspec

from sourcebook_indexer.languages.language import FileModules, Tree
from sourcebook_indexer.languages.registry import LANGUAGES
from sourcebook_indexer.symbols.ranking import file_rank
from sourcebook_indexer.symbols.table import Module, Modules, SymbolTable


def link_modules(table: SymbolTable, project_name: str, origin: str) -> Modules:
    tree = Tree(
        table.snapshot.paths(), table.snapshot.text, lru_cache(64)(table.parsed), project_name, origin
    )
    linked = Modules()
    for language in LANGUAGES.values():
        # Where imports only paste files together, every name is global.
        if issubclass(language.module_rules, FileModules):
            continue
        rules = language.modules(tree)
        entries = set(rules.entries())
        positions: dict[str, int] = {}
        for name, paths in rules.by_name.items():
            positions |= dict.fromkeys(paths, len(linked.all))
            is_entry = not entries or not entries.isdisjoint(paths)
            linked.all.append(Module(name, language.name, tuple(sorted(paths, key=_telling_first)), is_entry))
        for path, position in positions.items():
            written = {each.module for each in table.parsed(path, with_symbols=False).imports} - {""}
            found = {module: rules.resolve(path, module) for module in sorted(written)}
            targets = {module: positions[paths[0]] for module, paths in found.items() if paths}
            linked.of_file[path] = position, msgspec.Raw(msgspec.msgpack.encode(targets))
    return linked


def _telling_first(path: str) -> tuple[bool, int]:
    """TypeScript's declarations say more about a module than its JavaScript does."""
    return not path.endswith(("ts", "tsx")), file_rank(path)
