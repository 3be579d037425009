"""What a library passes on from other packages. The part is JSON: each module as imported, and its names."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from sourcebook_indexer.store.parts import Parts

if TYPE_CHECKING:
    from sourcebook_indexer.symbols.table import SymbolTable

REEXPORTS = "symbols/reexports"
EVERYTHING = "*"


def read_reexports(parts: Parts) -> dict[str, list[str]]:
    return (
        msgspec.json.decode(parts[REEXPORTS].read(), type=dict[str, list[str]]) if REEXPORTS in parts else {}
    )


def write_reexports(generation: Path, table: "SymbolTable") -> None:
    """Walks from the modules that users import, along the imports that are passed on."""
    from sourcebook_indexer.symbols.ranking import SIDELINE, file_rank
    from sourcebook_indexer.symbols.resolver import RELATIVE, SourceFile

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
