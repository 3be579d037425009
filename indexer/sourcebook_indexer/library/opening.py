"""Opens a bundle of any released format. An old one is left as it is, and read through a migrated copy."""

import atexit
import os
from contextlib import ExitStack, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.progress import Progress, silent
from sourcebook_indexer.bundle import Bundle, open_as_stored
from sourcebook_indexer.store.manifest import FORMAT, migrated_folder, read_manifest


def open_bundle(path: str | os.PathLike[str], progress: Progress = silent) -> Bundle:
    """Opens the folder's current generation. Nothing in it is run, and little is read."""
    bundle = open_as_stored(path)
    if bundle.manifest.format == FORMAT:
        return bundle
    folder = migrated_folder(bundle.folder)
    try:
        try:
            copy = _migrated(bundle, folder, progress)
        except OSError:
            # A service's account often has no home to write in.
            copy = _migrated(bundle, _scratch() / folder.name, progress)
    except OSError as error:
        raise SourcebookError(
            f"{bundle.folder} has bundle format {bundle.manifest.format}, and its migrated copy cannot be "
            f"written in {folder}: {error.strerror or error}. Make room there, or rebuild the bundle."
        ) from error
    return Bundle(bundle.folder, copy.manifest, copy.parts)


def open_on_use(path: Path, progress: Progress = silent) -> Bundle:
    """Reads only the manifest, which takes a tenth of the time. Damage to the rest shows on first use."""
    manifest = read_manifest(path)
    return Bundle(path, manifest) if manifest.format == FORMAT else open_bundle(path, progress)


def _migrated(old: Bundle, folder: Path, progress: Progress) -> Bundle:
    # Without the extra, embeddings are of no use. Once it is installed, the copy is made again with them.
    semantic = old.manifest.semantic and all(map(find_spec, ("onnxruntime", "tokenizers")))

    def current_copy() -> Bundle | None:
        with suppress(SourcebookError):
            copy = open_as_stored(folder)
            if (copy.manifest.built_at, copy.manifest.semantic) == (old.manifest.built_at, semantic):
                return copy
        return None

    def report(stage: str, done: int, total: int) -> None:
        progress(f"Migrating {old.label}: {stage.lower()}", done, total)

    if copy := current_copy():
        return copy
    from sourcebook_indexer.builder.migration import migrate
    from sourcebook_indexer.store.publish import locked

    with locked(folder, report):
        if not current_copy():
            migrate(old, folder, semantic=semantic, progress=report)
        return open_as_stored(folder)


@cache
def _scratch() -> Path:
    from sourcebook_indexer.store.scratch import scratch_folder

    atexit.register((cleanup := ExitStack()).close)
    return cleanup.enter_context(scratch_folder())
