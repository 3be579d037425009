"""The features that a signature records: those that a text has, and those that a pattern requires.

They are part of the bundle's format. In the order of their bits:

    bytes   Each ASCII byte, then any other.
    pairs   Two adjacent bytes, each reduced to one of 64 `SYMBOLS`.
    runs    For each of `RUN_LENGTHS` and each of `RUN_SETS`, that many adjacent members of the set.
    grams   Hashes of three and of four adjacent bytes in lower case, and of three with a capital as written.

A text is taken with a line end before it. The rare one that holds any of `ASCII_TWINS` has every feature.
"""

import string
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.code.planner import ANY_CHARACTER, Chain
from sourcebook_indexer.code.syntax import ASCII_TWINS

Gram = TypeVar("Gram", int, NDArray[np.uint32])

SYMBOL_SETS = [
    *(letter + letter.upper() for letter in string.ascii_lowercase),
    *string.punctuation,
    *" \t\n",
    string.digits,
    "".join(map(chr, range(128, 256))),
    "".join(map(chr, range(256))),
]
SYMBOLS = bytes(next(n for n, members in enumerate(SYMBOL_SETS) if chr(b) in members) for b in range(256))
"""Each byte's symbol: the first of `SYMBOL_SETS` that holds it."""

RUN_SETS = [
    string.digits,
    string.hexdigits,
    string.ascii_uppercase,
    string.ascii_lowercase,
    string.ascii_uppercase + string.digits + "_",
    string.ascii_letters + string.digits + "_+/",
    " \t\f\r",
    ANY_CHARACTER.decode("latin-1"),
]
RUN_LENGTHS = [2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 40, 50, 64, 80, 100, 120, 160, 200, 256]
"""None is more than twice the one before."""
RUN_MASKS = bytes(sum((chr(b) in members) << n for n, members in enumerate(RUN_SETS)) for b in range(256))

GRAM_BITS = 14
THREE, FOUR = 0x9E3779B1, 0x85EBCA6B
"""What grams of each length are multiplied by to hash them."""

FIRST_PAIR = 129
FIRST_RUN = FIRST_PAIR + 64 * 64
FIRST_GRAM = FIRST_RUN + len(RUN_LENGTHS) * len(RUN_SETS)
FEATURES = FIRST_GRAM + 2**GRAM_BITS

MAX_OPTIONS = 32
"""A choice among more features than this rules out too little to pay for reading them."""
MAX_LOOKUPS = 96


def features_of(lines: bytes) -> NDArray[np.bool_]:
    if not lines.isascii() and any(twin.encode() in lines for twin in ASCII_TWINS):
        return np.ones(FEATURES, bool)
    # The padding puts every byte at the start of a gram.
    text = b"\n%b\0\0\0" % lines
    grams = np.sort(np.ndarray(len(text) - 3, "<u4", text, strides=1))
    grams = grams.compress(np.append(True, grams[1:] != grams[:-1]))
    written = grams.tobytes()
    lower = np.frombuffer(written.lower(), "<u4")
    symbols = np.frombuffer(written.translate(SYMBOLS), "<u4")
    with_capital = grams.compress((grams ^ lower) & 0xFFFFFF != 0)

    found = np.zeros(FEATURES, bool)
    for features in (
        np.minimum(grams & 0xFF, 128),
        FIRST_PAIR + (symbols & 0xFF) * 64 + (symbols >> 8 & 0xFF),
        _hashed(lower, FOUR),
        _hashed(lower & 0xFFFFFF, THREE),
        _hashed(with_capital & 0xFFFFFF, THREE),
    ):
        found[features.astype(np.intp)] = True
    found[FIRST_RUN:FIRST_GRAM] = np.unpackbits(_runs_of(text), bitorder="little")
    return found


def _hashed(gram: Gram, multiplier: int) -> Gram:
    return FIRST_GRAM + ((gram * multiplier & 0xFFFFFFFF) >> 32 - GRAM_BITS)


def _runs_of(text: bytes) -> NDArray[np.uint8]:
    """A mask of sets for each length."""
    masks = np.frombuffer(text.translate(RUN_MASKS), np.uint8)
    runs = np.zeros(len(RUN_LENGTHS), np.uint8)
    for index, (shorter, length) in enumerate(pairwise([1, *RUN_LENGTHS])):
        masks = masks[: shorter - length] & masks[length - shorter :]
        runs[index] = np.bitwise_or.reduce(masks)
    return runs


class _Position(NamedTuple):
    """What is known of one byte of a match. 0 stands for a byte that is not known."""

    written: int
    lower: int
    bytes: frozenset[int]
    symbols: frozenset[int]
    run_mask: int


@lru_cache(1024)
def _position(options: bytes) -> _Position:
    written, lower, run_mask = set(options), set(options.lower()), 0xFF
    for byte in written:
        run_mask &= RUN_MASKS[byte]
    return _Position(
        written.pop() if len(written) == 1 else 0,
        lower.pop() if len(lower) == 1 else 0,
        frozenset(min(byte, 128) for byte in options),
        frozenset(options.translate(SYMBOLS)),
        run_mask,
    )


def required_features(chains: list[Chain]) -> tuple[list[int], list[frozenset[int]]]:
    """The features that a text with these chains must have, and sets of which it must have one each."""
    every: set[int] = set()
    choices: set[frozenset[int]] = set()
    for chain in chains:
        positions = [_position(options) for options in chain]
        lower = bytes(position.lower for position in positions)
        every.update(_grams(lower, bytes(position.written for position in positions)))
        # The grams of a long literal say all that the other features would.
        if 0 in lower or len(lower) < 6:
            every.update(_runs(positions))
            choices.update(_bytes_and_pairs(positions))
    every.update(feature for choice in choices if len(choice) == 1 for feature in choice)
    narrowest = sorted((choice for choice in choices if 1 < len(choice) <= MAX_OPTIONS), key=len)
    return list(every)[:MAX_LOOKUPS], narrowest[: MAX_LOOKUPS // 12]


def _grams(lower: bytes, written: bytes) -> Iterator[int]:
    for start in range(len(lower) - 2):
        three = lower[start : start + 3]
        if 0 in three:
            continue
        gram = int.from_bytes(three, "little")
        yield _hashed(gram, THREE)
        if start + 3 < len(lower) and lower[start + 3]:
            yield _hashed(gram | lower[start + 3] << 24, FOUR)
        if (as_written := written[start : start + 3]) != three and 0 not in as_written:
            yield _hashed(int.from_bytes(as_written, "little"), THREE)


def _runs(positions: list[_Position]) -> Iterator[int]:
    masks, shorter = [position.run_mask for position in positions], 1
    for index, length in enumerate(RUN_LENGTHS):
        masks = [left & right for left, right in zip(masks, masks[length - shorter :], strict=False)]
        shorter = length
        for mask in set(masks):
            yield from (FIRST_RUN + 8 * index + bit for bit in range(8) if mask >> bit & 1)


def _bytes_and_pairs(positions: list[_Position]) -> Iterator[frozenset[int]]:
    yield from (position.bytes for position in positions)
    for left, right in set(pairwise(position.symbols for position in positions)):
        if len(left) * len(right) <= MAX_OPTIONS:
            yield frozenset(FIRST_PAIR + first * 64 + second for first in left for second in right)
