"""Turns HTML elements into blocks, whose text is Markdown."""

import re
import textwrap
from collections.abc import Callable

from sourcebook_indexer.formats import commonmark
from sourcebook_indexer.formats.blocks import (
    ADMONITIONS,
    CLOSE,
    MAX_NESTING,
    Block,
    Caption,
    Code,
    Description,
    Heading,
    Item,
    Label,
    Ornament,
    Paragraph,
    Quote,
    Table,
)
from sourcebook_indexer.formats.html.article import is_navigation
from sourcebook_indexer.formats.html.tree import BLOCKS, HEADINGS, Element, TextNode, parse_html
from sourcebook_indexer.formats.names import defined_names

_STRUCTURE = HEADINGS | {"pre", "table"}
_ROW_GROUPS = ("thead", "tbody", "tfoot", "tr")
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~"}
_LANGUAGE = re.compile(r"(?:language|lang|highlight(?:-source)?)-(?!default)([\w+#-]+)")


def scan_article(article: Element) -> list[Block]:
    return _Scanner(commonmark.escape).scan(article)


def scan_fragment(source: str, row: int) -> list[Block]:
    """For HTML within Markdown, where the text may be Markdown too."""
    return _Scanner(lambda text: text.replace("<", "&lt;")).scan(parse_html(source, row))


class _Scanner:
    def __init__(self, escape: Callable[[str], str]) -> None:
        self._escape = escape
        self._blocks: list[Block] = []
        self._words: list[str] = []
        self._labels_after_words: list[Label] = []
        self._row = 0
        self._nesting = 0
        self._language = ""

    def scan(self, element: Element) -> list[Block]:
        self._read_children(element)
        return self._blocks

    def _read_children(self, parent: Element) -> None:
        for child in parent.children:
            if isinstance(child, TextNode):
                self._add_words(child.row + child.text[: -len(child.text.lstrip())].count("\n"), child)
            elif is_navigation(child):
                continue
            elif child.name in BLOCKS or any(inner.name in BLOCKS for inner in child.descendants()):
                self._end_paragraph()
                self._read_block(child, parent)
            else:
                self._labels_after_words += _labels(child, *child.descendants())
                self._add_words(child.row, child)
        self._end_paragraph()

    def _add_words(self, row: int, node: Element | TextNode) -> None:
        words = self._inline(node)
        if not self._words:
            self._row = row
        if words.strip():
            self._place_labels()
        if self._words or words.strip():
            self._words.append(words)

    def _end_paragraph(self) -> None:
        if text := commonmark.one_paragraph("".join(self._words)):
            self._blocks.append(Paragraph(self._row, text))
        self._words.clear()
        # Where `</p>` is left out, the next heading's anchor stands at the end of this paragraph.
        self._place_labels()

    def _place_labels(self) -> None:
        self._blocks += self._labels_after_words
        self._labels_after_words.clear()

    def _read_block(self, element: Element, parent: Element) -> None:
        name, row = element.name, element.row
        titles_admonition = _titles_admonition(element, parent)
        if name in HEADINGS and not titles_admonition:
            self._read_heading(element, parent)
            return
        if name != "dl":
            self._blocks += _labels(element)
        if name == "pre":
            self._read_code(element)
        elif name == "table" and _holds_data(element):
            self._read_table(element)
        elif name == "dl":
            self._read_definitions(element)
        elif name in ("summary", "figcaption", "dt") or titles_admonition:
            caption = self._line(element)
            if not titles_admonition or caption.lower() not in ADMONITIONS:
                self._blocks.append(Caption(row, caption, is_term=name == "dt"))
        elif name == "hr":
            self._blocks.append(Ornament(row))
        else:
            self._read_container(element, _opener(element, parent))

    def _read_container(self, element: Element, opener: Item | Quote | None) -> None:
        outer_language = self._language
        self._language = _language(element) or outer_language
        if opener and self._nesting < MAX_NESTING:
            self._blocks.append(opener)
            self._nesting += 1
            self._read_children(element)
            self._nesting -= 1
            self._blocks.append(CLOSE)
        else:
            self._read_children(element)
        self._language = outer_language

    def _read_heading(self, heading: Element, parent: Element) -> None:
        # Sphinx and DocBook put the id on the section around the heading, or on a link just above it.
        above = self._blocks[-1].anchor if self._blocks and isinstance(self._blocks[-1], Label) else ""
        inside = [anchor for element in heading.descendants() if (anchor := _anchor(element))]
        around = _anchor(parent) if above and "section" in (parent.name, *parent.classes) else ""
        anchor = _anchor(heading) or next(iter(inside), around or above)
        self._blocks += [Label(heading.row, other) for other in inside if other != anchor]
        self._blocks.append(Heading(heading.row, int(heading.name[1]), self._line(heading), anchor))

    def _read_code(self, pre: Element) -> None:
        inner = [child for child in pre.children if isinstance(child, Element) and child.name == "code"]
        language = next(filter(None, map(_language, [*inner, pre])), self._language)
        code = _visible_text(pre)
        row = pre.row + len(code) - len(code.lstrip("\n"))
        self._blocks.append(Code(row, textwrap.dedent(code).strip("\n").rstrip(), language))

    def _read_table(self, table: Element) -> None:
        inside = list(table.descendants())
        self._blocks += _labels(*inside)
        self._blocks += [Caption(each.row, self._line(each)) for each in inside if each.name == "caption"]
        rows = [each for each in inside if each.name == "tr" and _cells(each)]
        cells = [[self._line(cell) for cell in _cells(row)] for row in rows]
        has_header = bool(rows) and all(cell.name == "th" for cell in _cells(rows[0]))
        self._blocks.append(Table(table.row, cells, has_header, [row.row for row in rows]))

    def _read_definitions(self, definitions: Element) -> None:
        """A term with an id, as Sphinx gives every function and option, is an entry of its own."""
        is_in_entry = False
        for child in definitions.children:
            if isinstance(child, TextNode):
                self._add_words(child.row, child)
                self._end_paragraph()
            elif child.name == "dt" and (entry := self._entry(child)):
                self._blocks += [CLOSE, entry] if is_in_entry else [entry]
                is_in_entry = True
            else:
                self._read_block(child, definitions)
        self._blocks += [CLOSE] * is_in_entry

    def _entry(self, term: Element) -> Description | None:
        anchors = list(filter(None, map(_anchor, [term, *term.descendants()])))
        signature = " ".join(_visible_text(term).split()).removesuffix("[source]")
        if not anchors or not signature:
            return None
        names = anchors[:1] if "py" in term.classes else defined_names(self._line(term), signature)
        return Description(
            term.row, [signature], names, anchors, [f"py:{anchors[0]}"] * ("py" in term.classes)
        )

    def _line(self, element: Element) -> str:
        return " ".join("".join(map(self._inline, element.children)).split())

    def _inline(self, node: Element | TextNode) -> str:
        if isinstance(node, TextNode):
            return self._escape(node.text)
        name, attributes = node.name, node.attributes
        if is_navigation(node):
            return ""
        if name in ("code", "kbd", "tt", "samp"):
            return commonmark.code_span(_visible_text(node))
        if name == "img":
            return commonmark.image(commonmark.escape(attributes.get("alt", "")), attributes.get("src", ""))
        inner = "".join(map(self._inline, node.children))
        if name == "a" and inner.strip():
            return commonmark.link(inner, attributes.get("href", ""))
        if name in _EMPHASIS and "*" not in inner:
            return commonmark.emphasised(inner, _EMPHASIS[name])
        return f" {inner} " if name in BLOCKS or name == "br" else inner


def _labels(*elements: Element) -> list[Label]:
    return [Label(element.row, anchor) for element in elements if (anchor := _anchor(element))]


def _anchor(element: Element) -> str:
    return element.attributes.get("id") or (element.attributes.get("name", "") if element.name == "a" else "")


def _language(element: Element) -> str:
    named = _LANGUAGE.search(element.attributes.get("class", ""))
    return commonmark.language_name(named[1] if named else element.attributes.get("data-lang", ""))


def _holds_data(table: Element) -> bool:
    """False for a table that lays out a page, or has something outside its cells."""
    return all(inner.name not in _STRUCTURE for inner in table.descendants()) and _holds_only_cells(table)


def _holds_only_cells(parent: Element) -> bool:
    allowed = ("td", "th") if parent.name == "tr" else ("caption", "colgroup", "col")
    return all(
        not child.text.strip()
        if isinstance(child, TextNode)
        else child.name in allowed or (child.name in _ROW_GROUPS and _holds_only_cells(child))
        for child in parent.children
    )


def _cells(row: Element) -> list[Element]:
    return [child for child in row.children if isinstance(child, Element)]


def _visible_text(node: Element | TextNode) -> str:
    if isinstance(node, TextNode):
        return node.text
    if node.name == "br":
        return "\n"
    return "" if is_navigation(node) else "".join(map(_visible_text, node.children))


def _opener(element: Element, parent: Element) -> Item | Quote | None:
    if element.name == "li":
        return Item(element.row, "1." if parent.name == "ol" else "-")
    kind = _admonition(element)
    return Quote(element.row, kind) if kind or element.name == "blockquote" else None


def _admonition(element: Element) -> str:
    if element.name not in ("div", "aside", "blockquote"):
        return ""
    kinds = [kind for name in element.classes if (kind := name.rpartition("-")[2]) in ADMONITIONS]
    return max(kinds, key=lambda kind: ADMONITIONS[kind] != "NOTE", default="")


def _titles_admonition(element: Element, parent: Element) -> bool:
    """DocBook writes such a title as a heading, though the section goes on after the admonition."""
    classes = element.classes
    return "admonition-title" in classes or ("title" in classes and bool(_admonition(parent)))
