"""Reads a page as its site publishes it: with includes and variables, and without marks for the builder."""

import re

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.formats.anchors import docutils_slug
from sourcebook_indexer.formats.blocks import Table
from sourcebook_indexer.formats.document import Document, Markup, origins_of
from sourcebook_indexer.formats.excerpts import Row
from sourcebook_indexer.formats.extensions import markup_of_path
from sourcebook_indexer.formats.include_syntax import may_include
from sourcebook_indexer.formats.includes import Expander, Read, own_rows
from sourcebook_indexer.formats.readers import code_rows, markup_of_text, read_document, scan
from sourcebook_indexer.formats.site import Site

_IN_MARKDOWN = lazy_regex(r"""\{\{(?:[<%] *+param ++"?|-?) *+([A-Za-z_][\w.-]*+)"? *+[>%-]?\}\}""")
_VARIABLES = {
    "markdown": _IN_MARKDOWN,
    "rst": lazy_regex(r"\|(?<![\w|]\|)([\w .+-]{1,80}+)\|(?![\w|])"),
    "asciidoc": lazy_regex(r"\{(?<!\\\{)([\w-]++)\}"),
}
_RAW = lazy_regex(r"\{%-? *+(end)?raw *+-?%\}")
_COMMENT = r"(?://|#|--|/\*|<!--|\{/\*) *+{} *+(?:\*/\}?|-->)? *+$"
_CODE_SIGNS = "---cut", "[!code ", "highlight-"
_CUT = lazy_regex(r"\s*+// ---cut(?:-(before|after|start|end))?---\s*+$")
_HIGHLIGHT = lazy_regex(r"\s*+" + _COMMENT.replace("{}", "highlight-(?:next-line|start|end)"))
_NOTATION = lazy_regex(r" ?" + _COMMENT.replace("{}", r"\[!code (\+\+|--)?[^\[\]]*+\]"))


def may_have_markup(path: str) -> bool:
    """What is converted, as HTML is, has no includes or variables."""
    return path.endswith(".txt") or markup_of_path(path) is not None


def markup_of_page(path: str, text: str, site: Site) -> Markup:
    return markup_of_path(path) or (
        markup_of_text(text, site.generator) if may_have_markup(path) else "plain"
    )


def variables_in(text: str, markup: Markup) -> set[str]:
    return set(_VARIABLES[markup].findall(text)) if markup in _VARIABLES else set()


def read_page(path: str, text: str, site: Site, read: Read, budget: int) -> Document:
    markup = markup_of_page(path, text, site)
    has_marks = markup in ("markdown", "mdx") and any(sign in text for sign in _CODE_SIGNS)
    has_variables = site.variables and not variables_in(text, markup).isdisjoint(site.variables)
    if markup == "plain" or not (has_marks or has_variables or may_include(text.encode())):
        return read_document(path, text, site.generator, site.variables)
    expander = Expander(path, site, read, budget)
    written = expander.expand(own_rows(text), markup)
    rows = _without_marks(_filled(written, markup, site), markup)
    document = read_document(path, _text(rows), site.generator, site.variables)
    for section in document.sections if markup == "rst" else ():
        # docutils makes the anchor before it fills substitutions in.
        if section.heading and (title := written[section.row].text) != rows[section.row].text:
            section.anchor = docutils_slug(title) or section.anchor
    document.unexpanded = expander.unexpanded
    if document.text != text:
        document.lines = [row.page_line for row in rows]
        document.origins = origins_of([(row.path, row.line) if row.path else None for row in rows])
    return document


def _text(rows: list[Row]) -> str:
    return "\n".join(row.text for row in rows)


def _filled(rows: list[Row], markup: Markup, site: Site) -> list[Row]:
    text = _text(rows)
    # What a page defines for itself outranks the site's value.
    names = variables_in(text, markup) & site.variables.keys() if site.variables else set()
    if not (names := {name for name in names if f"\n:{name}:" not in text and f".. |{name}|" not in text}):
        return rows
    literal = set() if site.fills_code else code_rows(markup, text, unless="attributes")
    if markup == "rst":
        # A drawn table's columns must stay where they are.
        tables = (block for block in scan(markup, text).blocks if type(block) is Table)
        for table in (table for table in tables if not rows[table.row].text.lstrip().startswith("..")):
            literal.update(range(table.row, table.end))

    def value(found: re.Match[str]) -> str:
        # AsciiDoc's backquotes only change the font.
        is_quoted = not site.fills_code and markup != "asciidoc" and _is_in_code_span(found)
        return site.variables[found[1]] if found[1] in names and not is_quoted else found[0]

    filled, is_raw = [], False
    for number, row in enumerate(rows):
        raw = _RAW.findall(row.text)
        is_kept = raw or is_raw or number in literal
        filled.append(row if is_kept else row._replace(text=_VARIABLES[markup].sub(value, row.text)))
        is_raw = not raw[-1] if raw else is_raw
    return filled


def _is_in_code_span(found: re.Match[str]) -> bool:
    return len(re.findall("`+", found.string[max(found.start() - 500, 0) : found.start()])) % 2 == 1


def _without_marks(rows: list[Row], markup: Markup) -> list[Row]:
    """Twoslash's cuts, Shiki's notations and Docusaurus's highlights. A changed line keeps its `+` or `-`."""
    text = _text(rows)
    if markup not in ("markdown", "mdx") or not any(sign in text for sign in _CODE_SIGNS):
        return rows
    in_code, kept = code_rows(markup, text), list[Row]()
    start, is_cut, fence = 0, False, ""
    for number, row in enumerate(rows):
        bare = row.text.lstrip(" >")
        if number not in in_code or (fence and bare.startswith(fence)):
            fence, is_cut = "", False
        elif not fence and bare.startswith(("```", "~~~")):
            fence, start = bare[: len(bare) - len(bare.lstrip(bare[0]))], len(kept) + 1
        elif fence and (cut := _CUT.match(bare)):
            is_cut = cut[1] in ("after", "start")
            del kept[start if cut[1] in (None, "before") else len(kept) :]
            continue
        elif fence and (is_cut or _HIGHLIGHT.match(bare)):
            continue
        elif fence and "[!code " in bare and (notation := _NOTATION.search(row.text)):
            margin = len(kept[start - 1].text) - len(kept[start - 1].text.lstrip(" >"))
            sign, code = f"{notation[1][0]} " if notation[1] else "", row.text[: notation.start()]
            row = row._replace(text=code[:margin] + sign + code[margin:])
        kept.append(row)
    return kept
