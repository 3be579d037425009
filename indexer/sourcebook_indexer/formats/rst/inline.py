"""reStructuredText's markup within a paragraph.

Every alternative starts with a literal, for speed, and fails before the next place where it could
start again, so that the scan is linear.
"""

import re

from sourcebook_indexer.formats import commonmark
from sourcebook_indexer.formats.blocks import Declarations, Inline
from sourcebook_indexer.formats.names import word_set

_MARKUP = re.compile(
    "|".join([
        r"``(?<![\w`]``)(?P<literal>(?:[^`]++|`(?!`))++`??)``(?!`)",
        r":(?<![\w:]:)(?P<role>[\w.+-]++(?::[\w.+-]++)?):`(?P<cited>[^`]++)`",
        r"`(?<![\w`]`)(?P<phrase>[^\s`][^`]*+)`(?P<suffix>__?|:[\w:-]{1,40}:|)",
        r"\*(?<![\w*]\*)(?P<stars>\*?+)(?P<stressed>[^\s*](?:[^*\\]++|\\.)*+)(?<!\s)\*(?P=stars)(?!\w)",
        r"\\(?P<escape>.)",
        r"\|(?<!\w\|)(?P<substitution>[^\s|][^|]{0,80}+)\|_{0,2}",
        r"\[(?P<footnote>\d++|#[\w-]*+|\*)\]_",
        r"_(?<=[^\W_]_)(?P<reference>_?)(?![\w*(<{\[])",
        r"-(?<= -)(?P<dash>--?)(?=\s)",
        r"_(?<!\w_)`(?P<target>[^`]++)`",
    ]),
    re.S,
)  # fmt: skip
# Bare backquotes hold code, unless only a reference would be written so: `~tea.Pot` or `Pot <tea.Pot>`.
_OBJECT_REFERENCE = re.compile(r"~\w*+(?:\.\w++)++(?:\(\))?|[^<]*?\b(\w++)(?:\(\))?\s<[\w.]*\.\1>")
_LAST_WORD = re.compile(r"(?<![\w.-])\w[\w.-]*+$")
_PROSE_ROLES = word_set(
    """abbr dfn doc download emphasis guilabel menuselection numref pep ref rfc strong sub subscript sup
    superscript term title title-reference user issue pr gh bpo"""
)
_UNLINKED_ROLES = (_PROSE_ROLES - {"ref", "numref", "term"}) | word_set(
    """code command file kbd literal mailheader makevar manpage math mimetype program pypi regexp samp
    source"""
)
_NUMBERED = {"pep": "PEP ", "rfc": "RFC ", "issue": "#", "pr": "#", "gh": "gh-", "bpo": "bpo-"}
_ADDRESSES = {
    "pep": "https://peps.python.org/pep-{:0>4}/",
    "rfc": "https://datatracker.ietf.org/doc/html/rfc{}",
}


def target_key(name: str) -> str:
    return " ".join(name.lower().split())


class RstInline(Inline):
    def __init__(self, declarations: Declarations | None = None) -> None:
        # Sphinx fills these three in from outside the page.
        super().__init__(declarations or Declarations({}, dict.fromkeys(("version", "release", "today"), "")))
        self.targets = self.declarations.targets

    def plain(self, text: str) -> str:
        return _MARKUP.sub(self._as_plain, text)

    def markdown(self, text: str) -> str:
        pieces, position = [], 0
        for found in _MARKUP.finditer(text):
            before, position = text[position : found.start()], found.end()
            if found.lastgroup == "reference" and (word := self._referring_word(found)):
                linked = commonmark.link(commonmark.escape(word), self._address(word))
                pieces += [commonmark.escape(before.removesuffix(word)), linked]
            else:
                pieces += [commonmark.escape(before), self._as_markdown(found)]
        return commonmark.one_paragraph("".join(pieces) + commonmark.escape(text[position:]))

    def _as_plain(self, found: re.Match[str]) -> str:
        match found.lastgroup:
            case "literal" | "target" as kind:
                return found[kind]
            case "cited" | "suffix":
                words, target, _ = self._reference(found)
                self.add_link(found, words, target)
                return words
            case "stressed":
                return found["stressed"].replace("\\", "")
            case "escape":
                return found["escape"].strip()
            case "dash":
                return "–" if found[0] == "--" else "—"
            case "substitution":
                return self._substitute(found)
            case "reference":
                return "" if self._referring_word(found) else found[0]
        return ""

    def _as_markdown(self, found: re.Match[str]) -> str:
        match found.lastgroup:
            case "literal":
                return commonmark.code_span(found["literal"])
            case "cited" | "suffix":
                words, target, is_code = self._reference(found)
                return commonmark.link(
                    (commonmark.code_span if is_code else commonmark.escape)(words), target
                )
            case "stressed":
                return commonmark.emphasised(commonmark.escape(self._as_plain(found)), f"*{found['stars']}")
            case "footnote":
                return commonmark.escape(f"[{found['footnote'].lstrip('#*') or '†'}]")
        return commonmark.escape(self._as_plain(found))

    def _reference(self, found: re.Match[str]) -> tuple[str, str, bool]:
        """The words shown, where they lead, and whether they are code."""
        if found.lastgroup == "cited":
            return self._role(found["role"], found["cited"])
        phrase, suffix = found["phrase"], found["suffix"]
        if not suffix.startswith("_"):
            is_object = len(phrase) < 200 and _OBJECT_REFERENCE.fullmatch(phrase)
            return self._role(suffix.strip(":") or ("obj" if is_object else "code"), phrase)
        words, address = _split_title(phrase)
        if address and not address.endswith("_"):
            return words or address, "".join(address.split()), False
        return words or address, self._address(address[:-1] or words) if suffix == "_" else "", False

    def _address(self, name: str) -> str:
        address = self.targets.get(target_key(name), "")
        if len(address) < 200 and address.endswith("_") and "/" not in address:
            name = address[:-1].strip("`")
            address = self.targets.get(target_key(name), "")
        return address or self.reference("target", target_key(name))

    def _referring_word(self, underscore: re.Match[str]) -> str:
        """`Python` of `Python_`, if the page has such a target; else the underscore is part of a name."""
        word = _LAST_WORD.search(underscore.string[max(underscore.start() - 60, 0) : underscore.start()])
        return word[0] if word and word[0].lower() in self.targets else ""

    def _substitute(self, found: re.Match[str]) -> str:
        name = found["substitution"]
        if (replacement := self.declarations.variables.get(name)) is not None:
            # Without its bars, a replacement cannot hold another.
            return self.plain(replacement.replace("|", ""))
        return name if re.fullmatch(r"[\w-]+", name) else found[0]

    def _role(self, qualified: str, cited: str) -> tuple[str, str, bool]:
        role = qualified.rpartition(":")[2]
        is_code = role not in _PROSE_ROLES
        if role in ("code", "math", "samp", "file", "literal", "regexp"):
            return cited, "", is_code
        words, name = _split_title(cited)
        if not name or not words:
            name = name or words
            words = name.lstrip("~!.").rpartition(".")[2] if name[:1] == "~" else name.lstrip("!")
            words = _NUMBERED.get(role, "") + words.replace("\\", "")
        if role in _ADDRESSES:
            return words, _ADDRESSES[role].format(name.partition("#")[0]), False
        if role == "doc":
            return words, name, False
        if role in _UNLINKED_ROLES or name[:1] == "!":
            return words, "", is_code
        qualified = qualified.removeprefix("py:").removeprefix("std:")
        return words, self.reference(qualified, name.lstrip("~").removesuffix("()")), is_code


def _split_title(text: str) -> tuple[str, str]:
    """`Title <target>` as its parts. The target is empty if there is none."""
    if "\n" in text:
        text = " ".join(text.split())
    if text[-1:] == ">":
        title, bracket, target = text[:-1].rpartition("<")
        if bracket:
            return title.rstrip(), target
    return text, ""
