"""Parses a snapshot's files on every core, and only those that changed since the last build."""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
from xxhash import xxh3_128_hexdigest

from sourcebook_indexer.base.parallel import map_on_cores
from sourcebook_indexer.base.progress import Progress, silent
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.store.parts import Parts

T = TypeVar("T")

PARSE_CACHE = "parse-cache"
"""Read only by the very code that wrote it, so its layout is no part of the bundle format."""


class ParseCache:
    def __init__(
        self, snapshot: Snapshot, previous: Parts | None = None, progress: Progress = silent
    ) -> None:
        self._snapshot = snapshot
        self._progress = progress
        self._kept: dict[str, bytes] = {}
        self._known: dict[str, bytes] = (
            msgspec.msgpack.decode(previous[PARSE_CACHE].read(), type=dict[str, bytes])
            if previous and PARSE_CACHE in previous
            else {}
        )

    def parse_all(
        self,
        stage: str,
        paths: Sequence[str],
        parse: Callable[[str, str], T],
        kind: type[T],
        setting: str = "",
    ) -> list[T]:
        """`parse(path, text)` for each path; it may depend on `setting` and nothing else."""

        def packed(path: str) -> bytes:
            return zlib.compress(msgspec.msgpack.encode(parse(path, self._snapshot.text(path))), 1)

        keys = {
            path: f"{stage}:{setting}:{xxh3_128_hexdigest(self._snapshot.data(path))}:{path}"
            for path in paths
        }
        changed = [path for path, key in keys.items() if key not in self._known]
        for done, outcome in enumerate(map_on_cores(packed, changed, self._snapshot.size)):
            self._known[keys[changed[done]]] = outcome
            self._progress(stage, done + 1, len(changed))
        self._kept |= {key: self._known[key] for key in keys.values()}
        decoder = msgspec.msgpack.Decoder(kind)
        return [decoder.decode(zlib.decompress(self._kept[keys[path]])) for path in paths]

    def save(self, generation: Path) -> None:
        (generation / PARSE_CACHE).write_bytes(msgspec.msgpack.encode(self._kept))
