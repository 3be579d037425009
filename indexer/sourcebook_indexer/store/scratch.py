"""Removes folders that hold bundles. Windows keeps a file for as long as any process has it mapped."""

import gc
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sourcebook_indexer.base.platform import IS_WINDOWS

PREFIX = "sourcebook-"
ABANDONED = ".abandoned"


def remove_folder(folder: Path) -> None:
    """As far as it can be."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        gc.collect()  # a bundle that nothing uses any more may still have its maps
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. What is still mapped at its end goes when the next one ends."""
    folder = Path(tempfile.mkdtemp(prefix=PREFIX))
    try:
        yield folder
    finally:
        marks = folder.parent.glob(f"{PREFIX}*/{ABANDONED}") if IS_WINDOWS else ()
        for each in [folder, *(mark.parent for mark in marks)]:
            remove_folder(each)
            with suppress(OSError):
                (each / ABANDONED).touch()
