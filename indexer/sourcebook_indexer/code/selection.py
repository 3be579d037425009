"""The files that a path and some globs pick from a snapshot."""

import heapq
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from sourcebook_indexer.code.globs import compile_globs
from sourcebook_indexer.code.snapshot import PATHS, Snapshot


class Selection:
    """Globs are tried only as far as a caller reads. One that starts with `!` excludes."""

    def __init__(self, snapshot: Snapshot, path: str = "", globs: Sequence[str] = ()) -> None:
        self._snapshot = snapshot
        self._ranges = snapshot.ranges(path)
        wanted = [glob for glob in globs if not glob.startswith("!")]
        unwanted = [glob[1:] for glob in globs if glob.startswith("!")]
        self._wanted = compile_globs(wanted, path) if wanted else None
        self._unwanted = compile_globs(unwanted, path, with_contents=True) if unwanted else None
        self._needles = [*map(self._wanted.needle, self._wanted.alternatives)] if self._wanted else []

    def first_from(self, number: int) -> range | None:
        """Some adjacent selected files, starting with the first that is not before `number`."""
        for files in self._ranges:
            files = files[max(number - files.start, 0) :]
            if files and not (self._wanted or self._unwanted):
                return files
            for found in self._matching(files):
                return range(found, found + 1)
        return None

    def paths(self) -> Iterator[str]:
        """In path order."""
        name = self._snapshot.names.__getitem__
        return heapq.merge(*(map(name, self._matching(files)) for files in self._ranges))

    def _matching(self, files: range) -> Iterator[int]:
        names = self._snapshot.names
        for number in self._included(files):
            if not (self._unwanted and self._unwanted.matches(names[number].encode())):
                yield number

    def _included(self, files: range) -> Iterator[int]:
        if not (self._wanted and files):
            yield from files
            return
        starts, text = self._snapshot.name_starts, self._snapshot.parts[PATHS].unverified
        for start, _ in self._wanted.lines(text, starts[files.start], starts[files.stop], self._needles):
            yield bisect_left(starts, start, files.start, files.stop)
