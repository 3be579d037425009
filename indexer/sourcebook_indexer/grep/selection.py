"""The files that a path and some globs pick from a snapshot."""

import heapq
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property

from sourcebook_indexer.grep.globs import compile_globs, endings
from sourcebook_indexer.grep.pattern import Pattern
from sourcebook_indexer.snapshot.files import AFTER_SLASH, PATHS, Snapshot


class SelectedFiles:
    """Globs are tried only as far as a caller reads. One that starts with `!` excludes."""

    def __init__(self, snapshot: Snapshot, path: str = "", globs: Sequence[str] = ()) -> None:
        self._snapshot = snapshot
        self._ranges = snapshot.ranges(path)
        wanted = [glob for glob in globs if not glob.startswith("!")]
        unwanted = [glob[1:] for glob in globs if glob.startswith("!")]
        self._wanted = compile_globs(wanted, path) if wanted else None
        self._unwanted = compile_globs(unwanted, path, with_contents=True) if unwanted else None
        self._needles = {*map(self._wanted.needle, self._wanted.alternatives)} if self._wanted else set()
        self._endings = [] if unwanted else endings(wanted)

    def first_from(self, number: int, enough: int = 0) -> range | None:
        """Adjacent selected files, from the first not before `number`. They may end early at `enough`."""
        for files in self._ranges:
            files = files[max(number - files.start, 0) :]
            if files and not (self._wanted or self._unwanted):
                return files
            if run := self._run_by_ending(files) if self._endings else self._run(files, enough):
                return run
        return None

    def paths(self) -> Iterator[str]:
        """In path order."""
        return heapq.merge(*(map(self._snapshot.name, self._matching(files)) for files in self._ranges))

    def _run(self, files: range, enough: int) -> range | None:
        if (first := next(self._matching(files), None)) is None:
            return None
        stop = first + 1
        for following in self._matching(range(stop, min(enough, files.stop))):
            if following != stop:
                break
            stop += 1
        return range(first, stop)

    def _run_by_ending(self, files: range) -> range | None:
        """Such globs pick files all over the tree, and a call of RE2 for each would outlast the search."""
        if (first := self._ending_flags.find(1, files.start, files.stop)) < 0:
            return None
        gap = self._ending_flags.find(0, first, files.stop)
        return range(first, gap if gap >= 0 else files.stop)

    @cached_property
    def _ending_flags(self) -> bytes:
        return self._snapshot.flag_endings(self._endings)

    def _matching(self, files: range) -> Iterator[int]:
        return self._not_excluded(files, self._unwanted) if self._unwanted else self._included(files)

    def _not_excluded(self, files: range, unwanted: Pattern) -> Iterator[int]:
        snapshot, numbers = self._snapshot, self._included(files)
        while (number := next(numbers, None)) is not None:
            path = snapshot.name(number).encode()
            if not (span := unwanted.first_span(path)):
                yield number
            elif path.endswith(b"/", 0, span[1]):
                # The glob names a folder, so the rest of its files need no look.
                after = path[: span[1] - 1].decode() + AFTER_SLASH
                numbers = self._included(
                    range(snapshot.position(after, range(number, files.stop)), files.stop)
                )

    def _included(self, files: range) -> Iterator[int]:
        if not (self._wanted and files):
            yield from files
            return
        starts, paths = self._snapshot.name_starts, self._snapshot.parts[PATHS]
        first, stop = starts[files.start], starts[files.stop]
        paths.verify(first, stop)
        for start, _ in self._wanted.lines(paths.unverified, first, stop, self._needles):
            yield bisect_left(starts, start, files.start, files.stop)
