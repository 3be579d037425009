"""What the reader keeps of each bundle, so that a long document is not loaded again for each piece."""

from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from sourcebook_indexer.bundle import Bundle
from sourcebook_service.tools.docs.listing import LIST_DOCS, ListedDocument
from sourcebook_service.web.contents import Contents
from sourcebook_service.web.render.process import Renderer
from sourcebook_service.web.site import Visit

if TYPE_CHECKING:
    from sourcebook_indexer.search.store import Store

DOCUMENTS = 4
DOCUMENTS_HEADINGS = 512


class Reading:
    """It must not refer to its bundle, which could then never be closed."""

    def __init__(self, docs: "Store", listed: list[ListedDocument], renderer: Renderer) -> None:
        self._docs = docs
        self.contents = Contents(listed)
        self.document = docs.parsed
        self.layout = lru_cache(DOCUMENTS)(lambda id: renderer.layout(self.document(id)))
        self.headings = lru_cache(DOCUMENTS_HEADINGS)(self._headings)

    def _headings(self, id: str) -> dict[str, str]:
        """By anchor; the empty one has the title."""
        document = self._docs.document(id)
        return {section.anchor: section.heading for section in document.sections} | {"": document.title}


_readings: WeakKeyDictionary[Bundle, Reading] = WeakKeyDictionary()


def reading_of(visit: Visit) -> Reading:
    if (bundle := visit.bundle) not in _readings:
        documents = visit.use_uncut(LIST_DOCS).documents if bundle.docs.entries else []
        _readings[bundle] = Reading(bundle.docs, documents, visit.renderer)
    return _readings[bundle]
