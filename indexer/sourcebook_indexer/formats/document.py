"""What every format is read into.

A *row* is a 0-based index into `Document.text.split("\\n")`. A *line* is a 1-based line of the real
file. They differ by one when the text is the file verbatim; otherwise `Document.lines` maps them.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from sourcebook_indexer.formats.blocks import Block, Declarations, Link, Metadata, Stub

Markup = Literal["markdown", "mdx", "rst", "asciidoc", "yaml", "plain", "other"]
"""`other` is a markup that is only skimmed, such as Org. Its blocks hold Markdown."""
DocumentKind = Literal["page", "config", "api"]


class Section(msgspec.Struct, array_like=True, kw_only=True):
    """The rows from one heading or definition up to the next, at whatever level."""

    heading: str
    """Without markup; empty for what comes before the first heading."""
    anchor: str
    """Unique in the document, and the published page's own where that is known; empty with the heading."""
    level: int
    """From 1. The sections that follow with a higher level are this one's subsections."""
    row: int
    blocks: list[Block] = []
    prose: str = ""
    """The words a reader sees, without the heading, markup or code blocks. Inline code stays."""
    code: str = ""
    """The contents of its code blocks."""
    defines: list[str] = []
    """The options, settings or functions whose own entry this is, as a user would write them."""
    aliases: list[str] = []
    """Other anchors and labels that lead here."""
    targets: list[str] = []
    """What cross-references may call it, each with its domain: `py:str.split`, `label:intro`."""


class Origin(NamedTuple):
    """A run of rows that an include brought in, and the line at which it starts in its own file."""

    row: int
    end: int
    path: str
    line: int


class Unexpanded(NamedTuple):
    """An include that was left as it is, and the file and line that hold it."""

    path: str
    line: int
    target: str
    reason: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.target} {self.reason}"


class Document(msgspec.Struct, kw_only=True):
    path: str
    id: str = ""
    """Given once every file is known, since ids may collide."""
    kind: DocumentKind = "page"
    title: str
    summary: str = ""
    category: str = ""
    tags: list[str] = []
    slug: str = ""
    """The published address, when front matter moves the page."""
    markup: Markup
    """The language of `text`."""
    text: str
    """What a reader gets: the file verbatim, or Markdown made from a file that is not fit to read."""
    lines: list[int] = []
    """The line of each row, never decreasing; empty when `text` is the whole file verbatim."""
    origins: list[Origin] = []
    """In `lines`, such rows all have the line of their include."""
    sections: list[Section]
    """At least one, in order; the first is at row 0 or after front matter."""
    links: list[Link] = []
    unexpanded: list[Unexpanded] = []
    groups: list[str] = []
    """The titles above it in the manual's navigation, outermost first."""
    position: int = 0
    """In the order in which the manual is read."""
    metadata: Metadata = msgspec.field(default_factory=Metadata)
    """As the page has it. The build may give it another title, category or slug."""
    declarations: Declarations = msgspec.field(default_factory=Declarations)
    digest: str = ""
    """Of all that it was read from, by which the next build knows that it need not read that again."""
    consulted: list[str] = []
    """The paths at which its includes were looked for."""
    unfilled: "Document | None" = None
    """The page as it was before its stubs were filled."""

    def line(self, row: int) -> int:
        return self.lines[row] if self.lines else row + 1

    def origin(self, row: int) -> tuple[str, int] | None:
        return origin_of(self.origins, row)

    @property
    def stubs(self) -> list[Stub]:
        return [block for section in self.sections for block in section.blocks if type(block) is Stub]


def origin_of(origins: Sequence[Origin], row: int) -> tuple[str, int] | None:
    """The file and line of an included row."""
    after = bisect_right(origins, row, key=lambda origin: origin.row)
    run = origins[after - 1] if after else None
    return (run.path, run.line + row - run.row) if run and row < run.end else None


def origins_of(rows: Sequence[tuple[str, int] | None]) -> list[Origin]:
    runs: list[Origin] = []
    for row, origin in enumerate(rows):
        if origin and origin_of(runs[-1:], row - 1) == (origin[0], origin[1] - 1):
            runs[-1] = runs[-1]._replace(end=row + 1)
        elif origin:
            runs.append(Origin(row, row + 1, *origin))
    return runs


class Splice(NamedTuple):
    """Rows that take the place of those from `start` up to `end`."""

    start: int
    end: int
    rows: list[str]


def has_only_carriage_returns(text: str) -> bool:
    """Such a file has many rows, as its author sees it, all on the one line that every tool counts."""
    return "\n" not in text and "\r" in text


def on_first_line(document: Document) -> Document:
    return msgspec.structs.replace(document, lines=[1] * (document.text.count("\n") + 1))
