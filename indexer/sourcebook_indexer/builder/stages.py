"""The build: from a source to a published bundle, unless nothing has changed."""

import os
import sys
import time
from collections import Counter
from pathlib import Path

import msgspec
from xxhash import xxh3_128_hexdigest

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.progress import Progress, silent
from sourcebook_indexer.bundle import Bundle, open_as_stored
from sourcebook_indexer.project.model import Project
from sourcebook_indexer.sources.ecosystem import Package
from sourcebook_indexer.sources.namesakes import library_name
from sourcebook_indexer.sources.openers import open_source
from sourcebook_indexer.store.home import check_origin, library_folder, library_home
from sourcebook_indexer.store.manifest import Manifest
from sourcebook_indexer.store.publish import locked, new_generation, publish, remove_stale_generations

StrPath = str | os.PathLike[str]

FINE_TICK_NS, COARSE_TICK_NS = 20_000_000, 2_000_000_000


class Built(msgspec.Struct, frozen=True):
    bundle: Bundle
    unchanged: bool


def build(
    source: StrPath | Package,
    out: StrPath | None = None,
    *,
    name: str | None = None,
    version: str | None = None,
    ref: str | None = None,
    tests: bool = False,
    semantic: bool = False,
    model: str | None = None,
    python: str | None = None,
    progress: Progress = silent,
) -> Built:
    """Indexes what `sourcebook index` takes, or an installed `Package`, into `out`, or else into the library.

    Raises `SourcebookError`, and leaves the previous bundle whole, when it cannot.
    """
    if semantic and model is None:
        from sourcebook_indexer.search.writer import DEFAULT_MODEL

        model = DEFAULT_MODEL
    target = library_home() if out is None else Path(out)
    source = source if isinstance(source, Package) else os.fspath(source)
    with open_source(
        source, name=name, version=version, ref=ref, tests=tests, python=python, out=target, progress=progress
    ) as project:
        if out is None and name is None:
            name = library_name(project, unattended=isinstance(source, Package))
            project = msgspec.structs.replace(project, name=name)
        if not project.files:
            shown = source.source if isinstance(source, Package) else source
            raise _nothing_to_index(shown, Counter(omission.reason for omission in project.omissions))
        folder = library_folder(project.name, project.version) if out is None else target
        try:
            with locked(folder, progress):
                if out is None:
                    check_origin(folder, project.origin)
                return _update(folder, project, model, progress)
        except OSError as error:
            raise SourcebookError(
                f"cannot write the bundle in {folder}: {error.strerror or error}. "
                "Make room there, or choose another folder with --out."
            ) from error


def _update(folder: Path, project: Project, model: str | None, progress: Progress) -> Built:
    builder, inputs = _builder_digest(), _inputs_digest(project, model)
    previous = _reusable(folder, builder)
    if previous and previous.manifest.inputs == inputs:
        remove_stale_generations(folder)
        return Built(previous, unchanged=True)

    # The parsers and writers are imported only now: they take longer to load than a skipped build runs.
    from sourcebook_indexer.builder.contents import write_contents

    _outwait_clock_tick(project)
    with new_generation(folder) as generation:
        counts, omissions = write_contents(generation, project, model, previous, progress)
        if not counts.documents and not counts.source_files:
            raise _nothing_to_index(project.root, Counter(omission.reason for omission in omissions))
        progress("Publishing", 0, 1)
        manifest = Manifest(
            name=project.name,
            version=project.version,
            origin=project.origin,
            ecosystem=project.ecosystem,
            commit=project.commit,
            edited=project.edited,
            untracked=sum(file.untracked for file in project.files),
            built_at=time.time(),
            counts=counts,
            docs_root=project.docs_root,
            semantic=model is not None,
            notes=project.notes,
            builder=builder,
            inputs=inputs,
        )
        publish(generation, manifest)
    return Built(open_as_stored(folder), unchanged=False)


def _reusable(folder: Path, builder: str) -> Bundle | None:
    """The folder's bundle, if this very code wrote it and it is undamaged."""
    try:
        bundle = open_as_stored(folder)
        if bundle.manifest.builder != builder:
            return None
        bundle.verify()
    except SourcebookError:
        return None
    return bundle


def _builder_digest() -> str:
    code = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return xxh3_128_hexdigest(b"".join([sys.version.encode(), *(path.read_bytes() for path in code)]))


def _inputs_digest(project: Project, model: str | None) -> str:
    files = [
        (file.path, file.role, file.size, project.fingerprint or file.changed_ns) for file in project.files
    ]
    model_files = sorted(Path(model).rglob("*")) if model else []
    model_times = [path.stat().st_ctime_ns for path in model_files if path.is_file()]
    described = msgspec.structs.replace(project, files=[], root=Path())
    return xxh3_128_hexdigest(msgspec.msgpack.encode([described, files, model, model_times], enc_hook=str))


def _outwait_clock_tick(project: Project) -> None:
    """An edit made after a file is read must get a later time than the recorded one, or be missed."""
    latest = max(file.changed_ns for file in project.files)
    tick = FINE_TICK_NS if latest % 1_000_000_000 else COARSE_TICK_NS
    time.sleep(min(max(latest + tick - time.time_ns(), 0), tick) / 1e9)


def _nothing_to_index(source: StrPath, reasons: Counter[str]) -> SourcebookError:
    left_out = "; ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    found = f"all that it holds was left out ({left_out})" if reasons else "it holds no files"
    return SourcebookError(
        f"nothing to index in {source}: {found}. Name a folder with documents or source code, "
        "or list its files under docs.include or code.include in sourcebook.yaml."
    )
