"""Parses HTML into a shallow tree whose elements know their rows.

`html.parser`, which Beautiful Soup also uses, takes quadratic time over unclosed tags and comments
in Python releases that we support.
"""

import html
import re
from collections.abc import Iterator

from msgspec import Struct

from sourcebook_indexer.formats.names import word_set

MAX_DEPTH = 100

_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<[!?][^>]*+>?"
    r"|<(?P<raw>script|style|textarea)\b.*?(?:</(?P=raw)\s*+>|\Z)"
    r"""|<(?P<closing>/?)(?P<name>[a-z][^\s/<>]*+)(?P<attributes>(?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)>""",
    re.S | re.I,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_VOID = word_set("area base br col embed hr img input link meta source track wbr")
_HEADINGS = frozenset(f"h{level}" for level in range(1, 7))
# A start tag ends an open element of the first set, unless one of the second stands between them.
_IMPLIED_ENDS = {
    "li": ({"li"}, {"ul", "ol"}),
    "dt": ({"dt", "dd"}, {"dl"}),
    "dd": ({"dt", "dd"}, {"dl"}),
    "tr": ({"tr"}, {"table"}),
    "td": ({"td", "th"}, {"table"}),
    "th": ({"td", "th"}, {"table"}),
    "tbody": ({"thead", "tbody", "caption", "colgroup"}, {"table"}),
    "p": ({"p"}, {"div", "li", "dd", "td", "blockquote"}),
    "a": ({"a"}, {"div", "li", "td"}),
    "body": ({"head"}, set()),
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
    path = [Element(row, "", {}, [])]
    position = 0
    for markup in _MARKUP.finditer(source):
        if between := source[position : markup.start()]:
            path[-1].children.append(Text(row, html.unescape(between)))
            row += between.count("\n")
        if name := (markup["name"] or "").lower():
            if markup["closing"]:
                _end(path, _HEADINGS if name in _HEADINGS else {name}, set())
            else:
                _start(
                    path, Element(row, name, _attributes(markup["attributes"]), []), markup[0].endswith("/>")
                )
        row += markup[0].count("\n")
        position = markup.end()
    path[-1].children.append(Text(row, html.unescape(source[position:])))
    return path[0]


def _attributes(source: str) -> dict[str, str]:
    return {name.lower(): html.unescape("".join(value)) for name, *value in _ATTRIBUTE.findall(source)}


def _start(path: list[Element], element: Element, is_empty: bool) -> None:
    if element.name in _IMPLIED_ENDS:
        _end(path, *_IMPLIED_ENDS[element.name])
    path[-1].children.append(element)
    if not is_empty and element.name not in _VOID and len(path) < MAX_DEPTH:
        path.append(element)


def _end(path: list[Element], names: set[str] | frozenset[str], barriers: set[str]) -> None:
    for depth in range(len(path) - 1, 0, -1):
        if path[depth].name in names:
            del path[depth:]
        if depth >= len(path) or path[depth].name in barriers:
            return
