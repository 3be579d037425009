"""Markdown as HTML that can hold no script, style or remote image."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from sourcebook_service.web.render.highlight import Highlighter
from sourcebook_service.web.render.model import LINK_MARK, visible

Env = dict[str, Any]

_EXTERNAL = re.compile(r"https?://|mailto:", re.IGNORECASE)
_ALERT = re.compile(r"\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]\s*(?:\*\*([^*\n]+)\*\*$)?")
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


_BLOCKS = _Parser().disable(["inline", "linkify", "text_join"])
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
    parsed = [
        _INLINES.parseInline(token.content, env)[0] if token.type == "inline" else token for token in tokens
    ]
    return str(_INLINES.renderer.render(parsed, _INLINES.options, {"highlighter": Highlighter()}))


def text_html(text: str) -> str:
    env: Env = {}
    return blocks_html(blocks(text, env), env)
