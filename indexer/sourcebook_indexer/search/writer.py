"""Writes the docs side of a generation: the store, the Whoosh index, the vocabulary and any embeddings."""

from collections.abc import Sequence
from math import log1p
from pathlib import Path

from sourcebook_indexer.base.parallel import map_on_cores
from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.search.embedding import model_files
from sourcebook_indexer.search.entries import Entry
from sourcebook_indexer.search.index.postings import score_documents
from sourcebook_indexer.search.index.whoosh_writer import write_whoosh
from sourcebook_indexer.search.ranking.priors import incoming_links, is_book_index, is_history, originals
from sourcebook_indexer.search.ranking.weights import WEIGHTS, Weights
from sourcebook_indexer.search.semantic import write_semantic
from sourcebook_indexer.search.store import encode_sections, write_store
from sourcebook_indexer.search.vocabulary import write_vocabulary
from sourcebook_indexer.store.parts import Parts

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


def write_docs(
    generation: Path,
    documents: list[Document],
    *,
    model: str | None,
    previous: Parts | None,
    progress: Progress,
    weights: Weights = WEIGHTS,
) -> None:
    """`model` is a name on Hugging Face or a folder; `previous` may have embeddings to reuse."""
    encoded = map_on_cores(encode_sections, documents, lambda document: len(document.text))
    write_store(generation, _entries(documents, weights), (each for sections in encoded for each in sections))
    postings, words = score_documents(documents, weights, progress)
    write_whoosh(generation, postings, sum(len(document.sections) + 1 for document in documents))
    write_vocabulary(generation, words)
    # Last, since a process with a model's threads cannot fork.
    if model is not None and documents:
        write_semantic(generation, documents, model_files(model), previous, progress)


def _entries(documents: Sequence[Document], weights: Weights) -> list[Entry]:
    links = incoming_links(documents)
    entries = []
    for document, original in zip(documents, originals(documents), strict=True):
        weight = 1 + weights.incoming_links * log1p(links[document.id])
        weight *= (weights.api if document.kind == "api" else 1) * (1 if original is None else weights.copy)
        weight *= weights.book_index if is_book_index(document) else 1
        entry = Entry(
            id=document.id,
            path=document.path,
            kind=document.kind,
            title=document.title,
            summary=document.summary,
            category=document.category,
            tags=tuple(document.tags),
            slug=document.slug,
            markup=document.markup,
            section_count=len(document.sections),
            weight=round(weight, 3),
            is_history=is_history(document),
            original=original,
        )
        entries.append(entry)
    return entries
