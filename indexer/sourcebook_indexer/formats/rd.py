"""Scans Rd, in which R packages describe their functions."""

import re
from collections.abc import Iterator

from sourcebook_indexer.formats.blocks import (
    CLOSE,
    Block,
    Code,
    Heading,
    Item,
    Label,
    Metadata,
    Page,
    Paragraph,
)
from sourcebook_indexer.formats.commonmark import code_span, one_paragraph
from sourcebook_indexer.formats.markdown.inline import MarkdownInline
from sourcebook_indexer.formats.prose import commands_as_markdown

_COMMENT = re.compile(r"(\\.)|%.*")
_BRACE = re.compile(r"\\.|[{}]", re.S)
_COMMAND = re.compile(r"\\(?:([A-Za-z]++)|.)|\n[ \t]*+\n", re.S)
_METHOD = re.compile(r"\\(?:S[34])?method\{([^{}]*+)\}\{([^{}]*+)\}")
_TITLES = {"seealso": "See also", "usage": "Usage", "examples": "Examples"}
_UNSEEN = ("name", "alias", "title", "keyword", "concept", "docType", "encoding", "Rdversion", "if", "figure")
_LISTS = ("itemize", "enumerate", "describe", "tabular")
MAX_DEPTH = 8


def scan_rd(text: str) -> Page:
    return _Scanner(_COMMENT.sub(r"\1", text)).scan()


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._blocks: list[Block] = []
        self._counted = self._rows = 0
        self._ends: dict[int, int] = {}
        """Where the brace that opens at each position closes."""
        opened = []
        for brace in _BRACE.finditer(text):
            if brace[0] == "{":
                opened.append(brace.start())
            elif brace[0] == "}" and opened:
                self._ends[opened.pop()] = brace.start()

    def scan(self) -> Page:
        page = Page(self._blocks, MarkdownInline(), Metadata())
        parts = [part for part in self._commands(range(len(self._text))) if part[2]]
        first = {name: self._markdown(groups[0]) for name, _, groups in parts[::-1] if name in _UNSEEN[:3]}
        title = ": ".join(filter(None, [first.get("name"), first.get("title")]))
        self._blocks.append(Heading(self._row(parts[0][1].start if parts else 0), 1, title))
        for name, whole, groups in parts:
            row = self._row(whole.start)
            if name == "alias":
                self._blocks.append(Label(row, "", self._code(groups[0]), stays=True))
            elif name not in _UNSEEN:
                title = self._markdown(groups[0]) if groups[1:] else _TITLES.get(name, name.title())
                self._blocks.append(Heading(row, 2, title))
                if name in ("usage", "examples"):
                    self._blocks.append(Code(row, self._code(groups[0]), "r"))
                else:
                    self._body(groups[-1], 0)
            if name == "description":
                # roxygen2 writes it after the arguments.
                page.metadata.summary = self._markdown(groups[0])
        return page

    def _commands(self, span: range) -> Iterator[tuple[str, range, list[range]]]:
        """Those at the top, each with its extent and its arguments. A blank line is one without a name."""
        position = span.start
        while found := _COMMAND.search(self._text, position, span.stop):
            position, groups = found.end(), []
            while found[1] and position in self._ends:
                groups.append(range(position + 1, self._ends[position]))
                position = self._ends[position] + 1
            if found[1] or found[0][0] == "\n":
                yield found[1] or "", range(found.start(), position), groups

    def _body(self, span: range, depth: int) -> None:
        start, is_item = span.start, False
        for name, whole, groups in self._commands(span) if depth < MAX_DEPTH else ():
            if name not in ("", "item", "preformatted", "subsection", "if", *_LISTS):
                continue
            self._paragraph(range(start, whole.start), is_item)
            start, is_item, row = whole.stop, name == "item" and not groups, self._row(whole.start)
            if name == "item" and groups:
                term = ", ".join(map(code_span, self._plain(groups[0]).split(", ")))
                self._blocks.append(Item(row, term=term))
                lead = len(self._blocks)
                self._body(groups[-1], depth + 1)
                if self._blocks[lead:] and isinstance(first := self._blocks[lead], Paragraph):
                    first.text = f"{term}: {first.text}"
                else:
                    self._blocks.insert(lead, Paragraph(row, term))
                self._blocks.append(CLOSE)
            elif name == "preformatted" and groups:
                self._blocks.append(Code(row, self._code(groups[0])))
            elif name != "if" and groups:
                self._blocks += [Heading(row, 3, self._markdown(groups[0]))] * (name == "subsection")
                self._body(groups[-1], depth + 1)
        self._paragraph(range(start, span.stop), is_item)

    def _paragraph(self, span: range, is_item: bool) -> None:
        if text := self._markdown(span):
            row = self._row(span.stop - len(self._text[span.start : span.stop].lstrip()))
            self._blocks += [Item(row), Paragraph(row, text), CLOSE] if is_item else [Paragraph(row, text)]

    def _markdown(self, span: range) -> str:
        words = {"cr": " ", "tab": "|", "R": "R", "dots": "...", "ldots": "..."}
        written = self._text[span.start : span.stop]
        written = re.sub(r"\\(\w++|.)", lambda found: words.get(found[1], found[0]), written)
        return one_paragraph(commands_as_markdown(written))

    def _plain(self, span: range) -> str:
        return MarkdownInline().plain(self._markdown(span))

    def _code(self, span: range) -> str:
        code = _METHOD.sub(r"\1.\2", self._text[span.start : span.stop]).replace("\\dots", "...")
        return re.sub(r"\\([%\\{}])", r"\1", code).strip("\n")

    def _row(self, position: int) -> int:
        """Positions are asked for in order."""
        self._rows += self._text.count("\n", self._counted, position)
        self._counted = max(self._counted, position)
        return self._rows
