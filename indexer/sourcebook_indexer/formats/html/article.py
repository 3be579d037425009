"""Finds the article in a page, and the navigation within it."""

import re
from functools import lru_cache

from sourcebook_indexer.formats.blocks import Metadata
from sourcebook_indexer.formats.front_matter import metadata_from
from sourcebook_indexer.formats.html.tree import Element, TextNode
from sourcebook_indexer.formats.names import word_set

_UNSEEN = word_set("button canvas footer iframe nav noscript select svg template title")
_ROLES = frozenset(("navigation", "banner", "contentinfo", "search", "complementary"))
_NAVIGATION = re.compile(
    r"(?:site-|page-|md-|sphinx|top|side)?(?:nav|navbar|navigation|menu|sidebar|footer|breadcrumbs?|toc)"
    r"|nav(?:header|footer)|related|pagination|table-of-contents|skip-?link|skip-to-content|sr-only"
    r"|nosearch|noindex|tagline"
    r"|headerlink|header-anchor|hash-link|anchor-?link|viewcode-link|linenos?|copybtn"
)
_CONTENT_IDS = ("main-content", "content", "main", "apicontent")


def article(root: Element, title: str) -> Element:
    elements = list(root.descendants())
    headings = [element for element in elements if element.name == "h1"]
    for is_article in (
        lambda element: element.name == "article",
        lambda element: element.attributes.get("role") == "main",
        lambda element: element.name == "main",
        lambda element: element.attributes.get("id") in _CONTENT_IDS and element.name == "div",
        # A theme may mark nothing but the sections, which then share the article as their parent.
        lambda element: any(map(_is_top_section, element.children)),
    ):
        found = list(filter(is_article, elements))
        # A card or a comment may be marked as an article too.
        if len(found) == 1 and _is_whole(found[0], headings, title):
            return found[0]
    return root


def _is_top_section(node: Element | TextNode) -> bool:
    if not isinstance(node, Element) or "section" not in (node.name, *node.classes):
        return False
    return any(isinstance(child, Element) and child.name == "h1" for child in node.children)


def _is_whole(candidate: Element, headings: list[Element], title: str) -> bool:
    """False if the page's own heading stands outside. An `<h1>` there may also be the site's name."""
    if headings and "h1" not in _names_within(candidate):
        is_own = bool(title) and " ".join(headings[0].text().split()).startswith(title)
        if is_own or candidate.name == "article":
            return False
    return bool(candidate.text().strip())


def is_navigation(element: Element) -> bool:
    attributes = element.attributes
    if element.name in _UNSEEN or attributes.get("role") in _ROLES or attributes.get("aria-hidden") == "true":
        return True
    if element.name == "header":
        return not {"h1", "h2"} & _names_within(element)
    if element.name == "a" and attributes.get("href", "").startswith("#"):
        return element.text().strip() in ("#", "¶", "§", "🔗", "\u200b") or "headerlink" in element.classes
    if element.name not in ("div", "aside", "ul", "table", "span", "a", "td", "p"):
        return False
    is_named = _names_navigation(attributes.get("class", ""), attributes.get("id", ""))
    # A wrapper may be named for the sidebar that it makes room for.
    return is_named and not {"h1", "p"} <= _names_within(element)


@lru_cache(1024)
def _names_navigation(classes: str, id: str) -> bool:
    names = classes.lower().split()
    # A section's id comes from its heading, which may well be "Navigation".
    return any(map(_NAVIGATION.fullmatch, names if "section" in names else [*names, id]))


def _names_within(element: Element) -> set[str]:
    return {inner.name for inner in element.descendants()}


def metadata(root: Element) -> Metadata:
    fields = {}
    for element in root.descendants():
        if element.name == "meta" and element.attributes.get("name") in ("description", "keywords"):
            fields[element.attributes["name"]] = element.attributes.get("content", "")
        elif element.name == "title":
            fields.setdefault("title", element.text())
    return metadata_from(fields)
