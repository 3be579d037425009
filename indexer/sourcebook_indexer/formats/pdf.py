"""Turns a PDF into the text that a snapshot holds, and scans that text, with a section for each page."""

import re
import unicodedata
from typing import Any, NamedTuple

from sourcebook_indexer.formats.blocks import Block, Heading, Metadata, Page, Paragraph
from sourcebook_indexer.formats.plain import PlainInline

_MARK = re.compile(r"^--- (Page (\d{1,9})(?:: .*)?) ---$", re.M)
# PDFium puts one of these for the hyphen of a word that it joined across lines.
_UNSEEN = re.compile("[\0-\x08\x0b-\x1f\ufffe\ud800-\udfff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_NO_TITLE = re.compile(r"(?i)untitled.*|.*\.\w{3,4}")
_PHRASE = re.compile(r"(?:\b[^\W\d]{2,30},? ){2}[^\W\d]{2}|[\u0e00-\ud7ff]{8}")
_SENTENCE = re.compile(r"(?:\b[^\W\d]{1,30},? ){3}[^\W\d]{1,30}[.!?]|[。！？]")
_PAPERS = (595, 842), (612, 792), (612, 1008), (420, 595)
"""A4, Letter, Legal and A5, in points."""


class Extracted(NamedTuple):
    text: str = ""
    is_encrypted: bool = False
    is_damaged: bool = False
    is_figure: bool = False


def extract(data: bytes, max_characters: int) -> Extracted:
    """Meant for a process of its own. It stops once the text is longer than `max_characters`."""
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(data) as pdf:
            return _extract(pdf, max_characters)
    except pypdfium2.PdfiumError as error:
        is_encrypted = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        return Extracted(is_encrypted=is_encrypted, is_damaged=not is_encrypted)
    except UnicodeError:
        return Extracted(is_damaged=True)


def _extract(pdf: Any, room: int) -> Extracted:
    titles: dict[int, list[str]] = {}
    for bookmark in pdf.get_toc():
        if destination := bookmark.get_dest():
            titles.setdefault(destination.get_index(), []).append(" ".join(bookmark.get_title().split()))
    pages, running = [], list[str]()
    for index, page in enumerate(pdf):
        text = _cleaned(page.get_textpage().get_text_range())
        if len(pdf) == 1 and _is_figure(text, page.get_size()):
            return Extracted(is_figure=True)
        page.close()
        # A page on which no bookmark starts goes on with the last one.
        running = titles.get(index) or running[-1:]
        title = _cleaned("; ".join(running[:3]))
        pages += [f"--- Page {index + 1}{title and ': '}{title} ---\n{text}\n"] if text else []
        if (room := room - len(text)) < 0:
            break
    title = _cleaned(" ".join(pdf.get_metadata_value("Title").split()))
    opening = [f"{title}\n"] if title and pages and not _NO_TITLE.fullmatch(title) else []
    return Extracted("\n".join(opening + pages))


def _cleaned(text: str) -> str:
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _UNSEEN.sub("", text))
    return _MARK.sub(r" \g<0>", text.strip())


def _is_figure(text: str, size: tuple[float, float]) -> bool:
    """A drawing has labels and no sentences. A sheet of paper gets the benefit of the doubt."""
    short, long = sorted(size)
    is_paper = any(abs(short - width) + abs(long - height) < 4 for width, height in _PAPERS)
    return bool(text) and not _PHRASE.search(text) if is_paper else not _SENTENCE.search(text)


def scan_pdf(text: str) -> Page:
    """Anchors are those that PDF viewers follow. A short line ends a paragraph."""
    lines = [*text.split("\n"), ""]
    blocks: list[Block] = []
    start = 0
    for row, line in enumerate(lines):
        near = lines[max(row - 1, start) : row + 2]
        if mark := _MARK.fullmatch(line):
            blocks.append(Heading(row, 2, mark[1], f"page={mark[2]}"))
        elif len(line) > 0.75 * max(60, *map(len, near)) and near[-1]:
            continue
        elif line:
            blocks.append(Paragraph(start, "\n".join(lines[start : row + 1])))
        start = row + 1
    return Page(blocks, PlainInline(), Metadata(title=lines[bool(_MARK.match(text))]))
