"""Changes a bundle's folder so that a reader, or a crash, only ever sees a whole generation.

A build writes a new generation beside the current one, then renames its manifest into place. Nothing
in it is ever deleted but the manifest, the lock and the generations.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec.structs import replace

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.platform import flush_to_disk, is_link, when_not_in_use
from sourcebook_indexer.base.progress import Progress, silent
from sourcebook_indexer.store.manifest import (
    LOCK,
    MANIFEST,
    Manifest,
    generations,
    holds_bundle,
    migrated_folder,
    read_manifest,
)
from sourcebook_indexer.store.parts import seal
from sourcebook_indexer.store.scratch import remove_folder


@contextmanager
def locked(folder: Path, progress: Progress = silent) -> Iterator[None]:
    """Keeps other builds out of `folder`, which is made if need be."""
    if os.path.lexists(folder / MANIFEST) and not holds_bundle(folder):
        raise SourcebookError(f"{folder / MANIFEST} is not a bundle's. Choose another folder for --out.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress("Waiting for another build", 0, 1)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def new_generation(folder: Path) -> Iterator[Path]:
    """An empty generation. Afterwards it is gone if it was not published, and the old one if it was."""
    remove_stale_generations(folder)
    generation = folder / f"generation-{os.urandom(8).hex()}"
    generation.mkdir()
    try:
        yield generation
    finally:
        if not remove_stale_generations(folder):
            remove_folder(generation)


def share_parts(source: Path, target: Path, names: Iterable[str]) -> None:
    """Gives a new generation some files of another."""
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(source / name, target / name)
        except OSError:
            shutil.copyfile(source / name, target / name)  # FAT and many network drives have no links.


def publish(generation: Path, manifest: Manifest) -> None:
    """Seals the generation, and makes it the folder's current one."""
    parts, checksums = seal(generation)
    sealed = replace(manifest, generation=generation.name, parts=parts, checksums=checksums)
    make_current(generation, sealed.encode())


def make_current(generation: Path, manifest: bytes) -> None:
    (generation / MANIFEST).write_bytes(manifest)
    for path in (*generation.rglob("*"), generation):
        flush_to_disk(path)
    when_not_in_use(lambda: os.replace(generation / MANIFEST, generation.parent / MANIFEST))
    flush_to_disk(generation.parent)
    _remove_migrated_copy(generation.parent)


def remove_stale_generations(folder: Path) -> bool:
    """False, with nothing removed, when a manifest is there but cannot say which generation is current."""
    try:
        current = read_manifest(folder).generation if (folder / MANIFEST).exists() else None
    except SourcebookError:
        return False
    for generation in generations(folder):
        if generation.name != current:
            # Readers have mapped what they need, so a request under way is not hurt. Windows keeps a file
            # that is mapped, and a later build clears it.
            remove_folder(generation)
    return True


def remove_bundle(folder: Path) -> None:
    if is_link(folder):
        folder.unlink()  # the bundle that it leads to is not the library's
        return
    with locked(folder):
        when_not_in_use(lambda: (folder / MANIFEST).unlink(missing_ok=True))
        for generation in generations(folder):
            # No later build will come by. A server lets go once it sees that the manifest is gone.
            with suppress(OSError):
                when_not_in_use(partial(shutil.rmtree, generation))
        with suppress(PermissionError):  # Windows deletes it on release instead
            (folder / LOCK).unlink(missing_ok=True)
    _remove_migrated_copy(folder)
    with suppress(OSError):
        folder.rmdir()


def _remove_migrated_copy(folder: Path) -> None:
    shutil.rmtree(migrated_folder(folder), ignore_errors=True)
