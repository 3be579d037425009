"""Writes the symbol table, in the format that `table.py` describes. Only changed files are parsed."""

import os
import zlib
from array import array
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from sourcebook_indexer.base.isolation import JobStopped, Pool
from sourcebook_indexer.base.parallel import BATCH_BYTES, MAX_WORKERS, in_order
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.languages.registry import language_of
from sourcebook_indexer.snapshot.files import TEXT, Snapshot
from sourcebook_indexer.store.columns import write_columns
from sourcebook_indexer.store.parts import Parts, open_unsealed
from sourcebook_indexer.symbols.linking import link_modules, write_reexports
from sourcebook_indexer.symbols.packing import Packed
from sourcebook_indexer.symbols.table import ENTRY, FILES, MODULES, NAMES, OFFSETS, PAGES, SymbolTable

HEAD_BYTES = 256
"""Enough for a `#!` line."""
BASE_SECONDS, SECONDS_PER_BYTE = 1.0, 3e-6
SLICE_ROWS = 1 << 18

Batch = list[tuple[str, bytes]]

_parsers = Pool(long_job_seconds=BASE_SECONDS)


def write_symbols(
    generation: Path, project_name: str, previous: Parts | None, progress: Progress, origin: str = ""
) -> SymbolTable:
    """Reads the generation's snapshot, and returns the table that it wrote."""
    snapshot = Snapshot(open_unsealed(generation))
    (generation / PAGES).parent.mkdir()
    files: list[tuple[int, int, int, int]] = []
    offsets, entries = array("q", [0]), bytearray()
    with (generation / PAGES).open("wb") as pages:
        for _, digest, packed in _packed_files(snapshot, _Reusable(previous)):
            files.append((len(offsets) - 1, len(entries) // 8, digest, packed is None))
            if packed is None:
                continue
            entries += packed.entries
            for page in packed.pages:
                offsets.append(offsets[-1] + pages.write(page))
            progress("Finding definitions", len(files), snapshot.source_files)
    write_columns(generation / FILES, [*files, (len(offsets) - 1, len(entries) // 8, 0, 0)])
    np.asarray(offsets, "<i8").tofile(generation / OFFSETS)
    _write_names(generation / NAMES, entries)
    modules = link_modules(SymbolTable(Snapshot(open_unsealed(generation))), project_name, origin)
    (generation / MODULES).write_bytes(zlib.compress(msgspec.msgpack.encode(modules), 1))
    table = SymbolTable(Snapshot(open_unsealed(generation)))
    write_reexports(generation, table)
    return table


class _Reusable:
    """The previous generation's table, read back as the parser gave it."""

    def __init__(self, previous: Parts | None) -> None:
        self._table = SymbolTable(Snapshot(previous)) if previous and NAMES in previous else None
        if previous and self._table:
            stored = np.frombuffer(previous[NAMES].read(), [("entry", "V8"), ("row", "<u4")])
            self._entries = np.empty(len(stored), "V8")
            self._entries[stored["row"]] = stored["entry"]

    def get(self, path: str, digest: int) -> Packed | None:
        if not (table := self._table) or (number := table.snapshot.number(path)) is None:
            return None
        if number >= table.snapshot.source_files or table.digests[number] != digest:
            return None
        read, offsets = table.snapshot.parts[PAGES].read, table.offsets
        pages = [
            bytes(read(*offsets[page : page + 2])) for page in range(*table.first_pages[number : number + 2])
        ]
        entries = self._entries[slice(*table.first_rows[number : number + 2])].tobytes()
        return Packed(pages, entries) if pages else None


def _packed_files(snapshot: Snapshot, reusable: _Reusable) -> Iterator[tuple[str, int, Packed | None]]:
    """Each source file in order, with its digest. A thread for each core waits on a parsing process."""
    workers = min(os.cpu_count() or 1, MAX_WORKERS)
    with ThreadPoolExecutor(workers) as threads:
        yield from in_order(threads, partial(_pack_batch, reusable=reusable), _batches(snapshot), workers)


def _batches(snapshot: Snapshot) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    # Read, not mapped, so that a build's resident memory stays small.
    with snapshot.parts[TEXT].path.open("rb") as text:
        for number, path in enumerate(snapshot.names[: snapshot.source_files]):
            batch.append((path, text.read(snapshot.starts[number + 1] - snapshot.starts[number])))
            if (size := size + len(batch[-1][1])) >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
    yield batch


def _pack_batch(batch: Batch, reusable: _Reusable) -> list[tuple[str, int, Packed | None]]:
    digests = {path: xxh3_64_intdigest(source) >> 1 for path, source in batch}
    code = [(path, source) for path, source in batch if language_of(path, source[:HEAD_BYTES])]
    packed = {path: reusable.get(path, digests[path]) for path, _ in code}
    if changed := [(path, source) for path, source in code if not packed[path]]:
        packed |= zip(dict(changed), _parse(changed), strict=True)
    return [(path, digest, packed.get(path, Packed())) for path, digest in digests.items()]


def _parse(batch: Batch) -> list[Packed | None]:
    """None for a file that crashes the parser, or takes it too much processor time."""
    seconds = BASE_SECONDS + sum(len(source) for _, source in batch) * SECONDS_PER_BYTE
    try:
        packed: list[Packed | None] = _parsers.run(
            f"{__package__}.packing:parse_and_pack", batch, seconds=seconds
        )
    except JobStopped:
        return [_parse([file])[0] for file in batch] if len(batch) > 1 else [None]
    return packed


def _write_names(path: Path, unsorted: bytearray) -> None:
    entries = np.frombuffer(unsorted, ENTRY.descr[:3])
    keys = entries["hash"].astype(np.uint64)
    keys <<= 16
    keys |= entries["rank"]
    order = keys.argsort(kind="stable")
    with path.open("wb") as file:
        for start in range(0, len(order), SLICE_ROWS):
            rows = order[start : start + SLICE_ROWS]
            piece = np.empty(len(rows), ENTRY)
            piece[["hash", "rank", "owner"]], piece["row"] = entries[rows], rows
            file.write(piece.tobytes())
