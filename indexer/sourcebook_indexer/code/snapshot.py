"""The project's files as they were when the bundle was built.

Three parts hold them. Every number is a little-endian 64-bit integer.

    code/text    Each file's UTF-8 bytes, with a line end added where the last line lacks one. Source comes
                 first, then everything else, each in the byte order of the paths.
    code/paths   The paths in the same order, each followed by a line end.
    code/files   Three columns, one after the other, with a number for each file: where it starts in the
                 text, its size without the added line end, and its `Role`.
"""

import copy
import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePath

import numpy as np

from sourcebook_indexer.bundle.parts import Parts
from sourcebook_indexer.code.tables import read_columns
from sourcebook_indexer.errors import NotFound, quoted
from sourcebook_indexer.project.model import Role

TEXT, PATHS, FILES = "code/text", "code/paths", "code/files"


class Snapshot:
    """Files are numbered from 0, in the order of the text."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.starts, self._sizes, self._roles = read_columns(parts[FILES], 3)
        self.source_files = int(np.count_nonzero(np.asarray(self._roles) == Role.SOURCE))
        self.hidden: frozenset[int] = frozenset()

    @cached_property
    def names(self) -> list[str]:
        return str(self.parts[PATHS].read(), "utf-8").split("\n")[:-1]

    def __contains__(self, path: str) -> bool:
        return self.number(path) is not None

    def number(self, path: str) -> int | None:
        names = self.names
        for low, high in (0, self.source_files), (self.source_files, len(names)):
            number = bisect_left(names, path, low, high)
            if number < high and names[number] == path and number not in self.hidden:
                return number
        return None

    def paths(self, role: Role | None = None) -> list[str]:
        names = self.names
        numbers = (
            range(len(names)) if role is None else np.flatnonzero(np.asarray(self._roles) == role).tolist()
        )
        return [names[number] for number in numbers if number not in self.hidden]

    def data(self, path: str) -> memoryview:
        number = self._existing(path)
        return self.parts[TEXT].read(self.starts[number], self.starts[number] + self._sizes[number])

    def text(self, path: str) -> str:
        return str(self.data(path), "utf-8", "replace")

    def size(self, path: str) -> int:
        return self._sizes[self._existing(path)]

    def role(self, path: str) -> Role:
        return Role(self._roles[self._existing(path)])

    def files_containing(self, literal: str) -> Iterator[str]:
        wanted, text = literal.encode(), self.parts[TEXT]
        for number, start in enumerate(self.starts):
            text.verify(start, end := start + self._sizes[number])
            if number not in self.hidden and text.unverified.find(wanted, start, end) >= 0:
                yield self.names[number]

    def without(self, private_files: Sequence[Path]) -> "Snapshot":
        spellings = [
            PurePath(spell(file)).parts
            for file in private_files
            for spell in (os.path.abspath, os.path.realpath)
        ]
        tails = ("/".join(parts[start:]) for parts in spellings for start in range(1, len(parts)))
        hidden = {number for tail in tails if (number := self.number(tail)) is not None}
        if not hidden:
            return self
        view = copy.copy(self)
        view.hidden = self.hidden | hidden
        return view

    def _existing(self, path: str) -> int:
        if (number := self.number(path)) is None:
            raise NotFound(f"no file {quoted(path)} in the snapshot.")
        return number
