"""Finds where a name is used, and tells the uses that imports or qualifiers confirm from mere namesakes."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import groupby, islice
from operator import attrgetter

import msgspec

from sourcebook_indexer.grep.pattern import Pattern
from sourcebook_indexer.grep.scan import Scan
from sourcebook_indexer.grep.selection import SelectedFiles
from sourcebook_indexer.languages.model import Symbol
from sourcebook_indexer.languages.registry import LANGUAGES
from sourcebook_indexer.languages.uses import declared_types, uses_in
from sourcebook_indexer.symbols.lookup import Lookup
from sourcebook_indexer.symbols.names import Located, Name, steps
from sourcebook_indexer.symbols.ranking import BUILT, SIDELINE, file_rank
from sourcebook_indexer.symbols.resolver import External, Resolver, Target

MAX_DEFINITIONS = 50
FEW_FILES = 150
"""Among more, only the files that mention a definition's type or module are searched for confirmed uses."""
MAX_FILES_CHECKED = 1000
MAX_LINE_CHARACTERS = 200
QUALIFIER_ENDS = ".", "::", "->", "\\"
SELF = {"self", "this", "cls", "Self", "static"}
TYPE_NAME = re.compile(r"(?:(?:const|struct|mut|dyn|impl) |[\s*&?\"'])*([\w$]+(?:(?:\.|::)[\w$]+)*)")


class Reference(msgspec.Struct, frozen=True, gc=False):
    path: str
    line: int
    text: str
    within: str
    """The qualified name of the definition around it, if there is one."""
    confirmed: bool


class References:
    """The lines that use a name: the confirmed ones and then the rest, each with the main code first."""

    def __init__(self, lookup: Lookup, name: Name, under: str = "") -> None:
        self._table, self._resolver, self._name, self._under = lookup.table, lookup.resolver, name, under
        self.definitions = list(islice(lookup.definitions(name), MAX_DEFINITIONS))
        self._keys = {each.key for each in self.definitions}
        self._words = {name.last, *(each.symbol.name for each in self.definitions)}
        self._owners = {
            *name.qualifiers[-1:],
            *(o for each in self.definitions for o in each.symbol.scope[-1:]),
        }

    def __iter__(self) -> Iterator[Reference]:
        paths = self._files()
        unconfirmed: dict[str, list[Reference]] = {}
        for path in islice(self._able_to_confirm(paths), MAX_FILES_CHECKED):
            unconfirmed[path] = []
            for found in self._references(path):
                if found.confirmed:
                    yield found
                else:
                    unconfirmed[path].append(found)
        for path in paths:
            if path in unconfirmed:
                yield from unconfirmed[path]
            else:
                yield from (msgspec.structs.replace(each, confirmed=False) for each in self._references(path))

    def _files(self) -> list[str]:
        snapshot = self._table.snapshot
        pattern = _any_of(frozenset(self._words))
        lines = Scan(snapshot, pattern, SelectedFiles(snapshot, self._under), one_per_file=True)
        numbers = (snapshot.file_at(start) for start, _ in lines)
        paths = [snapshot.name(number) for number in numbers if number < snapshot.source_files]
        homes = {each.path.rpartition("/")[0] for each in self.definitions[:1]}
        return sorted(
            paths,
            key=lambda path: (file_rank(path) & (SIDELINE | BUILT), path.rpartition("/")[0] not in homes),
        )

    def _able_to_confirm(self, paths: list[str]) -> Iterator[str]:
        if not self.definitions and not self._name.qualifiers:
            return iter(())
        if len(paths) <= FEW_FILES:
            return iter(paths)
        near = set(self._table.paths_of(self._table.entries(self._name.last, imports=True)))
        hints = set(self._owners)
        for path, symbol in self.definitions:
            module = None if symbol.scope else self._table.module_of(path)
            near.update(module.paths if module else [path])
            hints.update(steps(module.name)[-1:] if module else ())
        wanted = [hint.encode() for hint in hints if hint]
        qualified = [f"{mark}{word}".encode() for word in self._words for mark in QUALIFIER_ENDS]

        def may_reach_it(path: str) -> bool:
            """From afar, a name takes a qualifier or an import of everything."""
            holds = bytes(self._table.snapshot.data(path)).__contains__
            return any(map(holds, wanted)) and (
                any(map(holds, qualified))
                or any(each.name == "*" for each in self._resolver.file(path).head.imports)
            )

        return (path for path in paths if path in near or may_reach_it(path))

    def _references(self, path: str) -> Iterator[Reference]:
        head = self._resolver.file(path).head
        if not (language := LANGUAGES.get(head.language)):
            return
        imports = [each for each in head.imports if each.name in self._words and each.local != "default"]
        renamed = {each.local for each in imports}
        imported = {each.line: [(each.local,)] for each in imports if not each.scope}
        file = CodeFile(self._resolver, path)
        for line, on_line in groupby(uses_in(language, file.text, self._words | renamed), attrgetter("line")):
            uses, around = list(on_line), file.around(line)
            for defined in (each for each in around if each.line == line):
                own = next((use for use in uses if use.name[-1] == defined.name), None)
                uses = [use for use in uses if use is not own]
            within = innermost(around)
            names = imported.get(line) if uses else None
            verdicts = {self._judge(file, within, name) for name in names or {use.name for use in uses}}
            if verdicts - {False}:
                name = within.qualified_name if within else ""
                yield Reference(path, line, _line_around(file.text, uses[0].start), name, True in verdicts)

    def _judge(self, file: "CodeFile", within: Symbol | None, name: tuple[str, ...]) -> bool | None:
        """True if a use means what was asked for, False if it means something else, or else None."""
        asked = self._name.qualifiers
        if not self.definitions and not asked:
            return None
        meant = file.meaning(within, name) if name[0] else None
        if isinstance(meant, Located) and meant.key in self._keys:
            return True
        # What was asked for is an alias, and this is only a namesake of the original.
        if name[-1] != self._name.last and name[-1] in self._words:
            return False
        if isinstance(meant, Located):
            if not asked and meant.symbol.name == self._name.last:
                return True
            return False if asked and self._is_unrelated(meant) else None
        if isinstance(meant, External):
            fits = asked and asked[-1] in (*steps(meant.module), *steps(meant.name), *name[:-1])
            return (not self.definitions and bool(fits)) if asked else None
        return True if name[1:] and name[-2] in self._owners else None

    def _is_unrelated(self, meant: Located) -> bool:
        """Unlike a member, which may override the one asked for, or a variant for another platform."""
        module_of = self._table.module_of
        return meant.symbol.kind not in ("method", "field") and all(
            each.key[1] != meant.key[1] or module_of(each.path) != module_of(meant.path)
            for each in self.definitions
        )


class CodeFile:
    """Reads a file's symbols only once a use is found in its code."""

    def __init__(self, resolver: Resolver, path: str) -> None:
        self._resolver = resolver
        self.path, self.text = path, resolver.table.snapshot.text(path)
        self._open: list[Symbol] = []
        self._variables: dict[int, dict[str, str]] = {}

    def around(self, line: int) -> list[Symbol]:
        """The definitions that hold a line. Lines must be asked for in order."""
        while self._unopened and self._unopened[-1].first_line <= line:
            self._open.append(self._unopened.pop())
        self._open = [each for each in self._open if each.last_line >= line]
        return self._open

    def meaning(self, within: Symbol | None, name: tuple[str, ...]) -> Target | None:
        resolver, path, first = self._resolver, self.path, name[0].lstrip("$")
        if not within:
            return resolver.seen(path, (), name)
        if first in SELF and name[1:]:
            return resolver.descend(resolver.owner(Located(path, within)), name[1:])
        written = next((each.type for each in within.parameters if each.name == first), None)
        if written is None and (found := resolver.seen(path, (*within.scope, within.name), name)):
            return found
        if name[1:] and (type_name := TYPE_NAME.match(written or self._types(within).get(first, ""))):
            return resolver.descend(resolver.type_seen(path, within.scope, steps(type_name[1])), name[1:])
        return None

    def _types(self, function: Symbol) -> dict[str, str]:
        if function.line not in self._variables:
            code = "\n".join(self._lines[function.first_line - 1 : function.last_line])
            self._variables[function.line] = declared_types(code)
        return self._variables[function.line]

    @cached_property
    def _unopened(self) -> list[Symbol]:
        return sorted(self._resolver.file(self.path).in_order, key=attrgetter("first_line"))[::-1]

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")


@lru_cache(2)
def _any_of(words: frozenset[str]) -> Pattern:
    """A call across projects asks for the same one in each, and word boundaries are slow to compile."""
    return Pattern("|".join(map(re.escape, sorted(words))), whole_word=True)


def innermost(around: list[Symbol]) -> Symbol | None:
    owners = (each for each in reversed(around) if "instance" not in each.modifiers)
    return min(owners, key=lambda each: each.last_line - each.first_line, default=None)


def _line_around(text: str, position: int) -> str:
    start, end = text.rfind("\n", 0, position) + 1, text.find("\n", position)
    end = len(text) if end < 0 else end
    if len(line := text[start:end].strip()) <= MAX_LINE_CHARACTERS:
        return line
    first = max(start, position - MAX_LINE_CHARACTERS // 2)
    last = min(end, first + MAX_LINE_CHARACTERS)
    return "…" * (first > start) + text[first:last].strip() + "…" * (last < end)
