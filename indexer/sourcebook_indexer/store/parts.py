"""The files of one generation, mapped into memory and checked a block at a time on first read.

The file `checksums` holds one big-endian XXH3-64 for each 64 KiB block of each part, in the manifest's
order of parts. The manifest holds the digest of that file.
"""

import os
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from xxhash import xxh3_64_digest, xxh3_64_hexdigest

from sourcebook_indexer.base.errors import DamagedBundle
from sourcebook_indexer.base.mapping import FileMap

CHECKSUMS = "checksums"
BLOCK = 64 * 1024
CHECKSUM_BYTES = 8


class Part:
    """One file of a bundle. It stays readable after a later build has deleted it."""

    def __init__(self, path: str | Path, checksums: bytes | None) -> None:
        self._location = path
        self._checksums = checksums or b""
        with open(path, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            # A map holds a descriptor, which is too dear for a library's many small files.
            small = status.st_size <= BLOCK
            self._data = file.read() if small else FileMap.of(file.fileno())
        self.size = len(self._data)
        self._status = status
        self._suspect = False
        self._view = memoryview(self._data)
        self._checked = bytearray([checksums is None]) * _blocks(self.size)

    @property
    def path(self) -> Path:
        return Path(self._location)

    def __reduce__(self) -> tuple[type["Part"], tuple[Path, bytes | None]]:
        """Another process opens the file for itself."""
        return Part, (self.path, self._checksums or None)

    def read(self, start: int = 0, end: int | None = None) -> memoryview:
        """The bytes of a range, without a copy."""
        end = self.size if end is None else end
        if self._checked.find(0, start // BLOCK, end // BLOCK + 1) >= 0:
            self.verify(start, end)
        return self._view[start:end]

    def verify(self, start: int, end: int) -> None:
        last = _blocks(end)
        block = self._checked.find(0, start // BLOCK, last)
        while block >= 0:
            found = xxh3_64_digest(self._view[block * BLOCK : (block + 1) * BLOCK])
            if not self._checksums.startswith(found, block * CHECKSUM_BYTES):
                self._suspect = True
                raise DamagedBundle(self.path, f"does not match its checksum near byte {block * BLOCK}")
            self._checked[block] = 1
            block = self._checked.find(0, block + 1, last)

    def gather(self, starts: Sequence[int], ends: Sequence[int]) -> bytes:
        """The bytes of several ranges, which are in order, joined."""
        self.verify_each(starts, ends)
        view = self._view
        return b"".join([view[start:end] for start, end in zip(starts, ends, strict=True)])

    def verify_each(self, starts: Sequence[int], ends: Sequence[int]) -> None:
        """Of ranges in order. It passes over all those that lie before the next unchecked block."""
        index = 0
        while index < len(starts) and (block := self._checked.find(0, starts[index] // BLOCK)) >= 0:
            if ends[index] > block * BLOCK:
                self.verify(starts[index], ends[index])
            index = bisect_right(ends, block * BLOCK, index + 1)

    @property
    def unverified(self) -> bytes | FileMap:
        """The whole file, for loops too hot to slice. Only ranges that passed `verify` may be believed."""
        return self._data

    @property
    def is_blank(self) -> bool:
        """The file was cut short during a read. The part must be opened again."""
        return isinstance(self._data, FileMap) and self._data.is_blank

    def notice_changes(self) -> None:
        """Raises if damage is known, or the file was cut short or written to and is no longer the same."""
        if isinstance(self._data, FileMap):
            try:
                status = os.stat(self._location)
            except OSError:
                status = None
            if status is None or status.st_ino != self._status.st_ino:
                size = self._data.size()
            else:
                size = status.st_size
                if status.st_mtime_ns != self._status.st_mtime_ns:
                    self._status, self._checked = status, bytearray(len(self._checked))
                    self._suspect = True
            if size < self.size or self.is_blank:
                raise DamagedBundle(self.path, "was truncated")
        if self._suspect:
            self.verify(0, self.size)
            self._suspect = False


Parts = Mapping[str, Part]
"""By path inside the generation, with `/` between folders."""


def open_parts(generation: Path, sizes: Mapping[str, int], digest: str) -> Parts:
    table = (generation / CHECKSUMS).read_bytes()
    if xxh3_64_hexdigest(table) != digest:
        raise DamagedBundle(generation / CHECKSUMS, "does not match the manifest")
    parts, position = {}, 0
    for name, size in sizes.items():
        end = position + _blocks(size) * CHECKSUM_BYTES
        # Making a `Path` takes as long as opening the file, and a library has thousands.
        part = parts[name] = Part(f"{generation}/{name}".replace("/", os.sep), table[position:end])
        if part.size != size:
            raise DamagedBundle(part.path, f"has {part.size} bytes instead of {size}")
        position = end
    return parts


def open_unsealed(generation: Path) -> Parts:
    """The files that a build has written so far."""
    # Windows compares paths without their case.
    paths = sorted((path for path in generation.rglob("*") if path.is_file()), key=lambda path: path.parts)
    return {path.relative_to(generation).as_posix(): Part(path, None) for path in paths}


def seal(generation: Path) -> tuple[dict[str, int], str]:
    """Writes the checksums, and returns the parts' sizes and the digest that `open_parts` takes."""
    parts = open_unsealed(generation)
    table = b"".join(checksum for part in parts.values() for checksum in _checksums(part.path))
    (generation / CHECKSUMS).write_bytes(table)
    return {name: part.size for name, part in parts.items()}, xxh3_64_hexdigest(table)


def _checksums(path: Path) -> Iterator[bytes]:
    # Read, not mapped, so that a build's resident memory stays small.
    with path.open("rb", buffering=0) as file:
        while block := file.read(BLOCK):
            yield xxh3_64_digest(block)


def _blocks(size: int) -> int:
    return -(-size // BLOCK)
