"""Makes anchors from headings, by the rules of the site generator that publishes them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from sourcebook_indexer.base.regex import lazy_regex


class AnchorStyle(NamedTuple):
    slug: Callable[[str], str]
    repeat: str
    """How the site numbers a repeated heading."""


# The letters of living languages that docutils spells out, since they decompose to none of ASCII's.
_DOCUTILS_LETTERS = str.maketrans(dict(zip("øđħıłŧßæœ", [*"odhilt", "sz", "ae", "oe"], strict=True)))


def _ascii(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def github_slug(heading: str) -> str:
    """Also that of Docusaurus and Starlight. The space beside a badge or picture counts."""
    return re.sub(r"[^a-z0-9_ -]", _keep_letter, heading.lower()).replace(" ", "-")


def _keep_letter(match: re.Match[str]) -> str:
    category = unicodedata.category(match[0])
    return match[0] if category[0] in "LM" or category in ("Nd", "Nl", "Pc") else ""


def mkdocs_slug(heading: str) -> str:
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", _ascii(heading)).strip().lower())


def vitepress_slug(heading: str) -> str:
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", heading))
    slug = re.sub(r"[\s!-/:-@\[-`{-~“”‘’]+", "-", bare).strip("-").lower()
    return f"_{slug}" if slug[:1].isdigit() else slug


def docutils_slug(heading: str) -> str:
    return (
        re.sub(r"[^a-z0-9]+", "-", _ascii(heading.lower().translate(_DOCUTILS_LETTERS)))
        .lstrip("-0123456789")
        .rstrip("-")
    )


def jupyter_slug(heading: str) -> str:
    return "-".join(heading.split())


GITHUB = AnchorStyle(github_slug, "{}-{}")
MKDOCS = AnchorStyle(mkdocs_slug, "{}_{}")
VITEPRESS = AnchorStyle(vitepress_slug, "{}-{}")
SPHINX = AnchorStyle(docutils_slug, "id{1}")
JUPYTER = AnchorStyle(jupyter_slug, "{}-{}")

_SITES = {"mkdocs": MKDOCS, "vitepress": VITEPRESS, "jupyter": JUPYTER, "sphinx": SPHINX}
_SITE_SYNTAX = lazy_regex(
    r'\n(?:(?P<mkdocs>!!! [a-z]|\?\?\?\+? [a-z]|=== "|--8<-- |::: \w+\.\w)'
    r"|(?P<vitepress>::: (?:tip|info|warning|danger|details|code-group)\b|<script setup|<<< @))"
)


def guess_site(pages: Iterable[str]) -> str:
    """The generator whose own syntax most of these Markdown pages use, if it has its own anchors."""
    votes = Counter(found.lastgroup for page in pages if (found := _SITE_SYNTAX.search(page)))
    return next((site or "" for site, _ in votes.most_common(1)), "")


def style_for(markup: str, text: str, site: str) -> AnchorStyle:
    if markup == "markdown":
        return _SITES.get(site or guess_site([text]), GITHUB)
    return SPHINX if markup == "rst" else GITHUB


class Anchors:
    """Hands out each anchor once."""

    def __init__(self, style: AnchorStyle) -> None:
        self._style = style
        self._taken = {""}
        self._numbers: dict[str, Iterator[int]] = {}

    def for_heading(self, heading: str, label: str = "") -> str:
        """A repeated heading takes its `label`, if it has one, which is surer than a number."""
        slug = self._style.slug(heading)
        if not slug and self._style not in (SPHINX, MKDOCS):  # Those two number such headings.
            slug = "section"
        anchor = self.unique(slug)
        return self.unique(label) if label and anchor != slug and label not in self._taken else anchor

    def unique(self, wanted: str) -> str:
        anchor, repeat = wanted, self._style.repeat
        while anchor in self._taken:
            numbers = self._numbers.setdefault(repeat.format(wanted, ""), count(1))
            anchor = repeat.format(wanted, next(numbers))
        self._taken.add(anchor)
        return anchor
