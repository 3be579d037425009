"""Markdown as HTML that can hold no script, style or remote image."""

import re
from collections.abc import Sequence
from html import escape
from itertools import islice, takewhile
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock, table
from markdown_it.token import Token

from sourcebook_service.web.render.highlight import Highlighter
from sourcebook_service.web.render.model import LINK_MARK, PIECE_CHARACTERS, visible

Env = dict[str, Any]

HUGE_CHARACTERS = 500_000
CELL_CHARACTERS = 24
"""What a cell of a table costs beyond its text."""

_EXTERNAL = re.compile(r"https?://|mailto:", re.IGNORECASE)
_ALERT = re.compile(r"\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]\s*(?:\*\*([^*\n]+)\*\*$)?")
_ITEM = re.compile(r"(?:[-+*]|\d+[.)]) ")
_NEEDS_PARSING = re.compile(r"\s*(?:```|~~~|> ?\[!|\[[^\]]+\]:)")
"""A listing may hold what looks like a block's start, and alerts and link definitions are found early."""
_LANGUAGE = re.compile(r"[\w+#-]*")
_TITLE = re.compile(r'\btitle="([^"]+)"|\s\[([^\]]+)\]')


class _Html(RendererHTML):
    """Each public method renders the tokens of its name."""

    def link_open(self, tokens: Sequence[Token], index: int, options: object, env: Env) -> str:
        target = str(tokens[index].attrs["href"])
        if _EXTERNAL.match(target):
            return f'<a href="{escape(target)}" class="external" rel="noreferrer">'
        return f"<a{LINK_MARK}{escape(visible(target))}{LINK_MARK}>"

    def image(self, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
        label = self.renderInlineAsText(tokens[index].children, options, env) or "image"
        return f'<span class="image">{escape(label)}</span>'

    def fence(self, tokens: Sequence[Token], idx: int, options: object, env: Any) -> str:
        info = tokens[idx].info.strip()
        language = _LANGUAGE.match(info.lstrip("{.").lower())
        code = env["highlighter"].html(visible(tokens[idx].content), language[0] if language else "")
        title = _TITLE.search(info[:300])
        caption = f"<figcaption>{escape(title[1] or title[2])}</figcaption>" if title else ""
        return f'<figure class="listing">{caption}<pre><code>{code}</code></pre></figure>\n'

    code_block = fence

    def table_open(self, *_: object) -> str:
        return '<div class="scrolls"><table>\n'

    def table_close(self, *_: object) -> str:
        return "</table></div>\n"

    def th_open(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        # The content security policy forbids the style attribute that would align the cell.
        side = str(tokens[index].attrs.get("style", "")).removeprefix("text-align:")
        return f'<{tokens[index].tag} class="{side}">' if side else f"<{tokens[index].tag}>"

    td_open = th_open

    def markup(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        """HTML of our own; the parser makes no such token."""
        return tokens[index].content


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        options = {"html": False, "linkify": True, "tasklists": True, "maxNesting": 40}
        super().__init__("gfm-like", options, renderer_cls=_Html)
        # Else `setup.py` and `README.md` would be taken for hosts.
        self.linkify.set({"fuzzy_link": False, "fuzzy_email": False})  # type: ignore[union-attr]

    def validateLink(self, url: str) -> bool:
        """`link_open` decides, so that a refused link keeps its label."""
        return True

    def normalizeLink(self, url: str) -> str:
        """The resolver takes targets as they were written."""
        return f"https:{url}" if url.startswith("//") else url


def _long_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Leaves it as several shorter ones, to be parsed when shown. All its cells' tokens would not fit."""
    if not table(state, start, end, True):
        return False
    lines = (state.src[state.bMarks[at] + state.tShift[at] : state.eMarks[at]] for at in range(start, end))
    head, rule, *rows = *islice(lines, 2), *takewhile(lambda line: "|" in line, lines)
    parts, size = [[head, rule]], 0
    for row in rows:
        if size > PIECE_CHARACTERS:
            parts, size = [*parts, [head, rule]], 0
        parts[-1].append(row)
        size += len(row) + CELL_CHARACTERS * rule.count("|")
    if len(parts) == 1:
        return False
    for part in parts:
        token = state.push("unparsed", "", 0)
        token.content, token.meta["size"] = "\n".join(part), PIECE_CHARACTERS + 1
    state.line = start + 2 + len(rows)
    return True


def _run_of_blocks(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Leaves a huge section's paragraphs and list items to be parsed when their piece is shown."""
    if state.level or len(state.src) < HUGE_CHARACTERS:
        return False
    cut = start
    for at in range(start, end):
        line = state.src[state.bMarks[at] : state.eMarks[at]]
        if at > start and line[:1].strip() and (state.isEmpty(at - 1) or _ITEM.match(line)):
            cut = at
        if _NEEDS_PARSING.match(line) or state.eMarks[at] - state.bMarks[start] > PIECE_CHARACTERS:
            break
    if cut == start:
        return False
    state.push("unparsed", "", 0).content = state.getLines(start, cut, 0, True)
    state.line = cut
    return True


_BLOCKS = _Parser().disable(["inline", "linkify", "text_join"])
_BLOCKS.block.ruler.before("table", "long_table", _long_table)
_BLOCKS.block.ruler.before("table", "run_of_blocks", _run_of_blocks)
_INLINES = _Parser()


def blocks(text: str, env: Env) -> list[Token]:
    """The quick half of parsing. It gathers link definitions in `env`."""
    tokens = _BLOCKS.parse(text, env)
    for quote, paragraph, content in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_quoted_paragraph = (quote.type, paragraph.type) == ("blockquote_open", "paragraph_open")
        if is_quoted_paragraph and (alert := _ALERT.match(content.content)):
            quote.attrs["class"] = f"alert {alert[1].lower()}"
            quote.attrs["data-title"] = _plain(alert[2] or alert[1].capitalize())
            content.content = content.content[alert.end() :]
    return tokens


def _plain(markdown: str) -> str:
    return str(_Html().renderInlineAsText(_INLINES.parseInline(markdown)[0].children, _INLINES.options, {}))


def blocks_html(tokens: list[Token], env: Env) -> str:
    parsers = {"inline": _INLINES.parseInline, "unparsed": _INLINES.parse}
    parsed = [
        each
        for token in tokens
        for each in (parsers[token.type](token.content, env) if token.type in parsers else [token])
    ]
    return str(_INLINES.renderer.render(parsed, _INLINES.options, {"highlighter": Highlighter()}))


def text_html(text: str) -> str:
    env: Env = {}
    return blocks_html(blocks(text, env), env)
