"""Finds where a user's code may meet the changes. No types are inferred, so it errs on the side of more."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from sourcebook_indexer.compare.changes import Change
from sourcebook_indexer.languages.registry import language_of
from sourcebook_indexer.languages.uses import uses_in
from sourcebook_indexer.symbols.names import steps

CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize", "__construct")
MAX_CALL_CHARACTERS = 4000
PUNCTUATION = re.compile(r"[][(){},]")


def used_changes(changes: Sequence[Change], files: Iterable[tuple[str, str]]) -> list[Change]:
    """Those that some file may meet, with `used_at` filled in. Nobody uses an addition yet."""
    by_word: dict[str, list[tuple[Change, tuple[str, ...]]]] = defaultdict(list)
    for change in (each for each in changes if each.kind != "added" and not each.is_setting):
        for name in map(steps, (change.name, *change.aliases)):
            name = name[:-1] if name[-1] in CONSTRUCTORS else name
            by_word[name[-1]].append((change, name))
    for path, text in files:
        words = set(re.findall(r"[\w$]+", text))
        if not (language := language_of(path)) or not (present := words & by_word.keys()):
            continue
        for use in uses_in(language, text, present):
            for change, name in by_word[use.name[-1]]:
                place = f"{path}:{use.line}"
                if place not in change.used_at[-1:] and _may_mean(use.name, name, words, text):
                    change.used_at += [place] * _may_pass(change, text, use.start + len(name[-1]))
    return [change for change in changes if change.used_at]


def _may_mean(written: tuple[str, ...], name: tuple[str, ...], words: set[str], text: str) -> bool:
    """`words` are all those of the file."""
    if len(name) == 1:
        return True
    owner = name[-2]
    if len(written) > 1 and written[-2] == owner:
        return True
    if owner[:1].isupper():
        # An object may come from another file, so an unusual name needs no more evidence.
        is_unusual = bool(re.search(r"[a-z](?:_[a-z]|[A-Z])", name[-1]))
        return owner in words or (is_unusual and len(written) > 1)
    # A bare name must be imported from the package, and a qualified one go through another name for it.
    package, first = re.escape(name[0]), re.escape(written[0])
    imports = rf"\b{package}\b[^\n(]*(?:\([^)]*?)?(?:\b{first}\b|\*)|\b{first}\b[^;\"']*[\"']@?{package}\b"
    return bool(written[0] and re.search(imports, text))


def _may_pass(change: Change, text: str, start: int) -> bool:
    if not change.only_if_passing:
        return True
    if not (call := text[start : start + MAX_CALL_CHARACTERS]).startswith("("):
        return False
    cuts, depth = [0], 0
    for mark in PUNCTUATION.finditer(call):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        cuts += [mark.start()] * (not depth or (depth == 1 and mark[0] == ","))
        if not depth:
            break
    for position, (first, stop) in enumerate(pairwise(cuts), 1):
        argument = re.sub("#.*", "", call[first + 1 : stop]).strip()
        if keyword := re.match(r"(\w+)\s*=(?!=)", argument):
            if keyword[1] in change.only_if_passing:
                return True
        elif argument.startswith("*") or (argument and position in change.only_if_passing.values()):
            return True
    return bool(depth)
