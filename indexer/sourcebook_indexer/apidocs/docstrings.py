"""Makes a docstring, in whichever style, fit inside a section of a page."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sourcebook_indexer.apidocs.model import Member
from sourcebook_indexer.formats.summary import shorten

FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,}(?=[^~]))")
UNDERLINE = re.compile(r"([-=~^*])\1{2,}\s*")
MARKUP = re.compile(r"(?::\w+)+:`[~.!]*|^\s*\.\. [\w-]+::|^\s*:(?:param|type|rtype|returns?)\b|[`*]+", re.M)


class Row(NamedTuple):
    text: str
    line: int
    kind: str = "markup"
    """`prose` and `code` are searched."""


def markdown_rows(member: Member) -> Iterator[Row]:
    """Headings become bold text, interactive sessions are fenced, and every fence is closed."""
    texts = member.doc.split("\n") if member.doc else []
    fence, in_session, line = "", False, 0
    for position, text in enumerate(texts):
        line, stripped = member.doc_line + position, text.lstrip()
        if fence and (not stripped if in_session else stripped.startswith(fence.lstrip())):
            yield from [Row(fence, line), Row("", line)] if in_session else [Row(text, line)]
            fence = ""
        elif fence:
            yield Row(text, line, "code")
        elif stripped.startswith(">>>"):
            fence, in_session = text.removesuffix(stripped) + "```", True
            yield from (Row(f"{fence}pycon", line), Row(text, line, "code"))
        elif opening := FENCE.match(text):
            fence, in_session = opening[0], False
            yield Row(text, line)
        elif not UNDERLINE.fullmatch(text):
            underlined = stripped and position + 1 < len(texts) and UNDERLINE.fullmatch(texts[position + 1])
            heading = text if underlined else text.startswith("#") and text.lstrip("# ")
            yield Row(f"**{heading.strip()}**" if heading else text, line, "prose")
    if fence:
        yield Row(fence, line)


def rst_texts(member: Member) -> list[str]:
    """Headings become rubrics, since a directive cannot hold sections."""
    doc = member.doc
    if member.kind != "module":
        doc = re.sub(r"(?m)^(?:[-=~^*]{3,}\n)?(\S.*)\n([-=~^*])\2{2,}[ \t]*$", r".. rubric:: \1\n", doc)
    return doc.split("\n")


def plain(text: str) -> str:
    return MARKUP.sub("", text)


def summary(doc: str) -> str:
    """The first paragraph that is more than a title, a directive or a name, on one line."""
    for paragraph in doc.split("\n\n"):
        is_title = UNDERLINE.fullmatch(paragraph.rpartition("\n")[2])
        if " " in paragraph.strip() and not is_title and not paragraph.lstrip().startswith((".. ", "#")):
            return shorten(plain(paragraph))
    return ""
