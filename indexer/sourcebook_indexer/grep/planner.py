"""Works out what a line must hold to match a pattern. It may ask for too little, never for too much.

A pattern becomes a few alternatives, each a flat sequence of nodes. Each alternative gives the signatures
something to look up, and has a needle: its tail from a rare character on, which RE2 finds with `memchr`.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, takewhile

import msgspec

from sourcebook_indexer.grep.engine import compile_regex, is_found
from sourcebook_indexer.grep.syntax import (
    ASCII_TWINS,
    LINE_ANCHORS,
    NAMED_SETS,
    Anchor,
    CharacterSet,
    Group,
    Literal,
    Node,
    Repeat,
    has_no_case,
)

MAX_ALTERNATIVES = 16
MAX_DEPTH = 8
MAX_COPIES = 256
"""Of a repeated character. Fewer copies ask for less, which is safe."""
MAX_NEEDLE_STARTS = 32
MAX_SPLIT_REPEATS = 3

COMMONEST_FIRST = (
    " etrs0noi\talcx,d_fuph)(m:b.g-*=/;\"1ykvEw2>8T{}S34CAR9FINL65D7\\O`PB&qUMz'[]H+!G%j<W|XK#VY"
)
SHARES = {character: 0.05 * 0.945**rank for rank, character in enumerate(COMMONEST_FIRST)}
"""Roughly how much of C, Go, Python and prose each character makes up."""
RARE_SHARE = 0.0003
IGNORING_CASE_COST = 0.025
"""RE2 skips to a literal in either case about as fast as to a character with this share."""
FALSE_ALARM_COST = 200
"""A return to Python, in stops of `memchr`."""
CHANCE_OF_NEXT = 0.45
"""That one more character of a needle matches, in text that passed the signatures."""
MAX_NEEDLE_COST = 1.0
"""A stop at every byte."""
WHOLE_NEEDLE_FACTOR = 0.5
"""A needle that is the whole alternative spares each of its lines a second look."""

ALL_ASCII = bytes(range(128))
BEYOND_ASCII = bytes(range(128, 256))
WORD = NAMED_SETS[r"\w"].encode()
NOT_WORD = bytes(range(256)).translate(None, WORD)
WORD_EDGE = b""
ANY_CHARACTER = bytes(range(256)).replace(b"\n", b"")
"""May stand for several bytes: it tells nothing but that the line goes on."""
SOME_NON_ASCII = [BEYOND_ASCII, None]
ANCHORS: dict[str, list[bytes | None]] = {
    LINE_ANCHORS["^"]: [None, b"\n"],
    LINE_ANCHORS["$"]: [b"\n", None],
    r"\b": [WORD_EDGE],
}

Chain = list[bytes]
"""Adjacent bytes of a match, each given as all that it can be."""


class Requirement(msgspec.Struct, frozen=True):
    """Met by a text that holds every chain and meets one requirement of every choice."""

    chains: list[Chain]
    choices: list[list["Requirement"]] = []


class Alternative(msgspec.Struct, frozen=True):
    nodes: list[Node]
    requirement: Requirement


def plan(pattern: Group) -> list[Alternative]:
    """Every match of the pattern meets one alternative's requirement, and holds that one's needle.

    Requirements fold the case of ASCII alone, and so leave out the matches that hold one of `ASCII_TWINS`.
    """
    return [Alternative(nodes, _requirement(nodes, 0)) for nodes in _expand(pattern, 0)]


def across_repeats(nodes: list[Node]) -> Requirement:
    r"""A further requirement, dearer to look up: `a\d+b` holds `a\db`, `a\d\db` or `a\d\d\d`."""
    choices = []
    for index, node in enumerate(nodes[1:-1], 1):
        if isinstance(node, Repeat) and node.least != node.most and _is_listed(node.node):
            before, after = nodes[max(index - 2, 0) : index], nodes[index + 1 : index + 3]
            choices.append([Requirement(_chains([*before, case, *after])) for case in _by_count(node)])
    return Requirement([], choices[:MAX_SPLIT_REPEATS])


def _is_listed(node: Node) -> bool:
    return isinstance(node, Literal) or (isinstance(node, CharacterSet) and bool(node.members))


def _by_count(node: Repeat) -> list[Repeat]:
    least, most = node.least, node.most
    counts = [(least, least), (least + 1, least + 1), (least + 2, most)]
    return [Repeat("", node.node, low, high) for low, high in counts if most is None or low <= most]


def _expand(node: Node, depth: int) -> list[list[Node]]:
    """The node as alternative sequences, which together match just what it does."""
    match node:
        case _ if depth > MAX_DEPTH or isinstance(node, Literal | Anchor):
            pass
        case Group(branches=branches) if len(branches) <= MAX_ALTERNATIVES:
            allowed = MAX_ALTERNATIVES // len(branches)
            return [sequence for branch in branches for sequence in _multiply(branch, allowed, depth)]
        case CharacterSet(members=str(members)) if len(members) <= 3 and members.lower() == members.upper():
            return [[Literal(member, node.source.startswith("(?i:"))] for member in members]
        case Repeat(node=part, least=0, most=1):
            present = _expand(part, depth + 1)
            if isinstance(part, Literal) or present != [[part]]:
                return [*present, []]
        case Repeat(node=Group() as part, least=2 | 3 | 4 as count) if count == node.most and depth < 2:
            return _multiply([part] * count, MAX_ALTERNATIVES, depth + 1)
    return [[node]]


def _multiply(branch: list[Node], allowed: int, depth: int) -> list[list[Node]]:
    sequences: list[list[Node]] = [[]]
    for node in branch:
        endings = _expand(node, depth + 1)
        if len(endings) * len(sequences) > allowed:
            endings = [[node]]
        sequences = [_joined(start, ending) for start in sequences for ending in endings]
    return sequences


def _joined(start: list[Node], ending: list[Node]) -> list[Node]:
    match start[-1:] + ending[:1]:
        case [Literal() as left, Literal() as right] if left.ignore_case == right.ignore_case:
            return [*start[:-1], Literal(left.text + right.text, left.ignore_case), *ending[1:]]
    return start + ending


def _requirement(nodes: list[Node], depth: int) -> Requirement:
    choices = []
    for node in nodes:
        while isinstance(node, Repeat) and node.least:
            node = node.node
        if isinstance(node, Group) and depth < MAX_DEPTH:
            choices.append([_requirement(branch, depth + 1) for branch in node.branches])
    return Requirement(_chains(nodes), choices)


def _chains(nodes: list[Node]) -> list[Chain]:
    sequence = [options for node in nodes for options in _bytes(node)]
    chains: list[Chain] = [[]]
    for options, following in pairwise([*sequence, None]):
        if options:
            chains[-1].append(options)
            continue
        if options == WORD_EDGE and chains[-1] and _is_word(chains[-1][-1]):
            chains[-1].append(NOT_WORD)
        chains.append([NOT_WORD] if options == WORD_EDGE and following and _is_word(following) else [])
    return [chain for chain in chains if chain]


def _is_word(options: bytes) -> bool:
    return not options.translate(None, WORD)


def _bytes(node: Node) -> Sequence[bytes | None]:
    """What each byte of the node's match can be; None stands for any text of any length."""
    if isinstance(node, Literal):
        return [options for character in node.text for options in _spellings(character, node.ignore_case)]
    if isinstance(node, CharacterSet):
        return [node.members.encode()] if node.members else _open_set(node.source)
    if isinstance(node, Anchor):
        return ANCHORS.get(node.source, [])
    if isinstance(node, Repeat) and isinstance(node.node, Literal | CharacterSet):
        copies = [*_bytes(node.node)] * min(node.least, MAX_COPIES)
        return copies if node.most == node.least <= MAX_COPIES else [*copies, None, *copies[-3:]]
    return [None]


@lru_cache(1024)
def _spellings(character: str, ignore_case: bool) -> Sequence[bytes | None]:
    if not ignore_case or has_no_case(character):
        return [bytes([byte]) for byte in character.encode(errors="surrogatepass")]
    character = ASCII_TWINS.get(character, character)
    return [(character + character.swapcase()).encode()] if character.isascii() else SOME_NON_ASCII


@lru_cache(256)
def _open_set(source: str) -> Sequence[bytes | None]:
    """The bytes of a set whose members are not listed."""
    return [ANY_CHARACTER] if is_found(compile_regex(source), ALL_ASCII) else SOME_NON_ASCII


def needle_of(nodes: list[Node]) -> tuple[str | None, bool]:
    """The needle, and whether a line that holds it is sure to match."""
    best, cheapest, weight = None, MAX_NEEDLE_COST, 0.0
    for index in reversed(range(len(nodes))):
        node = nodes[index]
        if not isinstance(node, Literal):
            weight += _weight(node)
            continue
        for start, character in enumerate(node.text[:MAX_NEEDLE_STARTS]):
            share = IGNORING_CASE_COST if node.ignore_case else SHARES.get(character, RARE_SHARE)
            cost = share * FALSE_ALARM_COST * CHANCE_OF_NEXT ** (weight + len(node.text) - start - 1)
            cost += _skipping_cost(node.text[start : start + 5]) if node.ignore_case else share
            if index == start == 0:
                cost *= WHOLE_NEEDLE_FACTOR
            if cost < cheapest:
                best, cheapest = (index, start, node), cost
        weight += len(node.text)
    if not best:
        return None, False
    index, start, node = best
    head = Literal(node.text[start:], node.ignore_case).source
    return head + "".join(node.source for node in nodes[index + 1 :]), index == start == 0


def _weight(node: Node) -> float:
    """How many literal characters would rule out as much text."""
    if isinstance(node, Repeat):
        return node.least / 2
    return 1.0 if isinstance(node, Group) else 0.5


def _skipping_cost(start: str) -> float:
    """RE2 skips to a prefix in either case, and stops less often the longer that is.

    It ends before a letter that is beyond ASCII, or has a twin there.
    """
    prefix = takewhile(lambda character: character.isascii() and character not in "kKsS", start)
    return IGNORING_CASE_COST + 0.3 ** len(list(prefix))
