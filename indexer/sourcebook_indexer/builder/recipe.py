"""What a bundle's indexes were made from, besides its snapshot. With it, a migration can make them again."""

from pathlib import Path

import msgspec

from sourcebook_indexer.project.model import Project
from sourcebook_indexer.store.parts import Parts

RECIPE = "recipe.json"


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """Each field is the `Project` field of the same name."""

    name: str
    docs_root: str
    site: str = ""
    without_reference: list[str] = []


def write_recipe(generation: Path, project: Project) -> Recipe:
    recipe = msgspec.convert(project, Recipe, from_attributes=True)
    (generation / RECIPE).write_bytes(msgspec.json.encode(recipe))
    return recipe


def read_recipe(parts: Parts) -> Recipe:
    return msgspec.json.decode(parts[RECIPE].read(), type=Recipe)
