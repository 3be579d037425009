"""Brings the files that pages include into the project, and keeps the site's variables that pages use."""

from codecs import BOM_BE, BOM_LE
from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from sourcebook_indexer.formats.excerpts import Unexpandable
from sourcebook_indexer.formats.include_syntax import may_include
from sourcebook_indexer.formats.includes import Expander, own_rows, page_budget
from sourcebook_indexer.formats.pages import markup_of_page, may_have_markup, variables_in
from sourcebook_indexer.formats.site import Site
from sourcebook_indexer.project.model import Omission, ProjectFile, Reason, Role
from sourcebook_indexer.project.reading import peek, peek_text
from sourcebook_indexer.project.tree import Tree

MAX_VALUE_CHARACTERS = 500


class Inclusions:
    """It follows includes just as the build will, so that the build finds the same files."""

    def __init__(
        self, tree: Tree, files: list[ProjectFile], admit: Callable[[str], ProjectFile | str]
    ) -> None:
        self._tree, self._admit = tree, admit
        self._files = {file.path: file for file in files}
        self._symlinks: dict[str, str] = {}
        self._refusals: dict[str, str] = {}
        self._read = cache(self._text)
        self._is_file = cache(self._leads_to_a_file)
        self._texts: dict[str, str] = {}
        self._may_nest = cache(
            lambda path: bool((file := self._read(path)) and may_include(file[1].encode()))
        )

    def follow(self, site: Site) -> Site:
        used, including = {"idprefix", "idseparator"}, []
        for file in list(self._files.values()):
            if file.role is Role.DOCUMENT and may_have_markup(file.path):
                # UTF-16 hides its signs until it is decoded.
                has_signs = may_include(data := peek(file.location)) or data.startswith((BOM_LE, BOM_BE))
                if has_signs or site.variables:
                    text = peek_text(file.location)
                    markup = markup_of_page(file.path, text, site)
                    used |= variables_in(text, markup) if site.variables else set()
                    including += [(file.path, text, markup)] * has_signs
        for path, text, markup in including:
            expander = Expander(path, site, self._read, page_budget(len(including)))
            # Expanding is slow, and most includes name files that are in the project anyway.
            if not all(map(self._is_settled, expander.possible_paths(text, markup))):
                expander.expand(own_rows(text), markup)
        for markup in {markup for _, _, markup in including} if site.variables else ():
            used.update(*(variables_in(text, markup) for text in self._texts.values()))
        variables = {
            name: _masked(name, site.variables[name]) for name in sorted(used & site.variables.keys())
        }
        return replace(site, variables=variables, symlinks=self._symlinks, refusals=self._refusals)

    def _leads_to_a_file(self, path: str) -> bool:
        """Or may do so, through a link that leads outside."""
        if path.startswith(("../", "/")):
            return False
        return (real := self._tree.resolve(path)) is None or self._tree.is_file(real)

    def _is_settled(self, paths: list[str]) -> bool:
        path = next((path for path in paths if path in self._files or self._is_file(path)), None)
        return path is None or (path in self._files and not self._may_nest(path))

    def _text(self, path: str) -> tuple[str, str] | None:
        if path not in self._files and not self._is_file(path):
            return None
        real = path if path in self._files else self._tree.resolve(path)
        file = (self._files.get(real) or self._admit(real)) if real else Reason.LINK_OUTSIDE
        if isinstance(file, str):
            self._refusals[path] = file
            raise Unexpandable(file)
        self._files[file.path], self._texts[file.path] = file, peek_text(file.location)
        self._symlinks |= {path: file.path} if file.path != path else {}
        return file.path, self._texts[file.path]

    @property
    def files(self) -> list[ProjectFile]:
        return sorted(self._files.values(), key=lambda file: file.path)

    @property
    def included(self) -> list[str]:
        return sorted(self._texts)

    def still_left_out(self, omissions: list[Omission]) -> list[Omission]:
        return [omission for omission in omissions if omission.path not in self._texts]


def _masked(name: str, value: str) -> str:
    """With its name, which may be what shows it to be a secret."""
    from sourcebook_indexer.base.secrets import mask_secrets

    masked = mask_secrets(f"{name.rpartition('.')[2]}: {value}".encode(errors="replace")).decode()
    return masked.partition(": ")[2][:MAX_VALUE_CHARACTERS]
