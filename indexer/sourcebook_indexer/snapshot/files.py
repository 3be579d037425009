"""The project's files as they were when the bundle was built.

Five parts hold them. Every number is a little-endian 64-bit integer.

    code/text         Each file's UTF-8 bytes, with a line end added where the last line lacks one. Source
                      comes first, then everything else, each in the byte order of the paths.
    code/paths        The paths in the same order, each followed by a line end.
    code/path-starts  Where each of those starts, and then where the last one ends.
    code/files        Three columns, one after the other, with a number for each file: where it starts in
                      the text, its size without the added line end, and its `Role`.
    code/doubts       JSON: each file whose encoding is in doubt, and why.
"""

import copy
import heapq
import os
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import groupby
from pathlib import Path, PurePath

import msgspec

from sourcebook_indexer.base.errors import NotFound, quoted
from sourcebook_indexer.project.model import Role
from sourcebook_indexer.store.columns import read_columns
from sourcebook_indexer.store.parts import Part, Parts

TEXT, PATHS, PATH_STARTS, FILES = "code/text", "code/paths", "code/path-starts", "code/files"
DOUBTS = "code/doubts"
AFTER_SLASH = chr(ord("/") + 1)


class Snapshot:
    """Files are numbered from 0, in the order of the text."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        starts, self._sizes, self._roles = read_columns(parts[FILES], 3)
        self.starts = memoryview(array("q", starts.tobytes()) + array("q", [parts[TEXT].size]))
        """Where each file starts in the text, and then where the last one ends."""
        (self.name_starts,) = read_columns(parts[PATH_STARTS], 1)
        """As `starts`, for the paths."""
        self.name: Callable[[int], str] = cache(partial(_read_name, parts[PATHS], self.name_starts))
        """A file's path. A command needs few, and decoding all of Linux's takes 12 ms."""
        self.source_files = bisect_right(self._roles, Role.SOURCE)
        self.hidden: frozenset[int] = frozenset()
        self._views: dict[tuple[Path, ...], Snapshot | None] = {}

    @cached_property
    def names(self) -> list[str]:
        """Every path, hidden or not, by number."""
        names = str(self.parts[PATHS].read(), "utf-8").split("\n")[:-1]
        self.name = names.__getitem__
        return names

    def uncertain_encodings(self) -> dict[str, str]:
        return msgspec.json.decode(self.parts[DOUBTS].read(), type=dict[str, str])

    def __contains__(self, path: str) -> bool:
        return self.number(path) is not None

    def number(self, path: str) -> int | None:
        return next((files.start for files in self._exactly(path)), None)

    def file_at(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def ranges(self, path: str = "") -> list[range]:
        """The numbers of a file, or of a folder's files at any depth; the root is the empty path."""
        if not path:
            return [run for half in self._halves() for run in self._visible(half)]
        return self._exactly(path) or self._between(f"{path}/", f"{path}{AFTER_SLASH}")

    def position(self, path: str, files: range) -> int:
        """The first of some sorted files whose path does not come before this one; else their end."""
        return files.start + bisect_left(files, path, key=self.name)

    def entries(self, folder: str) -> Iterator[str]:
        """The names in a folder, in order, those of folders with a trailing `/`."""
        prefix = f"{folder}/" if folder else ""
        merged = heapq.merge(*(self._entries(files, prefix) for files in self.ranges(folder)))
        return (name for name, _ in groupby(merged))

    def _entries(self, files: range, prefix: str) -> Iterator[str]:
        number = files.start
        while number < files.stop:
            name, slash, _ = self.name(number)[len(prefix) :].partition("/")
            yield name + slash
            rest = range(number + 1, files.stop)
            number = self.position(prefix + name + AFTER_SLASH, rest) if slash else rest.start

    def paths(self, role: Role | None = None) -> list[str]:
        files = enumerate(zip(self.names, self._roles, strict=True))
        return [path for number, (path, own) in files if role in (None, own) and number not in self.hidden]

    def flag_endings(self, endings: Iterable[str]) -> bytes:
        """A byte for each file, hidden or not: 1 if its path has one of the endings."""
        import numpy as np

        text = np.frombuffer(self.parts[PATHS].read(), np.uint8)
        line_ends = np.asarray(self.name_starts)[1:] - 1
        flags = np.zeros(len(line_ends), bool)
        for ending in endings:
            # From the last byte backwards, since each byte leaves fewer paths to look at.
            matching = np.arange(len(line_ends))
            for distance, byte in enumerate(reversed(ending.encode()), 1):
                matching = matching[text[line_ends[matching] - distance] == byte]
            flags[matching] = True
        return flags.tobytes()

    def data(self, path: str) -> memoryview:
        number = self._existing(path)
        return self.parts[TEXT].read(self.starts[number], self.starts[number] + self._sizes[number])

    def text(self, path: str) -> str:
        return str(self.data(path), "utf-8", "replace")

    def size(self, path: str) -> int:
        return self._sizes[self._existing(path)]

    def role(self, path: str) -> Role:
        return Role(self._roles[self._existing(path)])

    def without(self, private_files: Sequence[Path]) -> "Snapshot":
        """Hides each file whose path is a tail of a private one's, since it may be a copy of that file."""
        private = tuple(private_files)
        if private and private not in self._views:
            self._views[private] = self._hiding({self.number(tail) for tail in _tails(private)})
        return self._views.get(private) or self

    def _hiding(self, numbers: set[int | None]) -> "Snapshot | None":
        if not (hidden := {number for number in numbers if number is not None}):
            return None
        view = copy.copy(self)
        view.hidden, view._views = self.hidden | hidden, {}
        return view

    def _halves(self) -> tuple[range, range]:
        """The source files and the others. Each half is sorted by path."""
        return range(self.source_files), range(self.source_files, len(self._sizes))

    def _exactly(self, path: str) -> list[range]:
        return self._between(path, path + "\0")

    def _between(self, first: str, stop: str) -> list[range]:
        """The visible files whose paths sort from `first` up to `stop`."""
        found = []
        for half in self._halves():
            start = self.position(first, half)
            found += self._visible(range(start, self.position(stop, range(start, half.stop))))
        return found

    def _visible(self, files: range) -> list[range]:
        """The runs that remain when the hidden files are cut out."""
        if not self.hidden:
            return [files] if files else []
        hidden = sorted(number for number in self.hidden if number in files)
        starts, stops = [files.start, *(number + 1 for number in hidden)], [*hidden, files.stop]
        return [run for run in map(range, starts, stops) if run]

    def _existing(self, path: str) -> int:
        if (number := self.number(path)) is None:
            raise NotFound(f"no file {quoted(path)} in the snapshot.")
        return number


def _read_name(paths: Part, starts: memoryview, number: int) -> str:
    return str(paths.read(starts[number], starts[number + 1] - 1), "utf-8")


def _tails(files: Iterable[Path]) -> Iterator[str]:
    for file in files:
        for spelling in os.path.abspath(file), os.path.realpath(file):
            parts = PurePath(spelling).parts
            yield from ("/".join(parts[start:]) for start in range(1, len(parts)))
