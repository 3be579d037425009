"""The features that a signature records: those that a text has, and those that a pattern requires.

They are part of the bundle's format. A chunk's, in the order of their bits:

    twins    Any of `ASCII_TWINS`.
    symbols  A byte, reduced to one of 64 `SYMBOLS`.
    pairs    Two adjacent bytes, reduced likewise. The first is the lower digit of the feature's number.
    shapes   Four adjacent bytes, each reduced to one of 8 `KINDS`.
    runs     For each of `RUN_LENGTHS` and each of `RUN_SETS`, that many adjacent members of the set.
    grams    Hashes of two and of three adjacent bytes as written, of three and of four as `WORDS` has them,
             and of eight, each reduced to one of 4 `ROUGH_KINDS`.

A block's, with every byte as `WORDS` has it:

    twins    As above.
    grams    Shorter hashes of three adjacent bytes, of which the block holds the middle one.
    words    Hashes of each two-letter word with the bytes around it, since its two grams say too little.

A text is taken with a line end before it.
"""

from __future__ import annotations

import string
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from math import prod
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np

from sourcebook_indexer.grep.planner import ANY_CHARACTER, BEYOND_ASCII, NOT_WORD, Requirement
from sourcebook_indexer.grep.syntax import ASCII_TWINS

if TYPE_CHECKING:
    from numpy.typing import NDArray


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
ROUGH_KINDS = _numbering(string.digits, string.ascii_uppercase, string.ascii_lowercase)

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

GRAM_BITS, BLOCK_GRAM_BITS, SHORT_WORD_BITS = 15, 9, 6
MULTIPLIERS = {2: 0x79B1 << 16, 3: 0x9E3779 << 8, 4: 0x85EBCA6B, 8: 0xC2B2AE35}
"""By a gram's length. Its hash is the top of a 32-bit product, which the shift keeps later bytes out of."""

TWINS = 0
FIRST_SYMBOL = TWINS + 1
FIRST_PAIR = FIRST_SYMBOL + 64
FIRST_SHAPE = FIRST_PAIR + 64**2
FIRST_RUN = FIRST_SHAPE + 8**4
FIRST_GRAM = FIRST_RUN + len(RUN_LENGTHS) * len(RUN_SETS)
FEATURES = FIRST_GRAM + 2**GRAM_BITS
FIRST_BLOCK_GRAM = TWINS + 1
FIRST_SHORT_WORD = FIRST_BLOCK_GRAM + 2**BLOCK_GRAM_BITS
BLOCK_FEATURES = FIRST_SHORT_WORD + 2**SHORT_WORD_BITS

MAX_OPTIONS = 32
"""A choice among more features than this rules out too little to pay for reading them."""
MAX_GRAMS, MAX_BLOCK_GRAMS, MAX_CHOICES = 32, 16, 8
_TWINS = [twin.encode() for twin in ASCII_TWINS]


class Wanted(msgspec.Struct):
    """The features that a text must have."""

    every: list[int]
    one_of_each: Sequence[list[int]] = ()
    choices: Sequence[list[Wanted]] = ()


def features_of(lines: bytes) -> NDArray[np.bool_]:
    found = np.zeros(FEATURES, bool)
    found[TWINS] = _has_twin(lines)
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
        (FIRST_GRAM, grams * MULTIPLIERS[2] >> 32 - GRAM_BITS),
        (FIRST_GRAM, grams * MULTIPLIERS[3] >> 32 - GRAM_BITS),
        (FIRST_GRAM, in_words * MULTIPLIERS[3] >> 32 - GRAM_BITS),
        (FIRST_GRAM, in_words * MULTIPLIERS[4] >> 32 - GRAM_BITS),
        (FIRST_GRAM, _rough_shapes_of(text) * MULTIPLIERS[8] >> 32 - GRAM_BITS),
    ):
        found[first:][numbers.astype(np.intp)] = True
    found[FIRST_SYMBOL:FIRST_PAIR] = found[FIRST_PAIR:FIRST_SHAPE].reshape(64, 64).any(axis=0)
    found[FIRST_RUN:FIRST_GRAM] = np.unpackbits(_runs_of(text), bitorder="little")
    return found


def block_features_of(lines: bytes, starts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """A row for each feature, with a flag for each block. `starts` ends with the end of the last."""
    blocks = len(starts) - 1
    found = np.zeros((BLOCK_FEATURES, blocks), bool)
    text = b"".join([b"\n", lines, b"\0\0\0"]).translate(WORDS)
    grams = np.ndarray(len(lines), "<u4", text, strides=1)
    places = grams * MULTIPLIERS[3]
    places >>= 32 - BLOCK_GRAM_BITS
    places *= blocks
    found[FIRST_BLOCK_GRAM:].ravel()[np.arange(blocks).repeat(starts[1:] - starts[:-1]) + places] = True
    in_word = np.frombuffer(text, np.uint8) > 1
    words = np.flatnonzero(in_word[1:-3] & in_word[2:-2] & ~(in_word[:-4] | in_word[3:-1]))
    hashes = grams[words] * MULTIPLIERS[4] >> 32 - SHORT_WORD_BITS
    found[FIRST_SHORT_WORD:][hashes, starts.searchsorted(words, "right") - 1] = True
    if _has_twin(lines):
        found[TWINS] = [_has_twin(lines[start:end]) for start, end in pairwise(starts)]
    return found


def _has_twin(lines: bytes) -> bool:
    return not lines.isascii() and any(twin in lines for twin in _TWINS)


@cache
def _tables_of_two_bytes() -> tuple[NDArray[np.uint16], NDArray[np.uint16], NDArray[np.uint8]]:
    """For any two bytes: the same as `WORDS` has them, their pair of symbols, and their two kinds."""
    every = np.arange(2**16, dtype="<u2").tobytes()
    words, symbols, kinds = (
        np.frombuffer(every.translate(table), "<u2") for table in (WORDS, SYMBOLS, KINDS)
    )
    return words, symbols & 0x3F | symbols >> 2 & 0xFC0, (kinds & 7 | kinds >> 5).astype(np.uint8)


def _rough_shapes_of(text: bytearray) -> NDArray[np.uint32]:
    """Each eight adjacent bytes as a number in base 4, the first being its lowest digit."""
    ones = np.frombuffer(text.translate(ROUGH_KINDS), np.uint8)
    twos = ones[:-1] + ones[1:] * 4
    fours = (twos[:-2] + twos[2:] * 16).astype(np.uint32)
    eights: NDArray[np.uint32] = fours[:-4] + fours[4:] * 256
    return eights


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
    rough_kinds: frozenset[int]
    run_mask: int


_GAP = _Position(0, 0, frozenset(), frozenset(), frozenset(), 0)


@lru_cache(1024)
def _position(options: bytes) -> _Position:
    run_mask = 0xFF
    for byte in options:
        run_mask &= RUN_MASKS[byte]
    if options == ANY_CHARACTER:
        return _Position(0, 0, frozenset(), frozenset(), frozenset(), run_mask)
    return _Position(
        _sole(options),
        _sole(options.translate(WORDS)),
        frozenset(options.translate(SYMBOLS)),
        frozenset(options.translate(KINDS)),
        frozenset(options.translate(ROUGH_KINDS)),
        run_mask,
    )


def _sole(options: bytes) -> int:
    return options[0] if len(set(options)) == 1 else 0


def grams(requirement: Requirement) -> tuple[Wanted, Wanted]:
    """Of a chunk and of a block. They are quick to work out, and say nearly all there is of a word."""
    positions = [position for chain in requirement.chains for position in (*map(_position, chain), _GAP)]
    written, in_words, *_ = zip(*positions, _GAP, strict=True)
    triples = _products(in_words, 3)
    products = {*triples, *_products(in_words, 4), *(_products(written, 3) or _products(written, 2))}
    of_chunk = [FIRST_GRAM + (product >> 32 - GRAM_BITS) for product in products]
    of_block = [FIRST_BLOCK_GRAM + (product >> 32 - BLOCK_GRAM_BITS) for product in set(triples)]
    for word in bytes(in_words).split(b"\1")[1:-1]:
        if len(word) == 2 and all(word):
            of_block.insert(0, FIRST_SHORT_WORD + (_products([1, *word, 1], 4)[0] >> 32 - SHORT_WORD_BITS))
    choices = [[grams(option) for option in choice] for choice in requirement.choices]
    return (
        Wanted(of_chunk[:MAX_GRAMS], (), [[both[0] for both in choice] for choice in choices]),
        Wanted(of_block[:MAX_BLOCK_GRAMS], (), [[both[1] for both in choice] for choice in choices]),
    )


def _products(text: Sequence[int], size: int) -> list[int]:
    """The whole hash of each gram whose bytes are all known."""
    multiplier, products = MULTIPLIERS[size], []
    gram = known = 0
    for byte in text:
        gram, known = gram >> 8 | byte << 8 * size - 8, byte and known + 1
        if known >= size:
            products.append(gram * multiplier & 0xFFFFFFFF)
    return products


def all_features(requirement: Requirement) -> Wanted:
    """Of a chunk."""
    every = set(grams(Requirement(requirement.chains))[0].every)
    choices: list[list[int]] = []
    for chain in requirement.chains:
        _, in_words, symbols, kinds, rough_kinds, run_masks = zip(*map(_position, chain), strict=True)
        if 0 in in_words or sum(byte > 1 for byte in in_words) < 4:
            every.update(_runs(bytes(run_masks)))
            choices += _choices(FIRST_SYMBOL, symbols, 1, 64)
            choices += _choices(FIRST_PAIR, symbols, 2, 64)
            choices += _choices(FIRST_SHAPE, kinds, 4, 8)
            choices += (
                [FIRST_GRAM + ((shape * MULTIPLIERS[8] & 0xFFFFFFFF) >> 32 - GRAM_BITS) for shape in shapes]
                for shapes in _choices(0, rough_kinds, 8, 4)
            )
    every.update(choice[0] for choice in choices if len(choice) == 1)
    narrowest = sorted((choice for choice in choices if len(choice) > 1), key=len)
    return Wanted(
        list(every),
        narrowest[:MAX_CHOICES],
        [[all_features(option) for option in choice] for choice in requirement.choices],
    )


def _runs(run_masks: bytes) -> Iterator[int]:
    masks, ones = int.from_bytes(run_masks), int.from_bytes(b"\1" * len(run_masks))
    for number in range(len(RUN_SETS)):
        longest = max(map(len, (masks >> number & ones).to_bytes(len(run_masks)).split(b"\0")))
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
