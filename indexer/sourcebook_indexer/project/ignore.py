"""Which files git would leave out: those that are untracked and that an ignore rule matches."""

import codecs
import os
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.git import Repository
from sourcebook_indexer.project.patterns import Patterns
from sourcebook_indexer.project.reading import peek

MAX_RULES_BYTES = 128 * 1024


class _Tracked:
    """The files and folders that a repository tracks."""

    def __init__(self, repository: Repository | None) -> None:
        self._repository = repository

    def __bool__(self) -> bool:
        return self._repository is not None and self._repository.readable

    def __contains__(self, path: str) -> bool:
        return path in self._files_and_folders or path.removesuffix("/") in self._files_and_folders

    @cached_property
    def _files_and_folders(self) -> set[str]:
        paths = set(self._repository.tracked if self._repository else ())
        folders = paths
        while folders := {path[: path.rfind("/", 0, -1) + 1] for path in folders} - paths - {""}:
            paths |= folders
        return paths


class Ignores(msgspec.Struct, frozen=True):
    """The rules in force in one folder."""

    tracked: _Tracked
    ignore_case: bool = False
    rules: tuple[tuple[str, Patterns], ...] = ()
    """The strongest first, each with the way from its own folder to this one."""
    path: str = ""
    """From the repository's top to this folder."""
    everything: bool = False
    """This folder is ignored, and was entered only for the tracked files in it."""

    @classmethod
    def at_top(cls, repository: Repository | None) -> "Ignores":
        if repository is None:
            return cls(_Tracked(None))
        ignores = cls(_Tracked(repository), repository.ignores_case)
        for file in repository.exclude_files:
            ignores = ignores.with_file(os.path.realpath(file))
        return ignores

    @classmethod
    def above(cls, root: Path, repository: Repository | None) -> "Ignores":
        """What a project inherits from the repository around it. None of it, if that ignores the project."""
        ignores = cls.at_top(repository)
        if repository:
            folder = repository.top
            for name in root.relative_to(folder).parts:
                ignores = ignores.with_file(folder / ".gitignore")
                if ignores.leave_out(f"{name}/"):
                    return cls.at_top(None)
                ignores, folder = ignores.inside(f"{name}/"), folder / name
            if ignores.path and ignores.path not in ignores.tracked:
                return replace(ignores, tracked=_Tracked(None))
        return ignores

    def with_file(self, location: str | Path) -> "Ignores":
        if len(rules := peek(location)) > MAX_RULES_BYTES:
            raise SourcebookError(f"{location} is over 128 KiB. Shorten it with wider patterns.")
        lines = rules.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").split(b"\n")
        if not any(line and not line.startswith(b"#") for line in lines):
            return self
        return replace(self, rules=(("", Patterns(lines, ignore_case=self.ignore_case)), *self.rules))

    def inside(self, name: str) -> "Ignores":
        rules = tuple((way + name, patterns) for way, patterns in self.rules)
        return replace(self, rules=rules, path=self.path + name, everything=self._match(name))

    def leave_out(self, name: str) -> bool:
        """For an entry of this folder; a subfolder's name ends in `/`."""
        return self._match(name) and not self.tracks(name)

    def is_untracked(self, name: str) -> bool:
        """False where there is no repository to ask."""
        return bool(self.tracked) and not self.tracks(name)

    def tracks(self, name: str) -> bool:
        return self.path + name in self.tracked

    def _match(self, name: str) -> bool:
        if self.everything:
            return True
        for way, patterns in self.rules:
            if (verdict := patterns.verdict(way + name)) is not None:
                return verdict
        return False
