"""Recognises the HTML tags, JSX components and template shortcodes that pages mix into Markdown."""

import html
import re

from sourcebook_indexer.formats.names import word_set


def _braces(depth: int) -> str:
    return r"\{(?:[^{}]++" + (f"|{_braces(depth - 1)}" if depth else "") + r")*+\}"


# Outside its values a tag holds no `<`, so that a failed match ends at the next tag.
TAG_AFTER_BRACKET = (
    r"(?P<closing>/?)(?P<name>[A-Za-z][\w.-]*+|(?=>))(?=[\s/>])"
    rf"""(?P<attributes>(?:[^<>"'{{}}]++|(?:(?<==)|(?<== ))(?:"[^"]*+"|'[^']*+')|{_braces(5)})*+)>"""
)
SHORTCODE_AFTER_BRACE = (
    r"(?:\{[<%]|%)-?\s*+(?P<ending>/|end)?(?P<command>[\w./-]*+)"
    r"(?P<arguments>(?:[^{}%>]|[%>](?!\}))*+)(?:[>%]\}\}|%\})"
)
TAG = re.compile(f"<{TAG_AFTER_BRACKET}")
SHORTCODE = re.compile(rf"\{{{SHORTCODE_AFTER_BRACE}")
EXPRESSION_LINES = re.compile(rf"{_braces(5)}(?=[ \t]*+\n)")

BLOCK_ELEMENTS = word_set(
    """address article aside audio blockquote body button caption center dd details div dl dt figcaption
    figure footer form h1 h2 h3 h4 h5 h6 head header hr html iframe li link main meta nav ol p picture pre
    script section source style summary svg table tbody td template tfoot th thead tr ul video"""
)
_ELEMENTS = BLOCK_ELEMENTS | word_set(
    """a abbr b big br cite code del em font i img ins kbd mark q s samp small span strong sub sup tt u var
    wbr"""
)
_CLOSER = re.compile(r"</([A-Za-z][\w.-]*+)\s*+>|\{(?:\{[<%]|%)-?\s*+(?:/|end)([\w./-]++)")


def closed_names(text: str) -> set[str]:
    """The tags and shortcodes that are closed somewhere."""
    return {tag or shortcode for tag, shortcode in _CLOSER.findall(text)}


def is_markup(tag: re.Match[str], closed: set[str]) -> bool:
    """False for a placeholder such as `<release>`, and for a type parameter."""
    name, attributes = tag["name"], tag["attributes"]
    is_element = name.lower() in _ELEMENTS and not attributes.strip()
    return is_element or name in closed or "=" in attributes or attributes.endswith("/")


def attribute(attributes: str, *names: str) -> str:
    """The value of the first of `names` that is set to plain text."""
    for name in names:
        value = rf"""(?<![\w:@-]){name} ?= ?\{{?(?:"([^"]*+)"|'([^']*+)'|([^\s"'{{}}]++)(?!\}}))"""
        if found := name in attributes and re.search(value, attributes):
            return html.unescape(found[found.lastindex or 0])
    return ""
