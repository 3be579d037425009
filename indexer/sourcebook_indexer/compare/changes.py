"""Walks two versions' APIs side by side, name by name, and reports each definition once."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import msgspec

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.compare.signatures import differences
from sourcebook_indexer.compare.surface import ApiItem, Surface, is_handed_down, standard_class
from sourcebook_indexer.symbols.names import steps

Kind = Literal["removed", "moved", "changed", "deprecated", "added"]

MAJOR_VERSION = lazy_regex(r"/v\d+(?=/|$)")
"""Go writes it into the path of every package."""
CONTAINERS = ("module", "class", "type")


class Change(msgspec.Struct, omit_defaults=True):
    name: str
    """As a user imports it; for what moved, as they did."""
    kind: Kind
    breaking: bool = False
    detail: str = ""
    removed_parameters: list[str] = []
    moved_to: str = ""
    aliases: list[str] = []
    """Its other names, through re-exports and heirs."""
    only_if_passing: dict[str, int] = {}
    """Set when it breaks only the calls that pass one of these: each one's position from 1, or else 0."""
    is_setting: bool = False
    used_at: list[str] = []

    def __str__(self) -> str:
        return f"{self.name}: {self.detail or self.kind}"

    @property
    def order(self) -> tuple[int, bool, int, str]:
        """What breaks comes first, and within each group the names nearest the top."""
        group = 0 if self.breaking else ("deprecated", "changed", "added").index(self.kind) + 1
        return group, self.kind == "moved", len(steps(self.name)), self.name

    def is_about(self, name: str) -> bool:
        """Whether it touches a name, a member of it, or what holds it."""
        wanted, names = set(steps(name)), [steps(each) for each in (self.name, self.moved_to, *self.aliases)]
        words = {*(step for each in names for step in each), *re.findall(r"(?<!\S)[-+]?(\w+)", self.detail)}
        return wanted <= words or (self.kind in ("removed", "moved") and names[0][-1] in steps(name)[:-1])


def api_changes(old: Surface, new: Surface) -> list[Change]:
    return sorted(_Comparison(old, new).changes(), key=lambda change: change.order)


class _Comparison:
    def __init__(self, old: Surface, new: Surface) -> None:
        self._old, self._new = old, new
        self._names: dict[tuple[int, int], list[str]] = {}
        """Of each pair of an old item and a new one that go by the same name."""
        self._pending: list[tuple[int, int]] = []
        self._lost: dict[int, list[str]] = defaultdict(list)
        self._gained: dict[int, list[str]] = defaultdict(list)
        self._doubts: dict[int, str] = {}
        self._movable: set[int] = set()

    def changes(self) -> Iterator[Change]:
        self._pair_modules()
        for name in self._old.unnamed.keys() & self._new.unnamed.keys():
            self._pair(self._old.unnamed[name], self._new.unnamed[name], name)
        self._walk()
        moves = self._find_moves()
        yield from (
            _change(
                self._old.items[was], self._lost.pop(was), "moved", True, f"moved to {name}", moved_to=name
            )
            for was, name in moves.items()
        )
        for was, names in self._lost.items():
            if source := self._doubts.get(was):
                yield _change(self._old.items[was], names, "changed", False, f"now left to {source}")
            elif names:
                yield _change(self._old.items[was], names, "removed", True)
        for (was, now), names in self._names.items():
            yield from _edits(self._old.items[was], self._new.items[now], names)
        paired = {now for _, now in self._names}
        yield from (
            _change(self._new.items[now], names, "added")
            for now, names in self._gained.items()
            if now not in paired
        )

    def _pair_modules(self) -> None:
        old, new = (
            {
                (each.items[number].language, MAJOR_VERSION.sub("", each.items[number].name)): number
                for number in each.modules
            }
            for each in (self._old, self._new)
        )
        for (language, name), was in old.items():
            outer, _, last = name.rpartition(".")
            # A Python package may stand in for a module by importing it.
            stand_in = (
                self._new.member(self._new.items[new[language, outer]], last)
                if (language, outer) in new
                else None
            )
            if (now := new.get((language, name), stand_in)) is not None:
                self._pair(was, now, self._old.items[was].name)
            if now is None or (now != stand_in and self._old.items[was].name != self._new.items[now].name):
                self._lost[was].append(self._old.items[was].name)
                self._movable.add(was)
        for key in new.keys() - old.keys():
            self._gained[new[key]].append(self._new.items[new[key]].name)

    def _pair(self, was: int, now: int, name: str) -> None:
        if (was, now) not in self._names:
            self._pending.append((was, now))
        self._names.setdefault((was, now), []).append(name)

    def _walk(self) -> None:
        for pair in self._pending:
            old, new = self._old.items[pair[0]], self._new.items[pair[1]]
            # An alias or another package's name does not show its members.
            if not (new.members or new.bases or new.kind == "module" or _has_body(new)):
                continue
            prefix, members = _best(old, self._names[pair]), self._old.members(old)
            for name, was in members.items():
                whole = _join(prefix, name, self._old.items[was])
                if (now := self._new.member(new, name)) is not None:
                    self._pair(was, now, whole)
                elif not is_handed_down(name, new):
                    self._lose(was, whole, old, new)
            if old.kind in CONTAINERS:
                # What a base has is reported there, and an override adds nothing.
                inherited = {name for base in new.bases for name in self._new.items[base].members}
                for name, now in new.members.items():
                    is_known = name in members or name in inherited or name in old.unlisted
                    if not is_known and not is_handed_down(name, old):
                        self._gained[now].append(_join(new.name, name, self._new.items[now]))
        self._pending = []

    def _lose(self, was: int, name: str, old: ApiItem, new: ApiItem) -> None:
        self._lost[was].append(name)
        if old.kind == "module":
            self._movable.add(was)
        is_open = old.kind == "module" or self._old.items[was].overrides
        sources = [each for each in new.foreign_bases if is_open or each not in old.foreign_bases]
        if sources := [each for each in sources if new.language != "python" or not standard_class(each)]:
            self._doubts[was] = sources[0]

    def _find_moves(self) -> dict[int, str]:
        """The new name of what has another besides the lost one, or else of a namesake that is new."""
        moves: dict[int, str] = {}
        successors = dict(self._names.keys())
        taken = set(successors.values())
        arrivals: dict[tuple[str, ...], list[int]] = defaultdict(list)
        offered = (
            each
            for module in self._new.modules
            for each in (module, *self._new.items[module].members.values())
        )
        for now in dict.fromkeys(offered):
            arrivals[_identity(self._new.items[now])] += [now] * (now not in taken)
        for was in (lost := [each for each in self._lost if each in self._movable]):
            old = self._old.items[was]
            now = successors.get(was, next(iter(arrivals[_identity(old)]), -1))
            if now >= 0 and self._new.items[now].kind != "lazy":
                moves[was] = self._new.items[now].name
                if was not in successors:
                    self._pair(was, now, _best(old, self._lost[was]))
            elif old.kind == "module":
                # That the rest went with their module goes without saying.
                for name, member in old.members.items():
                    item = self._old.items[member]
                    if member in successors or arrivals[_identity(item)]:
                        lost += [member] * (member not in self._lost)
                        self._lost[member].append(_join(old.name, name, item))
        self._walk()
        return moves


def _edits(old: ApiItem, new: ApiItem, names: list[str]) -> Iterator[Change]:
    if found := differences(old, new):
        breaking = [each for each in found if each.breaks]
        change = _change(old, names, "changed", bool(breaking), " ".join(each.text for each in found))
        change.removed_parameters = [each.parameter for each in found if each.is_removal]
        if all(each.parameter for each in breaking) and old.language == "python":
            change.only_if_passing = {each.parameter: each.position for each in breaking}
        yield change
    if new.deprecated and not old.deprecated:
        yield _change(old, names, "deprecated")


def _change(
    item: ApiItem, names: list[str], kind: Kind, breaking: bool = False, detail: str = "", moved_to: str = ""
) -> Change:
    name = _best(item, names)
    aliases = [each for each in dict.fromkeys(names) if each != name]
    return Change(name, kind, breaking, detail, moved_to=moved_to, aliases=aliases)


def _best(item: ApiItem, names: list[str]) -> str:
    return item.name if item.name in names else names[0]


def _join(prefix: str, name: str, member: ApiItem) -> str:
    if name == "default" and member.language == "javascript":
        return member.name
    return ("::" if member.language in ("rust", "c", "php") else ".").join(filter(None, (prefix, name)))


def _has_body(item: ApiItem) -> bool:
    return item.kind in CONTAINERS and not re.search(r"\btype \w+(<.*?>)? ?=", item.forms[0].text)


def _identity(item: ApiItem) -> tuple[str, ...]:
    """What stays the same in a move. Many a module has a `logger`, so a value must be spelt alike too."""
    is_value = item.kind in ("constant", "variable")
    return item.language, item.kind, steps(item.name)[-1], item.forms[0].text if is_value else ""
