"""AsciiDoc's markup within a paragraph. Each alternative fails before it could start again."""

import re
from collections import ChainMap

from sourcebook_indexer.formats import commonmark
from sourcebook_indexer.formats.blocks import Inline

_MARKUP = re.compile(
    r"(?=[\\`+\[(<*_#]|\b[a-z]{3,8}+:| \+)(?:"
    + "|".join([
        r"\\(?P<escape>[*_`#{<\[+])",
        r"``?(?P<code>[^`]++)``?",
        r"(?<![\w+])(?P<pluses>\+{1,3}+)(?P<verbatim>[^\s+][^+]*+)(?<!\s)(?P=pluses)(?![\w+])",
        r"(?P<unseen>\[\[[^\[\]]++\]\]|\(\(\([^()]++\)\)\)|\[[.#][\w.#-]++\](?=[#*_`]))",
        r"<<(?P<cited>[^\s<>,][^<>,]*+)(?:,(?P<citation>[^<>]*+))?>>",
        r"(?<![\w/:=])(?P<macro>https?|link|xref|mailto|image|kbd|btn|menu|pass|footnote|anchor|icon):"
        r"(?P<target>[^\s\[\]]{0,500}+)\[(?P<text>[^\[\]]*+)\]",
        r"(?<![\w*])\*(?P<strong>[^\s*][^*]*+)(?<!\s)\*(?![\w*])|\*\*(?P<bold>[^*]++)\*\*",
        r"(?<!\w)__?(?P<stressed>[^\s_][^_]*+)(?<!\s)__?(?!\w)",
        r"(?<![\w#&])##?(?P<marked>[^\s#][^#]*+)(?<!\s)##?(?![\w#])",
        r"(?P<line_break> \+$)",
    ])
    + ")",
    re.M,
)  # fmt: skip
_ATTRIBUTE = re.compile(r"(?<!\\)\{([\w-]++)\}")
_BUILT_IN_ATTRIBUTES = {
    "amp": "&", "apos": "'", "asterisk": "*", "backslash": "\\", "backtick": "`", "blank": "", "caret": "^",
    "cpp": "C++", "deg": "°", "empty": "", "endsb": "]", "gt": ">", "lt": "<", "nbsp": " ", "plus": "+",
    "quot": '"', "sp": " ", "startsb": "[", "tilde": "~", "two-colons": "::", "two-semicolons": ";;",
    "vbar": "|", "wj": "", "zwsp": "",
}  # fmt: skip
_EMPHASIS = {"strong": "**", "bold": "**", "stressed": "*", "marked": ""}


class AsciidocInline(Inline):
    def expand(self, text: str) -> str:
        attributes = ChainMap(self.declarations.variables, _BUILT_IN_ATTRIBUTES)
        return _ATTRIBUTE.sub(lambda found: attributes.get(found[1], found[0]), text)

    def plain(self, text: str) -> str:
        return _MARKUP.sub(self._as_plain, self.expand(text))

    def markdown(self, text: str) -> str:
        return commonmark.one_paragraph(self._convert(self.expand(text)))

    def _convert(self, text: str) -> str:
        pieces, position = [], 0
        for found in _MARKUP.finditer(text):
            pieces += [commonmark.escape(text[position : found.start()]), self._as_markdown(found)]
            position = found.end()
        return "".join(pieces) + commonmark.escape(text[position:])

    def _as_plain(self, found: re.Match[str]) -> str:
        kind = found.lastgroup or ""
        if kind in _EMPHASIS:
            return _MARKUP.sub(self._as_plain, found[kind])
        if kind in ("cited", "citation", "text"):
            text, target = _link_parts(found)
            words = "" if found["macro"] == "image" else _MARKUP.sub(self._as_plain, text)
            if words:
                self.add_link(found, words, target)
            return words
        if kind == "code":
            return found[kind][1:-1] if re.fullmatch(r"\+.+\+", found[kind]) else found[kind]
        return "" if kind in ("unseen", "line_break") else found[kind]

    def _as_markdown(self, found: re.Match[str]) -> str:
        kind = found.lastgroup or ""
        if kind in _EMPHASIS:
            return commonmark.emphasised(self._convert(found[kind]), _EMPHASIS[kind])
        if kind in ("cited", "citation", "text"):
            text, target = _link_parts(found)
            return (commonmark.image if found["macro"] == "image" else commonmark.link)(
                self._convert(text), target
            )
        return (commonmark.code_span if kind == "code" else commonmark.escape)(self._as_plain(found))


def _link_parts(found: re.Match[str]) -> tuple[str, str]:
    if cited := found["cited"]:
        return (found["citation"] or cited).strip(), _cross_reference(cited)
    macro, target, text = found["macro"], found["target"], found["text"]
    if macro in ("anchor", "icon"):
        return "", ""
    if macro in ("kbd", "btn", "pass", "menu", "footnote"):
        return {"menu": f"{target} > {text}", "footnote": f" ({text})"}.get(macro, text), ""
    text = re.split(r",\s*\w+=", text, maxsplit=1)[0].strip('"^')
    address = target if macro in ("link", "xref", "image") else f"{macro}:{target}"
    return text or target.lstrip("/"), _cross_reference(target) if macro == "xref" else address


def _cross_reference(target: str) -> str:
    page, _, anchor = target.partition("#")
    return (
        f"ref:xref///{target}"
        if page and (".adoc" in page or "#" in target)
        else f"ref:id///{anchor or page}"
    )
