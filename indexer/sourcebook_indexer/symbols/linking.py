"""Finds the module that each file belongs to, where its imports lead, and what it passes on from outside."""

from functools import lru_cache
from pathlib import Path

import msgspec

from sourcebook_indexer.languages.language import FileModules, Tree
from sourcebook_indexer.languages.registry import LANGUAGES
from sourcebook_indexer.symbols.ranking import SIDELINE, file_rank
from sourcebook_indexer.symbols.reexports import EVERYTHING, REEXPORTS
from sourcebook_indexer.symbols.resolver import RELATIVE, SourceFile
from sourcebook_indexer.symbols.table import Module, ModuleGraph, SymbolTable


def link_modules(table: SymbolTable, project_name: str, origin: str) -> ModuleGraph:
    tree = Tree(
        table.snapshot.paths(), table.snapshot.text, lru_cache(64)(table.parsed), project_name, origin
    )
    linked = ModuleGraph()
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


def write_reexports(generation: Path, table: SymbolTable) -> None:
    """Walks from the modules that users import, along the imports that are passed on."""

    entries = [module for module in table.modules.all if module.is_entry and "._" not in module.name]
    shortest = min((len(module.name) for module in entries), default=0)
    main = {path for module in entries if len(module.name) == shortest for path in module.paths}
    paths = [path for module in entries for path in module.paths if not file_rank(path) & SIDELINE]
    seen = set(paths)
    names: dict[str, set[str]] = {}
    for path in paths:
        file = SourceFile(table, path)
        offered = {each.name for each in file.head.imports if each.exported and not each.module}
        for each in file.head.imports:
            if not each.module or not (each.exported or each.local in offered):
                continue
            if (target := file.targets.get(each.module)) is not None:
                paths += (further := [path for path in table.modules.all[target].paths if path not in seen])
                seen.update(further)
            elif not RELATIVE.match(each.module):
                # A whole package counts only where the library is that package under another name.
                if each.name not in ("", "default"):
                    names.setdefault(each.module, set()).add(each.name)
                elif path in main and (each.local == "default" or each.local in offered):
                    names.setdefault(each.module, set()).add(EVERYTHING)
    listed = {module: sorted(names[module]) for module in sorted(names)}
    (generation / REEXPORTS).write_bytes(msgspec.json.encode(listed))
