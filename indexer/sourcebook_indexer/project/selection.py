"""Gives each file its role in the bundle, or the reason why it has none."""

import os
import re
from collections.abc import Iterator
from functools import partial

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.formats.recognition import format_by_name, recognise
from sourcebook_indexer.project import file_types
from sourcebook_indexer.project.conventions import FolderTraits, is_housekeeping, is_test_file
from sourcebook_indexer.project.file_types import FileType, type_of
from sourcebook_indexer.project.model import Omission, ProjectFile, Reason, Role, printable
from sourcebook_indexer.project.patterns import Patterns
from sourcebook_indexer.project.reading import peek, peek_text
from sourcebook_indexer.project.settings import ProjectSettings
from sourcebook_indexer.project.tree import Tree

MAX_PATTERNS = 2000

_CONFIG_FOLDERS = ("config/", "configs/", "conf/", "etc/", "examples/", "example/", "schema/", "schemas/")
_REASONS = {FileType.DATA: Reason.DATA, FileType.MINIFIED: Reason.GENERATED, FileType.BINARY: Reason.BINARY}
_MAY_BE_PROSE = (FileType.DOCUMENT, FileType.TEXT, FileType.HTML, FileType.BARE, FileType.OTHER)
_FIGURES = re.compile(
    r"(?i)(?<![^/])_?(?:fig(?:ure)?s?(?:-\w+)?|images?|imgs?|graphics|logos?|icons?|plots?|diagrams?|\w+\.imageset)/"
)
_ORIGINALS = (".md", ".rst", ".adoc", ".txt", ".pod", ".org", ".texi", ".Rmd", ".qmd")


class Selection:
    def __init__(self, tree: Tree, settings: ProjectSettings, *, tests: bool) -> None:
        self.keeps_tests = tests
        self.docs_root = _docs_root(tree, settings)
        self._settings = settings
        self._docs_include = _compile(settings.docs.include)
        self._docs_exclude = _compile(settings.docs.exclude)
        self._code_include = _compile(settings.code.include)
        self._code_exclude = _compile(settings.code.exclude)
        # `src/**` is not meant to name `src/.env`.
        self._env_include = _compile([pattern for pattern in settings.code.include if "env" in pattern])
        folders = ("", self.docs_root, *_CONFIG_FOLDERS)
        self._special = {
            settings.config.example or _find(tree, folders, file_types.EXAMPLE_CONFIG): Role.EXAMPLE_CONFIG,
            settings.config.schema or _find(tree, folders, file_types.CONFIG_SCHEMA): Role.SCHEMA,
        }

    def reaches_into(self, folder: str) -> bool:
        """Whether the settings spell out this folder, or something in it."""
        settings = self._settings
        named = [*settings.docs.include, *settings.code.include, *self._special, self.docs_root]
        return any(f"{path.lstrip('/')}/".startswith(folder) for path in named)

    def excludes(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if format_by_name(name) and _covers(self._docs_exclude, path):
            return True
        is_document = type_of(name) is FileType.DOCUMENT
        return _covers(self._docs_exclude if is_document else self._code_exclude, path)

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
        notes += self._idle_includes(files, omissions)
        left_out = [left.path + "*" if left.path[-1] == "/" else left.path for left in omissions]
        left_out += self.without_reference(files)
        for key, patterns in (("docs.exclude", docs.exclude), ("code.exclude", code.exclude)):
            for pattern in patterns:
                if pattern[0] != "!" and not any(map(partial(_covers, _compile([pattern])), left_out)):
                    notes.append(
                        f"{quoted(pattern)} in {key} matches no file. Paths start at the project's root."
                    )
        return notes

    def _idle_includes(self, files: list[ProjectFile], omissions: list[Omission]) -> Iterator[str]:
        """`docs/**` may cover pictures, but a pattern that brings in no document at all is a mistake."""
        for pattern in (line for line in _expand(self._settings.docs.include) if line[:1] != "!"):
            covers = Patterns([pattern.encode()]).cover
            if any(file.role is not Role.SOURCE and covers(file.path) for file in files):
                continue
            causes = [(file.path, "source code") for file in files if covers(file.path)]
            causes += [(left.path, left.reason) for left in omissions if covers(left.path)]
            for path, cause in causes[:1]:
                yield f"docs.include names {path}, which cannot be a document: {cause}."
            if not causes:
                yield f"{quoted(pattern)} in docs.include matches no file. Paths start at the project's root."

    def judge(self, path: str, name: str, location: str, traits: FolderTraits) -> Role | str:
        file_type = type_of(name)
        verdict = (
            Reason.KEY
            if file_type is FileType.KEY
            else self._by_settings(path, name, location, file_type, traits)
        )
        if isinstance(verdict, str):
            return verdict
        exclude = self._code_exclude if verdict is Role.SOURCE else self._docs_exclude
        return Reason.EXCLUDED if _covers(exclude, path) else verdict

    def _by_settings(
        self, path: str, name: str, location: str, file_type: FileType, traits: FolderTraits
    ) -> Role | str:
        if path in self._special:
            return self._special[path]
        verdict = _by_default(name, location, file_type, traits)
        if verdict == Reason.KEY:
            # Only its name speaks against this text file, so spelling that name out lets it in.
            return Role.DOCUMENT if {name, path} & set(self._settings.docs.include) else verdict
        is_named = _covers(self._docs_include, path)
        if is_named and (file_type in _MAY_BE_PROSE or name.endswith(".proto")):
            return Role.DOCUMENT
        if format_by_name(name) and not file_types.is_env_file(name):
            is_usual = not (traits.left_out or traits.templates or is_housekeeping(path, traits))
            is_wanted = is_named or (is_usual and not _is_by_product(path, location))
            if is_wanted and recognise(name, partial(peek_text, location)):
                return Role.DOCUMENT
        if verdict is Role.DOCUMENT and not traits.left_out and is_housekeeping(path, traits):
            # Grep still finds it, unless its owner meant to drop it.
            return Reason.EXCLUDED if _covers(self._docs_exclude, path) else Role.SOURCE
        included = _covers(self._env_include if file_types.is_env_file(name) else self._code_include, path)
        if traits.left_out:
            return Role.SOURCE if included else traits.left_out
        if included and verdict in (Reason.DATA, Reason.GENERATED, Reason.OTHER):
            verdict = Role.SOURCE
        if verdict is not Role.SOURCE:
            return verdict
        return traits.code_left_out or (
            Reason.TEST if not self.keeps_tests and is_test_file(name, location) else verdict
        )


def _by_default(name: str, location: str, file_type: FileType, traits: FolderTraits) -> Role | str:
    if file_type is FileType.SOURCE or (name == "README.Rmd" and os.path.isfile(f"{location[:-3]}md")):
        return Role.SOURCE
    if name.lower().endswith(".txt") and file_type is not FileType.DOCUMENT:
        return _judge_text(name, location, file_type, traits)
    if file_type is FileType.HTML:
        return Role.DOCUMENT if not traits.templates and file_types.is_page(location) else Role.SOURCE
    if file_type is FileType.MANIFEST or ("." not in name and peek(location, 2) == b"#!"):
        return Role.SOURCE
    return Role.DOCUMENT if file_type is FileType.DOCUMENT else _REASONS.get(file_type, Reason.OTHER)


def _is_by_product(path: str, location: str) -> bool:
    """A figure, or what was made from a document beside it, as `tea.1` is from `tea.1.md`."""
    stem, extension = os.path.splitext(location)
    if extension.lower() == ".pdf":
        return bool(_FIGURES.search(path)) or any(
            os.path.isfile(stem + each) for each in (*_ORIGINALS, ".tex")
        )
    return format_by_name(path) == "man" and any(os.path.isfile(location + each) for each in _ORIGINALS)


def _judge_text(name: str, location: str, file_type: FileType, traits: FolderTraits) -> Role | str:
    if file_type is FileType.MANIFEST or file_types.is_secret_text(name):
        # Django's manual has a page named passwords.txt, and git's has git-credential.txt.
        if file_types.has_title(location) and (
            traits.sphinx or file_types.is_written_for_publishing(location, in_docs=traits.docs)
        ):
            return Role.DOCUMENT
        return Role.SOURCE if file_type is FileType.MANIFEST else Reason.KEY
    if traits.templates:
        return Role.SOURCE
    if file_type is not FileType.TEXT or (
        file_types.names_a_list(name) and not file_types.has_title(location)
    ):
        return Reason.DATA
    is_prose = traits.docs or file_types.has_title(location) or file_types.has_sentences(location)
    return Role.DOCUMENT if is_prose else Reason.OTHER


def _docs_root(tree: Tree, settings: ProjectSettings) -> str:
    usual = (tree.resolve(name) for name in ("docs", "doc") if tree.entry(name))
    folder = settings.docs.root or next((each for each in usual if each and tree.is_folder(each)), ".")
    return "" if folder == "." else printable(f"{folder}/")


def _find(tree: Tree, folders: tuple[str, ...], usual_names: re.Pattern[str]) -> str:
    for folder in folders:
        entries = tree.listing(folder)
        for name in sorted(filter(usual_names.fullmatch, entries)):
            if not tree.is_link(folder + name, entries[name]):
                return folder + name
    return ""


def _compile(patterns: list[str]) -> Patterns | None:
    lines = [line.encode() for line in _expand(patterns)]
    return Patterns(lines) if lines else None


def _expand(patterns: list[str]) -> list[str]:
    """Gitignore's syntax, with `{a,b}` as in every other glob that Sourcebook takes."""
    lines, waiting = [], patterns[::-1]
    while waiting:
        pattern = waiting.pop()
        if braces := re.search(r"\{([^{}]*)\}", pattern):
            before, after = pattern[: braces.start()], pattern[braces.end() :]
            waiting += [before + choice + after for choice in braces[1].split(",")]
        else:
            lines.append(pattern)
        if len(lines) > MAX_PATTERNS:
            raise SourcebookError(
                f"sourcebook.yaml has over {MAX_PATTERNS} patterns in one list, at {quoted(pattern)}. "
                "Use wider ones."
            )
    return lines


def _covers(patterns: Patterns | None, path: str) -> bool:
    return patterns is not None and patterns.cover(path)
