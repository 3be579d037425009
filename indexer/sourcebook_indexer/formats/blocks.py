"""What every scanner produces: a page as a flat list of blocks, whose text keeps its inline markup.

`outline` turns blocks into searchable sections and `rendition` turns them into Markdown, so each
format is scanned by one piece of code.
"""

from typing import Protocol

from msgspec import Struct

from sourcebook_indexer.formats.document import Link

MAX_NESTING = 24
"""Deeper quotes, lists and directives are read as flat text, which keeps the scanners linear."""


class Heading(Struct, gc=False):
    row: int
    level: int
    text: str
    anchor: str = ""
    """Set when the source spells it out; otherwise it is made from the text."""


class Entry(Struct, gc=False):
    """The start of the entry for an option, setting or function. It lasts until its `Close`."""

    row: int
    signatures: list[str]
    names: list[str]
    anchors: list[str]


class Label(Struct, gc=False):
    """An anchor for the heading that comes next, or else for the section it stands in."""

    row: int
    anchor: str
    defines: str = ""
    stays: bool = False
    """True when it belongs to the section it stands in, whatever comes next."""


class Paragraph(Struct, gc=False):
    row: int
    text: str


class Caption(Struct, gc=False):
    """A line that names what follows it: a tab's label, a listing's title, a term."""

    row: int
    text: str
    is_term: bool = False


class Code(Struct, gc=False):
    row: int
    text: str
    language: str = ""


class Table(Struct, gc=False):
    row: int
    cells: list[list[str]]
    has_header: bool = True
    rows: list[int] = []
    """The row of each list of cells, where the scanner knows it."""


class Ornament(Struct, gc=False):
    """What is shown but not searched: a rule, a picture, the name of an included file."""

    row: int
    markdown: str = "***"


class Quote(Struct, gc=False):
    """A quotation, or an admonition such as a note or a warning. It lasts until its `Close`."""

    row: int
    admonition: str = ""


class Item(Struct, gc=False):
    """An item of a list. It lasts until its `Close`."""

    row: int
    marker: str = "-"
    term: str = ""
    """The code that opens the item, when the rest describes it."""


class Close(Struct, gc=False):
    pass


CLOSE = Close()
Leaf = Heading | Entry | Paragraph | Caption | Code | Table | Ornament
Block = Leaf | Label | Quote | Item | Close


ADMONITIONS = {
    **dict.fromkeys(("note", "info", "information", "seealso", "abstract", "summary", "todo"), "NOTE"),
    **dict.fromkeys(("admonition", "callout", "notice", "alert", "aside", "question", "faq"), "NOTE"),
    **dict.fromkeys(("tip", "hint", "success", "check"), "TIP"),
    **dict.fromkeys(("important", "attention"), "IMPORTANT"),
    **dict.fromkeys(("warning", "warn", "deprecated"), "WARNING"),
    **dict.fromkeys(("caution", "danger", "error", "failure", "bug"), "CAUTION"),
}
"""What formats call their admonitions, and the nearest of GitHub's five."""


class Inline(Protocol):
    """A format's markup within a paragraph."""

    links: list[Link]
    """Those that `plain` has met."""

    def plain(self, text: str) -> str: ...

    def markdown(self, text: str) -> str: ...


class Metadata(Struct):
    title: str = ""
    summary: str = ""
    category: str = ""
    tags: list[str] = []
    slug: str = ""


class Page(Struct):
    blocks: list[Block]
    inline: Inline
    metadata: Metadata
    first_row: int = 0
    """The row after any front matter."""
