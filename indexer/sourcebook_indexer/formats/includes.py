"""Writes out a page's includes, as its generator does before it reads the markup."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate

from sourcebook_indexer.formats.blocks import Code, Heading
from sourcebook_indexer.formats.commonmark import backticks
from sourcebook_indexer.formats.document import Markup, Unexpanded
from sourcebook_indexer.formats.excerpts import IncludedPart, Row, Unexpandable, select
from sourcebook_indexer.formats.extensions import markup_of_path
from sourcebook_indexer.formats.include_syntax import IncludeDirective, find_directives, possible_directives
from sourcebook_indexer.formats.readers import code_rows, scan
from sourcebook_indexer.formats.site import Site, antora_path

MAX_DEPTH = 10
MAX_INCLUDES = 2000
MAX_PAGE_CHARACTERS, MAX_PROJECT_CHARACTERS = 4 << 20, 512 << 20
MISSING = "is not in the project"

Read = Callable[[str], tuple[str, str] | None]
"""A file's real path and its text, or None if there is no such file. It may raise `Unexpandable`."""

_MARGIN = re.compile(r"[ \t>]*+")
_ROOT = re.compile(r"^(?:@site|@|~)?/")
_COMPUTED = re.compile(r"://|[{*]")
_ATTRIBUTE_ENTRY = re.compile(r"^:([\w-]++): ++(.*)", re.M)
_FRONT_MATTER_FENCES = ("---", "+++")
_LANGUAGES = {"py": "python", "rs": "rust", "rb": "ruby", "yml": "yaml", "txt": "text"}


def page_budget(pages_with_includes: int) -> int:
    """How many characters a page may include. A power of two, so that one more page seldom changes it."""
    return min(MAX_PAGE_CHARACTERS, MAX_PROJECT_CHARACTERS >> pages_with_includes.bit_length())


def own_rows(text: str) -> list[Row]:
    return [Row(row, "", 0, line) for line, row in enumerate(text.split("\n"), 1)]


class Expander:
    """For one page."""

    def __init__(self, page: str, site: Site, read: Read, budget: int) -> None:
        self.unexpanded: list[Unexpanded] = []
        self._page, self._site, self._read, self._budget = page, site, read, budget
        own = [*site.include_folders, site.root, site.folder] * page.startswith((site.root, site.folder))
        self._roots = [*own, *accumulate((f"{name}/" for name in page.split("/")[:-1]), initial="")]
        self._includes = 0
        self._open: list[tuple[str, IncludedPart]] = []
        self._attributes = {"partialsdir": "partial$", "examplesdir": "example$", **site.variables}

    def possible_paths(self, text: str, markup: Markup) -> Iterator[list[str]]:
        """For each thing in the page that looks like an include, where its file may be."""
        self._read_attributes(text, markup)
        for directive in possible_directives(markup, text):
            for excerpt in directive.excerpts:
                yield self._paths(directive.form, excerpt, self._page)

    def _read_attributes(self, text: str, markup: Markup) -> None:
        for name, value in _ATTRIBUTE_ENTRY.findall(text) if markup == "asciidoc" else ():
            self._attributes[name] = self._with_attributes(value)[:500]

    def expand(self, rows: list[Row], markup: Markup) -> list[Row]:
        text = "\n".join(row.text for row in rows)
        self._read_attributes(text, markup)
        if not (directives := find_directives(markup, text)):
            return rows
        starts = list(accumulate((len(row.text) + 1 for row in rows), initial=0))
        splices, done = [], 0
        in_code = cache(lambda: code_rows(markup, text))
        for directive in directives:
            first, last = (bisect_right(starts, at) - 1 for at in (directive.start, directive.end))
            before = rows[first].text[: directive.start - starts[first]]
            is_alone = _MARGIN.fullmatch(before) and not text[directive.end : starts[last + 1]].strip()
            if directive.start < done or not self._is_active(directive, bool(is_alone)):
                continue
            try:
                included = self._included(directive, rows[first], markup)
            except Unexpandable as fault:
                # Elsewhere it may be an example of the syntax.
                if self._is_own(directive) or (is_alone and first not in in_code()):
                    host, (reason, target) = rows[first], fault.args
                    where = (host.path, host.line) if host.path else (self._page, host.page_line)
                    self.unexpanded.append(Unexpanded(*where, target, reason))
                continue
            if included is not None:
                splices.append((first, len(before), last, directive.end - starts[last], included))
                done = directive.end
        rows = list(rows)
        for first, start, last, end, included in reversed(splices):
            before, after = rows[first].text[:start], rows[last].text[end:]
            rows[first : last + 1] = _between(rows[first], before, included, after)
        return rows

    def _is_own(self, directive: IncludeDirective) -> bool:
        """Whether the page's own generator is sure to act on it."""
        site, generators = self._site, set(directive.generator.split())
        is_in_site = site.generator in generators - {"vitepress"} and self._page.startswith(site.root)
        return is_in_site or generators <= {"asciidoctor"}

    def _is_active(self, directive: IncludeDirective, is_alone: bool) -> bool:
        site = self._site
        if self._is_own(directive) or site.generator in directive.generator.split():
            return True
        return is_alone and not (site.generator and site.root and self._page.startswith(site.root))

    def _included(self, directive: IncludeDirective, host: Row, markup: Markup) -> list[Row] | None:
        """None for what only the site's own build can know, such as a web address."""
        rows: list[Row] = []
        for excerpt in directive.excerpts:
            paths = self._paths(directive.form, excerpt, host.path or self._page)
            try:
                if file := next(filter(None, map(self._read, paths)), None):
                    rows += self._rows(directive, excerpt, *file, markup)
                elif not paths or excerpt.is_optional:
                    return None
                else:
                    raise Unexpandable(MISSING)
            except Unexpandable as fault:
                raise Unexpandable(fault.args[0], excerpt.target) from None
        return rows

    def _with_attributes(self, text: str) -> str:
        return re.sub(r"\{([\w-]++)\}", lambda found: self._attributes.get(found[1], found[0]), text)

    def _paths(self, form: str, excerpt: IncludedPart, host: str) -> list[str]:
        """Where the target may be, likeliest first."""
        site, page = self._site, self._page
        target = self._with_attributes(excerpt.target) if form == "_asciidoctor" else excerpt.target
        rooted = _ROOT.sub("", target)
        is_from_package = form in ("import", "raw") and rooted == target and not target.startswith(".")
        if not target or is_from_package or _COMPUTED.search(target):
            return []
        if form == "_asciidoctor" and re.search("[:$]", target):
            resource = antora_path(site, host, target) or antora_path(site, page, target)
            return [resource] if resource else []
        if excerpt.is_relative and rooted == target:
            # To Sphinx a path starts at the page, however deep the include.
            hosts = [page, host] if "include" in form and not form.startswith("_") else [host, page]
            folders = [each[: each.rfind("/") + 1] for each in hosts]
        else:
            folders = self._roots + [f"{site.folder}src/"] * (target[0] in "@~")
        return [posixpath.normpath(folder + rooted) for folder in dict.fromkeys(folders)]

    def _rows(
        self, directive: IncludeDirective, excerpt: IncludedPart, path: str, text: str, markup: Markup
    ) -> list[Row]:
        if (path, excerpt) in self._open:
            raise Unexpandable("includes itself")
        self._includes += 1
        if len(self._open) >= MAX_DEPTH or self._includes > MAX_INCLUDES:
            raise Unexpandable(f"is past the limit of {MAX_INCLUDES:,} includes in a page, {MAX_DEPTH} deep")
        lines = text.removesuffix("\n").split("\n")
        rows = select([Row(row, path, line) for line, row in enumerate(lines, 1)], excerpt)
        # The part that is not chosen costs time too.
        self._budget -= sum(len(row.text) + 1 for row in rows) + len(text) // 16
        if self._budget < 0:
            self._includes = MAX_INCLUDES
            raise Unexpandable("makes the page's includes longer than their limit")
        # In MyST's `{eval-rst}`, the markup is not the page's.
        markup = "rst" if directive.form in ("include", "literalinclude", "mdinclude") else markup
        if excerpt.language is not None:
            return _listing(rows, path, excerpt, markup)
        own_markup = markup_of_path(path)
        if own_markup in ("markdown", "mdx") and directive.form not in (
            "_snippets",
            "_mdbook",
            "_asciidoctor",
        ):
            rows = _without_front_matter(rows)
            rows = _markdown_as_rst(rows) if markup == "rst" else rows
        self._open.append((path, excerpt))
        rows = self.expand(rows, "mdx" if own_markup == "mdx" else markup)
        self._open.pop()
        rows = _with_lower_headings(rows, markup, excerpt.heading_offset)
        return rows if directive.generator else [Row(""), *rows, Row("")]


def _between(host: Row, before: str, included: list[Row], after: str) -> list[Row]:
    """The included rows at the margin of the include, with whatever else its own row holds."""
    margin = _MARGIN.match(before)[0]  # type: ignore[index]
    if len(included) == 1 and (before != margin or after.strip()):
        return [host._replace(text=before + included[0].text + after)]
    rows = [
        Row(margin + text if text else margin.rstrip(), path, line, host.page_line)
        for text, path, line, _ in included
    ]
    opening = [host._replace(text=before)] * (before != margin)
    return opening + rows + [host._replace(text=margin + after)] * bool(after.strip()) or [
        host._replace(text=margin)
    ]


def _listing(rows: list[Row], path: str, excerpt: IncludedPart, markup: Markup) -> list[Row]:
    extension = posixpath.splitext(path)[1][1:]
    language, title = excerpt.language or _LANGUAGES.get(extension, extension), excerpt.title
    if markup == "rst":
        opening = [f".. code-block:: {language}".rstrip(), *[f"   :caption: {title}"] * bool(title), ""]
        return [*map(Row, opening), *(row._replace(text=row.text and f"   {row.text}") for row in rows)]
    fence = backticks("\n".join(row.text for row in rows), 3)
    return [Row(fence + language + (title and f' title="{title}"'.replace("`", ""))), *rows, Row(fence)]


def _without_front_matter(rows: list[Row]) -> list[Row]:
    from sourcebook_indexer.formats.front_matter import read_front_matter

    if not rows or not rows[0].text.startswith(_FRONT_MATTER_FENCES):
        return rows
    text = "".join(f"{row.text}\n" for row in rows)
    return rows[text.count("\n", 0, read_front_matter(text)[1]) :]


def _with_lower_headings(rows: list[Row], markup: Markup, offset: int) -> list[Row]:
    for block in scan(markup, "\n".join(row.text for row in rows)).blocks if offset else ():
        if type(block) is Heading and (text := rows[block.row].text)[:1] in ("=", "#"):
            marks = text[0] * min(max(block.level + offset, 1), 6)
            rows[block.row] = rows[block.row]._replace(text=marks + text.lstrip(text[0]))
    return rows


def _markdown_as_rst(rows: list[Row]) -> list[Row]:
    """Its headings and fences. Paragraphs and lists read much alike in both."""
    rows = list(rows)
    for block in reversed(scan("markdown", "\n".join(row.text for row in rows)).blocks):
        if type(block) is Heading and rows[block.row].text.startswith("#"):
            title = rows[block.row]._replace(text=block.text)
            rows[block.row : block.row + 1] = Row(""), title, Row("=-~^\"'"[block.level - 1] * 40), Row("")
        elif type(block) is Code and rows[block.row].text.startswith(("```", "~~~")):
            excerpt = IncludedPart(target="", language=block.language)
            listing = _listing(rows[block.row + 1 : block.end - 1], "", excerpt, "rst")
            rows[block.row : block.end] = Row(""), *listing, Row("")
    return rows
