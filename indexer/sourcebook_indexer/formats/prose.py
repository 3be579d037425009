"""Skims Org, POD, RDoc, TeX and Texinfo for their headings, listings, items and inline code.

A reader gets such a file as it is. Its blocks hold Markdown.
"""

import html
import re
import textwrap
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from sourcebook_indexer.formats.blocks import (
    CLOSE,
    Block,
    Caption,
    Code,
    Heading,
    Item,
    Metadata,
    Page,
    Paragraph,
)
from sourcebook_indexer.formats.commonmark import code_span, escape, language_name, one_paragraph
from sourcebook_indexer.formats.markdown.inline import MarkdownInline
from sourcebook_indexer.formats.names import word_set

_CODE_COMMANDS = word_set(
    """code command env file kbd key option samp verb texttt lstinline path cs C F indicateurl"""
)
_UNSEEN_COMMANDS = word_set("label index anchor begin end vspace hspace includegraphics image X Z")
_LEVELS = {"sub" * depth + "sec": depth + 2 for depth in (2, 1, 0)} | {"sec": 2, "paragraph": 5, "heading": 2}
_SIGNS = {"~": " ", "``": '"', "''": '"'}
_GROUP = re.compile(r"[\\@]([\\@{}%&_#$ .:*])|[\\@]([A-Za-z]++)\*?(?:\[[^\[\]]*+\])?(\{)?|([{}])|(~|``|'')")
_POD_GROUP = re.compile(r"(?!)(.)|([A-Z])(<<++\s|<)|((?<!\s)\s++>>++|>)|(?!)(.)")


def commands_as_markdown(text: str, group: re.Pattern[str] = _GROUP, sigil: str = "\\") -> str:
    r"""Keeps the words inside `\command{…}`, `@command{…}` or `C<…>`, as code if it is code."""
    parts: list[str] = []
    opened: list[tuple[str, str, int]] = []
    position = in_code = 0
    for found in group.finditer(text):
        symbol, command, opener, brace, sign = found.groups()
        if found[0][0] in "\\@" and found[0][0] != sigil:
            continue
        parts.append((str if in_code else escape)(text[position : found.start()]))
        position = found.end()
        if opener or brace == "{":
            opened.append((command or "", opener or "", len(parts)))
            in_code += command in _CODE_COMMANDS
        elif brace and opened and (len(opened[-1][1]) < 2 or len(brace) > 1):
            name, _, start = opened.pop()
            in_code -= name in _CODE_COMMANDS
            if name in _UNSEEN_COMMANDS or name == "E" or (name in _CODE_COMMANDS and not in_code):
                inner = "".join(parts[start:])
                entity = name == "E" and (str if in_code else escape)(html.unescape(f"&{inner};"))
                parts[start:] = [entity or code_span(inner) * (name in _CODE_COMMANDS)]
            elif start == len(parts) - 1 and not parts[-1]:
                parts.append("..." if name in ("dots", "ldots") else name)
            elif text[position : position + 1] == "{":
                parts.append(" ")
        elif brace != "}":
            parts.append((str if in_code else escape)(symbol or _SIGNS.get(sign) or found[0]))
    return "".join(parts) + (str if in_code else escape)(text[position:])


def _spans(code: str, link: str) -> Callable[[str], str]:
    pattern = re.compile(f"{code}|{link}")

    def convert(text: str) -> str:
        pieces = pattern.split(text)
        # Each match gives two ways to spell code, then a link's two halves.
        spell: list[Callable[[str], str]] = [
            escape,
            code_span,
            code_span,
            escape,
            lambda half: f" ({escape(half)})",
        ]
        return "".join(spell[number % 5](piece) for number, piece in enumerate(pieces) if piece)

    return convert


class Syntax(NamedTuple):
    line: str
    """Matches a line that is no prose. Its groups say what it is, and one with none of them is dropped."""
    listing_end: str
    inline: Callable[[str], str]
    indents_code: bool = False

    def scan(self, text: str) -> Page:
        return _scan(text, self)


ORG = Syntax(
    r"(?P<level>\*++) (?P<heading>.*)|(?i:#\+title:(?P<title>.*)|\s*+#\+begin_(?:src|example)(?P<listing>.*))"
    r"|\s*+(?:#[+ ].*|:[A-Z_]++:.*)|\s*+(?P<code>[:|] .*|\|-.*)"
    r"|\s*+- (?P<term>.+?) ::(?P<rest>.*)|\s*+(?:[-+]|\d++[.)]) (?P<item>.*)",
    r"(?i)\s*+#\+end_",
    _spans(
        r"(?<![^\s('-])(?:=([^\s=][^=]*+)=|~([^\s~][^~]*+)~)(?!\w)",
        r"\[\[([^\[\]]++)\](?:\[([^\[\]]++)\])?\]",
    ),
)
POD = Syntax(
    r"=head(?P<level>\d) (?P<heading>.*)|=item\s++(?:\*|\d++\.?(?!\S))(?P<item>.*)"
    r"|=item (?P<term>.*)|=[a-z].*",
    "",
    lambda text: commands_as_markdown(re.sub(r"(L<[^<>|]++)\|[^<>]*+>", r"\1>", text), _POD_GROUP),
    indents_code=True,
)
RDOC = Syntax(
    r"(?P<level>=++) *+(?P<heading>.+)|(?:[-*]|\d++\.) (?P<item>.*)|:\w++:.*|---++",
    "",
    _spans(
        r"(?<![^\s(])\+([^\s+]++)\+(?!\w)|<(?:tt|code)>([^<]*+)</(?:tt|code)>",
        r"\{([^{}]++)\}\[([^\[\]]++)\]",
    ),
    indents_code=True,
)
TEX = Syntax(
    r"\s*+(?:\\(?P<level>part|chapter|(?:sub)*+section|paragraph)\*?(?:\[[^\]]*+\])?(?P<heading>\{.*)"
    r"|\\title(?P<title>\{.*)|\\begin\{(?:[vV]erbatim|lstlisting|minted|alltt)\*?\}(?P<listing>).*"
    r"|\\item\[(?P<term>[^\]]*+)\](?P<rest>.*)|\\item\b(?P<item>.*)|%.*|\\[a-zA-Z]++"
    r"|\\(?:begin|end)\{[^{}]*+\}|\\(?:documentclass|usepackage|(?:re)?new[a-z]++|def|let|set[a-z]++|input|include)\b.*)",
    r"\s*+\\end\{(?:[vV]erbatim|lstlisting|minted|alltt)",
    lambda text: commands_as_markdown(re.sub(r"(?<!\\)%.*", "", text)),
)
TEXINFO = Syntax(
    r"@(?P<level>top|chapter|(?:unnumbered|appendix)?(?:sub)*+(?:section|sec|heading)|unnumbered|appendix)"
    r"\s(?P<heading>.*)|@settitle (?P<title>.*)|@(?:(?:small)?(?:example|lisp)|verbatim)\b(?P<listing>).*"
    r"|@(?P<unseen>menu|ignore|tex|macro|direntry|copying)\b.*"
    r"|@(?:itemx?|def(?!index|codeindex)[a-z]++) (?P<term>.+)"
    r"|@item(?P<item>)|@(?:center|noindent) (?P<rest>.*)|@[a-z]++(?:\s.*)?|\\input.*",
    r"@end (?:\w*example|\w*lisp|verbatim|menu|ignore|tex|macro|direntry|copying)\b",
    lambda text: commands_as_markdown(text, sigil="@"),
)


def _scan(text: str, syntax: Syntax) -> Page:
    lines = [line.rstrip() for line in text.split("\n")]
    special, ends_listing = re.compile(syntax.line), re.compile(syntax.listing_end).match
    page = Page([], MarkdownInline(), Metadata())
    row = 0
    while row < len(lines):
        found = special.fullmatch(lines[row])
        parts = {key: value for key, value in found.groupdict().items() if value is not None} if found else {}
        start, row = row, row + 1
        if "listing" in parts or "unseen" in parts:
            row = _until(lines, row, ends_listing) + 1
            code = textwrap.dedent("\n".join(lines[start + 1 : row - 1]))
            code = re.sub(r"@(?:end )?group\n?|@([@{}])", r"\1", code) if syntax is TEXINFO else code
            page.blocks += [Code(start, code, language_name(parts["listing"]))] if "listing" in parts else []
        elif "code" in parts:
            row = _until(lines, row, lambda line: not line.lstrip().startswith((": ", "|")))
            page.blocks.append(Code(start, textwrap.dedent("\n".join(lines[start:row]))))
        elif syntax.indents_code and lines[start][:1].isspace():
            row = _until(lines, row, lambda line: line[:1].strip())
            page.blocks.append(Code(start, textwrap.dedent("\n".join(lines[start:row])).rstrip()))
        elif lines[start] and (parts or not found):
            if not found or parts.keys() & {"item", "rest"}:
                # POD's bare `=item *` has its text in the next paragraph.
                row = _until(lines, row, bool) if parts.get("item") == "" else row
                row = _until(lines, row, lambda line: not line or special.fullmatch(line))
            first = parts.get("item") or parts.get("rest") or ("" if found else lines[start])
            _add(page, start, parts, "\n".join([first, *lines[start + 1 : row]]), syntax.inline)
    for above, below in pairwise(page.blocks[:4]):
        if isinstance(above, Heading) and above.text == "NAME" and isinstance(below, Paragraph):
            # POD's "Tea::Pot - brews tea".
            title, _, page.metadata.summary = below.text.partition(" - ")
            page.metadata.title = page.inline.plain(title)
    return page


def _until(lines: list[str], start: int, stops: Callable[[str], object]) -> int:
    return next((row for row in range(start, len(lines)) if stops(lines[row])), len(lines))


def _add(page: Page, row: int, parts: dict[str, str], text: str, inline: Callable[[str], str]) -> None:
    def spelt(written: str) -> str:
        return one_paragraph(inline(written))

    if "title" in parts:
        page.metadata.title = page.inline.plain(spelt(parts["title"]))
    elif "heading" in parts:
        page.blocks.append(Heading(row, _level(parts["level"]), " ".join(inline(parts["heading"]).split())))
    elif "term" in parts:
        page.blocks.append(Caption(row, spelt(parts["term"]), is_term=True))
    paragraph = [Paragraph(row, spelt(text))] if text.strip() else []
    listed: list[Block] = [Item(row), *paragraph, CLOSE]
    page.blocks += listed if paragraph and "item" in parts else paragraph


def _level(mark: str) -> int:
    if not mark.isalpha():
        return int(mark) if mark.isdigit() else len(mark)
    return next((level for word, level in _LEVELS.items() if word in mark), 1)
