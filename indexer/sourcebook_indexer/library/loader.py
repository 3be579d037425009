"""Keeps open the bundles that `--index` names, as they are rebuilt, added and removed."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from sourcebook_indexer.base.errors import NotFound, SourcebookError
from sourcebook_indexer.base.progress import Progress, each_stage
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.library.opening import open_bundle, open_on_use
from sourcebook_indexer.library.projects import Projects
from sourcebook_indexer.project.reading import file_stamp
from sourcebook_indexer.store.home import bundle_folders, folders_named, library_home
from sourcebook_indexer.store.manifest import MANIFEST, holds_bundle, read_manifest
from sourcebook_indexer.store.naming import newest_first

DEFAULT_FOLDER = Path("build")

Finder = Callable[[], list[Path]]
Report = Callable[[str], None]


class Loader:
    """An index is a bundle's folder, a folder of bundles, or `name[@version]` in the library.

    A bundle that was asked for must open. One that merely lies in a folder of bundles may fail, and
    `report` hears why. It also hears how the migration of an old one advances.

    `on_use` suits a command that names its project, and so reads few of a library's bundles.
    """

    def __init__(
        self,
        indexes: Sequence[str | os.PathLike[str]] = (),
        report: Report = lambda message: None,
        *,
        on_use: bool = False,
    ) -> None:
        self._hides_library = (
            not indexes and holds_bundle(DEFAULT_FOLDER) and bool(bundle_folders(library_home()))
        )
        sources = [_source(os.fspath(index)) for index in indexes or self._default_indexes()]
        self._finders = [finder for finder, _ in sources]
        self._report = report
        self._progress = each_stage(report)
        self._open: dict[Path, Bundle] = {}
        self._stamps: dict[Path, object] = {}
        self._failures: dict[Path, tuple[str, float]] = {}
        self._open_bundle: Callable[[Path, Progress], Bundle] = open_bundle
        for folder in (folder for finder, required in sources if required for folder in finder()):
            self._load(folder)
        _refuse_twins(list(self._open.values()))
        if on_use:
            self._open_bundle = open_on_use
        self._published: list[Bundle] | None = None
        self.projects: Projects
        self._reload()

    def refresh(self) -> None:
        """Replaces `projects` if anything changed. A bundle that fails keeps its last good generation."""
        self._reload()

    def close(self) -> None:
        """Ends any waiting for a bundle."""

    def _default_indexes(self) -> list[Path]:
        return [DEFAULT_FOLDER if holds_bundle(DEFAULT_FOLDER) else library_home()]

    def _folders(self) -> list[Path]:
        return [folder for finder in self._finders for folder in finder()]

    def _projects(self, bundles: list[Bundle]) -> Projects:
        return Projects(bundles, hides_library=self._hides_library)

    def _reload(self) -> None:
        folders = dict.fromkeys(self._folders())
        for folder in (self._open.keys() | self._failures.keys()) - folders.keys():
            for known in (self._open, self._stamps, self._failures):
                known.pop(folder, None)
        for folder in folders:
            self._try_load(folder)
        if (bundles := list(self._open.values())) != self._published:
            self._published, self.projects = bundles, self._projects(bundles)

    def _try_load(self, folder: Path) -> None:
        message, retry_at = self._failures.get(folder, ("", 0.0))
        started = time.monotonic()
        if started < retry_at:
            return
        try:
            self._load(folder)
            self._failures.pop(folder, None)
        except SourcebookError as error:
            # A copy may still be under way, so try again, but spend at most a tenth of the time on it.
            self._failures[folder] = str(error), started + 10 * (time.monotonic() - started)
            if str(error) != message:
                kept = "Keeping the last good" if folder in self._open else "Skipping a"
                self._report(f"{kept} bundle: {error}")

    def _load(self, folder: Path) -> None:
        stamp = file_stamp(folder / MANIFEST)
        known = self._open.get(folder)
        if (
            known
            and self._stamps[folder] == stamp
            and not any(part.is_blank for part in known.parts.values())
        ):
            return
        bundle = self._open_bundle(folder, self._progress)
        if known:
            bundle.verify()
        self._open[folder], self._stamps[folder] = bundle, stamp


def _source(index: str) -> tuple[Finder, bool]:
    """What finds an index's folders, and whether they must open."""
    path = Path(index).expanduser().absolute()
    if os.path.lexists(path / MANIFEST):
        return lambda: [path], True
    if path == library_home().absolute() or (os.path.isdir(path) and bundle_folders(path)):
        return lambda: bundle_folders(path), False
    try:
        folders_named(index)
    except NotFound as error:
        if Path(index).name != index or os.path.isdir(path):
            return lambda: [path], True
        folder = "" if "@" in index else f"no bundle at {path}, and "
        raise SourcebookError(f"{folder}{error}") from None
    return lambda: _newest(index), True


def _newest(project: str) -> list[Path]:
    try:
        folders = folders_named(project)
    except NotFound:
        return []
    try:
        manifests = [read_manifest(folder) for folder in folders]
        return [folders[manifests.index(newest_first(manifests)[0])]]
    except SourcebookError:
        # Which is the newest is unknown; opening them all names the damaged one.
        return folders


def _refuse_twins(bundles: list[Bundle]) -> None:
    first: dict[str, Bundle] = {}
    for bundle in bundles:
        twin = first.setdefault(bundle.label, bundle)
        if twin.manifest.built_at != bundle.manifest.built_at:
            raise SourcebookError(
                f"{twin.folder} and {bundle.folder} both hold {bundle.label}. "
                "Rebuild one with another --name or --version."
            )
