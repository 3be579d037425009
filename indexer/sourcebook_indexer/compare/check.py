"""Finds what has gone stale in a project's pages. What it cannot know, it passes over."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sourcebook_indexer.compare.citations import Citations
from sourcebook_indexer.compare.links import Destinations
from sourcebook_indexer.compare.releases import is_migration_guide
from sourcebook_indexer.formats.blocks import Heading, Link, Ornament, Paragraph, Table, Toctree
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.includes import MISSING
from sourcebook_indexer.formats.references import PYTHON_ROLES
from sourcebook_indexer.search.priors import is_history
from sourcebook_indexer.symbols.names import steps

CODE_SPAN = re.compile(
    r"(?<![`:}])(`{1,2})~?((?:[A-Za-z_]\w*+(?:\.|::|#))++[A-Za-z_]\w*+)(\([^`\n]*\))?\1(?!`)"
)
LOOKS_LIKE_MEMBER = re.compile(
    r"(?:^[A-Z]\w*[a-z]\w*|\.\w+)(?:\.|::|#)\w{5,}$|[.:#](?:\w*[a-z\d]_[a-z]|[A-Z][a-z])\w*$"
)
"""Unlike a file's name, a host's or a setting's."""
ABOUT_THE_PAST = re.compile(
    r"(?i)\b(?:removed|deprecated|renamed|formerly|previously|no longer|replaced|old|legacy)\b"
)
PROPOSAL = re.compile(r"(?i)(?:^|[/_-])(?:[a-z]ep|rfc|adr|proposal|design|decision|plan)s?/")
"""Its code spans name what may never be written."""
PICTURE = re.compile(r"`[^`]*`|!\[[^\[\]]*\]\(([^()\s<]+)")
BROKEN_INCLUDE = (MISSING, "has no ", "does not define", "includes itself")


class Problem(NamedTuple):
    path: str
    line: int
    kind: str
    """`link`, `anchor`, `include`, `stub`, `name` or `setting`."""
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"

    @classmethod
    def at(cls, page: Document, row: int, kind: str, message: str) -> "Problem":
        return cls(*(page.origin(row) or (page.path, page.line(row))), kind, message)


def current_pages(documents: Sequence[Document]) -> list[Document]:
    """A changelog or a migration guide is right to name what is gone."""
    pages = (each for each in documents if each.kind == "page")
    return [each for each in pages if not is_history(each) and not is_migration_guide(each)]


def page_problems(page: Document, destinations: Destinations, citations: Citations) -> Iterator[Problem]:
    for include in page.unexpanded:
        if include.reason.startswith(BROKEN_INCLUDE) and not destinations.is_made(page.path, include.target):
            yield Problem(include.path, include.line, "include", f"include {include.target} {include.reason}")
    for stub in page.stubs:
        if stub.kind != "DocCardList" and citations.is_missing(
            steps(stub.name), _scopes(stub.module, stub.owner)
        ):
            yield Problem.at(page, stub.row, "stub", f"unfilled stub: the code has no {stub.name}")
    # What stubs brought in is the code's, and has no line in the page.
    as_written = page.unfilled or page
    own = {link.target for link in as_written.links}
    for link in (*(each for each in page.links if each.target in own), *_other_links(page)):
        role, *scope, name = link.target[4:].split("/", 3) if link.target.startswith("ref:") else ("", "")
        if role.rpartition(":")[2] in (*PYTHON_ROLES, "autoref"):
            if not link.id and citations.is_missing(steps(name.lstrip(".")), _scopes(*scope)):
                yield Problem.at(page, link.row, "name", f"the code has no {name}")
        elif fault := destinations.fault(page, link):
            yield Problem.at(page, link.row, *fault)
    for row, text in () if PROPOSAL.search(page.path) else _prose(as_written):
        for found in () if ABOUT_THE_PAST.search(text) else CODE_SPAN.finditer(text):
            if (found[3] or LOOKS_LIKE_MEMBER.search(found[2])) and citations.is_missing(steps(found[2])):
                place = row + text.count("\n", 0, found.start())
                yield Problem.at(as_written, place, "name", f"the code has no {found[2]}")


def _scopes(module: str, owner: str) -> list[tuple[str, ...]]:
    return [steps(each) for each in (module, f"{module}.{owner}".strip(".")) if each]


def _prose(page: Document) -> Iterator[tuple[int, str]]:
    stubs = {stub.row for stub in page.stubs}
    for block in (block for section in page.sections for block in section.blocks):
        if isinstance(block, Paragraph | Heading) and block.row not in stubs:
            yield block.row, block.text
        elif isinstance(block, Ornament):
            yield block.row, block.markdown
        elif isinstance(block, Table):
            yield from zip(block.rows, map(" | ".join, block.cells), strict=False)


def _other_links(page: Document) -> Iterator[Link]:
    """Pictures, and the entries of toctrees, which a build has no need to resolve."""
    for row, text in _prose(page):
        for found in PICTURE.finditer(text):
            if found[1]:
                yield Link("", found[1], row + text.count("\n", 0, found.start()))
    for section in page.sections:
        for tree in (block for block in section.blocks if isinstance(block, Toctree)):
            rows = page.text.split("\n")
            for entry in tree.entries:
                row = next((row for row in range(tree.row, len(rows)) if entry in rows[row]), tree.row)
                yield Link("", entry.rpartition("<")[2].rstrip(">"), row)
