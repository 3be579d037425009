"""Writes the snapshot, in the format that `snapshot.py` describes."""

from collections.abc import Callable, Sequence
from pathlib import Path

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
    kept, starts, sizes = [], [], []
    (generation / TEXT).parent.mkdir(parents=True, exist_ok=True)
    with (generation / TEXT).open("wb", buffering=BATCH_BYTES) as text:
        contents = map_on_cores(read, files, lambda file: file.size, BATCH_BYTES)
        for done, (file, data) in enumerate(zip(files, contents, strict=True), 1):
            progress("Reading files", done, len(files))
            if isinstance(data, Omission):
                omissions.append(data)
                continue
            kept.append(file)
            starts.append(text.tell())
            sizes.append(len(data))
            text.write(data)
            if data and not data.endswith(b"\n"):
                text.write(b"\n")
    (generation / PATHS).write_bytes("".join(f"{file.path}\n" for file in kept).encode())
    write_columns(generation / FILES, starts, sizes, [file.role for file in kept])
    return omissions
