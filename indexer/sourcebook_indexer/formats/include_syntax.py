"""Each generator's way to write an include, read into an `IncludedPart`."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.formats.blocks import Include
from sourcebook_indexer.formats.document import Markup
from sourcebook_indexer.formats.excerpts import IncludedPart
from sourcebook_indexer.formats.readers import scan

# Whatever includes a file has one of these. RE2 finds them all in one quick pass.
_SIGNS = rb"include(::|[}:]|[-_\s]*(markdown|relative)?\s+\S+[^{]*[%}]\})|8<-|\{\* |\{!|#playground|<<< "
_SIGNS += rb"|import \w+.* from +.\S*(raw|\.md)"
# What a scanner may take for an include, wherever it stands.
_LIKE_SCANNED = {
    "include": lazy_regex(r"include(?:::|\}) ++(\S++)"),
    "<<<": lazy_regex(r"<<< ([^#{\[\n]++)"),
    "import": lazy_regex(
        r"""import \w++(?:, *+\{[^{}]*+\})? from ++["']([^"'\n]*+(?:(?<=\.md)|(?<=\.mdx)))"""
    ),
    "raw": lazy_regex(r"""(?:raw-loader!| from ++["'](?=[^"'\n]*\?raw))([^"'\n?]++)"""),
}
_OPTIONS_CHARACTERS = 1000
_MARKERS = "start-after", "start-at", "end-before", "end-at", "pyobject"


class IncludeDirective(NamedTuple):
    start: int
    end: int
    """Offsets in the text."""
    form: str
    excerpts: list[IncludedPart]
    generator: str = ""
    """Set for a preprocessor, which sees no markup and so works in code too."""


@cache
def _signs() -> Any:
    import re2

    return re2.compile(_SIGNS)


def may_include(data: bytes) -> bool:
    return _signs().search(data) is not None


def find_directives(markup: Markup, text: str) -> list[IncludeDirective]:
    """In order."""
    is_worth_scanning = any(_like_scanned(markup, text))
    found = [*(_scanned(markup, text) if is_worth_scanning else ()), *_preprocessed(markup, text)]
    return sorted(found, key=lambda directive: directive.start)


def possible_directives(markup: Markup, text: str) -> list[IncludeDirective]:
    """Far quicker, but with those in examples too, and with only their targets."""
    return [*_like_scanned(markup, text), *_preprocessed(markup, text)]


def _like_scanned(markup: Markup, text: str) -> Iterator[IncludeDirective]:
    for form in {"rst": ["include"], "markdown": _LIKE_SCANNED, "mdx": _LIKE_SCANNED}.get(markup, ()):
        for match in _LIKE_SCANNED[form].finditer(text):
            yield IncludeDirective(*match.span(), form, [IncludedPart(target=match[1].strip())])


def _preprocessed(markup: Markup, text: str) -> Iterator[IncludeDirective]:
    for generator, pattern, read in _PREPROCESSORS.get("markdown" if markup == "mdx" else markup, ()):
        for match in pattern.finditer(text):
            if excerpts := read(match):
                yield IncludeDirective(*match.span(), read.__name__, excerpts, generator)


def _scanned(markup: Markup, text: str) -> Iterator[IncludeDirective]:
    if markup == "rst" and (stop := text.find("\n\n", text.rfind("include::") + _OPTIONS_CHARACTERS)) > 0:
        text = text[:stop]
    starts = list(accumulate((len(row) + 1 for row in text.split("\n")), initial=0))
    for block in scan(markup, text).blocks:
        if type(block) is Include and block.form in _SCANNED_FORMS:
            opener, read = _SCANNED_FORMS[block.form]
            written = block.options.get("written", "")
            stop = starts[min(block.end, len(starts) - 1)] - 1
            if found := re.compile(re.escape(written) or opener).search(text, starts[block.row], stop):
                end = found.start() + len(written or text[found.start() : stop].rstrip())
                yield IncludeDirective(found.start(), end, block.form, [read(block)])


def _number(written: str) -> int:
    return int(written) if re.fullmatch(r"[+-]?\d{1,9}", written.strip()) else 0


def _docutils(block: Include) -> IncludedPart:
    options = {name: value.strip() for name, value in block.options.items()}
    if block.form.startswith("{"):
        # MyST's options are YAML.
        options = {name: re.sub(r"""^(["'])(.*)\1$""", r"\2", value) for name, value in options.items()}
    is_listing = "literal" in block.form or "literal" in options or "code" in options
    first, last = _number(options.get("start-line", "")), _number(options.get("end-line", ""))
    sliced = f"{first + (first >= 0)}-{last - (last < 0) or ''}" if first or last else ""
    return IncludedPart(
        target=block.target,
        lines=options.get("lines", sliced),
        markers={name: options[name] for name in _MARKERS if name in options},
        language=options.get("language", options.get("code", "")) if is_listing else None,
        title=options.get("caption", ""),
        dedent="dedent" in options,
        heading_offset=_number(options.get("heading-offset", "")),
    )


def _vitepress_listing(block: Include) -> IncludedPart:
    """`<<< @/a.js#region{1,3 ts} [Title]`, whose numbers only highlight."""
    path, region, language, title = _VITEPRESS_LISTING.match(block.target).groups("")  # type: ignore[union-attr]
    marks, regions = ("regions", [region]) if region else ("", [])
    return IncludedPart(
        target=path.strip(), marks=marks, regions=regions, language=language, title=title, dedent=True
    )


def _imported(block: Include) -> IncludedPart:
    language = block.options.get("language", "") if block.form == "raw" else None
    return IncludedPart(target=block.target, language=language, title=block.options.get("title", ""))


def _snippets(match: re.Match[str]) -> list[IncludedPart]:
    """pymdownx.snippets: `file`, `file:1:3,7:9` or `file:region`, on one line or one a line."""
    excerpts = []
    for line in map(str.strip, (match["one"] or match["several"]).split("\n")):
        if line and line[0] != ";":
            path, _, part = (line, "", "") if "://" in line else line.partition(":")
            excerpt = IncludedPart(target=path, is_relative=False, marks="snippets")
            if part[:1].isalpha():
                excerpt.regions = [part]
            elif part:
                excerpt.lines = ",".join(_colon_range(each, is_open=True) for each in part.split(","))
            excerpts.append(excerpt)
    return excerpts


def _colon_range(written: str, is_open: bool = False) -> str:
    first, colon, last = written.partition(":")
    return f"{first or 1}-{last}" if colon or is_open else first


def _variants(match: re.Match[str]) -> list[IncludedPart]:
    """FastAPI's `{* file ln[1:3,7] hl[2] title["a.py"] *}`."""
    options = dict(re.findall(r"""(\w++)\["?([^\[\]"]*+)""", match["options"]))
    lines = ",".join(map(_colon_range, options["ln"].split(","))) if "ln" in options else ""
    title = options.get("title", "")
    return [IncludedPart(target=match["path"], is_relative=False, lines=lines, language="", title=title)]


def _mdx_include(match: re.Match[str]) -> list[IncludedPart]:
    """mdx_include's `{!> file [ln:1-3] !}`, and markdown-include's `{!file!lines=1 3-5}`."""
    lines = match["ln"] or ",".join((match["lines"] or "").split())
    return [IncludedPart(target=match["path"], is_relative=False, lines=lines)]


def _template_include(match: re.Match[str]) -> list[IncludedPart]:
    """That of mkdocs-include-markdown-plugin, of Jinja or of Liquid. The last two also build layouts."""
    settings = re.findall(r"""([\w-]++)=(?:"([^"]*+)"|'([^']*+)'|(\S++))""", match["options"])
    options = {name: "".join(values) for name, *values in settings}
    markers = {"start-after": options.get("start", ""), "end-before": options.get("end", "")}
    path, offset = match["path"], _number(options.get("heading-offset", ""))
    excerpt = IncludedPart(
        target=path, markers=markers, heading_offset=offset, is_optional=not match["markdown"]
    )
    excerpt.is_relative = path.startswith(".") or bool(match["relative"])
    return [] if path.endswith((".html", ".svg", ".liquid")) and not path.startswith(".") else [excerpt]


def _mdbook(match: re.Match[str]) -> list[IncludedPart]:
    """`rustdoc_include` hides the rest of the file from readers, so it shows what `include` does."""
    path, _, part = match["path"].partition(":")
    is_range = bool(re.fullmatch(r"[\d:]*", part))
    excerpt = IncludedPart(target=path, marks="anchors", regions=[] if is_range else [part])
    excerpt.lines = _colon_range(part) if part and is_range else ""
    excerpt.language = "rust" if match["command"] == "playground" else None
    return [excerpt]


def _vitepress(match: re.Match[str]) -> list[IncludedPart]:
    lines = (match["lines"] or "").replace(",", "-")
    marks, regions = ("regions", [match["region"]]) if match["region"] else ("", [])
    return [IncludedPart(target=match["path"], lines=lines, marks=marks, regions=regions)]


def _asciidoctor(match: re.Match[str]) -> list[IncludedPart]:
    if not match["path"]:
        return []
    settings = re.findall(r"""(\w++)=(?:"([^"]*+)"|([^,]*+))""", match["options"])
    options = {name: quoted or bare for name, quoted, bare in settings}
    excerpt = IncludedPart(target=match["path"], dedent="indent" in options)
    excerpt.lines = options.get("lines", "").replace("..", "-").replace(";", ",")
    if tags := options.get("tag") or options.get("tags"):
        excerpt.marks, excerpt.regions = "tags", re.split("[;,]", tags)
    excerpt.heading_offset = _number(options.get("leveloffset", ""))
    excerpt.is_optional = "optional" in options.get("opts", "")
    return [excerpt]


_VITEPRESS_LISTING = lazy_regex(
    r"([^#{\[]*+)(?:#([\w-]++))?(?:\{[\d,-]*+ ?([\w#+-]*+)[^}]*+\})? *+(?:\[(.*)\])?"
)
_SCANNED_FORMS: dict[str, tuple[str, Callable[[Include], IncludedPart]]] = {
    **dict.fromkeys(("include", "literalinclude", "mdinclude"), (r"\.\.", _docutils)),
    **dict.fromkeys(("{include}", "{literalinclude}"), ("[`~:]", _docutils)),
    **dict.fromkeys(("import", "raw"), ("<", _imported)),
    "<<<": ("<<<", _vitepress_listing),
}
# Every pattern starts with a literal, for speed, and is bounded, so that the search is linear.
_SNIPPETS = (
    r"-(?<![^\s>]-)-*+8<-++(?: ++[\"'](?P<one>[^\n\"']++)[\"'] *+$"
    r"| *+\n(?P<several>(?:(?![ \t>]*+-++8<).*+\n){1,100}+)[ \t>]*+-++8<-++ *+$)"
)
_PREPROCESSORS: dict[
    str, list[tuple[str, re.Pattern[str], Callable[[re.Match[str]], list[IncludedPart]]]]
] = {
    markup: [(generator, lazy_regex(pattern, re.M), read) for generator, pattern, read in forms]
    for markup, forms in {
        "markdown": [
            ("mkdocs", _SNIPPETS, _snippets),
            ("mkdocs", r"\{\* ++(?P<path>[^\s*{]++)(?P<options>[^\n*{]*+)\*\}", _variants),
            (
                "mkdocs",
                r"\{(?<!\\\{)![>+-]? *+(?P<path>[^\s!|\[{]++) *+(?:\[ln:(?P<ln>[\d,-]++)\])? *+"
                r"(?:\| *+[\w-]++ *+)?! *+(?:lines=(?P<lines>[\d -]++))?\}",
                _mdx_include,
            ),
            (
                "mkdocs jekyll",
                r"\{%-?\s++include(?:(?P<markdown>-markdown)|(?P<relative>_relative))?\s++[\"']?"
                r"(?P<path>[^\s\"'%{]++)[\"']?(?P<options>[^%{]{0,1000}+)%\}",
                _template_include,
            ),
            (
                "mdbook",
                r"\{(?<!\\\{)\{ *+#(?P<command>(?:rustdoc_)?include|playground) ++"
                r"(?P<path>[^\s{}]++)[^{}\n]*+\}\}",
                _mdbook,
            ),
            (
                "vitepress",
                r"<!-- *+@include: *+(?P<path>[^\s#{<>]+?)(?:#(?P<region>[\w-]+?))?"
                r"(?:\{(?P<lines>\d*+,\d*+)\})? *+-->",
                _vitepress,
            ),
        ],
        "asciidoc": [
            # A comment block is matched so as to pass over it.
            (
                "asciidoctor",
                r"^////$(?s:.*?)(?:^////$|\Z)|^include::(?P<path>[^\s\[][^\[\n]*+)\[(?P<options>.*)\] *+$",
                _asciidoctor,
            )
        ],
    }.items()
}
