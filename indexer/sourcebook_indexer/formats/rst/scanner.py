"""Scans reStructuredText line by line.

docutils reads a thirtieth as fast, and refuses the directives that Sphinx and each project add.
"""

import re

from sourcebook_indexer.formats.anchors import docutils_slug
from sourcebook_indexer.formats.blocks import (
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
    Page,
    Paragraph,
    Quote,
)
from sourcebook_indexer.formats.front_matter import metadata_from, read_front_matter
from sourcebook_indexer.formats.rst import tables
from sourcebook_indexer.formats.rst.inline import RstInline, target_key
from sourcebook_indexer.formats.rst.lines import BLANK, Lines

MAX_SUBSTITUTION_CHARACTERS = 100

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1*+$")
_DIRECTIVE = re.compile(r"\.\. ++(?:\|([^|]++)\| ++)?(\w(?:[\w.+-]|:(?!:))*+) ?::(?: ++(.*)|$)")
_TARGET = re.compile(r"\.\. ++_(?:`([^`]++)`|((?:[^:\\]|\\.|:(?! |$))++)):(?: ++(.*)|$)")
_FOOTNOTE = re.compile(r"\.\. ++\[#?([^\]\s]*+)\](?: ++|$)")
_LIST_MARKER = re.compile(r"(?:[-*+•]|\(?(\d{1,9}|#|[a-z])[.)])(?: ++|$)")
_FIELD = re.compile(r":([^:`\s][^:`]{0,200}+):(?: ++|$)")
_OPTION = re.compile(
    r"(--?\w[\w-]*+(?:[ =][\w<\[][^\s,]*+)?(?:, --?\w[\w-]*+(?:[ =][\w<\[][^\s,]*+)?)*+)  ++"
)
_PAGE_FIELDS = (
    "orphan",
    "tocdepth",
    "nosearch",
    "nocomments",
    "title",
    "summary",
    "tags",
    "category",
    "slug",
)


class Scanner:
    """Reads the structure. What a directive means is left to a subclass."""

    def __init__(self, text: str) -> None:
        self.metadata, start = read_front_matter(text)
        self._first_row = text.count("\n", 0, start)
        self.lines = Lines(text)
        self.blocks: list[Block] = []
        self.inline = RstInline()
        self.language = ""
        self._levels: dict[str, int] = {}
        self._page_fields: dict[str, str] = {}
        self._depth = 0

    def page(self) -> Page:
        self.scan(self._first_row, self.lines.count)
        metadata = metadata_from(self._page_fields) if self._page_fields else self.metadata
        metadata.summary = metadata.summary or self.metadata.summary
        return Page(self.blocks, self.inline, metadata, self._first_row)

    def read_directive(self, name: str, row: int, argument: str, end: int) -> None:
        raise NotImplementedError

    def scan(self, row: int, end: int) -> None:
        texts, indents = self.lines.texts, self.lines.indents
        if self._depth >= MAX_NESTING:
            self.blocks.append(Paragraph(row, "\n".join(texts[row:end])))
            return
        self._depth += 1
        margin = min(indents[row:end], default=0)
        while row < end:
            if not (text := texts[row]):
                row += 1
            elif indents[row] > margin:
                row = self._indented(row, end, margin)
            elif text[0].isalpha() and text[1:2] not in ".)":
                row = self._text(row, end)
            else:
                row = self._marked(row, end) or self._text(row, end)
        self._depth -= 1

    def _indented(self, row: int, end: int, margin: int) -> int:
        stop = self.lines.block_end(row, end, margin)
        is_prose = self.lines.texts[row][0].isalpha()
        self._enclose(Quote(row) if is_prose else None, row, stop)
        return stop

    def _enclose(self, opener: Item | Quote | Description | None, start: int, end: int) -> None:
        self.blocks += [opener] if opener else []
        self.scan(start, end)
        self.blocks += [CLOSE] if opener else []

    def _text(self, row: int, end: int) -> int:
        """A title, a term with its definition, or a paragraph."""
        texts, indents = self.lines.texts, self.lines.indents
        margin, stop = indents[row], row + 1
        if stop < end and (below := texts[stop]):
            if self._is_underlined(row):
                self._add_heading(row, below[0])
                return row + 2
            if indents[stop] > margin and not texts[row].endswith("::"):
                return self._definition(row, end)
            while stop < end and indents[stop] == margin:
                stop += 1
        text = "\n".join(texts[row:stop])
        if not text.endswith("::"):
            self.blocks.append(Paragraph(row, text))
            return stop
        if text != "::":
            self.blocks.append(Paragraph(row, text[:-2].rstrip() if text[-3].isspace() else text[:-1]))
        literal_end = self.lines.block_end(stop, end, margin)
        code = self.lines.verbatim(stop, literal_end)
        language = "pycon" if code.startswith(">>>") else self.language
        self.blocks += [Code(self.lines.next_text(stop, literal_end), code, language)] if code else []
        return literal_end

    def _is_underlined(self, row: int) -> bool:
        below = self.lines.texts[row + 1]
        if below[:1] != below[-1:] or self.lines.indents[row + 1] != self.lines.indents[row]:
            return False
        return (
            len(below) >= min(len(self.lines.texts[row]), 4)
            and bool(_ADORNMENT.match(below))
            and below != "::"
        )

    def _add_heading(self, row: int, style: str) -> None:
        level = self._levels.setdefault(style, len(self._levels) + 1)
        text = self.lines.texts[row]
        # docutils makes the anchor before it fills substitutions in, and so from their names.
        anchor = docutils_slug(self.inline.plain(text.replace("|", ""))) if text.count("|") > 1 else ""
        self.blocks.append(Heading(row, level, text, anchor))

    def _definition(self, row: int, end: int) -> int:
        stop = self.lines.block_end(row + 1, end, self.lines.indents[row])
        term = self.lines.texts[row]
        above = self.blocks[-1] if self.blocks else None
        if type(above) is Label and above.defines and above.defines in term:
            # A project's own `.. setting:: NAME` makes the term below it an entry.
            self.blocks.pop()
            entry = Description(
                row,
                [self.inline.plain(term).strip() or term],
                [above.defines],
                [above.anchor],
                [above.target],
            )
            self._enclose(entry, row + 1, stop)
        else:
            self.blocks += [Item(row), Caption(row, term, is_term=True)]
            self.scan(row + 1, stop)
            self.blocks.append(CLOSE)
        return stop

    def _marked(self, row: int, end: int) -> int:
        """Reads a block that starts with a marker, and returns the next row; or 0 if it has none."""
        text = self.lines.texts[row]
        if text.startswith((".. ", "__ ")) or text == "..":
            return self._explicit(row, end)
        if _ADORNMENT.match(text) and (stop := self._adorned(row, end)):
            return stop
        if row + 1 < end and self._is_underlined(row):
            return 0
        if marker := _LIST_MARKER.match(text):
            return self._item(row, end, marker)
        if field := _FIELD.match(text) or _OPTION.match(text):
            return self._field(row, end, field)
        return self._drawn(row, end)

    def _adorned(self, row: int, end: int) -> int:
        texts = self.lines.texts
        is_repeated = len(texts[row]) > 1 and texts[row + 2][:3] == texts[row][:3]
        if is_repeated and row + 2 < end and texts[row + 1] and _ADORNMENT.match(texts[row + 2]):
            self._add_heading(row + 1, texts[row][0] * 2)
            return row + 3
        if len(texts[row]) >= 4:
            self.blocks.append(Ornament(row))
            return row + 1
        return 0

    def _item(self, row: int, end: int, marker: re.Match[str]) -> int:
        lines, number = self.lines, marker[1]
        margin = lines.indents[row]
        if number and lines.indents[row + 1] == margin and not _LIST_MARKER.match(lines.texts[row + 1]):
            return 0
        stop = lines.block_end(row + 1, end, margin)
        lines.texts[row] = text = lines.texts[row][marker.end() :]
        lines.indents[row] = (
            min(margin + marker.end(), *lines.indents[row + 1 : stop], BLANK) if text else BLANK
        )
        self._enclose(Item(row, f"{number if number.isdigit() else 1}." if number else "-"), row, stop)
        return stop

    def _field(self, row: int, end: int, field: re.Match[str]) -> int:
        lines, name = self.lines, field[1]
        stop = lines.block_end(row + 1, end, lines.indents[row])
        value = lines.texts[row][field.end() :]
        if name in _PAGE_FIELDS and len(self.blocks) < 3 and self._depth == 1:
            self._page_fields[name] = " ".join([value, *lines.texts[row + 1 : stop]])
            return stop
        is_option = field.re is _OPTION
        lines.restart(row, f"{f'``{name}``:' if is_option else _field_label(name)} {value}".rstrip(), stop)
        self._enclose(Item(row, term=f"``{name}``" if is_option else ""), row, stop)
        return stop

    def _drawn(self, row: int, end: int) -> int:
        """A doctest, a line block or a table."""
        lines, text = self.lines, self.lines.texts[row]
        if tables.SIMPLE_BORDER.match(text):
            stop = self._simple_table_end(row, end)
            self.blocks.append(tables.simple_table(row, lines.verbatim(row, stop)))
        elif tables.GRID_BORDER.match(text):
            stop = lines.next_blank(row, end)
            self.blocks.append(tables.grid_table(row, lines.verbatim(row, stop)))
        elif text.startswith(">>>"):
            stop = lines.next_blank(row, end)
            self.blocks.append(Code(row, lines.verbatim(row, stop), "pycon"))
        elif text.startswith("| ") or text == "|":
            stop = lines.next_blank(row, end)
            verses = re.split(r"(?m)^\|", "\n".join(lines.texts[row:stop]))
            self.blocks += [Paragraph(row, verse.strip()) for verse in verses if verse.strip()]
        else:
            return 0
        return stop

    def _simple_table_end(self, row: int, end: int) -> int:
        texts = self.lines.texts
        for last in range(row + 1, end):
            if not texts[last + 1] and texts[last].startswith("=") and not texts[last].strip("= "):
                return last + 1
        return end

    def _explicit(self, row: int, end: int) -> int:
        """A directive, target, footnote or comment."""
        lines, text = self.lines, self.lines.texts[row]
        if text == ".." and not lines.texts[row + 1]:
            return row + 1
        stop = lines.block_end(row + 1, end, lines.indents[row])
        if directive := _DIRECTIVE.match(text):
            substitution, name, argument = directive.groups("")
            if substitution:
                self._add_substitution(substitution, name, " ".join([argument, *lines.texts[row + 1 : stop]]))
            else:
                self.read_directive(name, row, argument, stop)
        elif target := _TARGET.match(text):
            name = target_key(target[1] or target[2].replace("\\", ""))
            self.inline.targets[name] = address = "".join([target[3] or "", *lines.texts[row + 1 : stop]])
            if not address:
                self.blocks.append(Label(row, docutils_slug(name) or name, target=f"label:{name}"))
        elif footnote := _FOOTNOTE.match(text):
            lines.restart(row, f"\\[{footnote[1].strip('*') or '†'}] {text[footnote.end() :]}", stop)
            self._enclose(Item(row), row, stop)
        return stop

    def _add_substitution(self, name: str, directive: str, value: str) -> None:
        if directive == "unicode":
            codes = re.findall(r"(?:U\+|0x|\\[ux])([0-9A-Fa-f]{2,5})\b", value)
            value = "".join(chr(code) for each in codes if not 0xD800 <= (code := int(each, 16)) < 0xE000)
        is_text = directive in ("replace", "unicode")
        self.inline.declarations.variables[name] = (
            value.strip()[:MAX_SUBSTITUTION_CHARACTERS] if is_text else ""
        )


def _field_label(name: str) -> str:
    """`param int size` as a reader sees it."""
    kind, *words = name.split()
    if kind in ("param", "parameter", "arg", "argument", "key", "keyword", "var", "ivar") and words:
        return f"**{words[-1]}**" + (f" ({' '.join(words[:-1])}):" if words[1:] else ":")
    kind = {"rtype": "Return type", "type": "Type of" if words else "Type"}.get(
        kind, kind[0].upper() + kind[1:]
    )
    return f"**{' '.join([kind, *words])}:**"
