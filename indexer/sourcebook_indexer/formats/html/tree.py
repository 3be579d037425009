"""Parses HTML into a shallow tree whose elements and texts know their rows.

Beautiful Soup's tree has no rows for text and nests `<li>` in `<li>`; lxml's counts lines only up to 65,535.
"""

import html
from collections.abc import Collection, Iterator
from html.parser import HTMLParser

from msgspec import Struct

from sourcebook_indexer.formats.names import word_set

MAX_DEPTH = 100
HEADINGS = word_set("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | word_set(
    """address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure
    footer form header hr html li main nav ol p pre section summary table tbody td tfoot th thead tr ul"""
)

_NOT_TEXT = ("script", "style", "textarea")
_VOID = word_set("area base br col embed hr img input link meta source track wbr")
# A start tag ends an open element of the first set, unless one of the second stands between them.
_IMPLIED_ENDS: dict[str, tuple[Collection[str], Collection[str]]] = {
    "li": ({"li"}, {"ul", "ol"}),
    "dt": ({"dt", "dd"}, {"dl"}),
    "dd": ({"dt", "dd"}, {"dl"}),
    "tr": ({"tr"}, {"table"}),
    "td": ({"td", "th"}, {"table"}),
    "th": ({"td", "th"}, {"table"}),
    "tbody": ({"thead", "tbody", "caption", "colgroup"}, {"table"}),
    **dict.fromkeys(HEADINGS, (HEADINGS, BLOCKS)),
    "a": ({"a"}, {"div", "li", "td"}),
}


class Text(Struct, gc=False):
    row: int
    text: str


class Element(Struct, gc=False):
    row: int
    name: str
    attributes: dict[str, str]
    children: "list[Element | Text]"

    @property
    def classes(self) -> list[str]:
        return self.attributes.get("class", "").lower().split()

    def descendants(self) -> "Iterator[Element]":
        """In the page's order."""
        waiting = self.children[::-1]
        while waiting:
            if type(node := waiting.pop()) is Element:
                yield node
                waiting += node.children[::-1]

    def text(self) -> str:
        parts = (child.text if isinstance(child, Text) else child.text() for child in self.children)
        return "\n" if self.name == "br" else "".join(parts)


def parse_html(source: str, row: int = 0) -> Element:
    parser = _TreeBuilder(row)
    parser.feed(source)
    # What is left is unfinished, and `close` takes quadratic time over that in some Python releases.
    if not parser.rawdata.startswith("<!--"):
        parser.handle_data(html.unescape(parser.rawdata))
    return parser.path[0]


class _TreeBuilder(HTMLParser):
    def __init__(self, first_row: int) -> None:
        super().__init__()
        self._first_row = first_row
        self.path = [Element(first_row, "", {}, [])]
        """The open elements, from the root down."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = self._add(tag, attrs)
        if tag in _NOT_TEXT or (tag not in _VOID and len(self.path) < MAX_DEPTH):
            self.path.append(element)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._end(HEADINGS if tag in HEADINGS else (tag,), ())

    def handle_data(self, data: str) -> None:
        if self.path[-1].name not in _NOT_TEXT:
            self.path[-1].children.append(Text(self._row(), data))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """To a browser `<![word` opens a comment; the inherited method raises for most words."""
        return self.parse_bogus_comment(i)

    def _row(self) -> int:
        return self._first_row + self.getpos()[0] - 1

    def _add(self, name: str, attributes: list[tuple[str, str | None]]) -> Element:
        if name in BLOCKS:
            self._end(("p",), BLOCKS)
        if name in _IMPLIED_ENDS:
            self._end(*_IMPLIED_ENDS[name])
        element = Element(self._row(), name, {key: value or "" for key, value in attributes}, [])
        self.path[-1].children.append(element)
        return element

    def _end(self, names: Collection[str], barriers: Collection[str]) -> None:
        for depth in range(len(self.path) - 1, 0, -1):
            if self.path[depth].name in names:
                del self.path[depth:]
            if depth >= len(self.path) or self.path[depth].name in barriers:
                return
