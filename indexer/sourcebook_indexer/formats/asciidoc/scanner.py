"""Scans AsciiDoc line by line."""

import re
import textwrap

from sourcebook_indexer.formats.asciidoc.inline import AsciidocInline
from sourcebook_indexer.formats.blocks import (
    ADMONITIONS,
    CLOSE,
    MAX_NESTING,
    Block,
    Caption,
    Code,
    Heading,
    Item,
    Label,
    Ornament,
    Page,
    Paragraph,
    Quote,
    Table,
)
from sourcebook_indexer.formats.commonmark import language_name
from sourcebook_indexer.formats.front_matter import metadata_from, read_front_matter

MAX_ATTRIBUTE_CHARACTERS = 200

_TITLE = re.compile(r"(={1,6}+|#{1,6}+) ++(\S.*)")
_DELIMITER = re.compile(r"(?:([-./+=*_])\1{3,}+|--|[|,:]={3,}+)$|```")
_ATTRIBUTE_ENTRY = re.compile(r":!?(\w[\w-]*+)!?:(?: ++(.*)|$)")
_ANCHOR = re.compile(r"\[\[([\w:.-]++)(?:,[^\[\]]*+)?\]\]")
_BLOCK_ATTRIBUTES = re.compile(r"\[([^\[\]]*+)\]$")
_ITEM = re.compile(r"\s*+(\*{1,5}+|-|\.{1,5}+|\d{1,9}\.|<(?:\d++|\.)>) ++(?=\S)")
_TERM = re.compile(r"\s*+(\S.{0,200}?)(:{2,4}|;;)(?: ++|$)")
_ADMONITION = re.compile(r"(NOTE|TIP|IMPORTANT|WARNING|CAUTION): ++")
_UNSEEN = re.compile(r"//|(?:include|ifn?def|ifeval|endif|toc|video|audio)::.*\]$|<<<$")
_AUTHOR = re.compile(
    r"[^\W\d][\w .'-]{0,80}<[^\s<>]++>;?|(?:(?:[^\W\da-z][\w.'-]*+|v[ao]n|de[rn]?) ?){2,4}+;?"
)
_REVISION = re.compile(r"v?\d+\.\d|v\d|\d{4}-\d\d-\d\d|\{[\w-]++\}(?:,|$)")
_UNDERLINE_LEVELS = {"=": 1, "-": 2, "~": 3, "^": 4, "+": 5}
# A cell may open with its span, alignment and style, as in `2+^a|`.
_CELL = re.compile(r"(?:(?<!\S)(?:[\d.]{1,5}[+*])?(?:\.?[<^>]){0,2}[adehlms]?(?<!\s[a-z](?=\|\s))|(?<!\\))\|")
_COLUMNS = re.compile(r"""cols=["']?((?:[\d<^>.~%*a-z]{0,8}[,;] ?)*[\d<^>.~%*a-z]{1,8})(?![\w=])""")


def scan_asciidoc(text: str, site_attributes: dict[str, str]) -> Page:
    return _Scanner(text, site_attributes).page()


class _Scanner:
    def __init__(self, text: str, site_attributes: dict[str, str]) -> None:
        self._metadata, start = read_front_matter(text)
        self._first_row = text.count("\n", 0, start)
        self._lines = [line.rstrip() for line in text.split("\n")]
        self._blocks: list[Block] = []
        self._inline = AsciidocInline()
        self._attributes = self._inline.declarations.variables
        self._attributes |= {name: value for name, value in site_attributes.items() if name.startswith("id")}
        self._style: list[str] = []
        """The attributes in brackets above the next block."""
        self._anchor = ""
        self._repeats: dict[str, int] = {}
        self._depth = 0

    def page(self) -> Page:
        self._scan(self._first_row, len(self._lines))
        fields = {name.removeprefix("page-"): value for name, value in self._attributes.items()}
        fields.pop("url", None)
        metadata = self._metadata if self._first_row else metadata_from(fields)
        return Page(self._blocks, self._inline, metadata, self._first_row)

    def _scan(self, row: int, end: int) -> None:
        self._depth += 1
        markers: list[str] = []
        is_attached = False
        while row < end:
            line = self._lines[row]
            if not line or line == "+" or self._read_preamble(row, line):
                is_attached = is_attached or line == "+"
                row += 1
                continue
            if (item := _ITEM.match(line) or _TERM.match(line)) and not _TITLE.match(line):
                row = self._read_item(row, end, item, markers)
            else:
                if not (is_attached or (markers and type(self._blocks[-1]) is Caption)):
                    self._close_items(markers, 0)
                row = (
                    self._read_heading(row, end)
                    or self._read_delimited(row, end)
                    or self._read_paragraph(row, end, in_list=bool(markers))
                )
            self._style, self._anchor, is_attached = [], "", False
        self._close_items(markers, 0)
        self._depth -= 1

    def _read_preamble(self, row: int, line: str) -> bool:
        """Reads a line that describes the page or the next block."""
        if entry := _ATTRIBUTE_ENTRY.match(line):
            self._attributes[entry[1]] = self._inline.expand(entry[2] or "")[:MAX_ATTRIBUTE_CHARACTERS]
        elif anchor := _ANCHOR.fullmatch(line):
            self._set_anchor(row, anchor[1])
        elif listed := _BLOCK_ATTRIBUTES.match(line):
            self._style = [part.strip(' "') for part in listed[1].split(",")]
            if anchor := re.search(r"(?:^\w*#|\bid=\"?)([\w:-]+)", listed[1]):
                self._set_anchor(row, anchor[1])
        elif re.match(r"\.[^\s.]", line):
            self._blocks.append(Caption(row, line[1:]))
        else:
            return bool(_UNSEEN.match(line)) and not _DELIMITER.match(line)
        return True

    def _set_anchor(self, row: int, anchor: str) -> None:
        self._anchor = anchor
        self._blocks.append(Label(row, anchor))

    def _read_heading(self, row: int, end: int) -> int:
        line, below = self._lines[row], self._lines[row + 1] if row + 1 < end else ""
        is_underlined = len(below) > 2 and abs(len(below) - len(line)) < 2 and not below.strip(below[0])
        # After a list's `+`, dashes open a listing.
        is_underlined = is_underlined and not (row and self._lines[row - 1] == "+")
        if title := _TITLE.match(line):
            level, text, stop = len(title[1]), title[2].removesuffix(f" {title[1]}"), row + 1
        elif is_underlined and below[0] in _UNDERLINE_LEVELS and any(map(str.isalnum, line)):
            level, text, stop = _UNDERLINE_LEVELS[below[0]], line, row + 2
        else:
            return 0
        own = _ANCHOR.search(text)
        self._blocks.append(Heading(row, level, text, own[1] if own else self._anchor or self._make_id(text)))
        if level == 1 and title and len(self._blocks) < 3:
            # The lines of the author and the revision.
            for byline in self._lines[stop : min(stop + 2, end)]:
                if not (_REVISION.match(byline) or all(map(_AUTHOR.fullmatch, byline.split("; ")))):
                    break
                stop += 1
        return stop

    def _make_id(self, title: str) -> str:
        """As Asciidoctor's `Section.generate_id`."""
        prefix, separator = (self._attributes.get(name, "_") for name in ("idprefix", "idseparator"))
        # By then ` -- ` has become a dash, spaces and all.
        kept = re.sub(r" -- |[^ \w.-]", "", self._inline.plain(title[:300]))
        words = re.split(rf"[ .{re.escape(separator[:1])}-]+", kept)
        anchor = prefix + separator[:1].join(filter(None, words)).lower()
        self._repeats[anchor] = count = self._repeats.get(anchor, 0) + 1
        return anchor if count == 1 else f"{anchor}{separator[:1]}{count}"

    def _read_delimited(self, row: int, end: int) -> int:
        if not (delimiter := _DELIMITER.match(self._lines[row])):
            return 0
        stop = next((below for below in range(row + 1, end) if self._lines[below] == delimiter[0]), end)
        mark, style, inside = delimiter[0][0], "".join(self._style[:1]).lower(), self._lines[row + 1 : stop]
        if mark in "|,:":
            self._blocks.append(_table(row, inside, mark, ",".join(self._style)))
        elif mark == "`":
            self._blocks.append(Code(row, "\n".join(inside), language_name(self._lines[row][3:])))
        elif style.startswith("source") or (mark in "-." and delimiter[0] != "--"):
            self._add_code(row, inside, stop + 1)
        elif mark == "+" or self._depth >= MAX_NESTING:
            self._blocks.append(Paragraph(row, re.sub(r"<[^<>]*+>", " ", "\n".join(inside))))
        elif mark != "/":
            is_quoted = style in ADMONITIONS or mark in "_*"
            self._blocks += [Quote(row, style if style in ADMONITIONS else "")] * is_quoted
            self._style = []
            self._scan(row + 1, stop)
            self._blocks += [CLOSE] * is_quoted
        return stop + 1

    def _add_code(self, row: int, lines: list[str], end: int) -> None:
        language = "".join(self._style[1:2]) or self._attributes.get("source-language", "")
        self._blocks.append(Code(row, textwrap.dedent("\n".join(lines)), language_name(language), end))

    def _read_paragraph(self, row: int, end: int, in_list: bool) -> int:
        stop = self._text_end(row, end, in_list)
        text, style = "\n".join(self._lines[row:stop]), "".join(self._style[:1]).lower()
        if label := _ADMONITION.match(text):
            text, style = text[label.end() :], label[1].lower()
        is_definition = bool(self._blocks) and type(self._blocks[-1]) is Caption and self._blocks[-1].is_term
        if style in ("source", "listing", "literal") or (text[0] in " \t" and not is_definition):
            self._add_code(row, self._lines[row:stop], stop)
        elif style in ADMONITIONS:
            self._blocks += [Quote(row, style), Paragraph(row, text), CLOSE]
        elif text in ("'''", "---", "***"):
            self._blocks.append(Ornament(row))
        else:
            self._add_text(row, text.replace("image::", "image:", 1))
        return stop

    def _add_text(self, row: int, text: str) -> None:
        self._blocks += [Label(row, anchor) for anchor in _ANCHOR.findall(text)]
        self._blocks += [Paragraph(row, text)] if text.strip() else []

    def _text_end(self, row: int, end: int, in_list: bool) -> int:
        for stop in range(row + 1, end):
            line = self._lines[stop]
            if (
                line in ("", "+")
                or _DELIMITER.match(line)
                or _BLOCK_ATTRIBUTES.match(line)
                or _UNSEEN.match(line)
            ):
                return stop
            if in_list and (_ITEM.match(line) or _TERM.match(line)):
                return stop
        return end

    def _read_item(self, row: int, end: int, item: re.Match[str], markers: list[str]) -> int:
        is_term = item.re is _TERM
        marker = item[2] if is_term else re.sub(r"\d+", "1", item[1])
        self._close_items(markers, markers.index(marker) if marker in markers else len(markers))
        markers.append(marker)
        self._blocks.append(Item(row, "1." if marker[0] in ".1<" else "-"))
        if is_term:
            self._blocks += [Label(row, anchor) for anchor in _ANCHOR.findall(item[1])]
            self._blocks.append(Caption(row, item[1], is_term=True))
        stop = self._text_end(row, end, in_list=True)
        self._add_text(row, "\n".join(self._lines[row:stop])[item.end() :])
        return stop

    def _close_items(self, markers: list[str], keep: int) -> None:
        self._blocks += [CLOSE] * (len(markers) - keep)
        del markers[keep:]


def _table(row: int, lines: list[str], separator: str, attributes: str) -> Table:
    has_header = "noheader" not in attributes and ("header" in attributes or lines[1:2] == [""])
    if separator != "|":
        return Table(row, [line.split(separator) for line in lines if line], has_header)
    before, *cells = (cell.strip().replace("\\|", "|") for cell in _CELL.split("\n".join(lines)))
    first_line = next(filter(None, lines), "")
    width = _declared_width(attributes) or len(_CELL.findall(first_line)) or 1
    rows = [cells[start : start + width] for start in range(0, len(cells), width)]
    return Table(row, [[before], *rows] if before else rows, has_header, end=row + len(lines) + 2)


def _declared_width(attributes: str) -> int:
    if not (declared := _COLUMNS.search(attributes[:500])):
        return 0
    columns = re.split("[,;]", declared[1])
    if len(columns) == 1 and columns[0].isdecimal():
        return int(columns[0])
    return sum(int(repeat[1]) if (repeat := re.match(r" ?(\d+)\*", column)) else 1 for column in columns)
