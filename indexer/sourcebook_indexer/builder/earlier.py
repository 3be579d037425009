"""What a build takes over from a bundle that exists: the files that it fetched, or all of it."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import asdict, replace

from sourcebook_indexer.base.errors import DamagedBundle, SourcebookError
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.builder.recipe import RECIPE, Recipe, read_recipe
from sourcebook_indexer.bundle import Bundle, open_as_stored
from sourcebook_indexer.project.model import Project, ProjectFile, Role
from sourcebook_indexer.sources.packages import NO_GUIDES
from sourcebook_indexer.sources.request import Earlier
from sourcebook_indexer.store.home import check_origin, library_folder
from sourcebook_indexer.store.manifest import MANIFEST, generations
from sourcebook_indexer.store.parts import CHECKSUMS
from sourcebook_indexer.store.publish import locked, make_current, remove_stale_generations
from sourcebook_indexer.store.scratch import scratch_folder


def fetched_earlier(folder: Path, origin: str) -> Earlier:
    if not (found := _with_fetched_files(folder, origin)):
        return Earlier()
    bundle, recipe = found
    kept = {path: record for path, record in recipe.fetched.items() if path in bundle.snapshot}
    return Earlier(kept, bundle.snapshot.text)


@contextmanager
def keeping_guides(folder: Path, project: Project) -> Iterator[Project]:
    """The project, with the guides that `--guides` once added to the folder's bundle of this version."""
    found = _with_fetched_files(folder, project.origin)
    if not found or found[0].manifest.version != project.version:
        yield project
        return
    bundle, recipe = found
    own = {file.path for file in project.files}
    roles = {path: role for role in Role for path in bundle.snapshot.paths(role) if path not in own}
    with tempfile.TemporaryDirectory(prefix="sourcebook-") as scratch:
        guides = []
        for number, path in enumerate(roles.keys() & recipe.fetched.keys()):
            (location := Path(scratch, str(number))).write_bytes(
                bundle.snapshot.text(path).encode("utf-8-sig")
            )
            guides.append(ProjectFile(path, roles[path], str(location), recipe.fetched[path].size, 0))
        # The recipe holds how the guides are laid out and published.
        layout = {key: value for key, value in asdict(recipe).items() if hasattr(project, key)}
        yield replace(
            project,
            **layout,
            commit=bundle.manifest.commit,
            links=bundle.links,
            files=sorted(project.files + guides, key=lambda file: file.path),
            notes=[note for note in project.notes if note != NO_GUIDES] + bundle.manifest.notes[-1:],
        )


def _with_fetched_files(folder: Path, origin: str) -> tuple[Bundle, Recipe] | None:
    try:
        bundle = open_as_stored(folder)
        if bundle.manifest.origin != origin or RECIPE not in bundle.parts:
            return None
        if not (recipe := read_recipe(bundle.parts)).fetched:
            return None
        bundle.verify()
    except SourcebookError:
        return None
    return bundle, recipe


def add_bundle(archive: Path, out: Path | None, progress: Progress) -> tuple[Bundle, bool]:
    """Copies the archive's bundle as it is. Returns the copy, and whether it was there already."""
    from sourcebook_indexer.sources.archive import unpack

    with scratch_folder() as scratch:
        progress("Unpacking", 0, 1)
        try:
            bundle = open_as_stored(unpack(archive, scratch)[0])
            if bundle.folder / bundle.manifest.generation not in generations(bundle.folder):
                raise DamagedBundle(MANIFEST, "names no generation")
            bundle.verify()
        except SourcebookError as error:
            raise SourcebookError(
                f"cannot add {archive}: {error}".replace(f"{scratch}{os.sep}", "")
            ) from None
        manifest = bundle.manifest
        folder = out or library_folder(manifest.name, manifest.version)
        with locked(folder, progress):
            if out is None:
                check_origin(folder, manifest.origin)
            if _is_sound_copy(folder, bundle):
                return open_as_stored(folder), True
            generation = folder / manifest.generation
            shutil.rmtree(generation, ignore_errors=True)
            try:
                for name in (*manifest.parts, CHECKSUMS):
                    (generation / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(bundle.folder / manifest.generation / name, generation / name)
                make_current(generation, (bundle.folder / MANIFEST).read_bytes())
            finally:
                remove_stale_generations(folder)
        return open_as_stored(folder), False


def _is_sound_copy(folder: Path, bundle: Bundle) -> bool:
    try:
        present = open_as_stored(folder)
        present.verify()
    except SourcebookError:
        return False
    return present.manifest == bundle.manifest
