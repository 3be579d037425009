"""Brings the files that pages include into the project, and keeps the site's variables that pages use."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from sourcebook_indexer.formats.document import Unexpanded
from sourcebook_indexer.formats.excerpts import Unexpandable
from sourcebook_indexer.formats.include_syntax import may_include
from sourcebook_indexer.formats.includes import Expander, own_rows, page_budget
from sourcebook_indexer.formats.pages import markup_of_page, variables_in
from sourcebook_indexer.formats.readers import markup_of_path
from sourcebook_indexer.formats.site import Site
from sourcebook_indexer.project.model import UNPRINTABLE, Omission, ProjectFile, Reason, Role
from sourcebook_indexer.project.reading import inside, peek_text

LISTED_FAULTS = 5
MAX_VALUE_CHARACTERS = 500


class Inclusions:
    """It follows each include just as the build will, so that the build finds the same files."""

    def __init__(
        self, root: Path, files: list[ProjectFile], admit: Callable[[str], ProjectFile | str]
    ) -> None:
        self._root, self._admit = root, admit
        self._files = {file.path: file for file in files}
        self._added: set[str] = set()
        self._symlinks: dict[str, str] = {}
        self._texts: dict[str, tuple[str, str] | None] = {}
        self._unexpanded: list[Unexpanded] = []

    def follow(self, site: Site) -> Site:
        used, including = {"idprefix", "idseparator"}, []
        for file in list(self._files.values()):
            if file.role is Role.DOCUMENT and (markup_of_path(file.path) or file.path.endswith(".txt")):
                text = peek_text(file.location)
                markup = markup_of_page(file.path, text, site)
                used |= variables_in(text, markup) if site.variables else set()
                including += [(file.path, text, markup)] * may_include(markup, text)
        for path, text, markup in including:
            expander = Expander(path, site, self._read, page_budget(len(including)))
            rows = expander.expand(own_rows(text), markup)
            used |= variables_in("\n".join(row.text for row in rows), markup) if site.variables else set()
            self._unexpanded += expander.unexpanded
        variables = {
            name: _masked(name, site.variables[name]) for name in sorted(used & site.variables.keys())
        }
        return replace(site, variables=variables, symlinks=self._symlinks)

    def _read(self, path: str) -> tuple[str, str] | None:
        if path not in self._texts:
            file = self._files.get(path) or self._find(path)
            self._texts[path] = (file.path, peek_text(file.location)) if file else None
        return self._texts[path]

    def _find(self, path: str) -> ProjectFile | None:
        if path.startswith(("../", "/")) or "\0" in path or not os.path.isfile(self._root / path):
            return None
        real = inside(self._root, path)
        found = (self._files.get(real) or self._admit(real)) if real else Reason.LINK_OUTSIDE
        if isinstance(found, str):
            raise Unexpandable(f"is left out: {found}")
        if found.path not in self._files:
            self._files[found.path] = found
            self._added.add(found.path)
        self._symlinks |= {path: found.path} if found.path != path else {}
        return found

    @property
    def files(self) -> list[ProjectFile]:
        return sorted(self._files.values(), key=lambda file: file.path)

    @property
    def included(self) -> list[str]:
        return sorted({file[0] for file in self._texts.values() if file})

    def still_left_out(self, omissions: list[Omission]) -> list[Omission]:
        return [omission for omission in omissions if omission.path not in self._added]

    @property
    def notes(self) -> list[str]:
        faults = list(dict.fromkeys(self._unexpanded))
        more = [f"{len(faults) - LISTED_FAULTS:,} more includes were not expanded."] * (
            len(faults) > LISTED_FAULTS
        )
        return [
            UNPRINTABLE.sub("\ufffd", f"Not included at {fault}.") for fault in faults[:LISTED_FAULTS]
        ] + more


def _masked(name: str, value: str) -> str:
    """With its name, which may be what shows it to be a secret."""
    from sourcebook_indexer.base.secrets import mask_secrets

    masked = mask_secrets(f"{name.rpartition('.')[2]}: {value}".encode(errors="replace")).decode()
    return masked.partition(": ")[2][:MAX_VALUE_CHARACTERS]
