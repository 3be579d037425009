"""Markdown's markup within a paragraph.

markdown-it's own inline rules would triple the time of a build, and know none of the dialects.
Every alternative below starts with a literal, for speed, and fails before the next place where it could
start again, so that the scan is linear.
"""

import html
import re

from sourcebook_indexer.formats import commonmark
from sourcebook_indexer.formats.blocks import Declarations, Inline
from sourcebook_indexer.formats.markdown import tags

ATTRIBUTES_AFTER_BRACE = r""":?(?: *+(?:[#.][\w:.-]++|[\w-]++=(?:"[^"{}]*+"|[^\s"{}]++)))++ *+\}"""

_BRACKETED = r"(?:[^\[\]\\]++|\\.|\[[^\[\]]*+\])*+"
_PARENTHESISED = r"(?:[^()]++|\([^()]*+\))*+"
_MARKUP = re.compile(
    "|".join([
        r"`(?<!``)(?P<code>(?P<ticks>`{0,3}+)(?!`)(?P<literal>.+?)(?<!`)`(?P=ticks)(?!`))",
        r"\\(?P<escape>[!-/:-@\[-`{-~\n])",
        rf"!\[(?P<image>(?P<alternative>{_BRACKETED})\](?:\((?P<source>{_PARENTHESISED})\)|\[(?P<picture>[^\[\]]*+)\]))",
        r"\[(?P<contents>\[toc\]\]|TOC\](?![(\[]))",
        rf"\[(?P<link>(?P<text>{_BRACKETED})\](?:\((?P<target>{_PARENTHESISED})\)|\[(?P<label>[^\[\]]*+)\])?)",
        r"<(?P<comment>!--(?:(?!<!--|-->).)*+-->)",
        r"<(?P<autolink>[A-Za-z][\w+.-]++:[^\s<>]*+|[\w.+-]++@[\w.-]++)>",
        r"<a\s(?P<anchor>(?P<properties>[^<>]*+)>(?P<anchored>(?:(?!</?a\b).)*+)</a\s*+>)",
        r"<(?P<element>(?:code|kbd|tt)>(?P<typed>[^<]*+)</(?:code|kbd|tt)>)",
        rf"<(?P<tag>{tags.TAG_AFTER_BRACKET})",
        rf"\{{(?P<shortcode>{tags.SHORTCODE_AFTER_BRACE})",
        r"\{(?P<script_comment>/\*(?:(?!\{/\*|\*/).)*+\*/\})",
        r"""\{(?P<string>(?P<quote>["'])(?P<quoted>[^"'{}]*+)(?P=quote)\})""",
        r"\{(?P<role>(?:any|ref|doc|term|numref|py:\w++|envvar|option|const|func|class|meth|mod|attr|obj|exc|data)\}`(?P<cited>[^`]++)`)",
        r"\{(?<![\w$`]\{)(?P<other_role>[a-z][\w:+-]*+\})(?=`[^`\s])",
        rf"\{{(?P<attribute_list>(?:(?<=[)\]`*]\{{)|(?= *+[#.:])){ATTRIBUTES_AFTER_BRACE})",
        r":(?P<icon>(?:material|octicons|fontawesome|simple|lucide)-[\w-]++:)",
        r"\*(?P<strong>\*\*?(?:(?=[^\s/])|(?<=[^\s/*]\*\*)|(?<=[^\s/*]\*\*\*)))",
        r"\*(?<![\w*]\*)(?P<starred>(?![\s./])(?:[^*`]++|`[^`]*+`)++)(?<!\s)\*",
        r"_(?<!\w_)(?P<underscored>(?P<double>_?+)(?!\s)(?P<stressed>(?:[^_`]++|`[^`]*+`|(?<=[^\W_])_(?=[^\W_]))++)(?<!\s)_(?P=double)(?!\w))",
        r"~(?P<struck>~)",
        r"&(?P<entity>#?\w{1,32};)",
    ]),
    re.S,
)  # fmt: skip
_VERBATIM = frozenset(("code", "escape", "autolink", "strong", "struck", "entity"))
_EMPHASIS_TAGS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "code": "`", "br": "\\\n"}
_HUGO_REFERENCE = re.compile(r"""\{\{[<%]\s*+(?:rel)?ref\s++["']?([^"'\s]++)["']?\s*+[>%]\}\}""")
_TITLED = re.compile(r"([^<>]*+)<([^<>]++)>")
_MAX_DEPTH = 8


def reference_key(label: str) -> str:
    return " ".join(label.split()).lower().upper()


class MarkdownInline(Inline):
    def __init__(self, declarations: Declarations | None = None) -> None:
        super().__init__(declarations)
        self._references = self.declarations.targets
        self._closed_tags = set(self.declarations.closed_tags)
        self._depth = 0

    def plain(self, text: str) -> str:
        return _MARKUP.sub(self._as_plain, text)

    def markdown(self, text: str) -> str:
        written = _MARKUP.sub(self._as_markdown, text)
        if "\n" in written:
            # Removed tags leave blank and indented lines, which would end the paragraph.
            written = "\n".join(line.lstrip() for line in written.split("\n") if line.strip("\\ \t"))
        return written.removesuffix("\\") if not text.endswith("\\") else written

    def _inner(self, text: str, as_markdown: bool = False) -> str:
        if self._depth >= _MAX_DEPTH:
            return text
        self._depth += 1
        converted = _MARKUP.sub(self._as_markdown if as_markdown else self._as_plain, text)
        self._depth -= 1
        return converted

    def _as_plain(self, found: re.Match[str]) -> str:
        match found.lastgroup:
            case "code":
                return found["literal"].strip().replace("\n", " ")
            case "link" | "anchor" | "role":
                return self._plain_link(found)
            case "starred":
                return self._inner(found["starred"])
            case "underscored":
                is_dunder = found["double"] and found["stressed"].isidentifier() and found[0].islower()
                return found[0] if is_dunder else self._inner(found["stressed"])
            case "escape" | "autolink" as kind:
                return found[kind]
            case "entity":
                return html.unescape(found[0])
            case "element":
                return html.unescape(found["typed"])
            case "shortcode":
                return tags.attribute(found["arguments"], "text")
            case "string":
                return found["quoted"]
            case "tag" if not tags.is_markup(found, self._closed_tags):
                return found[0]
            case "tag" if found["name"] == "br" or found["name"] in tags.BLOCK_ELEMENTS:
                return " "
        return ""

    def _as_markdown(self, found: re.Match[str]) -> str:
        match found.lastgroup:
            case kind if kind in _VERBATIM:
                return found[0]
            case "link" | "anchor" | "role":
                text, target = self._link_parts(found)
                if target is None:
                    return f"[{self._inner(found[0][1:], as_markdown=True)}"
                return commonmark.link(self._inner(text, as_markdown=True), target)
            case "starred" | "underscored":
                return found[0][0] + self._inner(found[0][1:-1], as_markdown=True) + found[0][-1]
            case "image":
                label = reference_key(found["picture"] or found["alternative"])
                source = _destination(found["source"]) if found["source"] else self._references.get(label, "")
                return commonmark.image(found["alternative"], source)
            case "element":
                return commonmark.code_span(html.unescape(found["typed"]))
            case "tag" if tags.is_markup(found, self._closed_tags):
                return self._tag_as_markdown(found)
        return commonmark.escape(self._as_plain(found))

    def _tag_as_markdown(self, tag: re.Match[str]) -> str:
        name, attributes = tag["name"], tag["attributes"]
        if name == "img":
            alternative = commonmark.escape(tags.attribute(attributes, "alt"))
            return commonmark.image(alternative, tags.attribute(attributes, "src"))
        if name == "Badge":
            return commonmark.emphasised(commonmark.escape(tags.attribute(attributes, "text")), "*")
        return _EMPHASIS_TAGS.get(name) or commonmark.escape(self._as_plain(tag))

    def _plain_link(self, found: re.Match[str]) -> str:
        text, target = self._link_parts(found)
        if target is None:
            return "" if re.fullmatch(r"\^\w+|![A-Za-z]+", text) else f"[{self._inner(found[0][1:])}"
        words = self._inner(text)
        self.add_link(found, " ".join(words.split()), target)
        return words

    def _link_parts(self, found: re.Match[str]) -> tuple[str, str | None]:
        """The target is None for brackets that are no link."""
        if found.lastgroup == "anchor":
            return found["anchored"], tags.attribute(found["properties"], "href")
        if found.lastgroup == "role":
            titled = _TITLED.fullmatch(found["cited"])
            text, name = titled.groups() if titled else (found["cited"].lstrip("~"),) * 2
            role = found[0][1 : found[0].index("}")].removeprefix("py:")
            return text.strip(), name if role == "doc" else self.reference(role, name.removesuffix("()"))
        text, label = found["text"], found["label"]
        if found["target"] is not None:
            return text, _destination(found["target"])
        target = self._references.get(reference_key(label or text))
        if target is None and label is not None and re.fullmatch(r"`?\w+(?:\.\w+)+`?", label or text):
            return text, self.reference("autoref", (label or text).strip("`"))  # As mkdocstrings has it.
        return text, target


def _destination(written: str) -> str:
    written = _HUGO_REFERENCE.sub(r"\1", written.strip())
    if written.startswith("<"):
        return written[1:].partition(">")[0]
    return html.unescape(re.sub(r"\\(\W|_)", r"\1", re.split(r"""\s["'(]""", written, maxsplit=1)[0])).strip()
