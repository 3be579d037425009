"""Gathers a snapshot's documents: its pages, its example configuration and its API reference."""

import posixpath
import re
from collections import Counter
from functools import cache, partial

from msgspec.structs import replace

from sourcebook_indexer.apidocs.api import add_api_reference
from sourcebook_indexer.apidocs.module_document import CATEGORY
from sourcebook_indexer.base.progress import Progress, silent
from sourcebook_indexer.builder.navigation import Navigation
from sourcebook_indexer.builder.pages import read_pages
from sourcebook_indexer.builder.recipe import Recipe, keep_addresses
from sourcebook_indexer.formats.anchors import guess_site
from sourcebook_indexer.formats.commonmark import escape, link
from sourcebook_indexer.formats.document import Document, Splice
from sourcebook_indexer.formats.example_config import read_example_config
from sourcebook_indexer.formats.extensions import strip_extension
from sourcebook_indexer.formats.readers import rewrite
from sourcebook_indexer.formats.references import resolve_links
from sourcebook_indexer.formats.site import Site
from sourcebook_indexer.project.links import slug_of
from sourcebook_indexer.project.model import Role
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.store.parts import Parts
from sourcebook_indexer.symbols.names import Key, Located
from sourcebook_indexer.symbols.public import PublicApi
from sourcebook_indexer.symbols.resolver import Resolver

_UNDERSCORED = re.compile(r"(?<![^/])_(?!index\.)")
_NAMED_AS_PARTIAL = re.compile(
    r"(?<![^/])\.?(?:includes?|partials?|snippets?|fragments?|parts|shared)/|\.(?:inc|part|partial)\."
)
_IN_ANTORA_PARTS = re.compile(r"(?<![^/])modules/[^/]+/(?:partials|examples|attachments|pages/_partials)/")
_FRONT_PAGE = re.compile(r"(?i)(?<![^/])(?:index|readme)\.")

BANNER_PAGES = 3


def gather_documents(
    snapshot: Snapshot,
    recipe: Recipe,
    api: PublicApi | None,
    previous: Parts | None = None,
    progress: Progress = silent,
) -> list[Document]:
    """Without the API, there is no API reference and stubs stay as written."""
    site, paths = recipe.site, snapshot.paths(Role.DOCUMENT)
    if not site.generator:
        guessed = guess_site(snapshot.text(path) for path in paths if path.endswith(".md"))
        site = replace(site, generator=guessed)
    pages = read_pages(snapshot, site, previous, progress)
    own = set(paths)
    protocols = [
        replace(page, id=page.path, title=page.path, kind="api", category=CATEGORY)
        for page in pages
        if page.path not in own
    ]
    pages = [page for page in pages if page.path in own]
    site = site if recipe.site.generator else replace(site, root=recipe.docs_root)
    for page in pages:
        page.id = strip_extension(page.path).removeprefix(recipe.docs_root)
        page.title = page.metadata.title or page.metadata.heading
        page.slug = slug_of(site, page.path, page.metadata)
    _look_past_banners(pages, recipe.name)
    navigation = Navigation(pages, site, recipe.docs_root)
    # A migrated bundle keeps every page that it had.
    partials = set() if recipe.kept_pages else _partials(pages, site, navigation)
    pages = [page for page in pages if page.path not in partials]
    settings = [
        document
        for path in snapshot.paths(Role.EXAMPLE_CONFIG)
        for document in read_example_config(path, snapshot.text(path))
    ]
    _separate_ids(pages, settings + protocols)
    documents = add_api_reference(pages + settings, api, site.generator) if api else pages + settings
    excluded = set(recipe.without_reference)
    documents = [document for document in documents + protocols if document.path not in excluded]
    navigation.arrange(documents)
    documents = _with_cards(sorted(documents, key=lambda document: document.position), site)
    keep_addresses(documents, recipe.kept_pages)
    documents.sort(key=lambda document: document.id)
    resolve_links(documents, site, cache(partial(_identify, api.resolver)) if api else None)
    return documents


def _identify(resolver: Resolver, name: str) -> Key | None:
    found = resolver.resolve(tuple(name.split(".")), "python")
    return found.key if isinstance(found, Located) else None


def _partials(pages: list[Document], site: Site, navigation: Navigation) -> set[str]:
    """The files that are only parts of pages, or only navigation. A README is a page, included or not."""
    included = {origin.path for page in pages for origin in page.origins if origin.path != page.path}
    partials = set(navigation.lists)
    for path in (page.path for page in pages if page.path not in navigation.listed):
        is_in_site = bool(site.root) and path.startswith(site.root)
        is_marked = bool(_UNDERSCORED.search(path.removeprefix(site.root)))
        if path in included:
            is_unlisted = is_in_site and navigation.is_spelt_out and not _FRONT_PAGE.search(path)
            is_partial = is_marked or is_unlisted or bool(_NAMED_AS_PARTIAL.search(path))
        else:
            is_partial = is_marked and is_in_site and site.generator in ("docusaurus", "astro")
        if is_partial or (path.endswith(".adoc") and _IN_ANTORA_PARTS.search(path)):
            partials.add(path)
    return partials


def _with_cards(documents: list[Document], site: Site) -> list[Document]:
    """Writes out Docusaurus's `<DocCardList />`: the pages and groups directly inside the page's group."""
    filled = list(documents)
    for number, page in enumerate(documents):
        if not (stubs := [stub for stub in page.stubs if stub.kind == "DocCardList"]):
            continue
        depth, rows, groups = len(page.groups), [], set()
        for other in documents:
            if (
                other is not page
                and other.groups[:depth] == page.groups
                and tuple(other.groups[: depth + 1]) not in groups
            ):
                groups |= {tuple(other.groups[: depth + 1])} if other.groups[depth:] else set()
                target = posixpath.relpath(f"/{other.path}", posixpath.dirname(f"/{page.path}"))
                summary = other.summary and f": {escape(other.summary)}"
                rows.append(f"- {link(escape(other.title), target)}{summary}")
        splices = [Splice(stub.row, stub.end, [stub.indent + row for row in [*rows, ""]]) for stub in stubs]
        filled[number] = rewrite(page, splices, site.generator) if rows else page
    return filled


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


def _separate_ids(pages: list[Document], settings: list[Document]) -> None:
    """Gives colliding pages their whole paths; such a path may in turn be another page's id."""
    while True:
        uses = Counter(document.id for document in pages + settings)
        colliding = [page for page in pages if page.id != page.path and (uses[page.id] > 1 or not page.id)]
        if not colliding:
            return
        for page in colliding:
            page.id = page.path
