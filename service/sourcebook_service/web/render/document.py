"""Cuts a document into pieces of HTML, each of which is rendered when it is asked for.

A document arrives as MessagePack, which is quick to send and serves as the key of the cache.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import escape
from urllib.parse import quote

import msgspec
from markdown_it.token import Token

from sourcebook_indexer.errors import NotFound
from sourcebook_indexer.formats.display import sections_as_markdown
from sourcebook_indexer.formats.document import Document, Section
from sourcebook_service.web.render.markdown import Env, blocks, blocks_html
from sourcebook_service.web.render.model import Piece, visible

PIECE_CHARACTERS = 32_000
TOKEN_CHARACTERS = 8
"""What a token costs beyond its text, so that a table of short cells counts as long."""

_CONTAINERS = {"blockquote", "ul", "ol", "li", "table", "tbody"}


def pieces(encoded: bytes) -> list[Piece]:
    return [
        Piece([anchor for token in piece for anchor in token.meta.get("anchors", ())], sum(map(_size, piece)))
        for piece in _parsed(encoded)[0]
    ]


def piece_html(encoded: bytes, number: int) -> str:
    parsed, env = _parsed(encoded)
    if number >= len(parsed):
        raise NotFound("the document has changed. Reload the page.")
    return blocks_html(parsed[number], env)


@lru_cache(4)
def _parsed(encoded: bytes) -> tuple[list[list[Token]], Env]:
    document = msgspec.msgpack.decode(encoded, type=Document)
    env: Env = {}
    tokens = []
    titled = next((section for section in document.sections if section.heading), None)
    if not titled or titled.heading != document.title:
        titled = None
        tokens.append(_heading(Section(heading=document.title, anchor="", level=1, row=0), 1))
    for section, body in zip(document.sections, sections_as_markdown(document), strict=True):
        if section.heading:
            tokens.append(_heading(section, 1 if section is titled else max(section.level, 2)))
        tokens += blocks(body, env)
    return list(_cut(part for token in tokens for part in _shortened(token))), env


def _heading(section: Section, level: int) -> Token:
    tag, text = f"h{min(level, 6)}", escape(visible(section.heading))
    aliases = "".join(f'<span id="{escape(visible(alias))}"></span>' for alias in section.aliases)
    attributes = ' class="entry"' if section.defines and level > 1 else ""
    if section.anchor:
        attributes += f' id="{escape(visible(section.anchor))}"'
        text += f'<a class="anchor" href="#{quote(section.anchor)}" aria-label="Link to this section"></a>'
    html = f"<{tag}{attributes}>{aliases}{text}</{tag}>\n"
    return Token("markup", "", 0, content=html, meta={"anchors": [section.anchor, *section.aliases]})


def _size(token: Token) -> int:
    return len(token.content) + TOKEN_CHARACTERS


def _shortened(token: Token) -> Iterator[Token]:
    """A listing or a paragraph that is longer than a piece becomes several."""
    text, start = token.content, 0
    while token.type != "markup" and len(text) - start > PIECE_CHARACTERS:
        limit = start + PIECE_CHARACTERS
        end = text.rfind("\n", start, limit) + 1 or text.rfind(" ", start, limit) + 1 or limit
        yield token.copy(content=text[start:end])
        start = end
    yield token.copy(content=text[start:]) if start else token


def _cut(tokens: Iterable[Token]) -> Iterator[list[Token]]:
    """Elements that are open at a cut are closed before it, and opened again after it."""
    piece: list[Token] = []
    still_open: list[Token] = []
    size = 0
    for token in tokens:
        if token.type == "list_item_open" and token.info:
            token.attrs["value"] = _next_number(still_open[-1], token)
        between_blocks = not still_open or still_open[-1].tag in _CONTAINERS
        within_paragraph = token.type == "inline" and piece[-1].type == "inline"
        if size > PIECE_CHARACTERS and token.nesting >= 0 and (between_blocks or within_paragraph):
            yield piece + [_closing(opening) for opening in reversed(still_open)]
            piece, size = [_reopened(opening) for opening in still_open], 0
        piece.append(token)
        size += _size(token)
        if token.nesting > 0:
            still_open.append(token)
        elif token.nesting < 0:
            still_open.pop()
    yield piece


def _next_number(ordered_list: Token, item: Token) -> int:
    """Items carry their numbers, since a cut would start the count again."""
    number: int = ordered_list.meta.get("next", int(item.info))
    ordered_list.meta["next"] = number + 1
    return number


def _closing(opening: Token) -> Token:
    return opening.copy(type=opening.type.replace("_open", "_close"), nesting=-1, attrs={})


def _reopened(opening: Token) -> Token:
    """A list item that goes on has had its marker."""
    return opening.copy(attrs={"class": "continued"}, meta={}) if opening.tag == "li" else opening
