"""Gathers a snapshot's documents: its pages, its example configuration and its API reference."""

from collections import Counter

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from sourcebook_indexer.apidocs.api import add_api_reference
from sourcebook_indexer.base.parallel import map_on_cores
from sourcebook_indexer.base.progress import Progress, silent
from sourcebook_indexer.builder.recipe import Recipe, keep_addresses
from sourcebook_indexer.formats.anchors import guess_site
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.example_config import read_example_config
from sourcebook_indexer.formats.readers import read_document, strip_extension
from sourcebook_indexer.project.model import Role
from sourcebook_indexer.search.store import PARSED, Store
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.store.parts import Parts
from sourcebook_indexer.symbols.table import SymbolTable

TOP_CATEGORY = "general"
BANNER_PAGES = 3


def gather_documents(
    snapshot: Snapshot,
    recipe: Recipe,
    table: SymbolTable | None,
    previous: Parts | None = None,
    progress: Progress = silent,
) -> list[Document]:
    """Without a symbol table, there is no API reference and stubs stay as written."""
    paths = snapshot.paths(Role.DOCUMENT)
    site = recipe.site or guess_site(snapshot.text(path) for path in paths if path.endswith(".md"))
    pages = _read_pages(snapshot, site, previous, progress)
    settings = [
        document
        for path in snapshot.paths(Role.EXAMPLE_CONFIG)
        for document in read_example_config(path, snapshot.text(path))
    ]
    _look_past_banners(pages, recipe.name)
    for page in pages:
        page.id = strip_extension(page.path).removeprefix(recipe.docs_root)
    for document in pages + settings:
        document.category = document.category or _first_folder(document.id)
    _separate_ids(pages, settings)
    documents = add_api_reference(pages + settings, table, site) if table else pages + settings
    excluded = set(recipe.without_reference)
    kept = [document for document in documents if document.path not in excluded]
    keep_addresses(kept, recipe.kept_pages)
    return sorted(kept, key=lambda document: document.id)


def _read_pages(snapshot: Snapshot, site: str, previous: Parts | None, progress: Progress) -> list[Document]:
    """On every core, and only those that changed since the last build."""
    paths = snapshot.paths(Role.DOCUMENT)
    digests = {path: site + xxh3_128_hexdigest(snapshot.data(path)) for path in paths}
    pages = {}
    if previous and PARSED in previous:
        store = Store(previous)
        for number in (number for number, entry in enumerate(store.entries) if entry.kind == "page"):
            stored = store.parsed(number)
            page = stored.unfilled or replace(stored, text=store.document(number).text)
            if page.digest == digests.get(page.path):
                own = page.metadata
                pages[page.path] = replace(page, title=own.title or own.heading, category=own.category)

    def read(path: str) -> bytes:
        # Sent packed, since pickling so many blocks takes several times as long.
        return msgspec.msgpack.encode(read_document(path, snapshot.text(path), site))

    changed = [path for path in paths if path not in pages]
    for done, packed in enumerate(map_on_cores(read, changed, snapshot.size), 1):
        page = msgspec.msgpack.decode(packed, type=Document)
        pages[page.path] = replace(page, digest=digests[page.path])
        progress("Reading documents", done, len(changed))
    return [pages[path] for path in paths]


def _look_past_banners(pages: list[Document], name: str) -> None:
    """Where page after page opens with the bare name of the project, the next heading is its title."""
    bannered = [
        page
        for page in pages
        if len(page.sections) > 1
        and page.title == page.sections[0].heading
        and page.title.lower() == name.lower()
        and not (page.sections[0].prose or page.sections[0].code)
    ]
    if len(bannered) >= BANNER_PAGES:
        for page in bannered:
            page.title = page.sections[1].heading


def _first_folder(document_id: str) -> str:
    folder, slash, _ = document_id.partition("/")
    return folder if slash else TOP_CATEGORY


def _separate_ids(pages: list[Document], settings: list[Document]) -> None:
    """Gives colliding pages their whole paths; such a path may in turn be another page's id."""
    while True:
        uses = Counter(document.id for document in pages + settings)
        colliding = [page for page in pages if page.id != page.path and (uses[page.id] > 1 or not page.id)]
        if not colliding:
            return
        for page in colliding:
            page.id = page.path
