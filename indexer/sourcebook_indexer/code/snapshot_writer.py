"""Writes the snapshot and its prefilter, in the formats that `snapshot.py` and `signatures.py` describe."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.code.features import FEATURES, features_of
from sourcebook_indexer.code.signatures import CHUNK_BYTES, CHUNKS, SIGNATURES
from sourcebook_indexer.code.snapshot import FILES, PATHS, TEXT
from sourcebook_indexer.code.tables import write_columns
from sourcebook_indexer.parallel import map_on_cores
from sourcebook_indexer.progress import Progress
from sourcebook_indexer.project.model import Omission, ProjectFile, Role

BATCH_BYTES = 2 * 1024 * 1024


def write_snapshot(
    generation: Path,
    files: Sequence[ProjectFile],
    read: Callable[[ProjectFile], bytes | Omission],
    progress: Progress,
) -> list[Omission]:
    """Returns the files that turned out to be unfit."""
    omissions = [Omission(file.path, "line break in its name") for file in files if "\n" in file.path]
    files = sorted(
        (file for file in files if "\n" not in file.path),
        key=lambda file: (file.role != Role.SOURCE, file.path),
    )
    kept, starts, sizes, chunks = [], [], [], _Chunks()
    (generation / TEXT).parent.mkdir(parents=True, exist_ok=True)
    with (generation / TEXT).open("wb", buffering=BATCH_BYTES) as text:
        contents = map_on_cores(read, files, lambda file: file.size, BATCH_BYTES)
        for done, (file, data) in enumerate(zip(files, contents, strict=True), 1):
            progress("Reading files", done, len(files))
            if isinstance(data, Omission):
                omissions.append(data)
                continue
            kept.append(file)
            starts.append(chunks.size)
            sizes.append(len(data))
            lines = data + b"\n" if data and not data.endswith(b"\n") else data
            text.write(lines)
            chunks.add(lines)
    (generation / PATHS).write_bytes("".join(f"{file.path}\n" for file in kept).encode())
    write_columns(generation / FILES, starts, sizes, [file.role for file in kept])
    _write_signatures(generation, chunks, progress)
    return omissions


class _Chunks:
    """Cuts the text into chunks as it is written."""

    def __init__(self) -> None:
        self.starts, self.lines_before = [0], [0]
        self.size = 0

    def add(self, data: bytes) -> None:
        position = lines = 0
        while end := data.find(b"\n", max(self.starts[-1] + CHUNK_BYTES - self.size, 0)) + 1:
            lines += data.count(b"\n", position, end)
            self.starts.append(self.size + end)
            self.lines_before.append(lines if end < len(data) else 0)
            position = end
        self.size += len(data)

    def close(self) -> None:
        if self.starts[-1] < self.size:
            self.starts.append(self.size)
            self.lines_before.append(0)


def _write_signatures(generation: Path, chunks: _Chunks, progress: Progress) -> None:
    chunks.close()
    write_columns(generation / CHUNKS, chunks.starts, chunks.lines_before)
    groups = [chunks.starts[first : first + 65] for first in range(0, len(chunks.starts) - 1, 64)]
    rows = np.zeros((FEATURES, len(groups)), "<u8")
    words = map_on_cores(partial(_sign, generation / TEXT), groups, lambda starts: starts[-1] - starts[0])
    for index, column in enumerate(words):
        rows[:, index] = column
        progress("Indexing source", index + 1, len(groups))
    with (generation / SIGNATURES).open("wb") as file:
        file.write(rows.ravel().data)


def _sign(path: Path, starts: list[int]) -> NDArray[np.uint64]:
    """A word for each feature, with a bit for each of up to 64 chunks."""
    planes = np.zeros((8, FEATURES), np.uint8)
    with path.open("rb") as text:
        text.seek(starts[0])
        for index, (start, end) in enumerate(pairwise(starts)):
            planes[index // 8] |= features_of(text.read(end - start)) * np.uint8(1 << index % 8)
    return planes.T.copy().view("<u8").ravel()
