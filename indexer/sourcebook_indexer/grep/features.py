"""The features that a signature records: those that a text has, and those that a pattern requires.

They are part of the bundle's format. In the order of their bits:

    twins    Any of `ASCII_TWINS`.
    symbols  A byte, reduced to one of 64 `SYMBOLS`.
    pairs    Two adjacent bytes, reduced likewise. The first is the lower digit of the feature's number.
    shapes   Four adjacent bytes, each reduced to one of 8 `KINDS`.
    runs     For each of `RUN_LENGTHS` and each of `RUN_SETS`, that many adjacent members of the set.
    grams    Hashes of three adjacent bytes as written, and of three and of four as `WORDS` has them.

A text is taken with a line end before it.
"""

import string
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.grep.planner import ANY_CHARACTER, BEYOND_ASCII, NOT_WORD, Chain
from sourcebook_indexer.grep.syntax import ASCII_TWINS


def _numbering(*sets: str) -> bytes:
    """A table for `bytes.translate`: the first set that holds each byte, or one past the last."""
    numbers = {ord(member): n for n, members in reversed(list(enumerate(sets))) for member in members}
    return bytes(numbers.get(byte, len(sets)) for byte in range(256))


SYMBOLS = _numbering(
    *(letter + letter.upper() for letter in string.ascii_lowercase),
    *string.punctuation,
    *" \t\n",
    string.digits,
    BEYOND_ASCII.decode("latin-1"),
)
KINDS = _numbering(
    string.digits, string.ascii_uppercase, string.ascii_lowercase, string.whitespace, "_", ".", "()[]{},;'\""
)

WORDS = bytes(range(256)).lower().translate(bytes.maketrans(NOT_WORD, b"\1" * len(NOT_WORD)))
"""Lower case, with one byte for all that are no part of a word."""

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
RUN_LENGTHS = [2, 4, 8, 12, 20, 32, 64, 100, 200]
"""None is more than twice the one before."""
RUN_MASKS = bytes(sum((chr(b) in members) << n for n, members in enumerate(RUN_SETS)) for b in range(256))
IN_RUN_SET = [bytes(mask >> number & 1 for mask in range(256)) for number in range(len(RUN_SETS))]

GRAM_BITS = 15
MULTIPLIERS = {3: 0x9E3779 << 8, 4: 0x85EBCA6B}
"""By a gram's length. Its hash is the top of a 32-bit product, which the shift keeps a fourth byte out of."""

TWINS = 0
FIRST_SYMBOL = TWINS + 1
FIRST_PAIR = FIRST_SYMBOL + 64
FIRST_SHAPE = FIRST_PAIR + 64**2
FIRST_RUN = FIRST_SHAPE + 8**4
FIRST_GRAM = FIRST_RUN + len(RUN_LENGTHS) * len(RUN_SETS)
FEATURES = FIRST_GRAM + 2**GRAM_BITS

MAX_OPTIONS = 32
"""A choice among more features than this rules out too little to pay for reading them."""
MAX_FEATURES, MAX_CHOICES = 96, 8


def features_of(lines: bytes) -> NDArray[np.bool_]:
    found = np.zeros(FEATURES, bool)
    found[TWINS] = not lines.isascii() and any(twin.encode() in lines for twin in ASCII_TWINS)
    # The padding puts every byte at the start of a gram.
    text = bytearray().join([b"\n", lines, b"\0\0\0"])
    grams = np.concatenate([np.frombuffer(text, "<u4", (len(text) - skip) // 4, skip) for skip in range(4)])
    grams.sort()
    is_new = np.ones(len(grams), bool)
    np.not_equal(grams[1:], grams[:-1], out=is_new[1:])
    grams = grams.compress(is_new)
    halves = grams.view("<u2").astype(np.intp)
    words_of, pair_of, kinds_of = _tables_of_two_bytes()
    in_words, kinds = words_of.take(halves).view("<u4"), kinds_of.take(halves).view("<u2")

    for first, numbers in (
        (FIRST_PAIR, pair_of.take(halves[::2])),
        (FIRST_SHAPE, kinds & 0x3F | kinds >> 2 & 0xFC0),
        (FIRST_GRAM, grams * MULTIPLIERS[3] >> 32 - GRAM_BITS),
        (FIRST_GRAM, in_words * MULTIPLIERS[3] >> 32 - GRAM_BITS),
        (FIRST_GRAM, in_words * MULTIPLIERS[4] >> 32 - GRAM_BITS),
    ):
        found[first:][numbers.astype(np.intp)] = True
    found[FIRST_SYMBOL:FIRST_PAIR] = found[FIRST_PAIR:FIRST_SHAPE].reshape(64, 64).any(axis=0)
    found[FIRST_RUN:FIRST_GRAM] = np.unpackbits(_runs_of(text), bitorder="little")
    return found


@cache
def _tables_of_two_bytes() -> tuple[NDArray[np.uint16], NDArray[np.uint16], NDArray[np.uint8]]:
    """For any two bytes: the same as `WORDS` has them, their pair of symbols, and their two kinds."""
    every = np.arange(2**16, dtype="<u2").tobytes()
    words, symbols, kinds = (
        np.frombuffer(every.translate(table), "<u2") for table in (WORDS, SYMBOLS, KINDS)
    )
    return words, symbols & 0x3F | symbols >> 2 & 0xFC0, (kinds & 7 | kinds >> 5).astype(np.uint8)


def _runs_of(text: bytearray) -> NDArray[np.uint8]:
    """A mask of sets for each length."""
    masks = np.frombuffer(text.translate(RUN_MASKS), np.uint8)
    runs = np.zeros(len(RUN_LENGTHS), np.uint8)
    for index, (shorter, length) in enumerate(pairwise([1, *RUN_LENGTHS])):
        masks = masks[: shorter - length] & masks[length - shorter :]
        runs[index] = np.bitwise_or.reduce(masks)
    return runs


class _Position(NamedTuple):
    """What is known of one byte of a match. Zero and the empty set stand for nothing known."""

    written: int
    in_words: int
    symbols: frozenset[int]
    kinds: frozenset[int]
    run_mask: int


@lru_cache(1024)
def _position(options: bytes) -> _Position:
    run_mask = 0xFF
    for byte in options:
        run_mask &= RUN_MASKS[byte]
    if options == ANY_CHARACTER:
        return _Position(0, 0, frozenset(), frozenset(), run_mask)
    return _Position(
        _sole(options),
        _sole(options.translate(WORDS)),
        frozenset(options.translate(SYMBOLS)),
        frozenset(options.translate(KINDS)),
        run_mask,
    )


def _sole(options: bytes) -> int:
    return options[0] if len(set(options)) == 1 else 0


def required_features(chains: list[Chain]) -> tuple[list[int], list[list[int]]]:
    """The features that a text with these chains must have, and lists of which it must have one each."""
    every: set[int] = set()
    choices: list[list[int]] = []
    for chain in chains:
        written, in_words, symbols, kinds, run_masks = zip(*map(_position, chain), strict=True)
        every.update(_grams(bytes(written), 3), _grams(bytes(in_words), 3), _grams(bytes(in_words), 4))
        # The grams of a word say nearly all that the other features would.
        if 0 in in_words or sum(byte > 1 for byte in in_words) < 4:
            every.update(_runs(bytes(run_masks)))
            choices += _choices(FIRST_SYMBOL, symbols, 1, 64)
            choices += _choices(FIRST_PAIR, symbols, 2, 64)
            choices += _choices(FIRST_SHAPE, kinds, 4, 8)
    every.update(choice[0] for choice in choices if len(choice) == 1)
    narrowest = sorted((choice for choice in choices if len(choice) > 1), key=len)
    return list(every)[:MAX_FEATURES], narrowest[:MAX_CHOICES]


def _grams(text: bytes, size: int) -> list[int]:
    multiplier = MULTIPLIERS[size]
    return [
        FIRST_GRAM
        + (
            (int.from_bytes(piece[start : start + size], "little") * multiplier & 0xFFFFFFFF)
            >> 32 - GRAM_BITS
        )
        for piece in text.split(b"\0")
        for start in range(len(piece) - size + 1)
    ]


def _runs(run_masks: bytes) -> Iterator[int]:
    for number, table in enumerate(IN_RUN_SET):
        longest = max(map(len, run_masks.translate(table).split(b"\0")))
        if index := bisect_right(RUN_LENGTHS, longest):
            yield FIRST_RUN + (index - 1) * len(RUN_SETS) + number


def _choices(first: int, options: Sequence[frozenset[int]], width: int, base: int) -> Iterator[list[int]]:
    """For each window of `width` positions, the features that it can be, as numbers in `base`."""
    for window in dict.fromkeys(zip(*(options[start:] for start in range(width)), strict=False)):
        if 0 < prod(map(len, window)) <= MAX_OPTIONS:
            numbers = [0]
            for digits in reversed(window):
                numbers = [number * base + digit for number in numbers for digit in digits]
            yield [first + number for number in numbers]
