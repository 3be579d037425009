"""markdown-it's block state, made to produce our blocks as it goes instead of keeping tokens."""

import re
import textwrap
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from sourcebook_indexer.formats.blocks import (
    CLOSE,
    MAX_NESTING,
    Block,
    Caption,
    Code,
    Heading,
    Include,
    Item,
    Label,
    Ornament,
    Paragraph,
    Quote,
    Stub,
)
from sourcebook_indexer.formats.commonmark import language_name
from sourcebook_indexer.formats.markdown import tags
from sourcebook_indexer.formats.rst.directives import scan_embedded
from sourcebook_indexer.formats.rst.objects import Namespace

_OWN_ANCHOR = re.compile(
    r"\\?\{(?:/\*|:|%|-)? *+(?:\.[\w-]++ ++)*+#([^\s{}\\*%]++)[^{}]*+\}$|\[#([^\s\[\]]++)\]$"
    r"| \{(?:-|\.[\w-]++)\}$"
)
_INLINE_ANCHOR = re.compile(r"""<(?:a|span)\s(?:[^<>]*?\s)?(?:id|name)=["']([^"'<>]++)["']""")
_ALERT = re.compile(r"\[!([A-Za-z]+)\][+-]?")
_FENCE_TITLE = re.compile(r"""title=["']([^"']++)|\s\[([^\[\]]++)\]""")
# The bodies of these MyST directives are not Markdown, so they read alike in both markups.
RST_DIRECTIVE = re.compile(
    r"\{(autosummary|contents|image|include|index|literalinclude|test(?:setup|cleanup)|toctree)\}(.*)"
)
_YAML_OPTIONS = re.compile(r"\A---\n(.*?\n)---$", re.S | re.M)
_STUB_IN_HEADING = re.compile(r"::: +([\w.]+)")
_LEADING_TERM = re.compile(r"(?:\*\*)?\[?(`[^`\n]{1,100}`)(?:\]\([^()\s]*\))?(?:\*\*)?(?: ?[:(]| [-–—] |$)")


class Container(NamedTuple):
    """Opened by one line and closed by another, as `:::tip` and `<Note>` are."""

    name: str
    level: int
    is_quote: bool


class State(StateBlock):
    def __init__(self, source: str, parser: MarkdownIt, is_mdx: bool) -> None:
        super().__init__(source, parser, {}, [])
        self.is_mdx = is_mdx
        self.closed_tags = tags.closed_names(source)
        self.imports: dict[str, str] = {}
        """The file that each of MDX's default imports names."""
        self.containers: list[Container] = []
        self._blocks: list[Block] = []
        self._pending: Token | None = None
        self._heading_level = 0
        self._namespace = Namespace()
        self._found: dict[str, int] = {}

    @property
    def blocks(self) -> list[Block]:
        """Up to date: a rule fills its token in after pushing it, so each is converted one step late."""
        if token := self._pending:
            self._pending = None
            self._convert(token)
        return self._blocks

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        blocks = self.blocks
        self.level += nesting
        if ttype in ("blockquote_close", "list_item_close"):
            self.close_containers(deeper_than=self.level)
            blocks.append(CLOSE)
        self._pending = Token(ttype, tag, nesting)
        return self._pending

    def is_code_block(self, line: int) -> bool:
        # Authors indent what stands between tags, and MDX has no indented code at all.
        return self.sCount[line] - self.blkIndent >= 4 and not (self.is_mdx or self.containers)

    def text_of(self, line: int) -> str:
        return self.src[self.bMarks[line] + self.tShift[line] : self.eMarks[line]]

    def find(self, closer: str, start: int) -> int:
        """`str.find`, remembered, so that many openers without a closer cost one scan."""
        known = self._found.get(closer)
        if known is None or 0 <= known < start:
            known = self._found[closer] = self.src.find(closer, start)
        return known

    def open_container(self, name: str, row: int, admonition: str, title: str) -> None:
        blocks = self.blocks
        if len(self.containers) < MAX_NESTING:
            self.containers.append(Container(name, self.level, bool(admonition)))
            if admonition:
                blocks.append(Quote(row, admonition))
        if title:
            blocks.append(Caption(row, title))

    def close_container(self, name: str) -> bool:
        """Closes the innermost of that name, with all that it holds."""
        blocks = self.blocks
        names = [container.name for container in self.containers]
        if name not in names:
            return False
        for _ in range(names[::-1].index(name) + 1):
            blocks += [CLOSE] * self.containers.pop().is_quote
        return True

    def close_containers(self, deeper_than: int) -> None:
        blocks = self.blocks
        while self.containers and self.containers[-1].level > deeper_than:
            blocks += [CLOSE] * self.containers.pop().is_quote

    def add_paragraph(self, row: int, text: str) -> None:
        blocks = self.blocks
        if blocks and type(opener := blocks[-1]) is Quote and (alert := _ALERT.match(text)):
            opener.admonition, text = alert[1].lower(), text[alert.end() :].lstrip()
        elif blocks and type(blocks[-1]) is Item and (term := _LEADING_TERM.match(text)):
            blocks[-1].term = term[1]
        if "<" in text or "{" in text:
            blocks += [Label(row, anchor) for anchor in _INLINE_ANCHOR.findall(text)]
            is_only_labels = text.startswith("<a ") and not tags.TAG.sub("", text).strip()
            blocks += [] if is_only_labels else [Paragraph(row, text)]
            for name in tags.closed_names(text) if self.containers else ():
                self.close_container(name)
        else:
            blocks.append(Paragraph(row, text))

    def _convert(self, token: Token) -> None:
        row = token.map[0] if token.map else 0
        match token.type:
            case "inline" if self._heading_level:
                self._add_heading(row, token.content)
            case "inline":
                self.add_paragraph(row, token.content)
            case "heading_open":
                self._heading_level = int(token.tag[1])
            case "list_item_open":
                self._blocks.append(Item(row, f"{token.info}." if token.info else "-"))
            case "fence" | "code_block":
                self.add_fence(row, token.map[1] if token.map else row, token.info.strip(), token.content)
            case "blockquote_open":
                self._blocks.append(Quote(row))
            case "hr":
                self._blocks.append(Ornament(row))

    def _add_heading(self, row: int, text: str) -> None:
        if stub := _STUB_IN_HEADING.fullmatch(text):
            self._blocks.append(
                Stub(row, row + 1, row + 1, "mkdocstrings", stub[1], level=self._heading_level)
            )
        own = _OWN_ANCHOR.search(text)
        self._blocks += [Label(row, anchor) for anchor in _INLINE_ANCHOR.findall(text)]
        words, anchor = (text[: own.start()], own[1] or own[2] or "") if own else (text, "")
        self._blocks.append(Heading(row, self._heading_level, words, anchor))
        self._heading_level = 0

    def add_fence(self, row: int, end: int, info: str, content: str) -> None:
        blocks = self.blocks
        if info in ("{eval-rst}", "eval_rst"):
            blocks += scan_embedded(content, row + 1, self._namespace)
        elif directive := RST_DIRECTIVE.match(info):
            # Its options may also be YAML between two rules.
            content = _YAML_OPTIONS.sub(lambda block: re.sub("(?m)^(?=.)", ":", block[1]) + "\n", content)
            text = f".. {directive[1]}:: {directive[2]}\n{textwrap.indent(content, '   ')}"
            for block in scan_embedded(text, row, self._namespace):
                if type(block) is Include:
                    block.form, block.end = f"{{{block.form}}}", end
                blocks.append(block)
        else:
            info = re.sub(r"^\{code(?:-block|-cell)?\}", "", info)
            if title := _FENCE_TITLE.search(info):
                blocks.append(Caption(row, title[1] or title[2]))
            blocks.append(Code(row, content.rstrip("\n"), language_name(info), end))
