"""`docs__get_doc`: a document or one of its sections, verbatim."""

import re
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated
from urllib.parse import unquote

import msgspec

from sourcebook_indexer.base.errors import NotFound, SourcebookError, did_you_mean, quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.formats.document import Document, Section
from sourcebook_service.tools.docs.listing import require_documents, short
from sourcebook_service.tools.paging import Column, Line, LineOffset, byte_length, page_lines
from sourcebook_service.tools.tool import PLAIN, Command, Context, ProjectArguments, Result, Style, Tool

OUTLINE_BYTES = 3000
LISTED_INCLUDES = 20
_PASSAGE = re.compile(r"(?P<section>.*#.*)~(?P<row>[0-9]{1,9})(?::(?P<column>[0-9]{1,9}))?")
"""How a hit names a passage that lies far into its section."""


class GetArguments(ProjectArguments, frozen=True, kw_only=True):
    id: Annotated[str, msgspec.Meta(description="id, id#anchor for one section, or file path")]
    offset: LineOffset = 1
    max_lines: Annotated[int, msgspec.Meta(description="Most lines to show")] = 0
    column: Column = 1


class OutlineHeading(msgspec.Struct, frozen=True, gc=False):
    heading: str
    anchor: str
    level: int
    line: int


class Included(msgspec.Struct, gc=False):
    """The lines of another file that stand in the text, at the `line` of their include."""

    line: int
    path: str
    first_line: int
    last_line: int


class DocumentText(Result, kw_only=True):
    id: str
    anchor: str
    title: str
    path: str
    link: str
    first_line: int
    last_line: int
    text: str
    included: Sequence[Included] = ()
    outline: Sequence[OutlineHeading] = ()
    """When the text is cut: the headings, to the depth that fits."""
    headings_left_out: int = 0


def get_doc(context: Context, arguments: GetArguments) -> DocumentText:
    bundle = context.projects.pick(arguments.project)
    require_documents(context, [bundle])
    place = _PASSAGE.fullmatch(arguments.id)
    document, anchor = _find_document(context, bundle, place["section"] if place else arguments.id)
    sections, rows = _extent(document, anchor)
    column = arguments.column
    if place and (row := int(place["row"]) - 1) in rows:
        rows = range(row, rows.stop)
        column = max(int(place["column"] or 1), 1) if arguments.offset == column == 1 else column
    anchor, last_line = anchor and sections[0].anchor, document.line(rows[-1])
    if not (rows := rows[bisect_left(rows, arguments.offset, key=document.line) :]):
        raise SourcebookError(
            f"{context.spell('offset')} {arguments.offset} is past the end: "
            f"{quoted(arguments.id)} ends at line {last_line}."
        )
    first_line = document.line(rows[0])
    result = DocumentText(
        project=bundle.label,
        id=document.id,
        anchor=anchor,
        title=short(document.title),
        path=document.path,
        link=bundle.links.document(
            document.path, document.id, document.slug, anchor, first_line, sections[0].level
        ),
        first_line=first_line,
        last_line=last_line,
        text="",
        included=_included(document, rows),
    )

    def fill() -> None:
        result.text = ""
        page, result.notice = page_lines(
            _lines(document, rows),
            last_line=last_line,
            column=column,
            limit=arguments.max_lines or sys.maxsize,
            room=max(context.room() - byte_length(render_document(result)), OUTLINE_BYTES),
            margin=1,
        )
        result.text, result.last_line = "\n".join(line.text for line in page), page[-1].number

    fill()
    if result.notice and column == 1:
        result.outline = _outline(document, sections)
        result.headings_left_out = sum(1 for section in sections if section.anchor) - len(result.outline)
        fill()
    result.included = [each for each in result.included if each.line <= result.last_line]
    return result


def _included(document: Document, rows: range) -> list[Included]:
    found: dict[tuple[int, str], Included] = {}
    for row, end, path, line in document.origins:
        if row < rows.stop and end > rows.start and len(found) < LISTED_INCLUDES:
            first, last = line + max(rows.start - row, 0), line + min(end, rows.stop) - row - 1
            known = found.setdefault(
                (document.line(row), path), Included(document.line(row), path, first, last)
            )
            known.first_line, known.last_line = min(known.first_line, first), max(known.last_line, last)
    return list(found.values())


def _find_document(context: Context, bundle: Bundle, wanted: str) -> tuple[Document, str]:
    # An id may itself hold a `#`, as `languages/c#` does.
    cuts = [len(wanted), *(at for at in reversed(range(len(wanted))) if wanted[at] == "#")]
    for cut in cuts[:4]:
        if id := bundle.docs.identify(wanted[:cut]):
            return bundle.docs.document(id), wanted[cut + 1 :]
    name, _, anchor = wanted.partition("#")
    if id := bundle.docs.identify(bundle.follow_links(name)):
        return bundle.docs.document(id), anchor
    hint = did_you_mean(name, (entry.id for entry in bundle.docs.entries))
    if not hint and name in bundle.snapshot:
        hint = f" That is a source file: use {context.spell('code__read')}."
    hint = (
        hint or f" Find one with {context.spell('docs__search_docs')} or {context.spell('docs__list_docs')}."
    )
    raise NotFound(f"no document with id {quoted(name)}.{hint}")


def _extent(document: Document, anchor: str) -> tuple[list[Section], range]:
    """The sections and rows of the whole document, or of the anchor's section with its subsections."""
    sections = document.sections
    row_count = document.text.removesuffix("\n").count("\n") + 1
    if not anchor:
        return sections, range(row_count)
    first = _section_number(document, anchor)
    level = sections[first].level if sections[first].heading else sys.maxsize
    end = next((n for n in range(first + 1, len(sections)) if sections[n].level <= level), len(sections))
    start = min(sections[first].row, row_count - 1)
    return sections[first:end], range(
        start, max(sections[end].row if sections[end:] else row_count, start + 1)
    )


def _section_number(document: Document, anchor: str) -> int:
    numbered = list(enumerate(document.sections))
    names = [(section.anchor, number) for number, section in numbered]
    names += [(name, n) for n, section in numbered for name in (*section.aliases, *section.defines)]
    names += [(section.heading, number) for number, section in numbered]
    for fold in str, lambda name: unquote(name).lower():
        for name, number in names:
            if fold(name) == fold(anchor):
                return number
    anchors = [section.anchor for section in document.sections if section.anchor]
    hint = did_you_mean(anchor, anchors) or " Leave the anchor out to get the whole document."
    raise NotFound(f"{document.id} has no section {quoted(anchor)}.{hint}")


def _lines(document: Document, rows: range) -> Iterator[Line]:
    """Rows made from one line of the file stay together, so that an offset is always a line of the file."""
    texts = document.text.split("\n", rows.stop)
    for line, group in groupby(rows, document.line):
        yield Line(line, "\n".join([texts[row] for row in group]))


def _outline(document: Document, sections: list[Section]) -> list[OutlineHeading]:
    headings = [
        OutlineHeading(short(s.heading, 80), s.anchor, s.level, document.line(s.row))
        for s in sections
        if s.anchor
    ]
    kept: set[OutlineHeading] = set()
    room = OUTLINE_BYTES
    for heading in sorted(headings, key=lambda heading: heading.level):
        if (room := room - byte_length(_outline_line(heading)) - 1) < 0:
            break
        kept.add(heading)
    return [heading for heading in headings if heading in kept]


def _outline_line(heading: OutlineHeading) -> str:
    return f"{'  ' * (heading.level - 1)}- #{heading.anchor} (line {heading.line}) — {heading.heading}"


def _document_lines(document: DocumentText, style: Style = PLAIN) -> Iterator[str]:
    yield style.paint(f"# {document.title}", "aside")
    yield style.paint(f"Source: {document.path} (lines {document.first_line}-{document.last_line})", "aside")
    if document.link:
        yield style.paint(f"Link: {document.link}", "aside")
    for each in document.included:
        yield style.paint(
            f"Line {each.line} includes {each.path}:{each.first_line}-{each.last_line}", "aside"
        )
    yield from ("", style.paint(document.text))
    if document.outline:
        yield from ("", "Outline:", *(style.paint(_outline_line(heading)) for heading in document.outline))
        if document.headings_left_out:
            yield f"- and {document.headings_left_out} more headings"


def render_document(document: DocumentText) -> str:
    return "\n".join(_document_lines(document))


GET_DOC = Tool(
    name="docs__get_doc",
    description="Read a document, or one section, verbatim. Take the id from docs__search_docs or "
    "docs__list_docs; a hit's line works as offset.",
    arguments=GetArguments,
    run=get_doc,
    render=render_document,
    show=_document_lines,
    command=Command("ID", "Print a document. ID is its id or its file's path, with #ANCHOR for one section."),
)
