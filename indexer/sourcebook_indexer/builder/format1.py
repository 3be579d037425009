"""Reads from a bundle of format 1 what is needed to index it again, and nothing more.

    code/paths, code/files, code/text  The snapshot: its paths; their starts, sizes and roles; their bytes.
    docs/entries.json                  An object for each document.
    docs/sections.msgpack              An array for each section, which opens with its heading and anchor.
    docs/offsets                       Where each of those starts, and the last ends.

It has no recipe, so that is worked out from the documents that it holds.
"""

from collections.abc import Iterator
from itertools import islice, pairwise

import msgspec

from sourcebook_indexer.builder.recipe import PageAddress, Recipe
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.project.model import ProjectFile, Role
from sourcebook_indexer.store.columns import read_columns


class _Entry(msgspec.Struct):
    id: str
    path: str
    section_count: int
    slug: str = ""


class _Section(msgspec.Struct, array_like=True):
    heading: str
    anchor: str


class Format1:
    def __init__(self, bundle: Bundle) -> None:
        self._manifest, self._parts = bundle.manifest, bundle.parts
        paths = str(self._parts["code/paths"].read(), "utf-8").split("\n")[:-1]
        starts, sizes, roles = read_columns(self._parts["code/files"], 3)
        self._starts = dict(zip(paths, starts, strict=True))
        self.files = [
            ProjectFile(path, Role(role), "", size, 0)
            for path, size, role in zip(paths, sizes, roles, strict=True)
        ]

    def data(self, file: ProjectFile) -> bytes:
        start = self._starts[file.path]
        return self._parts["code/text"].read(start, start + file.size).tobytes()

    def recipe(self) -> Recipe:
        pages = list(self._pages())
        documented = {page.path for page in pages}
        return Recipe(
            name=self._manifest.name,
            docs_root=self._manifest.docs_root,
            # `docs.exclude` is lost, and may have covered any file that made no document.
            without_reference=[file.path for file in self.files if file.path not in documented],
            kept_pages=pages,
        )

    def _pages(self) -> Iterator[PageAddress]:
        (offsets,) = read_columns(self._parts["docs/offsets"], 1)
        sections = (
            msgspec.msgpack.decode(self._parts["docs/sections.msgpack"].read(start, end), type=_Section)
            for start, end in pairwise(offsets)
        )
        for entry in msgspec.json.decode(self._parts["docs/entries.json"].read(), type=list[_Entry]):
            anchors = [(section.heading, section.anchor) for section in islice(sections, entry.section_count)]
            yield PageAddress(entry.path, entry.id, entry.slug, anchors)
