"""Makes anchors from headings, by the rules of the site generator that publishes them."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple


class Style(NamedTuple):
    slug: Callable[[str], str]
    repeat: str
    """How the site numbers a repeated heading."""
    first_repeat: int = 1


def _ascii(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def github_slug(heading: str) -> str:
    """Also that of Docusaurus, Hugo, mdBook and Starlight."""
    return re.sub(r"[^\w -]", _keep_accent, heading.lower()).replace(" ", "-")


def _keep_accent(match: re.Match[str]) -> str:
    return match[0] if unicodedata.category(match[0]).startswith("M") else ""


def mkdocs_slug(heading: str) -> str:
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", _ascii(heading)).strip().lower())


def vitepress_slug(heading: str) -> str:
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", heading))
    slug = re.sub(r"[\s!-/:-@\[-`{-~“”‘’]+", "-", bare).strip("-").lower()
    return f"_{slug}" if slug[:1].isdigit() else slug


def docutils_slug(heading: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", _ascii(heading.lower())).lstrip("-0123456789").rstrip("-")


def jupyter_slug(heading: str) -> str:
    return heading.replace(" ", "-")


GITHUB = Style(github_slug, "{}-{}")
MKDOCS = Style(mkdocs_slug, "{}_{}")
VITEPRESS = Style(vitepress_slug, "{}-{}")
SPHINX = Style(docutils_slug, "id{1}")
JUPYTER = Style(jupyter_slug, "{}-{}")

_MKDOCS_SYNTAX = re.compile(r'\n *+(?:!!! ?[a-z]|\?\?\?\+? [a-z]|=== "|--8<-- )')
_VITEPRESS_SYNTAX = re.compile(
    r"\n(?:::: (?:tip|info|warning|danger|details|code-group)\b|<script setup|<<< @)"
)


def style_for(markup: str, text: str, site: str) -> Style:
    """A Markdown page whose site is not known may still give it away by its syntax."""
    if markup == "rst":
        return SPHINX
    if markup == "markdown" and (site == "mkdocs" or (not site and _MKDOCS_SYNTAX.search(text))):
        return MKDOCS
    if markup == "markdown" and (site == "vitepress" or (not site and _VITEPRESS_SYNTAX.search(text))):
        return VITEPRESS
    return GITHUB


class Anchors:
    """Hands out each anchor once."""

    def __init__(self, style: Style) -> None:
        self._style = style
        self._taken: set[str] = set()
        self._numbers: dict[str, Iterator[int]] = {}

    def for_heading(self, heading: str, label: str = "") -> str:
        """A repeated heading takes its `label`, if it has one, which is surer than a number."""
        slug = self._style.slug(heading) or label or github_slug(heading).strip("-") or "section"
        return self.unique(label if label and slug in self._taken else slug)

    def unique(self, wanted: str) -> str:
        anchor, repeat = wanted, self._style.repeat
        while anchor in self._taken:
            numbers = self._numbers.setdefault(repeat.format(wanted, ""), count(self._style.first_repeat))
            anchor = repeat.format(wanted, next(numbers))
        self._taken.add(anchor)
        return anchor
