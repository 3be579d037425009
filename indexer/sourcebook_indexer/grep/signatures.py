"""The prefilter: which chunks of the text can hold a match.

A chunk's signature has a bit for each feature in `features.py`, set if the chunk has that feature.

    code/signatures  A row for each feature, with a bit for each chunk, lowest bit first, padded to 64 bits,
                     or to 8 if it is shorter. A search reads only the rows of its own features.
"""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.grep.features import FEATURES, TWINS, required_features
from sourcebook_indexer.grep.planner import Requirement
from sourcebook_indexer.snapshot.files import CHUNKS, Snapshot
from sourcebook_indexer.store.columns import read_columns
from sourcebook_indexer.store.parts import Parts

SIGNATURES = "code/signatures"

Bits = NDArray[np.uint8 | np.uint64]


class Signatures:
    def __init__(self, parts: Parts) -> None:
        self.starts, self.lines_before = read_columns(parts[CHUNKS], 2)
        self._part = parts[SIGNATURES]
        word = "u1" if self._part.size < FEATURES * 8 else "u8"
        self._rows: Bits = np.frombuffer(self._part.unverified, word).reshape(FEATURES, -1)

    def candidates(self, requirement: Requirement) -> Bits:
        every, one_of_each = required_features(requirement.chains)
        bits: Bits = np.bitwise_and.reduce(self._read([*every, TWINS] if requirement.twin else every))
        for features in one_of_each:
            bits &= np.bitwise_or.reduce(self._read(features))
        for choice in requirement.choices:
            bits &= np.bitwise_or.reduce([self.candidates(option) for option in choice])
        return bits

    def flags(self, bits: Bits) -> bytes:
        """A byte for each chunk, 1 or 0."""
        return np.unpackbits(bits.view(np.uint8), count=len(self.starts) - 1, bitorder="little").tobytes()

    def chunks_containing(self, literal: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The starts and the ends of the chunks that may hold the literal."""
        bits = self.candidates(Requirement([[bytes([byte]) for byte in literal.encode()]] if literal else []))
        chunks, starts = np.flatnonzero(np.frombuffer(self.flags(bits), bool)), np.asarray(self.starts)
        return starts[chunks], starts[chunks + 1]

    def _read(self, features: list[int]) -> Bits:
        size = self._part.size // FEATURES
        for feature in features:
            self._part.verify(feature * size, (feature + 1) * size)
        return self._rows.take(features, axis=0)


_opened: WeakKeyDictionary[Snapshot, Signatures] = WeakKeyDictionary()


def signatures_of(snapshot: Snapshot) -> Signatures:
    if (signatures := _opened.get(snapshot)) is None:
        signatures = _opened[snapshot] = Signatures(snapshot.parts)
    return signatures
