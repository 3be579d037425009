"""What every scanner produces: a page as a flat list of blocks, whose text keeps its inline markup.

`outline` gathers them into sections, which a bundle stores. Snippets, stubs and the Help page use them, so
each format is scanned once, by one piece of code.
"""

import re

from msgspec import Struct

from sourcebook_indexer.formats.commonmark import is_internal

MAX_NESTING = 24
"""Deeper quotes, lists and directives are read as flat text, which keeps the scanners linear."""


class _Block(Struct, gc=False, array_like=True, tag=True):
    pass


class Heading(_Block):
    row: int
    level: int
    text: str
    anchor: str = ""
    """Set when the source spells it out; otherwise it is made from the text."""


class Description(_Block):
    """The start of the entry for an option, setting or function. It lasts until its `Close`."""

    row: int
    signatures: list[str]
    names: list[str]
    anchors: list[str]
    targets: list[str] = []
    """As `Section.targets`."""


class Label(_Block):
    """An anchor for the heading that comes next, or else for the section it stands in."""

    row: int
    anchor: str
    defines: str = ""
    stays: bool = False
    """True when it belongs to the section it stands in, whatever comes next."""
    target: str = ""
    """What cross-references call it, if not `label:` and its anchor."""


class Paragraph(_Block):
    row: int
    text: str


class Caption(_Block):
    """A line that names what follows it: a tab's label, a listing's title, a term."""

    row: int
    text: str
    is_term: bool = False


class Code(_Block):
    row: int
    text: str
    language: str = ""
    end: int = 0
    """The row after it, where markup makes it longer than its text."""


class Table(_Block):
    row: int
    cells: list[list[str]]
    has_header: bool = True
    rows: list[int] = []
    """The row of each list of cells, where the scanner knows it."""
    end: int = 0


class Ornament(_Block):
    """What is shown but not searched: a rule, a picture, a row of badges."""

    row: int
    markdown: str = "***"


class Quote(_Block):
    """A quotation, or an admonition such as a note or a warning. It lasts until its `Close`."""

    row: int
    admonition: str = ""


class Item(_Block):
    """An item of a list. It lasts until its `Close`."""

    row: int
    marker: str = "-"
    term: str = ""
    """The code that opens the item, when the rest describes it."""


class Scope(_Block):
    """The module, class and program that the cross-references from here on are made in."""

    row: int
    module: str = ""
    owner: str = ""
    program: str = ""


class Stub(_Block):
    """Stands for what autodoc, mkdocstrings or Docusaurus would write. Its content starts at `body`."""

    row: int
    body: int
    end: int
    kind: str
    """The directive, such as `autoclass`; `mkdocstrings`, whose YAML is the option with no name; or
    `DocCardList`."""
    name: str
    signature: str = ""
    options: dict[str, str] = {}
    indent: str = ""
    module: str = ""
    owner: str = ""
    level: int = 0
    """That of the heading that mkdocstrings would write."""


class Include(_Block):
    """Stands for another file's text."""

    row: int
    end: int
    form: str
    """The directive or syntax, which says what the target and the options mean."""
    target: str
    options: dict[str, str] = {}


class Toctree(_Block):
    """Sphinx's list of the pages below this one."""

    row: int
    entries: list[str]
    options: dict[str, str]


class Close(_Block):
    pass


CLOSE = Close()
Leaf = Heading | Description | Paragraph | Caption | Code | Table | Ornament | Include
Block = Leaf | Label | Scope | Stub | Toctree | Quote | Item | Close


ADMONITIONS = {
    **dict.fromkeys(("note", "info", "information", "seealso", "abstract", "summary", "todo"), "NOTE"),
    **dict.fromkeys(("admonition", "callout", "notice", "alert", "aside", "question", "faq"), "NOTE"),
    **dict.fromkeys(("tip", "hint", "success", "check"), "TIP"),
    **dict.fromkeys(("important", "attention"), "IMPORTANT"),
    **dict.fromkeys(("warning", "warn", "deprecated"), "WARNING"),
    **dict.fromkeys(("caution", "danger", "error", "failure", "bug"), "CAUTION"),
}
"""What formats call their admonitions, and the nearest of GitHub's five."""


class Link(Struct, gc=False, array_like=True):
    """A link to somewhere in the same project."""

    text: str
    target: str
    """As written: a relative or rooted path with any `#anchor`. Or what `Inline.reference` returns."""
    row: int
    id: str = ""
    """The document that it leads to; empty if there is none."""
    anchor: str | None = None
    """Empty for that document's top; None if the document lacks the anchor that the link names."""


class Declarations(Struct):
    """What a page declares in one place, and its inline markup uses in another."""

    targets: dict[str, str] = {}
    """The address that each name of a link stands for."""
    variables: dict[str, str] = {}
    closed_tags: list[str] = []


class Inline:
    """A format's markup within a paragraph."""

    def __init__(self, declarations: Declarations | None = None) -> None:
        self.declarations = declarations or Declarations()
        self.scope = Scope(0)
        self.links: list[Link] = []
        self._text, self._row, self._counted = "", 0, 0

    def plain(self, text: str) -> str:
        raise NotImplementedError

    def markdown(self, text: str) -> str:
        raise NotImplementedError

    def words(self, text: str, row: int) -> str:
        """As `plain`, for text that starts at `row`, so that the links that it meets know their rows."""
        self._text, self._row, self._counted = text, row, 0
        return self.plain(text)

    def add_link(self, found: re.Match[str], words: str, target: str) -> None:
        if is_internal(target):
            if found.string is self._text:
                self._row += self._text.count("\n", self._counted, found.start())
                self._counted = found.start()
            self.links.append(Link(words, target, self._row))

    def reference(self, role: str, name: str) -> str:
        """The target of a cross-reference, which names a thing and not a page."""
        scope = self.scope
        return f"ref:{role}/{scope.module}/{scope.program if role == 'option' else scope.owner}/{name}"


class Metadata(Struct):
    title: str = ""
    summary: str = ""
    category: str = ""
    tags: list[str] = []
    slug: str = ""
    id: str = ""
    """What Docusaurus calls the page."""
    position: float | None = None
    """Among the pages of its folder."""
    heading: str = ""
    """The first, or else the file's name: the title, where none is given."""


class Page(Struct):
    blocks: list[Block]
    inline: Inline
    metadata: Metadata
    first_row: int = 0
    """The row after any front matter."""
