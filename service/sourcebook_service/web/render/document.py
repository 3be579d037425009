"""Cuts a document into pieces, each of which is rendered when it is asked for."""

import pickle
import zlib
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any
from urllib.parse import quote

import msgspec
from markdown_it.token import Token

from sourcebook_indexer.formats.as_markdown import sections_as_markdown
from sourcebook_indexer.formats.document import Document, Section
from sourcebook_service.web.render.markdown import Env, blocks, blocks_html
from sourcebook_service.web.render.model import PIECE_CHARACTERS, Layout, Piece, edition_of, is_entry, visible

TOKEN_CHARACTERS = 8
"""What a token costs beyond its text, so that a table of short cells counts as long."""

_CONTAINERS = {"blockquote", "ul", "ol", "li", "table", "tbody"}


def layout(document: Document) -> Layout:
    env: Env = {}
    pieces = [
        Piece(
            [anchor for token in piece for anchor in token.meta.get("anchors", ())],
            sum(map(_size, piece)),
            _packed(piece),
        )
        for piece in _cut(part for token in _tokens(document, env) for part in _shortened(token))
    ]
    return Layout(
        pieces, _packed(env), edition_of(msgspec.msgpack.encode([document.title, document.sections]))
    )


def piece_html(tokens: bytes, link_definitions: bytes) -> str:
    return blocks_html(_unpacked(tokens), _unpacked(link_definitions))


def _packed(value: object) -> bytes:
    """As objects, the tokens of a dense table take hundreds of times the room of its text."""
    return zlib.compress(pickle.dumps(value), 1)


def _unpacked(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))


def _tokens(document: Document, env: Env) -> Iterator[Token]:
    titled = next((section for section in document.sections if section.heading), None)
    if not titled or titled.heading != document.title:
        titled = None
        yield _heading(Section(heading=document.title, anchor="", level=1, row=0), 1)
    for section, body in zip(document.sections, sections_as_markdown(document), strict=True):
        if section.heading:
            yield _heading(section, 1 if section is titled else max(section.level, 2))
        yield from blocks(body, env)


def _heading(section: Section, level: int) -> Token:
    tag, text = f"h{min(level, 6)}", escape(visible(section.heading))
    aliases = "".join(f'<span id="{escape(visible(alias))}"></span>' for alias in section.aliases)
    attributes = ' class="entry"' if is_entry(section) and level > 1 else ""
    if section.anchor:
        attributes += f' id="{escape(visible(section.anchor))}"'
        text += f'<a class="anchor" href="#{quote(section.anchor)}" aria-label="Link to this section"></a>'
    html = f"<{tag}{attributes}>{aliases}{text}</{tag}>\n"
    return Token("markup", "", 0, content=html, meta={"anchors": [section.anchor, *section.aliases]})


def _size(token: Token) -> int:
    return int(token.meta.get("size", len(token.content))) + TOKEN_CHARACTERS


def _shortened(token: Token) -> Iterator[Token]:
    """A listing or a paragraph that is longer than a piece becomes several."""
    text, start = token.content, 0
    while token.type not in ("markup", "unparsed") and len(text) - start > PIECE_CHARACTERS:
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
