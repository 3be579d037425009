"""Fills a generation. Documents are parsed from the snapshot, so a bundle holds all it was made from."""

from pathlib import Path

import msgspec

from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.builder.documents import gather_documents
from sourcebook_indexer.builder.parse_cache import ParseCache
from sourcebook_indexer.builder.recipe import Recipe, write_recipe
from sourcebook_indexer.bundle import LINKS, OMISSIONS, Bundle
from sourcebook_indexer.grep.signing import write_signatures
from sourcebook_indexer.project.model import Omission, Project, Role
from sourcebook_indexer.project.reading import read_file
from sourcebook_indexer.search.writer import write_docs
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.snapshot.writer import write_snapshot
from sourcebook_indexer.store.manifest import Counts
from sourcebook_indexer.store.parts import open_unsealed


def write_contents(
    generation: Path, project: Project, model: str | None, previous: Bundle | None, progress: Progress
) -> tuple[Counts, list[Omission]]:
    unreadable = write_snapshot(generation, project.files, read_file, progress)
    write_signatures(generation, progress)
    omissions = sorted(project.omissions + unreadable, key=lambda omission: omission.path)
    (generation / OMISSIONS).write_bytes(msgspec.json.encode(omissions))
    (generation / LINKS).write_bytes(msgspec.json.encode(project.links))
    recipe = write_recipe(generation, project)
    return index_snapshot(generation, recipe, model, previous, progress), omissions


def index_snapshot(
    generation: Path, recipe: Recipe, model: str | None, previous: Bundle | None, progress: Progress
) -> Counts:
    """Makes everything that follows from the generation's snapshot. It may read nothing else."""
    parts = open_unsealed(generation)
    snapshot = Snapshot(parts)
    reusable = previous.parts if previous else None
    cache = ParseCache(snapshot, reusable, progress)
    documents = gather_documents(snapshot, recipe, cache)
    cache.save(generation)
    write_docs(generation, documents, model=model, previous=reusable, progress=progress)

    return Counts(
        documents=len(documents),
        sections=sum(len(document.sections) for document in documents),
        source_files=len(snapshot.paths(Role.SOURCE)),
        snapshot_bytes=sum(map(snapshot.size, snapshot.paths())),
        left_out=len(msgspec.json.decode(parts[OMISSIONS].read())),
    )
