"""Walks a tree, and sorts what it meets into the project's files and the omissions. No link is followed."""

import os
from collections.abc import Callable, Container
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.platform import long_path
from sourcebook_indexer.project.conventions import FolderTraits, judge_folder, root_traits
from sourcebook_indexer.project.file_types import may_hold_credentials
from sourcebook_indexer.project.ignore import Ignores
from sourcebook_indexer.project.model import (
    UNPRINTABLE,
    Omission,
    ProjectFile,
    Reason,
    Role,
    printable,
    size_limit,
)
from sourcebook_indexer.project.selection import Selection
from sourcebook_indexer.project.tree import Entries, Entry, Tree
from sourcebook_indexer.store.manifest import bundle_entries

_OPENED_BY_SETTINGS = (Reason.TEST, Reason.VENDORED, Reason.GENERATED)
_OPENED_BY_INCLUDES = (*_OPENED_BY_SETTINGS, Reason.DATA, Reason.OTHER)


class _Folder(NamedTuple):
    path: str
    entries: Entries
    traits: FolderTraits
    ignores: Ignores


def discover(
    tree: Tree,
    selection: Selection,
    ignores: Ignores,
    out: Path | None = None,
    only: Container[str] | None = None,
) -> tuple[list[ProjectFile], list[Omission]]:
    """Both in path order. Paths outside `only` are passed over without a record.

    So are the bundles in `out`, or each build would change the project that it describes.
    """
    try:
        entries = tree.read_folder("", tree.location)
    except OSError as error:
        raise SourcebookError(f"cannot read {tree.root}: {error.strerror}.") from None
    walk = _Walk(tree, selection, long_path(os.path.realpath(out)) if out else "", only)
    walk.waiting.append(_Folder("", entries, root_traits(tree.root.name, entries), ignores))
    while walk.waiting:
        walk.visit(walk.waiting.pop())
    return sorted(walk.files, key=lambda file: file.path), sorted(walk.omissions, key=lambda left: left.path)


def admitting(tree: Tree, selection: Selection, ignores: Ignores) -> Callable[[str], ProjectFile | str]:
    """Judges an included file by its real path. Tests and data may enter, but no key or ignored file."""
    walk, entries = _Walk(tree, selection, "", None, is_for_includes=True), tree.listing("")
    folders = {"": _Folder("", entries, root_traits(tree.root.name, entries), ignores)}

    def admit(path: str) -> ProjectFile | str:
        walk.only = {*accumulate(f"{name}/" for name in path.split("/")[:-1]), path}
        walk.files, walk.omissions = [], []
        # From the deepest folder that an earlier include led into.
        walk.waiting.append(folders[max(walk.only & folders.keys(), default="")])
        while walk.waiting:
            folder = walk.waiting.pop()
            folders[folder.path] = folder
            walk.visit(folder)
        reasons = [left.reason for left in walk.omissions] or [Reason.UNREADABLE]
        return walk.files[0] if walk.files else reasons[0]

    return admit


class _Walk:
    def __init__(
        self,
        tree: Tree,
        selection: Selection,
        out: str,
        only: Container[str] | None,
        is_for_includes: bool = False,
    ) -> None:
        self._tree, self._selection, self._out, self.only = tree, selection, out, only
        self._is_for_includes = is_for_includes
        self.waiting: list[_Folder] = []
        self.files: list[ProjectFile] = []
        self.omissions: list[Omission] = []

    def visit(self, folder: _Folder) -> None:
        if ".gitignore" in folder.entries and (self.only is None or self._is_for_includes):
            folder = folder._replace(ignores=folder.ignores.with_file(folder.entries[".gitignore"].path))
        of_a_bundle = bundle_entries(folder.entries)
        for name, entry in folder.entries.items():
            is_link = self._tree.is_link(folder.path + name, entry)
            is_folder = not is_link and entry.is_dir()
            spelt = f"{name}/" if is_folder else name
            path = folder.path + spelt
            if self.only is not None and path not in self.only:
                continue
            target = None
            try:
                if UNPRINTABLE.search(name):
                    path, reason = printable(path), Reason.BAD_NAME
                elif name in of_a_bundle:
                    reason = Reason.BUNDLE
                elif folder.ignores.leave_out(spelt):
                    reason = Reason.IGNORED
                elif is_link:
                    target = self._tree.resolve(path)
                    reason = Reason.LINK_OUTSIDE if target is None else Reason.LINK_INSIDE
                else:
                    reason = (self._enter if is_folder else self._take)(path, name, entry, folder)
            except OSError:
                reason = Reason.UNREADABLE
            if reason and not self._is_output(entry.path, reason):
                self.omissions.append(Omission(path, reason, printable(target or "")))

    def _is_output(self, location: str, reason: str) -> bool:
        return location == self._out or (reason == Reason.BUNDLE and os.path.dirname(location) == self._out)

    def _take(self, path: str, name: str, entry: Entry, folder: _Folder) -> str:
        """Adds a file, or says why not."""
        if not entry.is_file():
            return Reason.SPECIAL
        untracked = folder.ignores.is_untracked(name)
        role = self._selection.judge(path, name, entry.path, folder.traits)
        if self._is_for_includes and (isinstance(role, Role) or role in _OPENED_BY_INCLUDES):
            role = Reason.EXCLUDED if self._selection.excludes(path) else Role.INCLUDED
        if not isinstance(role, Role):
            return role
        if untracked and role in (Role.SOURCE, Role.DOCUMENT, Role.INCLUDED) and may_hold_credentials(name):
            return Reason.UNTRACKED_KEY
        status = entry.stat()
        if status.st_size > size_limit(path):
            return Reason.TOO_LARGE
        changed_ns = max(status.st_mtime_ns, status.st_ctime_ns)
        self.files.append(ProjectFile(path, role, entry.path, status.st_size, changed_ns, untracked))
        return ""

    def _enter(self, path: str, name: str, entry: Entry, parent: _Folder) -> str:
        """Queues a folder, or says why not."""
        entries = self._tree.read_folder(path, entry.path)
        traits, reason = judge_folder(
            path, entry.path, entries, parent.entries, parent.traits, self._selection.keeps_tests
        )
        is_opened = reason in _OPENED_BY_SETTINGS and (
            self._is_for_includes or self._selection.reaches_into(path)
        )
        if reason and not is_opened:
            return reason
        if not entries and parent.ignores.tracks(name):
            return Reason.SUBMODULE
        if path == self._selection.docs_root:
            traits = replace(traits, docs=True, housekeeping=False, left_out="")
        if ".git" in entries:
            ignores = Ignores.at_top(self._tree.nested_repository(path, entry.path))
        else:
            ignores = parent.ignores.inside(f"{name}/")
        self.waiting.append(_Folder(path, entries, traits, ignores))
        return ""
