"""The build: from a source to a published bundle, unless nothing has changed."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec
from xxhash import xxh3_128_hexdigest

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.progress import Progress, silent
from sourcebook_indexer.bundle import Bundle, open_as_stored
from sourcebook_indexer.project.model import Omission, Project, Reason, Role
from sourcebook_indexer.sources.ecosystem import Package
from sourcebook_indexer.sources.namesakes import had_tests, library_name
from sourcebook_indexer.sources.openers import is_archive, open_source
from sourcebook_indexer.sources.request import Earlier
from sourcebook_indexer.store.home import check_origin, library_folder, library_home
from sourcebook_indexer.store.manifest import Manifest, holds_bundle, read_manifest
from sourcebook_indexer.store.parts import open_unsealed
from sourcebook_indexer.store.publish import (
    locked,
    new_generation,
    publish,
    remove_stale_generations,
    share_parts,
)

StrPath = str | os.PathLike[str]

FINE_TICK_NS, COARSE_TICK_NS = 20_000_000, 2_000_000_000
SLOW_SOURCE_BYTES = 16 * 1024 * 1024
"""More takes several seconds to parse."""
UNFINISHED = "Its definitions and code search are still being built. If that build was stopped, run it again."


class Built(msgspec.Struct, frozen=True):
    bundle: Bundle
    unchanged: bool


class _Model(msgspec.Struct, frozen=True):
    source: str | None
    digest: str


def build(
    source: StrPath | Package,
    out: StrPath | None = None,
    *,
    name: str | None = None,
    version: str | None = None,
    ref: str | None = None,
    tests: bool = False,
    guides: bool = False,
    semantic: bool = False,
    model: str | None = None,
    python: str | None = None,
    progress: Progress = silent,
) -> Built:
    """Indexes what `sourcebook index` takes, or an installed `Package`, into `out`, or else into the library.

    A `Package` keeps the guides, tests and embeddings that its bundle has.
    Raises `SourcebookError`, and leaves the previous bundle whole, when it cannot.
    """
    if semantic and model is None:
        from sourcebook_indexer.search.writer import DEFAULT_MODEL

        model = DEFAULT_MODEL
    target = None if out is None else Path(out)
    source = source if isinstance(source, Package) else os.fspath(source)
    if isinstance(source, str) and is_archive(source):
        from sourcebook_indexer.builder.earlier import add_bundle
        from sourcebook_indexer.sources.archive import is_bundle

        if is_bundle(archive := Path(source).expanduser()):
            if name or version or ref or tests or guides or model:
                raise SourcebookError(f"{source} holds a bundle, which is added as it is. Give only --out.")
            with _writing(target or library_home()):
                return Built(*add_bundle(archive, target, progress))

    tests = tests or (isinstance(source, Package) and had_tests(source))

    def earlier(found_name: str, found_version: str, origin: str) -> Earlier:
        from sourcebook_indexer.builder.earlier import fetched_earlier

        return fetched_earlier(target or library_folder(name or found_name, version or found_version), origin)

    with open_source(
        source,
        name=name,
        version=version,
        ref=ref,
        tests=tests,
        guides=guides,
        python=python,
        out=target or library_home(),
        progress=progress,
        earlier=earlier,
    ) as project:
        is_dependency = isinstance(source, Package)
        if target is None and name is None:
            project = msgspec.structs.replace(project, name=library_name(project, unattended=is_dependency))
        if not project.files:
            shown = source.source if isinstance(source, Package) else source
            raise _nothing_to_index(shown, Counter(omission.reason for omission in project.omissions))
        folder = target or library_folder(project.name, project.version)
        with _writing(folder), locked(folder, progress), ExitStack() as cleanup:
            if target is None:
                check_origin(folder, project.origin)
            # A failed `--guides` loses nothing either.
            if (is_dependency or guides) and not project.fetched:
                from sourcebook_indexer.builder.earlier import keeping_guides

                project = cleanup.enter_context(keeping_guides(folder, project))
            kept = _kept_model(folder) if is_dependency and model is None else None
            unchanged = _update(folder, project, kept or _model(model), tests, progress)
            # Only now has this process let go of the earlier generations, which Windows needs.
            remove_stale_generations(folder)
            return Built(unchanged or open_as_stored(folder), unchanged=bool(unchanged))


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SourcebookError(
            f"cannot write the bundle in {folder}: {error.strerror or error}. "
            "Make room there, or choose another folder with --out."
        ) from error


def _update(folder: Path, project: Project, model: _Model, tests: bool, progress: Progress) -> Bundle | None:
    """Returns the folder's bundle if that needs no change."""
    builder, inputs = _builder_digest(), f"{_project_digest(project)}-{model.digest}"
    previous = _reusable(folder, builder)
    if previous and previous.manifest.inputs == inputs:
        return previous

    # The parsers and writers are imported only now: they take longer to load than a skipped build runs.
    from sourcebook_indexer.builder.contents import index_snapshot, take_snapshot

    def index_and_publish(generation: Path, earlier: Bundle | None, *, with_code: bool) -> None:
        reusable = earlier.parts if earlier else None
        counts, notes = index_snapshot(generation, model.source, reusable, progress, with_code=with_code)
        # This late, an installer has had the whole build's time to show itself.
        if project.confirm and generation == first:
            project.confirm()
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
            semantic=model.source is not None,
            tests=tests,
            # The note on a package's guides is looked for in the last place.
            notes=_lost_documents(project, omissions)
            + notes
            + [UNFINISHED] * (not with_code)
            + project.notes,
            builder=builder,
            inputs=inputs if with_code else "",
        )
        publish(generation, manifest)

    # An earlier bundle answers until the new one is whole. Without one, grep and the docs need not wait.
    source_bytes = sum(file.size for file in project.files if file.role == Role.SOURCE)
    publishes_twice = source_bytes > SLOW_SOURCE_BYTES and not holds_bundle(folder)
    _outwait_clock_tick(project)
    with new_generation(folder) as first:
        omissions = take_snapshot(first, project, progress)
        taken = list(open_unsealed(first))
        index_and_publish(first, previous, with_code=not publishes_twice)
    if publishes_twice:
        with new_generation(folder) as second:
            share_parts(first, second, taken)
            index_and_publish(second, open_as_stored(folder), with_code=True)
    return None


def _lost_documents(project: Project, omissions: list[Omission]) -> list[str]:
    """Names the first few files that were taken for documents until they were read."""
    documents = {file.path for file in project.files if file.role == Role.DOCUMENT}
    lost = [left for left in omissions if left.path in documents and left.reason != Reason.PDF_FIGURE]
    return [f"{left.path} cannot be a document: {left.reason}." for left in lost[:5]]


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


def _project_digest(project: Project) -> str:
    files = [
        (file.path, file.role, file.size, project.fingerprint or file.changed_ns) for file in project.files
    ]
    described = msgspec.structs.replace(project, files=[], root=Path(), confirm=None)
    return xxh3_128_hexdigest(msgspec.msgpack.encode([described, files], enc_hook=str))


def _model(source: str | None) -> _Model:
    files = sorted(Path(source).rglob("*")) if source else []
    times = [path.stat().st_ctime_ns for path in files if path.is_file()]
    return _Model(source, xxh3_128_hexdigest(msgspec.msgpack.encode([source, times])))


def _kept_model(folder: Path) -> _Model | None:
    """A bundle carries its model, so none is fetched."""
    with suppress(SourcebookError):
        manifest = read_manifest(folder)
        carried = folder / manifest.generation / "semantic"
        if manifest.semantic and carried.is_dir() and find_spec("onnxruntime"):
            open_as_stored(folder).verify()
            return _Model(str(carried), manifest.inputs.partition("-")[2])
    return None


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
