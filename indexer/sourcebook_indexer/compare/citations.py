"""Tells whether a name that a page cites is this project's, and yet is missing from its code."""

import builtins
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from sourcebook_indexer.compare.surface import ApiItem, Surface, is_handed_down, standard_class
from sourcebook_indexer.symbols.names import steps
from sourcebook_indexer.symbols.table import SymbolTable

Steps = tuple[str, ...]

MAX_NAMESAKES = 8


class Citations:
    def __init__(self, surface: Surface, table: SymbolTable) -> None:
        self._surface, self._table = surface, table
        self._owners: dict[Steps, list[ApiItem]] = defaultdict(list)
        """What a name may start with: a module, a Go package's last step, or a type."""
        for number in surface.modules:
            module = surface.items[number]
            name = steps(re.sub(r"/v\d+$", "", module.name))
            self._owners[name[-1:] if module.language == "go" else name].append(module)
        for item in surface.items:
            if item.kind in ("class", "type") and (last := steps(item.name)[-1])[:1].isupper():
                self._owners[last,].append(item)
        self._is_written = cache(self._is_in_files)

    def is_missing(self, name: Steps, scopes: Sequence[Steps] = ()) -> bool:
        """`scopes` are the module and the class in which a name may be meant."""
        if name[:1] in self._table.modules_by_name and any(scope[0] == name[0] for scope in scopes):
            scopes = ()
        verdicts = [self._lacks((*scope, *name)) for scope in (*scopes, ())]
        if False in verdicts or True not in verdicts:
            return False
        # Such a name may be anyone's, unless its own first step says that it is this project's.
        is_foreign = len(name) > 1 or hasattr(builtins, name[0]) or self._is_written(name[0], ())
        return verdicts[-1] or not is_foreign

    def _lacks(self, name: Steps) -> bool | None:
        """None for a name that is not this project's."""
        if name in self._owners or name in self._table.modules_by_name:
            return False
        end = next((end for end in reversed(range(1, len(name))) if name[:end] in self._owners), 0)
        if not end:
            return None
        # A private module, or a folder that is none, may lie on the way.
        if any(known[: end + 1] == name[: end + 1] for known in self._table.modules_by_name):
            return False
        owners = self._owners[name[:end]]
        return len(owners) <= MAX_NAMESAKES and all(self._lacks_in(owner, name[end:]) for owner in owners)

    def _lacks_in(self, owner: ApiItem, names: Steps) -> bool:
        if (found := self._surface.member(owner, names[0])) is not None:
            return bool(names[1:]) and self._lacks_in(self._surface.items[found], names[1:])
        is_python = owner.language == "python"
        is_open = (
            owner.kind not in ("module", "class", "type")
            or not (owner.members or owner.bases or is_python)
            or any(not (is_python and standard_class(each)) for each in owner.foreign_bases)
        )
        if is_open or is_handed_down(names[0], owner):
            return False
        # A name may be made in ways that no parser sees: by a macro, a mixin, or an assignment in a method.
        homes = (self._table.named(steps(each.name)[-1]) for each in self._surface.lineage(owner))
        paths = tuple(found.path for each in homes for found in each) if is_python else ()
        if is_python and owner.kind == "module":
            paths = self._table.modules_by_name[steps(owner.name)][0].paths
        if self._surface.member(owner, "__getattr__") is not None:
            paths = ()
        return not self._is_written(names[0], paths) and not self._is_written(
            f"{steps(owner.name)[-1]}.{names[0]}", ()
        )

    def _is_in_files(self, word: str, paths: Sequence[str]) -> bool:
        """In any source file, without `paths`."""
        snapshot, wanted = self._table.snapshot, re.escape(word).encode()
        pattern = re.compile(rb"%b(?!\w)(?<!\w%b)" % (wanted, wanted))
        return any(pattern.search(snapshot.data(path)) for path in paths or self._table.paths())
