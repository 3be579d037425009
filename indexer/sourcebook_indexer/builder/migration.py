"""Makes a copy of an old bundle in today's format, by indexing its own snapshot again."""

from pathlib import Path

from msgspec.structs import replace

from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.base.secrets import mask_secrets
from sourcebook_indexer.builder.contents import index_snapshot
from sourcebook_indexer.builder.format1 import Format1
from sourcebook_indexer.builder.recipe import write_recipe
from sourcebook_indexer.bundle import LINKS, OMISSIONS, Bundle
from sourcebook_indexer.grep.signing import write_signatures
from sourcebook_indexer.snapshot.writer import write_snapshot
from sourcebook_indexer.store.manifest import FORMAT
from sourcebook_indexer.store.publish import new_generation, publish

MODEL_FOLDER = "semantic"
"""A bundle's model lies there as `--model` takes one, and its embeddings beside it."""


def migrate(old: Bundle, folder: Path, *, semantic: bool, progress: Progress) -> None:
    """Publishes the copy in `folder`, whose lock the caller holds."""
    old.verify()
    stored = Format1(old)
    model = str(old.folder / old.manifest.generation / MODEL_FOLDER) if semantic else None
    embeddings = {name: part for name, part in old.parts.items() if name.startswith(f"{MODEL_FOLDER}/")}
    with new_generation(folder) as generation:
        # Today's rules know more secrets than those that the snapshot was masked by.
        write_snapshot(generation, stored.files, lambda file: mask_secrets(stored.data(file)), progress)
        write_signatures(generation, progress)
        for name in LINKS, OMISSIONS:
            (generation / name).write_bytes(old.parts[name].read())
        write_recipe(generation, stored.recipe())
        counts, found = index_snapshot(generation, model, embeddings, progress)
        note = (
            f"It has bundle format {old.manifest.format}, and is read from a migrated copy in {folder}. "
            "Index its source again to get API reference for every language."
        )
        notes = [*found, *old.manifest.notes, note]
        publish(
            generation, replace(old.manifest, format=FORMAT, counts=counts, semantic=semantic, notes=notes)
        )
