"""Finds the type from which another inherits a member, by the names in their signatures."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from sourcebook_indexer.languages.model import Definition, Name

MAX_ANCESTORS = 24
NAMESAKES_TRIED = 3
BRACKETED = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
BASES = re.compile(r"(?:\(|:|\bextends |\bimplements )(.*?)(?:\b(?:permits|where) .*)?$")
BASE = re.compile(r"(?<![\w$=.])(?:\w+(?:\.|::))*+([\w$]++)(?!=)")
KEYWORDS = {"implements", "private", "protected", "public", "virtual"}


def inherited_name(name: Name, find: Callable[[Name], Iterator[Definition]]) -> Name | None:
    """`Base.close` for `Client.close`. Imports are not followed, so a base is known by its name alone."""
    if not name.qualifiers:
        return None
    owners = [Name(name.qualifiers[:-1], name.qualifiers[-1])]
    for owner in islice(owners, MAX_ANCESTORS):
        types = (each for each in islice(find(owner), NAMESAKES_TRIED) if each.kind in ("class", "type"))
        for base in (base for each in types for base in _bases(each) if Name((), base) not in owners):
            member = Name((base,), name.last)
            if any(each.scope[-1:] == (base,) for each in islice(find(member), 1)):
                return member
            owners.append(Name((), base))
    return None


def _bases(definition: Definition) -> list[str]:
    header = re.split(rf"\b{re.escape(definition.name)}\b", definition.signature, maxsplit=1)[-1]
    while BRACKETED.search(header):
        header = BRACKETED.sub("", header)
    # A record's or a tuple struct's parentheses hold fields.
    if not definition.path.endswith((".py", ".pyi")):
        header = re.sub(r"\(.*\)", "", header)
    listed = BASES.search(header)
    return [base for base in BASE.findall(listed[1]) if base not in KEYWORDS] if listed else []
