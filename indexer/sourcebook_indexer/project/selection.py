"""Gives each file its role in the bundle, or the reason why it has none."""

import os
import re
from functools import partial
from pathlib import Path

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.project import prose
from sourcebook_indexer.project.conventions import Place, is_housekeeping, is_test_file
from sourcebook_indexer.project.kinds import (
    CONFIG_SCHEMA,
    EXAMPLE_CONFIG,
    Kind,
    is_env_file,
    is_secret_text,
    kind_of,
)
from sourcebook_indexer.project.model import UNPRINTABLE, Omission, ProjectFile, Reason, Role
from sourcebook_indexer.project.patterns import Patterns
from sourcebook_indexer.project.reading import inside, peek
from sourcebook_indexer.project.settings import Settings

MAX_PATTERNS = 2000

_CONFIG_FOLDERS = ("config/", "configs/", "conf/", "etc/", "examples/", "example/", "schema/", "schemas/")
_REASONS = {Kind.DATA: Reason.DATA, Kind.MINIFIED: Reason.GENERATED, Kind.BINARY: Reason.BINARY}
_MAY_BE_PROSE = (Kind.DOCUMENT, Kind.TEXT, Kind.HTML, Kind.BARE, Kind.OTHER)


class Selection:
    def __init__(self, root: Path, settings: Settings, *, tests: bool) -> None:
        self.keeps_tests = tests
        self.docs_root = _docs_root(root, settings)
        self._settings = settings
        self._docs_include = _compile(settings.docs.include)
        self._docs_exclude = _compile(settings.docs.exclude)
        self._code_include = _compile(settings.code.include)
        self._code_exclude = _compile(settings.code.exclude)
        # `src/**` is not meant to name `src/.env`.
        self._env_include = _compile([pattern for pattern in settings.code.include if "env" in pattern])
        folders = ("", self.docs_root, *_CONFIG_FOLDERS)
        self._special = {
            settings.config.example or _find(root, folders, EXAMPLE_CONFIG): Role.EXAMPLE_CONFIG,
            settings.config.schema or _find(root, folders, CONFIG_SCHEMA): Role.SCHEMA,
        }

    def reaches_into(self, folder: str) -> bool:
        """Whether the settings spell out this folder, or something in it."""
        settings = self._settings
        named = [*settings.docs.include, *settings.code.include, *self._special, self.docs_root]
        return any(f"{path.lstrip('/')}/".startswith(folder) for path in named)

    def without_reference(self, files: list[ProjectFile]) -> list[str]:
        """The source files that `docs.exclude` covers, which are to make no API documents."""
        exclude = self._docs_exclude
        return [file.path for file in files if exclude.cover(file.path)] if exclude else []

    def idle_settings(self, files: list[ProjectFile], omissions: list[Omission]) -> list[str]:
        """A note on each setting that did not do what its writer meant."""
        config, docs, code = self._settings.config, self._settings.docs, self._settings.code
        named = {
            "docs.root": docs.root and self.docs_root,
            "config.example": config.example,
            "config.schema": config.schema,
        }
        notes = [
            f"{key} names {path}, which was left out; `sourcebook info` says why."
            for key, path in named.items()
            if path and not any(file.path.startswith(path) for file in files)
        ]
        left_out = [left.path + "*" if left.path[-1] == "/" else left.path for left in omissions]
        left_out += self.without_reference(files)
        for key, patterns in (("docs.exclude", docs.exclude), ("code.exclude", code.exclude)):
            for pattern in patterns:
                if pattern[0] != "!" and not any(map(partial(_covers, _compile([pattern])), left_out)):
                    notes.append(
                        f"{quoted(pattern)} in {key} matches no file. Paths start at the project's root."
                    )
        return notes

    def judge(self, path: str, name: str, location: str, place: Place) -> Role | str:
        kind = kind_of(name)
        verdict = Reason.KEY if kind is Kind.KEY else self._by_settings(path, name, location, kind, place)
        if isinstance(verdict, str):
            return verdict
        exclude = self._code_exclude if verdict is Role.SOURCE else self._docs_exclude
        return Reason.EXCLUDED if _covers(exclude, path) else verdict

    def _by_settings(self, path: str, name: str, location: str, kind: Kind, place: Place) -> Role | str:
        if path in self._special:
            return self._special[path]
        verdict = _by_default(name, location, kind, place)
        if verdict == Reason.KEY:
            # Only its name speaks against this text file, so spelling that name out lets it in.
            return Role.DOCUMENT if {name, path} & set(self._settings.docs.include) else verdict
        if _covers(self._docs_include, path) and kind in _MAY_BE_PROSE:
            return Role.DOCUMENT
        if verdict is Role.DOCUMENT and not place.left_out and is_housekeeping(path, place):
            # Grep still finds it, unless its owner meant to drop it.
            return Reason.EXCLUDED if _covers(self._docs_exclude, path) else Role.SOURCE
        included = _covers(self._env_include if is_env_file(name) else self._code_include, path)
        if place.left_out:
            return Role.SOURCE if included else place.left_out
        if included and verdict in (Reason.DATA, Reason.GENERATED, Reason.OTHER):
            verdict = Role.SOURCE
        if verdict is not Role.SOURCE:
            return verdict
        return place.code_left_out or (
            Reason.TEST if not self.keeps_tests and is_test_file(name, location) else verdict
        )


def _by_default(name: str, location: str, kind: Kind, place: Place) -> Role | str:
    if kind is Kind.SOURCE:
        return Role.SOURCE
    if name.lower().endswith(".txt") and kind is not Kind.DOCUMENT:
        return _judge_text(name, location, kind, place)
    if kind is Kind.HTML:
        return Role.DOCUMENT if not place.templates and prose.is_page(location) else Role.SOURCE
    if kind is Kind.MANIFEST or ("." not in name and peek(location, 2) == b"#!"):
        return Role.SOURCE
    return Role.DOCUMENT if kind is Kind.DOCUMENT else _REASONS.get(kind, Reason.OTHER)


def _judge_text(name: str, location: str, kind: Kind, place: Place) -> Role | str:
    if kind is Kind.MANIFEST or is_secret_text(name):
        # Django's manual has a page named passwords.txt, and git's has git-credential.txt.
        if prose.has_title(location) and (
            place.sphinx or prose.is_written_for_publishing(location, in_docs=place.docs)
        ):
            return Role.DOCUMENT
        return Role.SOURCE if kind is Kind.MANIFEST else Reason.KEY
    if place.templates:
        return Role.SOURCE
    if kind is not Kind.TEXT or (prose.names_a_list(name) and not prose.has_title(location)):
        return Reason.DATA
    is_prose = place.docs or prose.has_title(location) or prose.has_sentences(location)
    return Role.DOCUMENT if is_prose else Reason.OTHER


def _docs_root(root: Path, settings: Settings) -> str:
    usual = (inside(root, name) for name in ("docs", "doc") if os.path.isdir(root / name))
    folder = settings.docs.root or next(filter(None, usual), ".")
    return "" if folder == "." else UNPRINTABLE.sub("\ufffd", f"{folder}/")


def _find(root: Path, folders: tuple[str, ...], usual_names: re.Pattern[str]) -> str:
    for folder in folders:
        names = sorted(path.name for path in (root / folder).glob("*config*") if not os.path.islink(path))
        if name := next(filter(usual_names.fullmatch, names), None):
            return folder + name
    return ""


def _compile(patterns: list[str]) -> Patterns | None:
    """Gitignore's syntax, with `{a,b}` as in every other glob that Sourcebook takes."""
    lines, waiting = [], patterns[::-1]
    while waiting:
        pattern = waiting.pop()
        if braces := re.search(r"\{([^{}]*)\}", pattern):
            before, after = pattern[: braces.start()], pattern[braces.end() :]
            waiting += [before + choice + after for choice in braces[1].split(",")]
        else:
            lines.append(pattern.encode())
        if len(lines) > MAX_PATTERNS:
            raise SourcebookError(
                f"sourcebook.yaml has over {MAX_PATTERNS} patterns in one list, at {quoted(pattern)}. "
                "Use wider ones."
            )
    return Patterns(lines) if lines else None


def _covers(patterns: Patterns | None, path: str) -> bool:
    return patterns is not None and patterns.cover(path)
