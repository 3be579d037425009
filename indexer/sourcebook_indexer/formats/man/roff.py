"""What lies under both macro packages: roff's requests, conditions, escapes and fonts."""

import re
import unicodedata
from collections.abc import Iterator
from html.entities import html5
from itertools import groupby
from typing import Literal, NamedTuple

from sourcebook_indexer.formats.commonmark import code_span, emphasised, escape

Font = Literal["B", "I", "R"]

MAX_STRING_CHARACTERS = 100

_COMMENT = re.compile(r'(?:[^\\]++|\\[^"#]|\\$)*+')
_REQUEST = re.compile(r"[.'][ \t]*+([^\s\\]*+)[ \t]*+(.*)")
_CONDITION = re.compile(r"(!?)([a-z](?![^\s\\])|'[^']*+'[^']*+'|\S*?(?=\\\{|\s|$))\s*+(?:\\\{\s*+)?(.*)")
_ARGUMENT = re.compile(r'"((?:[^"]|"")*+)"?|((?:\\.?|[^\s\\])++)')
_NAME = r"(?:\(..|\[[^\[\]]*+\]|.)"
_ESCAPE = re.compile(
    rf"\\(?:f(?P<font>{_NAME})|\*(?P<string>{_NAME})|(?P<glyph>\(..|\[[^\[\]]*+\])"
    rf"|s[-+]?(?:\(\d\d|\[[^\[\]]*+\]|\d)|[FkmMn][-+]?{_NAME}|[bDhlLNovwxXZ]'[^']*+'|(?P<single>.?))"
)
_SINGLES = {"e": "\\", "t": "\t", **dict.fromkeys("~0", " "), **dict.fromkeys("&|^%:/,)cdpruz{}", "")}
_GLYPHS = dict(
    re.findall(
        r"(\S\S?) (\S+)",
        r"""aq ' dq " lq “ rq ” Lq “ Rq ” oq ‘ cq ’ em — en – hy - mi - bu • co © rg ® R ® tm ™ Tm ™ ti ~ ha ^
        ga ` aa ´ rs \ sl / ba | or | bv | at @ sh # Do $ pl + eq = mu × de ° +- ± <= ≤ >= ≥ != ≠ -> → <- ←
        la ⟨ ra ⟩ Fo « Fc » lB [ rB ] lC { rC } ul _ ss ß sc § mc µ Lt < Gt > Le ≤ Ge ≥ Am &
        Ba | Aq ' q " """,
    )
)
_ACCENTS = {":": "uml", "'": "acute", "`": "grave", "^": "circ", "~": "tilde", ",": "cedil", "o": "ring"}


class Span(NamedTuple):
    font: Font
    text: str


class RoffLine(NamedTuple):
    row: int
    macro: str
    """Empty for a line of text."""
    text: str


class Roff:
    def __init__(self) -> None:
        self._strings: dict[str, str] = {}
        self._fonts: tuple[Font, Font] = "R", "R"

    def lines(self, text: str) -> Iterator[RoffLine]:
        """Those that a terminal would act on, without comments and definitions."""
        rows, was_true = _whole_rows(text), False
        for row, line in rows:
            while (request := _REQUEST.match(line)) and request[1] in ("if", "ie", "el"):
                is_true, rest = (not was_true, request[2]) if request[1] == "el" else _condition(request[2])
                was_true = is_true if request[1] == "ie" else was_true
                depth = 0 if is_true else line.count("\\{") - line.count("\\}")
                while depth > 0 and (skipped := next(rows, None)):
                    depth += skipped[1].count("\\{") - skipped[1].count("\\}")
                # Only a short line is looked into, since each nested condition copies the rest.
                line = (rest.removeprefix("\\{").strip() or ".") if is_true and len(rest) < 1000 else "."
            if not request:
                yield RoffLine(row, "", line)
            elif request[1] in ("de", "de1", "am", "ig"):
                ends = ".", *request[2].split()[request[1] != "ig" :]
                next((each for _, each in rows if each[:1] == "." and each[1:].strip() in ends), None)
            elif request[1] == "ds":
                name, _, value = request[2].partition(" ")
                self._strings[name] = self.plain(value.lstrip().removeprefix('"'))[:MAX_STRING_CHARACTERS]
            elif request[1]:
                yield RoffLine(row, request[1], request[2])

    def spans(self, text: str, font: Font | None = None) -> list[Span]:
        """Without a `font`, that of the line before goes on."""
        now, before = (font, font) if font else self._fonts
        spans, position = [], 0
        for found in _ESCAPE.finditer(text):
            spans += [Span(now, text[position : found.start()]), Span(now, self._character(found))]
            position = found.end()
            if found["font"]:
                name = _bare(found["font"])
                is_literal = name[:1] in ("B", "C", "V", "3")
                chosen: Font = "I" if name.endswith(("I", "2")) else "B" if is_literal else "R"
                now, before = before if name in ("P", "") else chosen, now
        self._fonts = self._fonts if font else (now, before)
        return [*spans, Span(now, text[position:])]

    def plain(self, text: str) -> str:
        return as_plain(self.spans(text, "R"))

    def _character(self, found: re.Match[str]) -> str:
        if found["single"]:
            return _SINGLES.get(found["single"], found["single"])
        if found[0].startswith("\\h'+"):
            return " "
        name = _bare(found["string"] or found["glyph"] or "")
        if found["string"] and name in self._strings:
            return self._strings[name]
        if re.fullmatch(r"u(?!D[89A-F])[0-9A-F]{4}(?:_0[0-9A-F]{3})*", name):
            return unicodedata.normalize("NFC", "".join(chr(int(code, 16)) for code in name[1:].split("_")))
        return _GLYPHS.get(name) or html5.get(f"{name[1:]}{_ACCENTS.get(name[:1])};", "")


def arguments(text: str) -> list[str]:
    return [bare or quoted.replace('""', '"') for quoted, bare in _ARGUMENT.findall(text)]


def as_plain(spans: list[Span]) -> str:
    return "".join(span.text for span in spans)


def as_markdown(spans: list[Span]) -> str:
    """A manual page sets in bold what is typed as it stands, so that becomes code."""
    parts = [" "]
    for font, run in groupby((span for span in spans if span.text), lambda span: span.font):
        text = as_plain(list(run))
        bare = text.strip()
        if font == "B" and bare:
            parts.append(text.replace(bare, code_span(bare), 1))
        elif font == "I" and bare[:1].isalnum() and bare[-1].isalnum() and not parts[-1][-1].isalnum():
            parts.append(emphasised(escape(text), "*"))
        else:
            parts.append(escape(text))
    return "".join(parts)


def _bare(name: str) -> str:
    return name[1:-1] if name[:1] == "[" else name[1:] if len(name) == 3 else name


def _condition(text: str) -> tuple[bool, str]:
    """Only `n`, for a terminal, and the test for groff are taken to hold."""
    found = _CONDITION.match(text)
    assert found
    return (found[2] in ("n", r"\n(.g", r"\n[.g]")) != bool(found[1]), found[3]


def _whole_rows(text: str) -> Iterator[tuple[int, str]]:
    """A backslash at the end of a line joins the next one to it."""
    pieces: list[str] = []
    for row, written in enumerate(text.split("\n")):
        line = found[0] if (found := _COMMENT.match(written)) else written
        is_continued = (len(line) - len(line.rstrip("\\"))) % 2 == 1
        pieces.append(line[:-1] if is_continued else line)
        if not is_continued:
            yield row + 1 - len(pieces), "".join(pieces) or ("." if written else "")
            pieces = []
