"""What every format is read into.

A *row* is a 0-based index into `Document.text.split("\\n")`. A *line* is a 1-based line of the real
file. They differ by one when the text is the file verbatim; otherwise `Document.lines` maps them.
"""

from typing import Literal, NamedTuple

import msgspec

from sourcebook_indexer.formats.blocks import Block, Declarations, Link, Metadata, Stub

Markup = Literal["markdown", "mdx", "rst", "asciidoc", "yaml", "plain"]
Kind = Literal["page", "config", "api"]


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


class Document(msgspec.Struct, kw_only=True):
    path: str
    id: str = ""
    """Given once every file is known, since ids may collide."""
    kind: Kind = "page"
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
    sections: list[Section]
    """At least one, in order; the first is at row 0 or after front matter."""
    links: list[Link] = []
    metadata: Metadata = msgspec.field(default_factory=Metadata)
    """As the page has it. The build may give it another title, category or slug."""
    declarations: Declarations = msgspec.field(default_factory=Declarations)
    digest: str = ""
    """Of all that it was read from, by which the next build knows that it need not read that again."""
    unfilled: "Document | None" = None
    """The page as it was before its stubs were filled."""

    def line(self, row: int) -> int:
        return self.lines[row] if self.lines else row + 1

    @property
    def stubs(self) -> list[Stub]:
        return [block for section in self.sections for block in section.blocks if type(block) is Stub]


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
