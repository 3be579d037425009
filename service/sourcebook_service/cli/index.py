"""`sourcebook index`: one build, a build of each dependency, or a build on every change."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sourcebook_indexer.base.errors import SourcebookError, counted
from sourcebook_indexer.base.progress import Progress, silent
from sourcebook_indexer.builder.stages import build
from sourcebook_indexer.library.loader import DEFAULT_FOLDER
from sourcebook_indexer.sources.ecosystem import Package
from sourcebook_indexer.sources.manifests import EVERY_MANIFEST
from sourcebook_indexer.store.manifest import LOCK, holds_bundle
from sourcebook_service.cli.command import Option, UsageError, command, folder_path
from sourcebook_service.cli.output import print_lines, remark, styled
from sourcebook_service.cli.summary import summary_lines

REDRAW_SECONDS = 0.1
REST_SECONDS = 1
"""Between two looks at a watched folder, so that a growing log or a running compiler costs little."""


@command(
    "SOURCE",
    Option("--out", "The bundle's folder. Default: in the library.", "FOLDER", convert=folder_path),
    Option("--name", "Default: the repository's or folder's name.", "TEXT"),
    Option("--version", "Default: the release tag, else the declared version with +dev.", "TEXT"),
    Option("--ref", "The version, tag, branch or commit of a git URL.", "TEXT"),
    Option("--tests", "Keep tests in the snapshot."),
    Option("--guides", "Add a package's guides, from its repository at that version."),
    Option("--semantic", "Also rank by meaning. Needs the semantic extra."),
    Option("--model", "The embedding model. Implies --semantic.", "NAME|FOLDER"),
    Option("--watch", "Rebuild whenever the folder changes."),
    Option("--deps", "Index each direct dependency of the folder instead."),
    Option("--python", "Whose packages. Default: the project's environment.", "INTERPRETER"),
)
def index_command(source: str, watch: bool, deps: bool, **options: Any) -> None:
    """Build a bundle from a folder, an archive, a git URL, a package or a site.

    A package is python:DIST, npm:NAME, go:MODULE or cargo:CRATE, as installed or with @VERSION.
    A site is site:URL.
    """
    if (watch or deps) and not Path(source).is_dir():
        raise UsageError(f"--{'watch' if watch else 'deps'} needs a folder, and {source} is not one.")
    if deps:
        if clash := "watch" if watch else next(filter(options.get, ("out", "name", "version", "ref")), None):
            raise UsageError(f"--deps puts several bundles in the library, so it takes no --{clash}.")
        _index_dependencies(Path(source), options)
        return
    _index(source, options)
    if not options["out"]:
        _warn_if_library_is_hidden()
    if watch:
        folder = Path(source).resolve()
        _watch(folder, partial(_index, str(folder), options, again=True))


def _index(source: str, options: dict[str, Any], *, again: bool = False) -> None:
    started = time.perf_counter()
    with _progress_bar() as progress:
        built = build(source, progress=progress, **options)
    label, folder = styled(built.bundle.label, "bold"), styled(str(built.bundle.folder))
    if not built.unchanged:
        print_lines([f"Indexed {label} in {time.perf_counter() - started:.1f} s: {folder}"])
        print_lines([] if again else summary_lines(built.bundle))
    elif not again:
        print_lines([f"{label} is unchanged: {folder}"])
    sys.stdout.flush()


def _index_dependencies(folder: Path, options: dict[str, Any]) -> None:
    from sourcebook_indexer.sources.installed import Installed

    packages, problems = Installed(folder, options["python"]).direct()
    if not packages and not problems:
        raise SourcebookError(f"{folder} lists no dependencies in any of {', '.join(EVERY_MANIFEST)}.")
    for problem in problems.values():
        remark(f"Error: {problem}")
    failed = [each.source for each in packages if not _succeeds(partial(_index_package, each, options))]
    _warn_if_library_is_hidden()
    if failed := [*problems, *failed]:
        total = len(packages) + len(problems)
        raise SourcebookError(f"{len(failed)} of {total} dependencies failed: {', '.join(failed)}.")


def _index_package(package: Package, options: dict[str, Any]) -> None:
    """In one line."""
    started = time.perf_counter()
    with _progress_bar() as progress:
        built = build(package, progress=progress, **options)
    label, manifest = styled(built.bundle.label, "bold"), built.bundle.manifest
    took = time.perf_counter() - started
    outcome = f"{label} is unchanged" if built.unchanged else f"Indexed {label} in {took:.1f} s"
    held = (
        counted(manifest.counts.documents, "document"),
        counted(manifest.counts.source_files, "source file"),
    )
    guides = f" {styled(manifest.notes[-1])}" if options["guides"] else ""
    print_lines([f"{outcome}: {', '.join(held)}.{guides}"])
    sys.stdout.flush()


def _warn_if_library_is_hidden() -> None:
    """Otherwise the next search would answer from another project, with no sign of it."""
    if holds_bundle(DEFAULT_FOLDER) and not os.environ.get("SOURCEBOOK_INDEX"):
        remark(
            f"In this folder, commands read the bundle ./{DEFAULT_FOLDER} and not the library. "
            "Give them --index NAME, or run them elsewhere."
        )


def _watch(folder: Path, rebuild: Callable[[], None]) -> None:
    """Every change prompts a look, and the build alone judges whether it matters."""
    from watchfiles import watch
    from watchfiles._rust_notify import WatchfilesRustInternalError

    remark(f"Watching {folder}. Press Ctrl-C to stop.")
    while True:
        # Each change gets a new watcher, since one goes deaf when its folder is replaced. A name that is
        # not UTF-8 raises the library's error, and is a change too.
        with suppress(FileNotFoundError, WatchfilesRustInternalError):
            watched = folder.stat()
            rounds = watch(
                folder,
                # Each look takes the lock. The default filter would hide commits and tags.
                watch_filter=lambda _, path: not path.endswith(LOCK),
                yield_on_timeout=True,
                rust_timeout=100,
                ignore_permission_denied=True,
            )
            with closing(rounds):
                next(rounds)  # the watcher is in place, so nothing after the look is missed
                _succeeds(rebuild)
                time.sleep(REST_SECONDS)
                while not next(rounds) and os.path.samestat(watched, folder.stat()):
                    pass
        if not folder.is_dir():
            time.sleep(REST_SECONDS)


def _succeeds(work: Callable[[], None]) -> bool:
    try:
        work()
    except SourcebookError as error:
        remark(f"Error: {error}")
        return False
    return True


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    # With no refreshing thread, the build can still fork its workers.
    bar = Bar(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
    task = bar.add_task("")
    drawn_stage, drawn_at = "", 0.0

    def draw(stage: str, done: int, total: int) -> None:
        nonlocal drawn_stage, drawn_at
        if stage != drawn_stage:
            bar.reset(task, total=total, description=stage)
        elif time.monotonic() - drawn_at < REDRAW_SECONDS:
            return
        # The bar starts with the first report, after any password prompt from git.
        bar.start()
        bar.update(task, completed=done, total=total, refresh=True)
        drawn_stage, drawn_at = stage, time.monotonic()

    try:
        yield draw
    finally:
        bar.stop()
