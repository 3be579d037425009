"""Gathers a snapshot's documents: its pages, its example configuration and its API reference."""

from collections import Counter
from functools import partial

from sourcebook_indexer.apidocs.api import add_api_reference
from sourcebook_indexer.builder.parse_cache import ParseCache
from sourcebook_indexer.builder.recipe import Recipe, keep_addresses
from sourcebook_indexer.formats.anchors import guess_site
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.example_config import read_example_config
from sourcebook_indexer.formats.readers import read_document, strip_extension
from sourcebook_indexer.project.model import Role
from sourcebook_indexer.snapshot.files import Snapshot

TOP_CATEGORY = "general"
BANNER_PAGES = 3


def gather_documents(snapshot: Snapshot, recipe: Recipe, cache: ParseCache) -> list[Document]:
    paths = snapshot.paths(Role.DOCUMENT)
    site = recipe.site or guess_site(snapshot.text(path) for path in paths if path.endswith(".md"))
    pages = cache.parse_all("Reading documents", paths, partial(read_document, site=site), Document, site)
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
    documents = add_api_reference(pages + settings, snapshot, cache, recipe.name)
    excluded = set(recipe.without_reference)
    kept = [document for document in documents if document.path not in excluded]
    keep_addresses(kept, recipe.kept_pages)
    return sorted(kept, key=lambda document: document.id)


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
