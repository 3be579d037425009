"""What a page's place in the project says about it, before any query is known."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sourcebook_indexer.base.parallel import map_on_cores
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.references import LinkResolver

_HISTORY_NAME = re.compile(
    r"(?:^|/)(?:change[-_]?logs?|changes|news|history|release[-_ ]?notes?|rel-?notes|releases"
    r"|announce(?:ments?)?|what-?s[-_]?new|blog|_?posts)(?:$|/|[-_.]v?\d)",
    re.IGNORECASE,
)
_RELEASE_HEADING = re.compile(r"(?:\S+ )?\[?v?(\d+)\.(\d+)\S*(?: *[-–—(/:]+ *[\w ,./-]*\d{4}[\w ,./-]*\)?)?$")
RELEASES_IN_A_HISTORY = 8
_BOOK_INDEX = re.compile(
    r"(?:^|/)(?:genindex(?:-\w+)?|bookindex|(?:py-)?modindex|index-all|allclasses[-\w]*)$"
)

_LANGUAGES = (
    "ar|bg|bn|ca|cs|da|de|el|es|fa|fi|fr|he|hi|hu|it|ja|jp|ko|kr|nl|pl|pt|ro|ru|sk|sv|th|tr|uk|vi|zh|cn|tw"
)
_LOCALE = rf"(?:(?:en|{_LANGUAGES})(?:[-_](?:[a-z]{{2}}|han[st]))?|[a-z]{{2}}[-_](?-i:[A-Z]{{2}}))"
_VERSION = r"(?:version-[^/]+|v\d+(?:\.[\dx]+)*|\d+(?:\.[\dx]+)+|\d{4}-\d\d-\d\d|draft|next)"
_WRAPPER = r"(?:i18n|l10n|translations|locales?|versioned_docs|versions|docusaurus-plugin-content-docs|docs?)"
_EDITION = re.compile(
    rf"(?<![^/])(?:(?P<locale>{_LOCALE})|(?P<version>{_VERSION})|current|latest|stable|{_WRAPPER})/"
    rf"|(?:[._]|-(?=zh|cn|ja|ko|..[-_]))(?P<suffix>{_LOCALE})$",
    re.IGNORECASE,
)


def incoming_links(documents: Sequence[Document]) -> Counter[str]:
    """For each id, the number of other documents that link to it."""
    resolve = LinkResolver(documents).resolve

    def linked(document: Document) -> set[str]:
        places = (resolve(document.path, target) for target in {link.target for link in document.links})
        return {place[0] for place in places if place} - {document.id}

    found = map_on_cores(linked, documents, lambda document: 100 * len(document.links))
    return Counter(id for ids in found for id in ids)


def is_book_index(document: Document) -> bool:
    """Whether it is a generated list of every name, which mentions everything and explains nothing."""
    return bool(_BOOK_INDEX.search(document.id))


def is_history(document: Document) -> bool:
    """Whether it tells what changed, and not how things are."""
    if document.kind != "page":
        return False
    # Many a page called "history" or "releases" explains a feature of that name.
    if (named := _HISTORY_NAME.search(document.id)) and not _is_ambiguous(named[0], document):
        return True
    headings = (_RELEASE_HEADING.match(section.heading[:80]) for section in document.sections)
    versions = [(int(found[1]), int(found[2])) for found in headings if found]
    # The newest release comes first, unlike the steps or exercises of a tutorial.
    return len(versions) >= RELEASES_IN_A_HISTORY and versions[0] > versions[-1]


def _is_ambiguous(name: str, document: Document) -> bool:
    if name.strip("/").lower() not in ("history", "releases", "changes", "news"):
        return False
    labels = [document.id, *(section.heading for section in document.sections)]
    return not any(re.search(r"\d\.\d", label) for label in labels)


def originals(documents: Sequence[Document]) -> list[int | None]:
    """For each translated or older copy of a page, the number of the English, current one."""
    editions = defaultdict(list)
    for page, document in enumerate(documents):
        if document.kind == "page" and not _HISTORY_NAME.search(posixpath.dirname(document.id)):
            editions[_EDITION.sub("", document.id)].append(page)
    found: list[int | None] = [None] * len(documents)
    for pages in editions.values():
        marks = {page: _edition(documents[page].id) for page in pages}
        original = max(pages, key=marks.__getitem__)
        for page in pages:
            if marks[original].is_english and marks[page] < marks[original]:
                is_copy = not marks[page].is_english or _are_alike(documents[page], documents[original])
                found[page] = original if is_copy else None
    return found


class _Edition(NamedTuple):
    """The greatest is the one to show."""

    is_english: bool
    is_unversioned: bool
    version: list[int]


def _edition(id: str) -> _Edition:
    marks = list(_EDITION.finditer(id))
    locale = next((found for mark in marks if (found := mark["locale"] or mark["suffix"])), "en")
    version = next((mark["version"] for mark in marks if mark["version"]), "")
    numbers = [int(number) for number in re.findall(r"\d{1,9}", version)]
    return _Edition(locale.lower().startswith("en"), not version, numbers)


def _are_alike(one: Document, other: Document) -> bool:
    """A page that was written anew for another version, or that only shares a name, is no copy."""
    first, second = set(one.text.split()), set(other.text.split())
    return 2 * len(first & second) >= min(len(first), len(second))
