"""Gathers a page's blocks into the sections, title and summary of its `Document`."""

from sourcebook_indexer.formats.anchors import Anchors, AnchorStyle, github_slug
from sourcebook_indexer.formats.blocks import (
    Block,
    Caption,
    Close,
    Code,
    Description,
    Heading,
    Item,
    Label,
    Ornament,
    Page,
    Paragraph,
    Quote,
    Scope,
    Stub,
    Table,
    Toctree,
)
from sourcebook_indexer.formats.document import Document, Markup, Section
from sourcebook_indexer.formats.names import defined_names
from sourcebook_indexer.formats.summary import first_paragraph, shorten

HEADING_CHARACTERS = 300
MAX_SECTIONS = 20_000


def outline(path: str, text: str, markup: Markup, page: Page, style: AnchorStyle) -> Document:
    page.inline.links = []
    sections = _Sections(page, style, text).gather()
    links, page.inline.links = page.inline.links, []
    metadata = page.metadata
    metadata.title = shorten(metadata.title, HEADING_CHARACTERS)
    return Document(
        path=path,
        title=metadata.title or metadata.heading,
        summary=shorten(page.inline.plain(metadata.summary) or first_paragraph(page)),
        category=metadata.category,
        tags=metadata.tags,
        slug=metadata.slug,
        markup=markup,
        text=text,
        sections=sections,
        links=links,
        metadata=metadata,
        declarations=page.inline.declarations,
    )


class _Draft:
    def __init__(self, section: Section) -> None:
        self.section = section
        self.prose: list[str] = []
        self.code: list[str] = []


class _Sections:
    def __init__(self, page: Page, style: AnchorStyle, text: str) -> None:
        self._page = page
        self._words = page.inline.words
        self._rows = text.split("\n")
        self._anchors = Anchors(style)
        self._drafts = [_Draft(Section(heading="", anchor="", level=1, row=page.first_row))]
        self._labels: list[Label] = []
        self._heading_level = 0
        self._open: list[bool] = []
        self._open_entries = 0

    def gather(self) -> list[Section]:
        for block in self._page.blocks:
            if isinstance(block, Label | Close | Scope | Stub | Toctree):
                self._note(block)
            else:
                block = self._add(block)
                if self._labels:
                    self._attach_labels()
            self._drafts[-1].section.blocks.append(block)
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
            rest[0].targets += opening.targets
            rest[0].blocks[:0] = opening.blocks
            return rest
        return [opening, *rest]

    def _note(self, block: Label | Close | Scope | Stub | Toctree) -> None:
        """For a block that shows nothing, and so does not part a label from its heading."""
        match block:
            case Close():
                self._open_entries -= self._open.pop()
            case Label():
                self._labels.append(block)
                if block.stays:
                    self._attach_labels()
            case Scope():
                self._page.inline.scope = block
            case Stub():
                block.indent = self._rows[block.row].removesuffix(self._rows[block.row].lstrip())
                block.level = block.level or self._heading_level + 1

    def _add(self, block: Block) -> Block:
        """Returns the block to keep."""
        draft = self._drafts[-1]
        match block:
            case Paragraph():
                draft.prose.append(self._words(block.text, block.row))
                if not draft.prose[-1].strip():
                    return Ornament(block.row, self._page.inline.markdown(block.text).strip())
            case Item() | Quote():
                self._open.append(False)
                if type(block) is Item and block.term:
                    self._define(block.term, block.row)
            case Code():
                draft.code.append(block.text)
            case Heading():
                self._add_heading(block)
            case Description():
                self._add_description(block)
            case Caption():
                draft.prose.append((self._define if block.is_term else self._words)(block.text, block.row))
            case Table():
                self._add_table(block)
        return block

    def _add_heading(self, heading: Heading) -> None:
        spaced = self._words(heading.text, heading.row).replace("\n", " ")
        words = " ".join(spaced.split())
        if not words:
            return
        self._heading_level = heading.level
        self._page.metadata.heading = self._page.metadata.heading or shorten(words, HEADING_CHARACTERS)
        anchor = self._anchors.unique(heading.anchor) if heading.anchor else ""
        anchor = anchor or self._anchors.for_heading(spaced[:HEADING_CHARACTERS], self._label())
        self._start(heading.row, heading.level, words, anchor, names := defined_names(heading.text, words))
        if heading.anchor:
            # As mkdocstrings heads an object.
            self._drafts[-1].section.targets.append(
                f"py:{anchor}" if anchor in names else f"label:{anchor.lower()}"
            )

    def _add_description(self, entry: Description) -> None:
        self._open.append(True)
        self._open_entries += 1
        first, *others = entry.signatures
        wanted = "".join(entry.anchors[:1]) or self._label() or github_slug(first[:HEADING_CHARACTERS])
        anchor = self._anchors.unique(wanted.strip("-") or "entry")
        self._start(entry.row, max(self._heading_level, 1) + self._open_entries, first, anchor, entry.names)
        self._drafts[-1].section.aliases += entry.anchors[1:]
        self._drafts[-1].section.targets += entry.targets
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
            row = table.rows[number] if number < len(table.rows) else table.row
            read = self._words if number == 0 and table.has_header else self._define
            words = [read(first, row), *(self._words(cell, row) for cell in rest)]
            self._drafts[-1].prose.append(" | ".join(filter(None, words)))

    def _define(self, term: str, row: int) -> str:
        """A term's words. It is defined here if it is a name, and does not link to somewhere else."""
        links = self._page.inline.links
        known = len(links)
        words = self._words(term, row).strip()
        if len(links) == known or links[-1].target.startswith("#"):
            self._drafts[-1].section.defines += defined_names(term, words)
        return words

    def _label(self) -> str:
        return self._labels[-1].anchor if self._labels else ""

    def _attach_labels(self) -> None:
        section = self._drafts[-1].section
        section.aliases += [label.anchor for label in self._labels if label.anchor]
        section.defines += [label.defines for label in self._labels if label.defines]
        section.targets += [label.target or f"label:{label.anchor.lower()}" for label in self._labels]
        self._labels.clear()
