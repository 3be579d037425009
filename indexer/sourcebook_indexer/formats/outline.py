"""Gathers a page's blocks into the sections, title and summary of its `Document`."""

import posixpath
import re

from sourcebook_indexer.formats.anchors import Anchors, Style
from sourcebook_indexer.formats.blocks import (
    Block,
    Caption,
    Close,
    Code,
    Entry,
    Heading,
    Item,
    Label,
    Page,
    Paragraph,
    Quote,
    Table,
)
from sourcebook_indexer.formats.document import Document, Markup, Section
from sourcebook_indexer.formats.names import defined_names
from sourcebook_indexer.formats.readers import strip_extension

SUMMARY_CHARACTERS = 200
HEADING_CHARACTERS = 300
SUMMARY_CANDIDATES = 12

_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?= )|[。！？]")


def outline(path: str, text: str, markup: Markup, page: Page, style: Style) -> Document:
    sections = _Sections(page, style).gather()
    metadata = page.metadata
    title = metadata.title or _first_heading(page) or _file_title(path)
    links = {(link.text, link.target): link for link in page.inline.links}
    return Document(
        path=path,
        title=shorten(title, HEADING_CHARACTERS),
        summary=shorten(page.inline.plain(metadata.summary) or _first_paragraph(page)),
        category=metadata.category,
        tags=metadata.tags,
        slug=metadata.slug,
        markup=markup,
        text=text,
        sections=sections,
        links=list(links.values()),
    )


def shorten(text: str, limit: int = SUMMARY_CHARACTERS) -> str:
    """One line of at most `limit` characters, ending with a sentence where it can."""
    line = " ".join(text[: 20 * limit].split())
    if len(line) <= limit:
        return line
    ends = [match.end() for match in _SENTENCE_END.finditer(line, limit // 4, limit)]
    return line[: ends[-1]] if ends else line[: limit - 1].rsplit(" ", 1)[0].rstrip(",;:") + "…"


def _file_title(path: str) -> str:
    folder, name = posixpath.split(strip_extension(path))
    return posixpath.basename(folder) if folder and name in ("index", "_index") else name


def _first_heading(page: Page) -> str:
    headings = (page.inline.plain(block.text).strip() for block in page.blocks if type(block) is Heading)
    return next(filter(None, headings), "")


def _first_paragraph(page: Page) -> str:
    """The first that reads like prose, preferring one outside lists and admonitions."""
    candidates: list[tuple[bool, bool, str]] = []
    nested: list[bool] = []
    for block in page.blocks:
        if type(block) is Close:
            nested.pop()
        elif isinstance(block, Entry | Item | Quote):
            nested.append(type(block) is Item or (type(block) is Quote and bool(block.admonition)))
        elif type(block) is Paragraph:
            links = len(page.inline.links)
            words = page.inline.plain(block.text).strip()
            linked = sum(len(link.text) for link in page.inline.links[links:])
            is_label = len(words) < 16 or linked > 0.8 * len(words) or words.startswith("Source code:")
            if any(map(str.isalpha, words)):
                candidates.append((any(nested), is_label, words))
                if not (is_label or any(nested)) or len(candidates) == SUMMARY_CANDIDATES:
                    break
    return min(candidates, key=lambda candidate: 2 * candidate[1] + candidate[0])[2] if candidates else ""


class _Draft:
    def __init__(self, section: Section) -> None:
        self.section = section
        self.prose: list[str] = []
        self.code: list[str] = []


class _Sections:
    def __init__(self, page: Page, style: Style) -> None:
        self._page = page
        self._plain = page.inline.plain
        self._anchors = Anchors(style)
        self._drafts = [_Draft(Section(heading="", anchor="", level=1, row=page.first_row))]
        self._labels: list[Label] = []
        self._heading_level = 0
        self._open: list[bool] = []
        self._open_entries = 0

    def gather(self) -> list[Section]:
        for block in self._page.blocks:
            self._add(block)
        self._attach_labels()
        for draft in self._drafts:
            section = draft.section
            section.prose = "\n".join(filter(None, draft.prose)).strip()
            section.code = "\n".join(draft.code)
            section.defines = list(dict.fromkeys(section.defines))
            section.aliases = list(dict.fromkeys(section.aliases))
        opening, *rest = (draft.section for draft in self._drafts)
        if rest and not (opening.prose or opening.code):
            # Labels, imports and comments above the title are not worth a section.
            rest[0].aliases += opening.aliases
            rest[0].defines += opening.defines
            return rest
        return [opening, *rest]

    def _add(self, block: Block) -> None:
        if type(block) is Paragraph:
            self._drafts[-1].prose.append(self._plain(block.text))
        elif type(block) is Close:
            self._open_entries -= self._open.pop()
            return
        elif type(block) is Label:
            self._labels.append(block)
            return
        elif isinstance(block, Item | Quote):
            self._open.append(False)
            if type(block) is Item and block.term:
                self._drafts[-1].section.defines += defined_names(block.term, self._plain(block.term))
        elif type(block) is Code:
            self._drafts[-1].code.append(block.text)
        elif type(block) is Heading:
            self._add_heading(block)
        elif type(block) is Entry:
            self._add_entry(block)
        elif type(block) is Caption:
            self._add_cells([block.text], may_define=block.is_term)
        elif type(block) is Table:
            for number, cells in enumerate(block.cells):
                self._add_cells(cells, may_define=number > 0 or not block.has_header)
        if self._labels:
            self._attach_labels()

    def _add_heading(self, heading: Heading) -> None:
        words = " ".join(self._plain(heading.text).split())
        if not words:
            return
        self._heading_level = heading.level
        anchor = self._anchors.unique(heading.anchor) if heading.anchor else ""
        label = self._labels[-1].anchor if self._labels else ""
        anchor = anchor or self._anchors.for_heading(words[:HEADING_CHARACTERS], label)
        self._start(heading.row, heading.level, words, anchor, defined_names(heading.text, words))

    def _add_entry(self, entry: Entry) -> None:
        self._open.append(True)
        self._open_entries += 1
        first, *others = entry.signatures
        anchor = self._anchors.unique(entry.anchors[0]) if entry.anchors else self._anchors.for_heading(first)
        self._start(entry.row, max(self._heading_level, 1) + self._open_entries, first, anchor, entry.names)
        self._drafts[-1].section.aliases += entry.anchors[1:]
        self._drafts[-1].prose += others

    def _start(self, row: int, level: int, words: str, anchor: str, names: list[str]) -> None:
        last = self._drafts[-1]
        if row <= last.section.row and (last.section.heading or last.prose or last.code):
            # Two headings on one row: the second stays findable in the section of the first.
            last.prose.append(words)
            last.section.aliases.append(anchor)
            last.section.defines += names
            return
        heading = shorten(words, HEADING_CHARACTERS)
        draft = _Draft(Section(heading=heading, anchor=anchor, level=level, row=row, defines=list(names)))
        self._drafts.append(draft)
        if len(words) > HEADING_CHARACTERS:
            draft.prose.append(words)

    def _add_cells(self, cells: list[str], may_define: bool) -> None:
        words = [self._plain(cell).strip() for cell in cells]
        self._drafts[-1].prose.append(" | ".join(filter(None, words)))
        if may_define and cells:
            self._drafts[-1].section.defines += defined_names(cells[0], words[0])

    def _attach_labels(self) -> None:
        section = self._drafts[-1].section
        section.aliases += [label.anchor for label in self._labels if label.anchor]
        section.defines += [label.defines for label in self._labels if label.defines]
        self._labels.clear()
