"""What a bundle's indexes were made from, besides its snapshot. With it, a migration can make them again."""

from collections import defaultdict, deque
from pathlib import Path

import msgspec

from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.site import Site
from sourcebook_indexer.project.model import Fetched, Project
from sourcebook_indexer.store.parts import Parts

RECIPE = "recipe.json"


class PageAddress(msgspec.Struct, frozen=True, array_like=True):
    """How an earlier format addressed a document."""

    path: str
    id: str
    slug: str
    anchors: list[tuple[str, str]]
    """Each section's heading and anchor."""


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """Each field is the `Project` field of the same name."""

    name: str
    docs_root: str
    origin: str = ""
    """Only a package's. Where a folder lay on its machine changes no index."""
    site: Site = Site()
    without_reference: list[str] = []
    fetched: dict[str, Fetched] = {}
    kept_pages: list[PageAddress] = []
    """Only in a migrated bundle, whose addresses must outlive the rules that made them."""


def recipe_of(project: Project) -> Recipe:
    recipe = msgspec.convert(project, Recipe, from_attributes=True)
    is_package = project.origin.startswith(f"{project.ecosystem}:")
    return recipe if is_package else msgspec.structs.replace(recipe, origin="")


def write_recipe(generation: Path, recipe: Recipe) -> None:
    (generation / RECIPE).write_bytes(msgspec.json.encode(recipe))


def read_recipe(parts: Parts) -> Recipe:
    return msgspec.json.decode(parts[RECIPE].read(), type=Recipe)


def keep_addresses(documents: list[Document], pages: list[PageAddress]) -> None:
    """Gives each document the id, the slug and the anchors that it had."""
    by_id = {(page.path, page.id): page for page in pages}
    by_path = {page.path: page for page in pages}
    for document in documents:
        # One file may make several documents, which only their ids tell apart.
        if page := by_id.get((document.path, document.id)) or by_path.get(document.path):
            document.id, document.slug = page.id, page.slug
            _keep_anchors(document, page)


def _keep_anchors(document: Document, page: PageAddress) -> None:
    by_heading: dict[str, deque[str]] = defaultdict(deque)
    for heading, anchor in page.anchors:
        by_heading[heading].append(anchor)
    taken = {anchor for _, anchor in page.anchors}
    for section in document.sections:
        if anchors := by_heading[section.heading]:
            section.anchor = anchors.popleft()
        else:
            while section.anchor in taken:
                section.anchor += "-"
            taken.add(section.anchor)
