"""A project's folder, with the same names and links whichever platform holds it."""

import os
import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Iterable
from pathlib import Path

from sourcebook_indexer.base.filenames import folded, unescaped
from sourcebook_indexer.base.platform import is_link, long_path
from sourcebook_indexer.project.git import Repository
from sourcebook_indexer.project.reading import inside, peek

MAX_LINKS = 40
MAX_LINK_BYTES = 4096

Entry = os.DirEntry[str]
Entries = dict[str, Entry]

_ABSOLUTE = re.compile(r"(?:[A-Za-z]:)?[/\\]")


class Tree:
    """Paths start at the root, and a folder's ends in `/`."""

    def __init__(self, root: Path, repository: Repository | None = None) -> None:
        self.root, self.location = root, long_path(root)
        self._plain_links: set[str] = set()
        self._tracked_names: dict[str, set[str]] = defaultdict(set)
        self._listings: dict[str, Entries] = {}
        if repository:
            self._learn(
                repository, "", "".join(f"{name}/" for name in root.relative_to(repository.top).parts)
            )

    def nested_repository(self, folder: str, location: str) -> Repository:
        repository = Repository(self._below_root(location))
        self._learn(repository, folder, "")
        return repository

    def _below_root(self, location: str) -> Path:
        """Spelt as the root is, and not as a long path."""
        return self.root / os.path.relpath(location, self.location)

    def _learn(self, repository: Repository, folder: str, prefix: str) -> None:
        """Our `folder` is the repository's `prefix`."""

        def ours(paths: Iterable[str]) -> list[str]:
            return [folder + path.removeprefix(prefix) for path in paths if path.startswith(prefix)]

        self._plain_links.update(ours(repository.plain_links))
        paths = set(ours(repository.tracked if repository.folds_names else ()))
        while paths:
            for path in paths:
                self._tracked_names[folded(path)].add(posixpath.basename(path))
            paths = set(map(posixpath.dirname, paths)) - {""}

    def read_folder(self, folder: str, location: str) -> Entries:
        with os.scandir(location) as found:
            entries = {entry.name: entry for entry in found}
        if self._tracked_names or not "".join(entries).isascii():
            for written in sorted(entries):
                name = unescaped(written)
                tracked = self._tracked_names.get(folded(folder + name), {name})
                if (name := name if name in tracked else min(tracked)) not in entries:
                    entries[name] = entries.pop(written)
        return entries

    def listing(self, folder: str) -> Entries:
        """Empty unless the folder is there, and is reached through no link."""
        if folder not in self._listings:
            entry = self.entry(folder[:-1]) if folder else None
            is_there = entry and not is_link(entry) and entry.is_dir()
            try:
                location = entry.path if entry else self.location
                self._listings[folder] = self.read_folder(folder, location) if is_there or not folder else {}
            except OSError:
                self._listings[folder] = {}
        return self._listings[folder]

    def entry(self, path: str) -> Entry | None:
        folder, slash, name = path.rpartition("/")
        return self.listing(folder + slash).get(name)

    def is_file(self, path: str) -> bool:
        return bool((entry := self.entry(path)) and entry.is_file())

    def is_folder(self, path: str) -> bool:
        return path == "." or bool((entry := self.entry(path)) and entry.is_dir())

    def is_link(self, path: str, entry: Entry) -> bool:
        return is_link(entry) or (path in self._plain_links and entry.is_file())

    def resolve(self, path: str) -> str | None:
        """Where a written path leads through links: `.` is the root, None outside, and nothing a loop.

        A name that is not there stands for one in another case or Unicode form, as it does on macOS.
        """
        for _ in range(MAX_LINKS):
            if _ABSOLUTE.match(path) or posixpath.normpath(path).partition("/")[0] == "..":
                # Windows signs in to any host whose share it is asked about.
                is_remote = (drive := (self.root / path).drive) != self.root.drive and drive.startswith("\\")
                if is_remote or (within := inside(self.root, path)) is None:
                    return None
                path = within
            real, link = self._up_to_a_link(path)
            if link is None:
                return real
            path = link
        return ""

    def _up_to_a_link(self, path: str) -> tuple[str | None, str | None]:
        """The path as it is spelt here; or else what is left to resolve, after its first link."""
        folder, steps = "", deque(re.split(r"[/\\]", path))
        while steps:
            if (name := steps.popleft()) == "..":
                if not folder:
                    return None, None
                folder = folder[: folder.rfind("/", 0, -1) + 1]
            elif name not in ("", "."):
                entries = self.listing(folder)
                if name not in entries:
                    name = min((each for each in entries if folded(each) == folded(name)), default=name)
                if name in entries and self.is_link(folder + name, entries[name]):
                    return None, "/".join([self._target(folder, entries[name]), *steps])
                folder += f"{name}/"
        return folder[:-1] or ".", None

    def _target(self, folder: str, link: Entry) -> str:
        if is_link(link):
            return os.path.realpath(self._below_root(link.path))
        target = peek(link.path, MAX_LINK_BYTES).decode(errors="replace")
        return target if _ABSOLUTE.match(target) else folder + target
