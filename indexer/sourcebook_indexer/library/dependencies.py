"""The bundles of what a project has installed. Each is built once, in a process of its own."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.base.isolation import JobStopped, Pool
from sourcebook_indexer.base.platform import lower_priority
from sourcebook_indexer.bundle import open_as_stored
from sourcebook_indexer.store.manifest import MANIFEST

if TYPE_CHECKING:
    from sourcebook_indexer.sources.ecosystem import Package
    from sourcebook_indexer.sources.installed import Installed

BUILD_SECONDS = 1800
BUILDS_AT_ONCE = 4
"""Of those that a call waits for."""
QUIET_SECONDS = 2
"""How long an install must have paused before its packages are built unasked, since it may be half done."""
REUSE_SECONDS = 2
"""A background process that a build kept busy for longer ends, to free its memory."""
BACKGROUND_NICENESS = 5
"""A call may come to wait for such a build, and no process can take its priority back."""


class Dependencies:
    """Nothing is read until it is asked for. `refresh` starts building the direct ones in the background."""

    def __init__(self, folder: Path, python: str | None, report: Callable[[str], None]) -> None:
        self.folder, self._python, self._report = folder, python, report
        self.problems: dict[str, str] = {}
        """Why a direct dependency, or a whole ecosystem's list of them, could not be read."""
        self._wanted: list[Package] | None = None
        self._builds: dict[Package, Future[Path]] = {}
        self._lock = threading.RLock()
        self._turns = threading.Semaphore(BUILDS_AT_ONCE)
        self._quiet_at = 0.0
        self._background: threading.Thread | None = None

    @cached_property
    def installed(self) -> Installed:
        # A server's tool list should not wait for the ecosystems to be imported.
        from sourcebook_indexer.sources.installed import Installed

        return Installed(self.folder, self._python)

    @cached_property
    def named(self) -> Callable[[str], list[Package]]:
        """`Installed.find`, which a call asks several times and which tries every ecosystem."""
        return lru_cache(1024)(self.installed.find)

    def refresh(self) -> None:
        with self._lock:
            if self._wanted is not None:
                if not self.installed.changed():
                    return
                del self.installed
                vars(self).pop("named", None)
                self._quiet_at = time.monotonic() + QUIET_SECONDS
                present = {*self.installed.packages(), *self.installed.direct().packages}
                self._builds = {
                    package: build
                    for package, build in self._builds.items()
                    if package in present and (not build.done() or _finished_folder(package))
                }
            packages, problems = self.installed.direct()
            for name in problems.keys() - self.problems.keys():
                self._report(f"Skipping {name}: {problems[name]}")
            self._wanted, self.problems = [], problems
            self.want(packages)

    def want(self, packages: list[Package]) -> None:
        """Has them built in the background, unless the library has them."""
        with self._lock:
            self._wanted = list(dict.fromkeys([*(self._wanted or ()), *packages]))
            for package in packages:
                self._known_build(package)
            if not self._background and self._next_wanted():
                self._background = threading.Thread(target=self._build_wanted, daemon=True)
                self._background.start()

    def is_worked_on(self, package: Package, origins: set[str]) -> bool:
        """It is a working folder, or a copy of this very project. `origins` are of its name's bundles."""
        if package.checkout or origins == {package.source}:
            return bool(package.checkout)
        # Reading the project's manifests would add a twentieth to every short command.
        from sourcebook_indexer.project.declared import declares

        return declares(self.folder, package.ecosystem, package.name)

    def is_wanted(self, package: Package) -> bool:
        return package in (self._wanted or ())

    def find(self, wanted: str) -> Package | None:
        """By name, `name@version` or import name, with its ecosystem before it where two have the name."""
        found = self.named(wanted)
        if len(found) > 1:
            found = [package for package in found if package in self.installed.direct().packages] or found
        if len(found) > 1:
            choices = " or ".join(package.source for package in found)
            raise SourcebookError(f"{quoted(wanted)} is installed more than once. Ask for {choices}.")
        return found[0] if found else None

    def folder_of(self, package: Package) -> Path:
        """Waits for its build, which starts now if need be."""
        with self._lock:
            build = self._known_build(package)
            if not build or _was_removed(build):
                build = self._builds[package] = Future()
                threading.Thread(target=self._build_now, args=(package, build), daemon=True).start()
        return build.result()

    def folders(self) -> dict[Package, Path]:
        """Of those that are ready."""
        builds = self._builds.copy().items()
        return {package: build.result() for package, build in builds if build.done() and not _failure(build)}

    def pending(self) -> list[Package]:
        builds = self._builds
        return [each for each in self._wanted or () if not (each in builds and builds[each].done())]

    def failures(self) -> dict[str, str]:
        builds = self._builds.copy().items()
        return self.problems | {each.label: failure for each, build in builds if (failure := _failure(build))}

    def close(self) -> None:
        """Lets go of those who wait. A build under way runs to its end, for the next server to use."""
        with self._lock:
            self._wanted = []
            for build in self._builds.values():
                with suppress(InvalidStateError):
                    build.set_exception(SourcebookError("the server is stopping."))

    def _known_build(self, package: Package) -> Future[Path] | None:
        if package not in self._builds and (folder := _finished_folder(package)):
            self._builds[package] = Future()
            self._builds[package].set_result(folder)
        return self._builds.get(package)

    def _next_wanted(self) -> Package | None:
        return next((package for package in self._wanted or () if not self._known_build(package)), None)

    def _build_wanted(self) -> None:
        pool = Pool(REUSE_SECONDS)
        while True:
            # Long enough for the call that caused the listing to ask for its package.
            time.sleep(0.02)
            with self._lock:
                if time.monotonic() < self._quiet_at or not all(
                    each.done() for each in self._builds.values()
                ):
                    continue
                if not (package := self._next_wanted()):
                    self._background = None
                    return
                build = self._builds[package] = Future()
            self._build(package, build, pool, is_urgent=False)

    def _build_now(self, package: Package, build: Future[Path]) -> None:
        with self._turns:
            self._build(package, build, Pool(0), is_urgent=True)

    def _build(self, package: Package, build: Future[Path], pool: Pool, *, is_urgent: bool) -> None:
        self._report(f"Indexing {package.label}")
        try:
            outcome = pool.run(f"{__name__}:build_package", package, is_urgent, seconds=BUILD_SECONDS)
        except (JobStopped, OSError):
            outcome = f"its build crashed. `sourcebook index {package.source}` may say why."
        with suppress(InvalidStateError):
            if isinstance(outcome, Path):
                build.set_result(outcome)
            else:
                build.set_exception(SourcebookError(f"{package.label} cannot be read: {outcome}"))
                if not is_urgent:
                    self._report(f"Skipping {package.label}: {outcome}")


def build_package(package: Package, is_urgent: bool) -> Path | str:
    """In the child process: the bundle's folder, or why there is none."""
    from sourcebook_indexer.builder.stages import build
    from sourcebook_indexer.sources.packages import StillInstalling

    if not is_urgent:
        lower_priority(BACKGROUND_NICENESS)
    try:
        # The same version may be whole by the second time.
        with suppress(StillInstalling):
            return build(package).bundle.folder
        return build(package).bundle.folder
    except SourcebookError as error:
        return str(error)


def _finished_folder(package: Package) -> Path | None:
    """A release never changes, but the `@types` package that is read with it may.

    Go's `vendor` holds only what one project imports, so a bundle of it is compared with the disk each time.
    """
    from sourcebook_indexer.sources.namesakes import release_folder

    with suppress(SourcebookError):
        if folder := release_folder(package):
            bundle = open_as_stored(folder)
            notes = " ".join(bundle.manifest.notes)
            has_types = not package.types or f"{package.types.label}," in notes
            is_partial = package.ecosystem == "go" and f"{os.sep}vendor{os.sep}" in notes
            return folder if has_types and bundle.has_symbols and not is_partial else None
    return None


def _was_removed(build: Future[Path]) -> bool:
    return build.done() and not build.exception() and not (build.result() / MANIFEST).exists()


def _failure(build: Future[Path]) -> str:
    return str(build.exception() or "") if build.done() else ""
