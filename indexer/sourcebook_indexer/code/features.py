"""The features that a signature records: those that a text has, and those that a pattern requires.

They are part of the bundle's format. In the order of their bits:

    bytes   Each ASCII byte, then any other.
    twins   Any of `ASCII_TWINS`.
    pairs   Two adjacent bytes, each reduced to one of 64 `SYMBOLS`.
    shapes  Four adjacent bytes, each reduced to one of 8 `KINDS`.
    runs    For each of `RUN_LENGTHS` and each of `RUN_SETS`, that many adjacent members of the set.
    grams   Hashes of adjacent bytes: three and four in lower case, the same as `WORDS` has them, and three
            with a capital as written.

A text is taken with a line end before it.
"""

import string
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from math import prod
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.code.planner import ANY_CHARACTER, BEYOND_ASCII, NOT_WORD, Chain
from sourcebook_indexer.code.syntax import ASCII_TWINS

Gram = TypeVar("Gram", int, NDArray[np.uint32])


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
RUN_LENGTHS = [2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 40, 50, 64, 80, 100, 120, 160, 200, 256]
"""None is more than twice the one before."""
RUN_MASKS = bytes(sum((chr(b) in members) << n for n, members in enumerate(RUN_SETS)) for b in range(256))
IN_RUN_SET = [bytes(mask >> number & 1 for mask in range(256)) for number in range(len(RUN_SETS))]

GRAM_BITS = 15
THREE, FOUR = 0x9E3779B1, 0x85EBCA6B
"""What grams of each length are multiplied by to hash them."""

TWINS = 129
FIRST_PAIR = TWINS + 1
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
    text = b"\n%b\0\0\0" % lines
    grams = np.sort(np.ndarray(len(text) - 3, "<u4", text, strides=1))
    grams = grams.compress(np.append(True, grams[1:] != grams[:-1]))
    written = grams.tobytes()
    lower = np.frombuffer(written.lower(), "<u4")
    in_words = np.frombuffer(written.translate(WORDS), "<u4")
    symbols = np.frombuffer(written.translate(SYMBOLS), "<u4")
    with_capital = grams.compress((grams ^ lower) & 0xFFFFFF != 0)
    kinds = np.frombuffer(written.translate(KINDS), "<u4")
    kinds = (kinds | kinds >> 5) & 0x3F003F

    for features in (
        np.minimum(grams & 0xFF, 128),
        FIRST_PAIR + (symbols & 0x3F | symbols >> 2 & 0xFC0),
        FIRST_SHAPE + ((kinds | kinds >> 10) & 0xFFF),
        _hashed(lower, FOUR),
        _hashed(in_words, FOUR),
        _hashed(in_words & 0xFFFFFF, THREE),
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
    """What is known of one byte of a match. Zero and the empty set stand for nothing known."""

    written: int
    lower: int
    in_words: int
    values: frozenset[int]
    symbols: frozenset[int]
    kinds: frozenset[int]
    run_mask: int


@lru_cache(1024)
def _position(options: bytes) -> _Position:
    run_mask = 0xFF
    for byte in options:
        run_mask &= RUN_MASKS[byte]
    if options == ANY_CHARACTER:
        return _Position(0, 0, 0, frozenset(), frozenset(), frozenset(), run_mask)
    return _Position(
        _sole(options),
        _sole(options.lower()),
        _sole(options.translate(WORDS)),
        frozenset(min(byte, 128) for byte in options),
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
        written, lower, in_words, values, symbols, kinds, run_masks = zip(*map(_position, chain), strict=True)
        every.update(_grams(bytes(written), bytes(lower), bytes(in_words)))
        # The grams of a literal say nearly all that the other features would.
        if 0 in lower[1:-1] or len(lower) - lower.count(0) < 4:
            every.update(_runs(bytes(run_masks)))
            choices += _choices(0, values, 1, 129)
            choices += _choices(FIRST_PAIR, symbols, 2, 64)
            choices += _choices(FIRST_SHAPE, kinds, 4, 8)
    every.update(choice[0] for choice in choices if len(choice) == 1)
    narrowest = sorted((choice for choice in choices if len(choice) > 1), key=len)
    return list(every)[:MAX_FEATURES], narrowest[:MAX_CHOICES]


def _grams(written: bytes, lower: bytes, in_words: bytes) -> list[int]:
    threes, fours = _known_grams(lower, 3), _known_grams(lower, 4)
    if written != lower:
        threes += [gram for gram in _known_grams(written, 3) if gram != gram.lower()]
    if in_words != lower:
        threes += _known_grams(in_words, 3)
        fours += _known_grams(in_words, 4)
    return [
        _hashed(int.from_bytes(gram, "little"), multiplier)
        for grams, multiplier in ((threes, THREE), (fours, FOUR))
        for gram in grams
    ]


def _known_grams(text: bytes, size: int) -> list[bytes]:
    return [
        piece[start : start + size] for piece in text.split(b"\0") for start in range(len(piece) - size + 1)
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
