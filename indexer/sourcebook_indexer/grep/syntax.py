r"""Reads the structure of a pattern that RE2 has accepted; its Python binding does not reveal it.

Each node's `source` is a pattern of its own, which matches in a text of many lines what the node matches in
one line alone, given RE2's `never_nl`. The grammar is https://github.com/google/re2/wiki/Syntax.
"""

import re
import string
import unicodedata

import msgspec

from sourcebook_indexer.base.regex import lazy_regex

COUNT = "0|[1-9][0-9]{0,8}"
ESCAPE = r"\\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)"
CLASS_ESCAPE = r"\[:\^?[a-z]+:\]|\\[dDsSwW]|\\[pP](?:\{[^}]*\}|.)"
MEMBER = lazy_regex(rf"({CLASS_ESCAPE})|({ESCAPE}|.)(?:-({ESCAPE}|[^\]]))?", re.S)
TOKEN = lazy_regex(
    rf"""(?P<plain>[^\\\[(){{|*+?.^$]+)
    |\\Q(?P<quoted>.*?)(?:\\E|\Z)
    |(?P<flags>\(\?[-imsU]*\))
    |(?P<open>\((?:\?[-imsU]*:|\?P?<[^>]*>)?)
    |(?P<close>\))
    |(?P<bar>\|)
    |(?P<repeat>(?:[*+?]|\{{(?:{COUNT})(?:,(?:{COUNT})?)?\}})\??)
    |(?P<anchor>[$^]|\\[AzbB])
    |(?P<set>\[\^?(?:{MEMBER.pattern})(?:(?!\])(?:{MEMBER.pattern}))*\]
        |\.|\\[dDsSwWC]|\\[pP](?:\{{[^}}]*\}}|.))
    |(?P<character>{ESCAPE}|.)""",
    re.S | re.X,
)

LINE_ANCHORS = {"^": "(?m:^)", r"\A": "(?m:^)", "$": "(?m:$)", r"\z": "(?m:$)"}
ESCAPED = str.maketrans({character: f"\\{character}" for character in r"\.+*?()|[]{}^$"})
REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
CONTROLS = dict(zip("afnrtv", "\a\f\n\r\t\v", strict=True))
NAMED_SETS = {
    r"\d": string.digits,
    r"\s": " \t\f\r",
    r"\w": string.ascii_letters + string.digits + "_",
    "[:digit:]": string.digits,
    "[:xdigit:]": string.hexdigits,
    "[:upper:]": string.ascii_uppercase,
    "[:lower:]": string.ascii_lowercase,
    "[:alpha:]": string.ascii_letters,
    "[:alnum:]": string.ascii_letters + string.digits,
}
ASCII_TWINS = {"\N{KELVIN SIGN}": "K", "\N{LATIN SMALL LETTER LONG S}": "s"}
"""The only characters beyond ASCII that equal an ASCII one when case is ignored."""


class Literal(msgspec.Struct, frozen=True):
    text: str
    ignore_case: bool

    @property
    def source(self) -> str:
        return f"(?i:{escape(self.text)})" if self.ignore_case else escape(self.text)


class CharacterSet(msgspec.Struct, frozen=True):
    source: str
    members: str | None
    """All that it can match, apart from `ASCII_TWINS`, if that is known and is ASCII."""


class Anchor(msgspec.Struct, frozen=True):
    source: str


class Repeat(msgspec.Struct, frozen=True):
    source: str
    node: "Node"
    least: int
    most: int | None


class Group(msgspec.Struct, frozen=True):
    source: str
    branches: list[list["Node"]]


Node = Literal | CharacterSet | Anchor | Repeat | Group


def escape(text: str) -> str:
    return text.translate(ESCAPED)


def has_no_case(character: str) -> bool:
    """Sure only of ASCII and East Asian scripts, since RE2 may know a newer Unicode than Python does."""
    if character.isascii():
        return not character.isalpha()
    return unicodedata.category(character) == "Lo" and unicodedata.east_asian_width(character) == "W"


def parse(pattern: str, *, ignore_case: bool) -> Group:
    parser = _Parser("i" if ignore_case else "")
    if pattern.isidentifier():
        # It spares a command the compiling of `TOKEN`.
        parser.take("plain", pattern)
    else:
        for token in TOKEN.finditer(pattern):
            kind = token.lastgroup or ""
            parser.take(kind, token[kind])
    return _group(parser.branches)


class _Parser:
    def __init__(self, flags: str) -> None:
        self.flags = set(flags)
        self.branches: list[list[Node]] = [[]]
        self.enclosing: list[tuple[set[str], list[list[Node]]]] = []

    def take(self, kind: str, text: str) -> None:
        nodes, ignore_case = self.branches[-1], "i" in self.flags
        if kind in ("plain", "quoted", "character"):
            self._add_literal(_unescape(text) if kind == "character" else text, ignore_case)
        elif kind == "set":
            nodes.append(CharacterSet(f"(?i:{text})" if ignore_case else text, _members(text, ignore_case)))
        elif kind == "anchor":
            nodes.append(Anchor(LINE_ANCHORS.get(text, text)))
        elif kind == "repeat":
            self._repeat_last(text)
        elif kind == "bar":
            self.branches.append([])
        elif kind == "close":
            group = _group(self.branches)
            self.flags, self.branches = self.enclosing.pop()
            self.branches[-1].append(group)
        else:
            if kind == "open":
                self.enclosing.append((self.flags, self.branches))
                self.branches = [[]]
            if text.endswith((":", ")")):
                on, _, off = text[2:-1].partition("-")
                self.flags = (self.flags | set(on)) - set(off)

    def _add_literal(self, text: str, ignore_case: bool) -> None:
        nodes = self.branches[-1]
        if nodes and isinstance(last := nodes[-1], Literal) and last.ignore_case == ignore_case:
            nodes[-1] = Literal(last.text + text, ignore_case)
        elif text:
            nodes.append(Literal(text, ignore_case))

    def _repeat_last(self, operator: str) -> None:
        nodes = self.branches[-1]
        node = nodes.pop()
        if isinstance(node, Literal) and len(node.text) > 1:
            nodes.append(Literal(node.text[:-1], node.ignore_case))
            node = Literal(node.text[-1], node.ignore_case)
        counts = operator.strip("{}?").split(",")
        least, most = REPEATS.get(operator[0]) or (int(counts[0]), int(counts[-1]) if counts[-1] else None)
        flags = "U" if "U" in self.flags else ""
        nodes.append(Repeat(f"(?{flags}:{node.source}{operator})", node, least, most))


def _group(branches: list[list[Node]]) -> Group:
    sources = ("".join(node.source for node in branch) for branch in branches)
    return Group(f"(?:{'|'.join(sources)})", branches)


def _unescape(text: str) -> str:
    if len(text) == 1:
        return text
    if text[1] == "x":
        return chr(int(text[2:].strip("{}"), 16))
    return chr(int(text[1:], 8)) if text[1] in string.octdigits else CONTROLS.get(text[1], text[1])


def _members(source: str, ignore_case: bool) -> str | None:
    if source == "." or source.startswith("[^"):
        return None
    members = ""
    for named, low, high in MEMBER.findall(source[1:-1] if source[0] == "[" else source):
        if named in NAMED_SETS:
            members += NAMED_SETS[named]
        elif named or not (last := _unescape(high or low)).isascii():
            return None
        else:
            members += "".join(map(chr, range(ord(_unescape(low)), ord(last) + 1)))
    return members + members.swapcase() if ignore_case else members
