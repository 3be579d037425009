"""Tells from its path which language and version of the manual a page belongs to."""

import re
from typing import NamedTuple

from sourcebook_indexer.base.regex import lazy_regex

_LANGUAGES = (
    "ar|az|bg|bn|ca|cs|da|de|el|en|es|fa|fi|fr|he|hi|hr|hu|id|it|ja|jp|ko|kr|lt|nb|nl|pl|pt|ro|ru|sk|sr|sv|ta|th"
    "|tr|uk|ur|vi|zh|cn|tw"
)
_LOCALE = rf"(?:(?:{_LANGUAGES})(?:[-_](?:[a-z]{{2}}|han[st]))?|[a-z]{{2}}[-_](?-i:[A-Z]{{2}}))"
_VERSION = r"(?:version-[^/]+|v\d+(?:\.[\dx]+)*|\d+(?:\.[\dx]+)+|\d{4}-\d\d-\d\d|draft|next)"
_WRAPPER = (
    r"(?:i18n|l10n|translations|locales?|versioned_docs|versions|docusaurus-plugin-content-[a-z-]+|docs?)"
)
_MARK = lazy_regex(
    rf"(?<![^/])(?:(?P<locale>{_LOCALE})|(?P<version>{_VERSION})|current|latest|stable|{_WRAPPER})/"
    rf"|(?:[._]|-(?=zh|cn|ja|ko|..[-_]))(?P<suffix>{_LOCALE})$",
    re.IGNORECASE,
)


class Precedence(NamedTuple):
    """The greatest is the one to show."""

    is_original: bool
    is_unversioned: bool
    version: list[int]


class Edition(NamedTuple):
    page: str
    """What the page's path is in every edition."""
    locale: str
    version: str
    root: str
    """The folder that holds the edition; empty when no folder is named for it."""

    def precedence(self, language: str = "") -> Precedence:
        """`language` is the manual's own, if that is not English."""
        is_original = not self.locale or self.locale[:2].lower() == (language[:2].lower() or "en")
        return Precedence(is_original, not self.version, list(map(int, re.findall(r"\d{1,9}", self.version))))


def edition_of(name: str) -> Edition:
    """For a path without its extension, or an id."""
    marks = list(_MARK.finditer(name))
    locale = next((found for mark in marks if (found := mark["locale"] or mark["suffix"])), "")
    version = next((mark["version"] for mark in marks if mark["version"]), "")
    end = 0
    for mark in marks:
        if not mark["suffix"] and (mark.start() == end if end else mark.lastgroup):
            end = mark.end()
    return Edition(_MARK.sub("", name), locale, version, name[:end])
