"""Scans a manual page. Each option and keyword gets a section of its own."""

import re
from collections.abc import Iterator
from itertools import cycle, takewhile
from typing import cast

from sourcebook_indexer.formats.blocks import (
    CLOSE,
    Block,
    Caption,
    Code,
    Description,
    Heading,
    Item,
    Metadata,
    Page,
    Paragraph,
    Table,
)
from sourcebook_indexer.formats.commonmark import escape, one_paragraph
from sourcebook_indexer.formats.man.mdoc import MACROS, Mdoc
from sourcebook_indexer.formats.man.roff import Font, Roff, RoffLine, Span, arguments, as_markdown, as_plain
from sourcebook_indexer.formats.markdown.inline import MarkdownInline
from sourcebook_indexer.formats.names import MAX_CHARACTERS, flags_in, word_set

_HEADINGS = {"SH": 2, "Sh": 2, "SS": 3, "Ss": 3}
_FONTS = word_set("B I BI BR IB IR RB RI SB SM")
_BREAKS = word_set("PP LP P Pp Lp HP sp br RE El Bd Ed YS Rs")
_LISTING_STARTS, _LISTING_ENDS = word_set("nf EX Vb"), word_set("fi EE Ve Ed")
_BULLET = re.compile(r"[•*o·+-]|(\d{1,4})[.)]?")
_TERM = re.compile(r"-.*|\S*[^\s.:]")
_KEYWORD = re.compile(r"[A-Za-z_][\w.-]{1,80}=?")


def scan_man(text: str) -> Page:
    return Page(_Scanner(text).scan(), MarkdownInline(), Metadata())


class _Scanner:
    def __init__(self, text: str) -> None:
        self._roff = Roff()
        self._mdoc = Mdoc(self._roff)
        self._lines: Iterator[RoffLine] = self._roff.lines(text)
        self._blocks: list[Block] = []
        self._spans: list[Span] = []
        self._row = self._last_row = 0
        self._is_listing = self._is_in_item = self._is_synopsis = False
        self._awaited = ""
        """The macro, such as `TP`, whose text is on the next line."""
        self._link = ""
        self._markers: list[str] = []
        """For each open list of mdoc's; empty where its items have terms."""

    def scan(self) -> list[Block]:
        for line in self._lines:
            words = arguments(line.text) if line.macro else []
            if not (self._add_text(line, words) or self._add_structure(line, words)):
                self._add_layout(line, words)
        self._end_item()
        return self._blocks

    def _add_text(self, line: RoffLine, words: list[str]) -> bool:
        row, macro, text = line
        if macro in MACROS:
            if self._is_synopsis and macro in ("Nm", "Ft", "In", "Fd"):
                self._flush()
            self._write(row, self._mdoc.spans([macro, *words]), is_spaced=True)
            return True
        if macro in _FONTS:
            fonts = cast(list[Font], list({"SB": "B", "SM": "R"}.get(macro, macro)))
            pairs = zip(words if fonts[1:] else [" ".join(words)], cycle(fonts))
            spans = [span for word, font in pairs for span in self._roff.spans(word, font)]
        elif macro in ("MR", "OP") and words:
            form = "{}({}){}" if macro == "MR" else r"[\fB{}\fR" + r" \fI{}\fR" * len(words[1:2]) + "]"
            spans = self._roff.spans(form.format(*words, "", ""), "R")
        elif macro in ("UE", "ME", "URL", "MTO"):
            spans = self._roff.spans(" ".join([self._link, *words]).strip(), "R")
            self._link = ""
        elif not macro and (text.strip() or self._is_listing):
            spans = self._roff.spans(text)
        else:
            return False
        self._write(row, spans)
        self._mdoc.joins = text.rstrip('"').endswith("\\c")
        if self._awaited and as_plain(spans).strip() and not self._mdoc.joins:
            self._flush()
        return True

    def _add_structure(self, line: RoffLine, words: list[str]) -> bool:
        row, macro, text = line
        if macro in ("TH", "Dt") and words:
            name, section = map(self._roff.plain, [*words, ""][:2])
            title = (name.lower() if name.isupper() else name) + (section and f"({section})")
            self._end_item()
            self._blocks.append(Heading(row, 1, escape(title)))
        elif macro in _HEADINGS or macro in ("TP", "TQ"):
            self._end_item()
            self._awaited, self._is_listing = macro, False
            if words and macro in _HEADINGS:
                self._write(row, self._roff.spans(" ".join(words), "R"))
                self._flush()
        elif macro == "IP" and words and self._roff.plain(words[0]).strip():
            self._start_item(row, self._roff.spans(words[0], "R"))
        elif macro == "It":
            if words[-1:] == ["Xo"]:
                rest = takewhile(lambda each: each.macro != "Xc", self._lines)
                words += [word for each in rest for word in (each.macro or "No", *arguments(each.text))]
            marker = "".join(self._markers[-1:])
            self._start_item(row, [Span("R", marker)] if marker else self._mdoc.spans(words))
        elif macro in ("Dl", "D1"):
            self._flush()
            self._blocks.append(Code(row, as_plain(self._mdoc.spans(arguments(text))).strip()))
        elif macro == "TS":
            self._flush()
            self._add_table(row)
        else:
            return False
        return True

    def _add_layout(self, line: RoffLine, words: list[str]) -> None:
        macro = line.macro
        if macro in ("UR", "MT"):
            self._link = "".join(words[:1])
        elif macro == "Bl":
            self._markers.append("1" if "-enum" in words else "-" * bool({"-bullet", "-dash"} & {*words}))
        elif macro == "RS" and not self._is_listing:
            # DocBook and Asciidoctor write a term as a line of its own above an indented block.
            if self._row == self._last_row and _TERM.fullmatch(as_plain(self._spans).strip()):
                self._awaited = "TP"
            self._flush()
        elif macro in _LISTING_STARTS | _LISTING_ENDS or (macro == "Bd" and "-filled" not in words):
            self._flush()
            self._is_listing = macro not in _LISTING_ENDS
        elif macro in ("IP", "") or (macro in ("sp", "br", "Pp") and self._is_in_item):
            self._flush()
        elif macro == "SY" or (macro in _BREAKS and not self._is_listing):
            self._end_item()
            self._markers = self._markers[:-1] if macro == "El" else self._markers
            self._write(line.row, self._roff.spans(" ".join(words) * (macro == "SY"), "B"))

    def _write(self, row: int, spans: list[Span], *, is_spaced: bool = False) -> None:
        if not self._spans and not as_plain(spans).strip():
            return
        if not self._spans:
            self._row = row
        elif self._is_listing and (is_spaced or not self._mdoc.joins):
            self._spans.append(Span("R", "\n"))
        elif not (is_spaced or self._mdoc.joins):
            self._spans.append(Span("R", " "))
        self._spans += spans
        self._last_row = row

    def _flush(self) -> None:
        spans, self._spans, self._mdoc.joins = self._spans, [], False
        if not spans:
            return
        awaited, self._awaited, words = self._awaited, "", " ".join(as_plain(spans).split())
        if awaited in _HEADINGS:
            self._blocks.append(Heading(self._row, _HEADINGS[awaited], escape(words)))
            self._is_synopsis = words == "SYNOPSIS"
        elif awaited:
            self._start_item(self._row, spans)
        elif self._is_listing:
            self._blocks.append(Code(self._row, as_plain(spans).rstrip()))
        else:
            self._blocks.append(Paragraph(self._row, one_paragraph(as_markdown(spans))))

    def _start_item(self, row: int, term: list[Span]) -> None:
        self._end_item()
        words = " ".join(as_plain(term).split())
        if bullet := _BULLET.fullmatch(words):
            self._blocks.append(Item(row, f"{bullet[1]}." if bullet[1] else "-"))
            self._is_in_item = True
        elif words.startswith("-") and len(words) < MAX_CHARACTERS and (flags := flags_in(words)):
            self._blocks += [Description(row, [words], flags, [max(flags, key=len)]), CLOSE]
        elif _KEYWORD.fullmatch(words) and all(span.font != "R" for span in term if span.text.strip()):
            self._blocks += [Description(row, [words], [words.rstrip("=")], [words.rstrip("=")]), CLOSE]
        elif words:
            self._blocks.append(Caption(row, one_paragraph(as_markdown(term)), is_term=True))

    def _end_item(self) -> None:
        self._flush()
        self._blocks += [CLOSE] * self._is_in_item
        self._is_in_item = False

    def _add_table(self, row: int) -> None:
        """tbl's options and formats end with a full stop. `T{` and `T}` hold a cell of several lines."""
        lines = takewhile(lambda line: line.macro != "TE", self._lines)
        body = "\n".join(
            f"\\&{line.text} " if line.macro else line.text
            for line in lines
            if line.macro in _FONTS or not line.macro
        )
        formats, _, body = body.partition(".\n")
        tab = found[1] if (found := re.search(r"tab ?\((.)\)", formats)) else "\t"
        body = re.sub(
            r"T\{\n((?:(?!T[{}]).)*+)T\}", lambda cell: cell[1].replace("\n", " "), body, flags=re.S
        )
        cells = [
            [one_paragraph(as_markdown(self._roff.spans(cell, "R"))) for cell in text.split(tab)]
            for text in body.split("\n")
            if text.strip("_= ")
        ]
        self._blocks += [Table(row, cells)] if cells else []
