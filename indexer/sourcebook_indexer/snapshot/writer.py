"""Writes the snapshot, in the format that `files.py` describes."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, groupby
from pathlib import Path

import msgspec

from sourcebook_indexer.base.parallel import map_on_cores
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.project.model import Omission, ProjectFile, Role, UncertainText
from sourcebook_indexer.snapshot.files import DOUBTS, FILES, PATH_STARTS, PATHS, TEXT
from sourcebook_indexer.store.columns import write_columns

Read = Callable[[ProjectFile], bytes | UncertainText | Omission]

BATCH_BYTES = 4 * 1024 * 1024


class _Layout:
    """Where the files of a text start."""

    def __init__(self) -> None:
        self.size = 0
        self.paths: list[str] = []
        self.files: list[tuple[int, int, int]] = []
        self.omissions: list[Omission] = []
        self.doubts: dict[str, str] = {}

    def add(self, file: ProjectFile, data: bytes) -> bytes:
        """Returns what to append to the text."""
        self.paths.append(file.path)
        self.files.append((self.size, len(data), int(file.role)))
        text = data + b"\n" if data and not data.endswith(b"\n") else data
        self.size += len(text)
        return text

    def extend(self, other: "_Layout") -> None:
        self.paths += other.paths
        self.files += [(self.size + start, size, role) for start, size, role in other.files]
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
    paths = [f"{path}\n".encode() for path in layout.paths]
    (generation / PATHS).write_bytes(b"".join(paths))
    write_columns(generation / PATH_STARTS, [(start,) for start in accumulate(map(len, paths), initial=0)])
    write_columns(generation / FILES, layout.files)
    (generation / DOUBTS).write_bytes(msgspec.json.encode(layout.doubts))
    return layout.omissions


def _write_text(path: Path, files: list[ProjectFile], read: Read, progress: Progress) -> _Layout:
    """Workers hand their text over in files, which costs a third of what a pipe does."""
    ends = list(accumulate(file.size for file in files))
    batches = [
        (path.with_suffix(f".{number}"), [file for file, _ in batch])
        for number, batch in groupby(zip(files, ends, strict=True), lambda pair: pair[1] // BATCH_BYTES)
    ]
    layouts = map_on_cores(partial(_write_batch, read), batches, lambda batch: BATCH_BYTES)
    whole = _Layout()
    with path.open("wb") as text:
        for (piece, _), layout in zip(batches, layouts, strict=True):
            with piece.open("rb") as lines:
                shutil.copyfileobj(lines, text, 256 * 1024)
            piece.unlink()
            whole.extend(layout)
            progress("Reading files", len(whole.paths) + len(whole.omissions), len(files))
    return whole


def _write_batch(read: Read, batch: tuple[Path, list[ProjectFile]]) -> _Layout:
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
                text.write(layout.add(file, data))
    return layout
