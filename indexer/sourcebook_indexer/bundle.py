"""An open bundle: one generation of one version of one project."""

import os
import posixpath
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from sourcebook_indexer.base.errors import DamagedBundle, SourcebookError
from sourcebook_indexer.project.model import Omission, Role
from sourcebook_indexer.store.manifest import MANIFEST, Manifest, read_manifest
from sourcebook_indexer.store.parts import Parts, open_parts

if TYPE_CHECKING:
    from sourcebook_indexer.project.links import Links
    from sourcebook_indexer.search.code.index import CodeIndex
    from sourcebook_indexer.search.docs_index import DocsIndex
    from sourcebook_indexer.search.store import Store
    from sourcebook_indexer.snapshot.files import Snapshot
    from sourcebook_indexer.symbols.table import SymbolTable

LINKS = "links.json"
OMISSIONS = "omissions.json"
LOOK_SECONDS = 0.05
"""A burst of calls shares one look at the files, which costs as much as a search."""


class Bundle:
    """Each side is imported and loaded on first use, so a command pays only for what it reads."""

    def __init__(self, folder: Path, manifest: Manifest, parts: Parts | None = None) -> None:
        self.folder = folder
        self.manifest = manifest
        if parts is not None:
            self.parts = parts
        self.label = manifest.label
        self._next_look = 0.0

    @cached_property
    def parts(self) -> Parts:
        # A build may have replaced the generation since the manifest was read.
        opened = open_as_stored(self.folder)
        self.manifest = opened.manifest
        return opened.parts

    @cached_property
    def docs(self) -> "Store":
        from sourcebook_indexer.search.store import Store

        return Store(self.parts)

    @cached_property
    def docs_index(self) -> "DocsIndex":
        from sourcebook_indexer.search.docs_index import DocsIndex

        return DocsIndex(self.docs)

    @cached_property
    def snapshot(self) -> "Snapshot":
        from sourcebook_indexer.snapshot.files import Snapshot

        return Snapshot(self.parts)

    @cached_property
    def symbols(self) -> "SymbolTable":
        """Raises `StillBuilding` unless the bundle `has_symbols`."""
        from sourcebook_indexer.symbols.table import SymbolTable

        return SymbolTable(self.snapshot)

    @property
    def has_symbols(self) -> bool:
        return "symbols/modules" in self.parts

    @cached_property
    def code(self) -> "CodeIndex":
        """Raises `StillBuilding` until the build has written it."""
        from sourcebook_indexer.search.code.index import CodeIndex

        return CodeIndex(self.symbols)

    @cached_property
    def links(self) -> "Links":
        from sourcebook_indexer.project.links import Links

        return msgspec.json.decode(self.parts[LINKS].read(), type=Links)

    @cached_property
    def config_schema(self) -> str | None:
        """The text of the project's configuration schema."""
        paths = self.snapshot.paths(Role.SCHEMA)
        return self.snapshot.text(paths[0]) if paths else None

    def omissions(self) -> list[Omission]:
        return msgspec.json.decode(self.parts[OMISSIONS].read(), type=list[Omission])

    @cached_property
    def omitted_paths(self) -> dict[str, list[str]]:
        """By reason, each list in order."""
        paths: dict[str, list[str]] = {}
        for omission in self.omissions():
            paths.setdefault(omission.reason, []).append(omission.path)
        return paths

    def follow_links(self, name: str) -> str:
        """Where a path, or a document's id, leads if the project had a symbolic link there; else `name`."""
        from sourcebook_indexer.formats.extensions import strip_extension

        targets = {omission.path: omission.target for omission in self.omissions() if omission.target}
        for link, target in targets.items():
            if name == strip_extension(link).removeprefix(self.manifest.docs_root):
                return target
        path = ""
        for step in name.split("/"):
            path = posixpath.join(path, step).removeprefix("./")
            path = targets.get(path, path)
        return path

    def verify(self) -> None:
        """Checks every block now, instead of on first read."""
        for part in self.parts.values():
            part.verify(0, part.size)

    def notice_changes(self) -> None:
        if (now := time.monotonic()) >= self._next_look:
            for part in self.parts.values():
                part.notice_changes()
            self._next_look = now + LOOK_SECONDS


def open_as_stored(path: str | os.PathLike[str]) -> Bundle:
    """Opens the folder's current generation, whose parts may be those of an earlier format."""
    folder = Path(path)
    while True:
        manifest = read_manifest(folder)
        if any(_leads_outside(name) for name in (manifest.generation, *manifest.parts)):
            raise DamagedBundle(folder / MANIFEST, "names a file outside the bundle")
        try:
            parts = open_parts(folder / manifest.generation, manifest.parts, manifest.checksums)
        except OSError as error:
            # A build may have replaced the generation since the manifest was read.
            if read_manifest(folder).generation != manifest.generation:
                continue
            if isinstance(error, FileNotFoundError):
                raise DamagedBundle(error.filename, "is missing") from None
            raise SourcebookError(f"cannot read {error.filename or folder}: {error.strerror}.") from None
        return Bundle(folder, manifest, parts)


def _leads_outside(name: str) -> bool:
    return name.startswith(("/", "\\")) or ":" in name or ".." in name
