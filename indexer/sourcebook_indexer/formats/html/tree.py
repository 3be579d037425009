"""Parses HTML into a shallow tree whose elements and texts know their rows.

Beautiful Soup's tree has no rows for text and nests `<li>` in `<li>`; lxml's counts lines only up to 65,535.
The standard library's tokenizer takes longer than all the rest of reading a page.
"""

import html
import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from msgspec import Struct

from sourcebook_indexer.formats.names import word_set

MAX_DEPTH = 100
HEADINGS = word_set("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | word_set(
    """address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure
    footer form header hr html li main nav ol p pre section summary table tbody td tfoot th thead tr ul"""
)

# Whatever is left unfinished runs to the end, so that nothing is scanned twice.
_MARKUP = re.compile(
    r"<(?:(?i:(script|style|textarea)(?=[\s>])(?![^<>]*+(?<=/)>).*?(?:</\1[^>]*+>?|\Z))"
    r"""|(/?)([A-Za-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)(>?)"""
    r"|!--.*?(?:--!?>|\Z)|[!?/][^>]*+>?)",
    re.S,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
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


class TextNode(Struct, gc=False):
    row: int
    text: str


class Element(Struct, gc=False):
    row: int
    name: str
    attributes: dict[str, str]
    children: "list[Element | TextNode]"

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
        parts = (child.text if isinstance(child, TextNode) else child.text() for child in self.children)
        return "\n" if self.name == "br" else "".join(parts)


def parse_html(source: str, row: int = 0) -> Element:
    path = [root := Element(row, "", {}, [])]  # the open elements
    position = 0
    for markup in _MARKUP.finditer(source):
        start, end = markup.span()
        if start > position:
            path[-1].children.append(TextNode(row, html.unescape(text := source[position:start])))
            row += text.count("\n")
        position, (closed, name, attributes, is_finished) = end, markup.group(2, 3, 4, 5)
        if name and not is_finished:
            position = start
        elif closed:
            name = name.lower()
            _end(path, HEADINGS if name in HEADINGS else (name,), ())
        elif name:
            _start(path, Element(row, name.lower(), _attributes(attributes), []), attributes)
        row += source.count("\n", start, position)
    if rest := source[position:]:
        path[-1].children.append(TextNode(row, html.unescape(rest)))
    return root


@lru_cache(4096)
def _attributes(written: str) -> dict[str, str]:
    """A page repeats a few of these thousands of times."""
    pairs = _ATTRIBUTE.findall(written)
    return {name.lower(): html.unescape("".join(spellings)) for name, *spellings in pairs}


def _start(path: list[Element], element: Element, attributes: str) -> None:
    name = element.name
    if name in BLOCKS:
        _end(path, ("p",), BLOCKS)
    if name in _IMPLIED_ENDS:
        _end(path, *_IMPLIED_ENDS[name])
    path[-1].children.append(element)
    is_empty = name in _VOID or attributes[-2:] in ("/", " /", '"/', "'/", "\n/")
    if not is_empty and len(path) < MAX_DEPTH:
        path.append(element)


def _end(path: list[Element], names: Collection[str], barriers: Collection[str]) -> None:
    for depth in range(len(path) - 1, 0, -1):
        if path[depth].name in names:
            del path[depth:]
            return
        if path[depth].name in barriers:
            return
