"""Writes the snapshot, in the format that `files.py` describes."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, groupby
from pathlib import Path

import msgspec
import numpy as np

from sourcebook_indexer.base.parallel import map_on_cores
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.project.model import Omission, ProjectFile, Role, UncertainText
from sourcebook_indexer.snapshot.files import CHUNKS, DOUBTS, FILES, PATHS, TEXT
from sourcebook_indexer.store.columns import write_columns

Read = Callable[[ProjectFile], bytes | UncertainText | Omission]

BATCH_BYTES = 4 * 1024 * 1024
MIN_CHUNK_BYTES, MAX_CHUNK_BYTES = 12 * 1024, 24 * 1024
WANTED_CHUNKS = 32_000
"""Small chunks leave a search less to read; large ones make for a smaller index and a quicker build."""


class _Layout:
    """Where the files and the chunks of a text start."""

    def __init__(self) -> None:
        self.size = 0
        self.paths: list[str] = []
        self.files: list[tuple[int, int, int]] = []
        self.chunks: list[tuple[int, int]] = []
        self.omissions: list[Omission] = []
        self.doubts: dict[str, str] = {}

    def add(self, file: ProjectFile, data: bytes, chunk_bytes: int) -> bytes:
        """Returns what to append to the text."""
        self.paths.append(file.path)
        self.files.append((self.size, len(data), int(file.role)))
        text = data + b"\n" if data and not data.endswith(b"\n") else data
        start = lines = 0
        while (due := self.chunks[-1][0] + chunk_bytes - self.size if self.chunks else 0) < len(text):
            previous, start = start, text.find(b"\n", due - 1) + 1 if due > 0 else 0
            if start == len(text):
                break
            lines += int(np.count_nonzero(np.frombuffer(text, np.uint8)[previous:start] == ord("\n")))
            self.chunks.append((self.size + start, lines))
        self.size += len(text)
        return text

    def extend(self, other: "_Layout") -> None:
        self.paths += other.paths
        self.files += [(self.size + start, size, role) for start, size, role in other.files]
        self.chunks += [(self.size + start, lines) for start, lines in other.chunks]
        self.omissions += other.omissions
        self.doubts |= other.doubts
        self.size += other.size


def write_snapshot(
    generation: Path, files: Sequence[ProjectFile], read: Read, progress: Progress
) -> list[Omission]:
    """Returns the files that turned out to be unfit."""
    (generation / TEXT).parent.mkdir(parents=True, exist_ok=True)
    in_order = sorted(files, key=lambda file: (file.role != Role.SOURCE, file.path))
    layout = _write_text(generation / TEXT, in_order, read, progress)
    (generation / PATHS).write_bytes("".join(f"{path}\n" for path in layout.paths).encode())
    write_columns(generation / FILES, layout.files)
    write_columns(generation / CHUNKS, [*layout.chunks, (layout.size, 0)])
    (generation / DOUBTS).write_bytes(msgspec.json.encode(layout.doubts))
    return layout.omissions


def _write_text(path: Path, files: list[ProjectFile], read: Read, progress: Progress) -> _Layout:
    """Workers hand their text over in files, which costs a third of what a pipe does."""
    ends = list(accumulate(file.size for file in files))
    chunk_bytes = min(max(sum(ends[-1:]) // WANTED_CHUNKS, MIN_CHUNK_BYTES), MAX_CHUNK_BYTES)
    batches = [
        (path.with_suffix(f".{number}"), [file for file, _ in batch])
        for number, batch in groupby(zip(files, ends, strict=True), lambda pair: pair[1] // BATCH_BYTES)
    ]
    layouts = map_on_cores(partial(_write_batch, read, chunk_bytes), batches, lambda batch: BATCH_BYTES)
    whole = _Layout()
    with path.open("wb") as text:
        for (piece, _), layout in zip(batches, layouts, strict=True):
            with piece.open("rb") as lines:
                shutil.copyfileobj(lines, text, 256 * 1024)
            piece.unlink()
            whole.extend(layout)
            progress("Reading files", len(whole.paths) + len(whole.omissions), len(files))
    return whole


def _write_batch(read: Read, chunk_bytes: int, batch: tuple[Path, list[ProjectFile]]) -> _Layout:
    path, files = batch
    layout = _Layout()
    with path.open("wb", buffering=256 * 1024) as text:
        for file in files:
            data = read(file)
            if isinstance(data, UncertainText):
                layout.doubts[file.path], data = data.cause, data.data
            if isinstance(data, Omission):
                layout.omissions.append(data)
            else:
                text.write(layout.add(file, data, chunk_bytes))
    return layout
