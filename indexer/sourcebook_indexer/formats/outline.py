"""Gathers a page's blocks into the sections, title and summary of its `Document`."""

import posixpath

from sourcebook_indexer.formats.anchors import Anchors, Style, github_slug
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
from sourcebook_indexer.formats.summary import first_paragraph, shorten

HEADING_CHARACTERS = 300
MAX_SECTIONS = 20_000


def outline(path: str, text: str, markup: Markup, page: Page, style: Style) -> Document:
    sections = _Sections(page, style).gather()
    metadata = page.metadata
    title = metadata.title or _first_heading(page) or _file_title(path)
    links = {(link.text, link.target): link for link in page.inline.links}
    return Document(
        path=path,
        title=shorten(title, HEADING_CHARACTERS),
        summary=shorten(page.inline.plain(metadata.summary) or first_paragraph(page)),
        category=metadata.category,
        tags=metadata.tags,
        slug=metadata.slug,
        markup=markup,
        text=text,
        sections=sections,
        links=list(links.values()),
    )


def _file_title(path: str) -> str:
    folder, name = posixpath.split(strip_extension(path))
    return posixpath.basename(folder) if folder and name in ("index", "_index") else name


def _first_heading(page: Page) -> str:
    headings = (page.inline.plain(block.text).strip() for block in page.blocks if type(block) is Heading)
    return next(filter(None, headings), "")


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
        if type(block) is Label:
            self._labels.append(block)
            if block.stays:
                self._attach_labels()
        elif type(block) is Close:
            self._open_entries -= self._open.pop()
        else:
            self._add_content(block)
            if self._labels:
                self._attach_labels()

    def _add_content(self, block: Block) -> None:
        if type(block) is Paragraph:
            self._drafts[-1].prose.append(self._plain(block.text))
        elif isinstance(block, Item | Quote):
            self._open.append(False)
            if type(block) is Item and block.term:
                self._define(block.term)
        elif type(block) is Code:
            self._drafts[-1].code.append(block.text)
        elif type(block) is Heading:
            self._add_heading(block)
        elif type(block) is Entry:
            self._add_entry(block)
        elif type(block) is Caption:
            self._drafts[-1].prose.append(
                self._define(block.text) if block.is_term else self._plain(block.text)
            )
        elif type(block) is Table:
            self._add_table(block)

    def _add_heading(self, heading: Heading) -> None:
        spaced = self._plain(heading.text).replace("\n", " ")
        words = " ".join(spaced.split())
        if not words:
            return
        self._heading_level = heading.level
        anchor = self._anchors.unique(heading.anchor) if heading.anchor else ""
        anchor = anchor or self._anchors.for_heading(spaced[:HEADING_CHARACTERS], self._label())
        self._start(heading.row, heading.level, words, anchor, defined_names(heading.text, words))

    def _add_entry(self, entry: Entry) -> None:
        self._open.append(True)
        self._open_entries += 1
        first, *others = entry.signatures
        wanted = "".join(entry.anchors[:1]) or self._label() or github_slug(first[:HEADING_CHARACTERS])
        anchor = self._anchors.unique(wanted.strip("-") or "entry")
        self._start(entry.row, max(self._heading_level, 1) + self._open_entries, first, anchor, entry.names)
        self._drafts[-1].section.aliases += entry.anchors[1:]
        self._drafts[-1].prose += others

    def _start(self, row: int, level: int, words: str, anchor: str, names: list[str]) -> None:
        last = self._drafts[-1]
        shares_row = row <= last.section.row and (last.section.heading or last.prose or last.code)
        if shares_row or len(self._drafts) > MAX_SECTIONS:
            # The heading stays findable in the section before it.
            last.prose.append(words)
            last.section.aliases.append(anchor)
            last.section.defines += names
            return
        heading = shorten(words, HEADING_CHARACTERS)
        draft = _Draft(Section(heading=heading, anchor=anchor, level=level, row=row, defines=list(names)))
        self._drafts.append(draft)
        if len(words) > HEADING_CHARACTERS:
            draft.prose.append(words)

    def _add_table(self, table: Table) -> None:
        for number, (first, *rest) in enumerate(filter(None, table.cells)):
            is_header = number == 0 and table.has_header
            words = [self._plain(first) if is_header else self._define(first), *map(self._plain, rest)]
            self._drafts[-1].prose.append(" | ".join(filter(None, words)))

    def _define(self, term: str) -> str:
        """A term's words. It is defined here if it is a name, and does not link to somewhere else."""
        links = self._page.inline.links
        known = len(links)
        words = self._plain(term).strip()
        if len(links) == known or links[-1].target.startswith("#"):
            self._drafts[-1].section.defines += defined_names(term, words)
        return words

    def _label(self) -> str:
        return self._labels[-1].anchor if self._labels else ""

    def _attach_labels(self) -> None:
        section = self._drafts[-1].section
        section.aliases += [label.anchor for label in self._labels if label.anchor]
        section.defines += [label.defines for label in self._labels if label.defines]
        self._labels.clear()
