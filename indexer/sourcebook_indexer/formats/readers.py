"""Picks the reader for a file. Each is imported on use, since a project needs few of them."""

import posixpath
import re
from pkgutil import resolve_name

from msgspec.structs import replace

from sourcebook_indexer.formats.anchors import GITHUB, style_for
from sourcebook_indexer.formats.blocks import Code, Page
from sourcebook_indexer.formats.document import (
    Document,
    Markup,
    Splice,
    has_only_carriage_returns,
    on_first_line,
    origins_of,
)
from sourcebook_indexer.formats.extensions import (
    HTML_EXTENSIONS,
    extension_of,
    markup_of_path,
    strip_extension,
)
from sourcebook_indexer.formats.recognition import recognise

_UNMISTAKABLE = {".proto": "protobuf", **dict.fromkeys(HTML_EXTENSIONS, "html")}
# Each with the markup that a reader gets. Markdown is written from the blocks; the others are the file.
_SCANNERS: dict[str, tuple[str, Markup]] = {
    "html": ("web_page:scan_html", "markdown"),
    "man": ("man.scanner:scan_man", "markdown"),
    "openapi": ("openapi:scan_openapi", "markdown"),
    "rd": ("rd:scan_rd", "markdown"),
    "pdf": ("pdf:scan_pdf", "plain"),
    "protobuf": ("protobuf:scan_protobuf", "other"),
    **{name: (f"prose:{name.upper()}.scan", "other") for name in ("org", "pod", "rdoc", "tex", "texinfo")},
}

MAX_SCANNED_ROWS = 200_000

# What gives a `.txt` file's markup away, surest first.
_SIGNS: list[tuple[Markup, str]] = [
    (
        "rst",
        r"(?m)^\.\. (?:(?:\|[^|\n]{1,80}\| )?[\w:-]{1,40}::|_.{1,100}:$)|:(?:ref|doc|class|func|meth|mod):`",
    ),
    (
        "asciidoc",
        r"(?m)\A==? \w[^=\n]*+$|^(?:include|ifn?def|image)::.*\]$|^\[(?:source,.*|verse|NOTE|TIP|WARNING)\]$"
        r"|^\[\[[\w-]++\]\]\n(?![\w-]++ ?=)|^(?:-.*|\S+)::\n[ \t]++\S|^\+\n\w"
        r"|\b(?:link\w{0,9}|xref):[^\s\[]{1,200}+\[",
    ),
    ("rst", r"::\n\n  |\s``\w"),
]


def read_document(path: str, text: str, site: str = "", variables: dict[str, str] | None = None) -> Document:
    """`site` is the generator that publishes the project, if known; else the page speaks for itself."""
    if has_only_carriage_returns(text):
        return on_first_line(read_document(path, text.replace("\r", "\n"), site))
    try:
        document = _read(path, text, extension_of(path), site, variables or {})
    except ValueError as error:
        # Broken YAML; or a number of thousands of digits, as in `&#111…;`, which Python refuses anywhere.
        document = _read_as(path, text, "plain", site)
        document.summary = " ".join(f"Read as plain text: {error}".split())[:200]
    folder, name = posixpath.split(strip_extension(path))
    file_title = posixpath.basename(folder) if folder and name in ("index", "_index") else name
    document.metadata.heading = document.metadata.heading or file_title
    document.title = document.title or file_title
    return document


def _read(path: str, text: str, extension: str, site: str, variables: dict[str, str]) -> Document:
    if found := recognise(path, lambda _: text) or _UNMISTAKABLE.get(posixpath.splitext(path)[1].lower()):
        return _read_format(path, text, found)
    if extension != ".ipynb":
        return _read_as(path, text, markup_of_path(path) or markup_of_text(text, site), site, variables)
    from sourcebook_indexer.formats.notebook import convert_notebook

    markdown, lines = convert_notebook(text)
    document = _read_as(path, markdown, "markdown", "jupyter")
    document.lines = lines
    return document


def _read_format(path: str, text: str, name: str) -> Document:
    """For the formats that have no includes and no site's anchors."""
    from sourcebook_indexer.formats.outline import outline
    from sourcebook_indexer.formats.rendition import convert

    scanner, markup = _SCANNERS[name]
    page = resolve_name(f"sourcebook_indexer.formats.{scanner}")(text)
    shown, lines = convert(page, text) if markup == "markdown" else (text, [])
    document = outline(path, shown, markup, page, GITHUB)
    document.lines = lines
    return document


def _read_as(
    path: str, text: str, markup: Markup, site: str, variables: dict[str, str] | None = None
) -> Document:
    from sourcebook_indexer.formats.outline import outline

    return outline(path, text, markup, scan(markup, text, variables), style_for(markup, text, site))


def rewrite(document: Document, splices: list[Splice], site: str = "") -> Document:
    """The page with its stubs filled. New rows have the line of the row that they replace or follow."""
    rows = document.text.split("\n")
    places = [(document.line(row), document.origin(row)) for row in range(len(rows))]
    for start, end, new in sorted(splices, key=lambda splice: splice[:2])[::-1]:
        line = places[max(min(start, end - 1), 0)][0]
        rows[start:end], places[start:end] = new, [(line, None)] * len(new)
    filled = _read_as(document.path, "\n".join(rows), document.markup, site)
    own = document.metadata
    filled.metadata.heading = filled.metadata.heading or own.heading
    return replace(
        filled,
        **{
            name: getattr(document, name)
            for name in ("id", "category", "slug", "groups", "position", "unexpanded")
        },
        title=document.title if document.title != own.heading else filled.metadata.heading,
        lines=[line for line, _ in places],
        origins=origins_of([origin for _, origin in places]),
        unfilled=document.unfilled or document,
    )


def markup_of_text(text: str, site: str = "") -> Markup:
    if site == "sphinx":
        return "rst"
    return next((markup for markup, sign in _SIGNS if re.search(sign, text)), "plain")


def code_rows(markup: Markup, text: str, unless: str = "\n") -> set[int]:
    """Passes over a listing whose line above holds `unless`."""
    rows, found = text.split("\n"), set[int]()
    for block in scan(markup, text).blocks:
        if type(block) is Code and unless not in rows[block.row - 1]:
            found.update(range(block.row, max(block.end, block.row + block.text.count("\n") + 1)))
    return found


def scan(markup: Markup, text: str, variables: dict[str, str] | None = None) -> Page:
    if text.count("\n") <= MAX_SCANNED_ROWS:
        return _scan(markup, text, variables)
    rest = text.split("\n", MAX_SCANNED_ROWS)[-1]
    page = _scan(markup, text.removesuffix(rest), variables)
    page.blocks.append(Code(MAX_SCANNED_ROWS, rest))
    return page


def _scan(markup: Markup, text: str, variables: dict[str, str] | None) -> Page:
    if markup in ("markdown", "mdx"):
        from sourcebook_indexer.formats.markdown.scanner import scan_markdown

        return scan_markdown(text, is_mdx=markup == "mdx")
    if markup == "rst":
        from sourcebook_indexer.formats.rst.directives import scan_rst

        return scan_rst(text)
    if markup == "asciidoc":
        from sourcebook_indexer.formats.asciidoc.scanner import scan_asciidoc

        return scan_asciidoc(text, variables or {})
    from sourcebook_indexer.formats.plain import scan_plain

    return scan_plain(text)
