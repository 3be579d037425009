"""Makes a doc comment, in whichever style, fit inside a section of a page."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.formats.summary import shorten

FENCE = lazy_regex(r"\s*(`{3,}(?=[^`]*$)|~{3,}(?=[^~]))")
UNDERLINE = lazy_regex(r"([-=~^*])\1{2,}\s*")
HASHES = lazy_regex(r"#{1,6} ")
TAG = lazy_regex(r"\s*(?:[@\\:]\w|[*-] |<\w)")
MARKUP = lazy_regex(
    r"(?::\w+)+:`[~.!]*|^\s*\.\. [\w-]+::|^\s*:(?:param|type|rtype|returns?)\b|[`*]+"
    r"|\{@\w+ #?([^{}]*)\}|[@\\](?:brief|description|summary|desc)\b"
    r"|<(?:see|paramref) \w+=\"(?:\w:)?([^\"]*)\" ?/>"
    r"|</?(?:p|b|i|c|em|tt|code|pre|ul|ol|li|br|para|summary|remarks|returns|param)\b[^<>]*>"
    r"|\[([^][]*)\]\([^()\s]*\)",
    re.M,
)
USUAL_HEADING = lazy_regex(
    r"(?:(?:other |keyword |type )?(?:param|arg)\w*|returns?|yields?|raises|warns|warnings?"
    r"|attributes|methods|examples?|usage|notes?|see also|references|errors?|panics?|safety|optional):?",
    re.I,
)
"""Such a heading is part of one description, and starts no topic of its own."""

_TYPE = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}\s+|\[[^][]*\]\s+(?=\w)|[\w|\\<>\[\]?]+\s+(?=[&.]*\$)"
TAGGED_PARAMETER = lazy_regex(
    r"\s*(?::(?:param|parameter|arg|argument|key|keyword|[ic]?var) (?:[^:]* )?[\\*]*(\w+):"
    rf"|[@\\](?:param|arg|prop|property)(?:\[[\w, ]*\])?\s+(?:{_TYPE})?"
    r"[\[$.&]*([\w$.]+)(?:=.*?\](?= +[-\w]|$)|\])?"
    r"|<param name=\"(\w+)\">)"
)
LISTED_PARAMETER = lazy_regex(r"\s*(?:[*-]\s+|@)?[*`\\]*(\w+)[*`]*(?: ?\(.*?\))?[*`]*(?: : .*|:|\s+[-–—] )")


class DocstringRow(NamedTuple):
    text: str
    line: int
    kind: str = "markup"
    """`prose` and `code` are searched. `fence` opens or closes code."""
    underline: str = ""
    """For a heading that starts a topic: the marks that give its rank."""


class Passage(NamedTuple):
    """Rows of a comment that describe one parameter, or one topic, or else the thing itself."""

    rows: list[DocstringRow]
    parameter: str = ""
    description: str = ""
    """The parameter's, without the tag and the name."""


def markdown_rows(doc: str, first_line: int) -> Iterator[DocstringRow]:
    """Headings become bold text, examples are fenced, and every fence is closed."""
    texts = doc.split("\n") if doc else []
    fence, example, line = "", "", 0
    for position, text in enumerate(texts):
        line, stripped = first_line + position, text.lstrip()
        if fence and example and _ends_example(example, text):
            yield DocstringRow(fence, line, "fence")
            fence = ""
        if fence:
            is_closing = not example and stripped.startswith(fence.lstrip())
            yield DocstringRow(text, line, "fence" if is_closing else "code")
            fence = "" if is_closing else fence
        elif opening := FENCE.match(text):
            fence, example = opening[0], ""
            yield DocstringRow(text, line, "fence")
        elif example := _starts_example(texts, position):
            fence = text.removesuffix(stripped) * (example == ">>>") + "```"
            yield from (
                DocstringRow(fence + "pycon" * (example == ">>>"), line, "fence"),
                DocstringRow(text, line, "code"),
            )
        elif not UNDERLINE.fullmatch(text):
            yield _prose_row(text, "".join(texts[position + 1 : position + 2]), line)
    if fence:
        yield DocstringRow(fence, line, "fence")


def _starts_example(texts: list[str], position: int) -> str:
    """What marks it: Python's prompt, Go's tab, or JSDoc's tag."""
    text, above = texts[position], texts[position - 1] if position else ""
    if text.lstrip().startswith(">>>"):
        return ">>>"
    if above.startswith("@example") and text.strip():
        return "@"
    return "\t" if text.startswith("\t") and (not above or above.endswith(":")) else ""


def _ends_example(mark: str, text: str) -> bool:
    if mark == ">>>":
        return not text.strip()
    return text.startswith(("@", "```")) if mark == "@" else bool(text) and not text.startswith(mark)


def _prose_row(text: str, below: str, line: int) -> DocstringRow:
    hashes = HASHES.match(text)
    marks = below[0] if UNDERLINE.fullmatch(below) else hashes[0] if hashes else ""
    if not marks or not (heading := text.lstrip("# ").strip()):
        return DocstringRow(text, line, "prose")
    return DocstringRow(f"**{heading}**", line, "prose", "" if USUAL_HEADING.fullmatch(heading) else marks)


def passages(rows: list[DocstringRow], names: Container[str]) -> Iterator[Passage]:
    """Cuts at each topic and parameter. One that no tag marks counts only if it is among the `names`."""
    start = position = 0
    while position < len(rows):
        row, end = rows[position], position + 1
        tagged = row.kind == "prose" and TAGGED_PARAMETER.match(row.text)
        found = tagged or (row.kind == "prose" and LISTED_PARAMETER.match(row.text))
        if row.underline and position > start:
            yield Passage(rows[start:position])
            start = position
        elif found and (tagged or found[1] in names):
            end = _entry_end(rows, position)
            texts = [row.text[found.end() :], *(each.text.strip() for each in rows[position + 1 : end])]
            if description := plain("\n".join(texts)).strip(" \n-–:"):
                yield from [Passage(rows[start:position])] * (position > start)
                yield Passage(rows[position:end], found[found.lastindex or 1], description)
                start = end
        position = end
    yield from [Passage(rows[start:])] * (start < len(rows))


def _entry_end(rows: list[DocstringRow], head: int) -> int:
    """It takes what is indented under it, and after a tag or a bullet also the rest of its paragraph."""
    end, is_marked = head + 1, TAG.match(rows[head].text)
    for position in range(end, len(rows)):
        row = rows[position]
        if row.kind != "prose" or row.underline:
            break
        if row.text.strip():
            runs_on = is_marked and position == end and not TAG.match(row.text)
            if not runs_on and _indent(row.text) <= _indent(rows[head].text):
                break
            end = position + 1
    return end


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def plain(text: str) -> str:
    return MARKUP.sub(lambda found: found[found.lastindex] if found.lastindex else "", text)


def summary(doc: str) -> str:
    """The first paragraph that is more than a title, a directive, a tag or a name, on one line."""
    for paragraph in doc.split("\n\n"):
        is_title = UNDERLINE.fullmatch(paragraph.rpartition("\n")[2])
        words = plain(paragraph.partition("\n@")[0]).strip()
        if (
            (" " in words or words.endswith("."))
            and not is_title
            and not paragraph.lstrip().startswith((".. ", "#", "!!!", "```"))
        ):
            return shorten(words)
    return ""
