"""Fills a generation. Documents are parsed from the snapshot, so a bundle holds all it was made from."""

from pathlib import Path

import msgspec

from sourcebook_indexer.base.errors import listed, quoted
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.builder.documents import gather_documents
from sourcebook_indexer.builder.pages import include_notes
from sourcebook_indexer.builder.recipe import read_recipe, recipe_of, write_recipe
from sourcebook_indexer.bundle import LINKS, OMISSIONS
from sourcebook_indexer.compare.writer import write_surface
from sourcebook_indexer.grep.signing import write_signatures
from sourcebook_indexer.project.model import Omission, Project, Role
from sourcebook_indexer.project.stored_text import read_file
from sourcebook_indexer.search.code.writer import write_code_index
from sourcebook_indexer.search.writer import write_docs
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.snapshot.writer import write_snapshot
from sourcebook_indexer.store.manifest import Counts
from sourcebook_indexer.store.parts import Parts, open_unsealed
from sourcebook_indexer.symbols.public import PublicApi
from sourcebook_indexer.symbols.writer import write_symbols

NAMED_FILES = 10


def take_snapshot(generation: Path, project: Project, progress: Progress) -> list[Omission]:
    """Writes all that needs the project's own tree."""
    unreadable = write_snapshot(generation, project.files, read_file, progress)
    write_signatures(generation, progress)
    omissions = sorted(project.omissions + unreadable, key=lambda omission: omission.path)
    (generation / OMISSIONS).write_bytes(msgspec.json.encode(omissions))
    (generation / LINKS).write_bytes(msgspec.json.encode(project.links))
    write_recipe(generation, recipe_of(project))
    return omissions


def index_snapshot(
    generation: Path, model: str | None, previous: Parts | None, progress: Progress, *, with_code: bool = True
) -> tuple[Counts, list[str]]:
    """Makes all that follows from the generation's snapshot and recipe, reusing what `previous` has.

    Returns notes on what it could not do, too.
    """
    parts = open_unsealed(generation)
    snapshot = Snapshot(parts)
    recipe = read_recipe(parts)
    api = None
    if with_code:
        table = write_symbols(generation, recipe.name, previous, progress, recipe.origin)
        write_code_index(generation, table, progress)
        api = PublicApi(table)
    documents = gather_documents(snapshot, recipe, api, previous, progress)
    if api:
        write_surface(generation, api, documents)
    write_docs(
        generation,
        documents,
        model=model,
        previous=previous,
        progress=progress,
        language=recipe.site.language,
    )

    counts = Counts(
        documents=len(documents),
        sections=sum(len(document.sections) for document in documents),
        source_files=len(snapshot.paths(Role.SOURCE)),
        snapshot_bytes=sum(map(snapshot.size, snapshot.paths())),
        left_out=len(msgspec.json.decode(parts[OMISSIONS].read())),
    )
    return counts, include_notes(documents) + (_code_notes(api) if api else [])


def _code_notes(api: PublicApi) -> list[str]:
    notes = []
    if paths := [quoted(path) for path in api.resolver.table.unparsable()]:
        notes.append(f"{listed(paths, NAMED_FILES)} could not be parsed. Their definitions are left out.")
    if api.lacks_headers:
        notes.append("The C and C++ headers have too many definitions for an API reference.")
    return notes
