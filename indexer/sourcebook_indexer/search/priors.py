"""What a page's place in the project says about it, before any query is known."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.editions import edition_of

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


def incoming_links(documents: Sequence[Document]) -> Counter[str]:
    """For each id, the number of other documents that link to it."""
    return Counter(
        id for document in documents for id in {link.id for link in document.links} - {document.id}
    )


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


def originals(documents: Sequence[Document], language: str = "") -> list[int | None]:
    """For each translated or older copy of a page, the number of the current one in the manual's language."""
    editions = defaultdict(list)
    for page, document in enumerate(documents):
        if document.kind == "page" and not _HISTORY_NAME.search(posixpath.dirname(document.id)):
            editions[edition_of(document.id).page].append(page)
    found: list[int | None] = [None] * len(documents)
    for pages in editions.values():
        ranks = {page: edition_of(documents[page].id).precedence(language) for page in pages}
        original = max(pages, key=ranks.__getitem__)
        for page in pages:
            if ranks[original].is_original and ranks[page] < ranks[original]:
                is_copy = not ranks[page].is_original or _are_alike(documents[page], documents[original])
                found[page] = original if is_copy else None
    return found


def _are_alike(one: Document, other: Document) -> bool:
    """A page that was written anew for another version, or that only shares a name, is no copy."""
    first, second = set(one.text.split()), set(other.text.split())
    return 2 * len(first & second) >= min(len(first), len(second))
