"""Writes the docs side of a generation."""

from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from sourcebook_indexer.bundle.parts import Parts
from sourcebook_indexer.docs.analysis import analyse, words
from sourcebook_indexer.docs.store import Entry, encode_sections, write_store
from sourcebook_indexer.docs.whoosh_writer import SortedPostings, write_whoosh
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.progress import Progress

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


def write_docs(
    generation: Path,
    documents: list[Document],
    *,
    model: str | None,
    previous: Parts | None,
    progress: Progress,
) -> None:
    entries = [_entry(document) for document in documents]
    write_store(generation, entries, [part for document in documents for part in encode_sections(document)])
    texts = [f"{d.title} {s.heading} {s.heading} {s.prose} {s.code}" for d in documents for s in d.sections]
    texts += [" ".join(f"{s.heading} {s.prose} {s.code}" for s in d.sections) for d in documents]
    write_whoosh(generation, _postings(texts), len(texts))
    progress("Indexing documents", len(documents), len(documents))


def _postings(texts: list[str]) -> SortedPostings:
    terms_of = cache(lambda word: sum(analyse(word), []))
    found = defaultdict(list)
    for unit, text in enumerate(texts):
        for term, count in Counter(term for word in words(text) for term in terms_of(word)).items():
            found[term].append((unit, count / (count + 0.5 + len(text) / 2000)))
    terms = sorted(found)
    counts = np.array([len(found[term]) for term in terms], np.intp)
    table = np.array([posting for term in terms for posting in found[term]]).reshape(-1, 2)
    weights = table[:, 1] * np.repeat(np.log(1 + len(texts) / counts), counts)
    return SortedPostings(terms, np.cumsum([0, *counts]), table[:, 0].astype(np.intp), weights)


def _entry(document: Document) -> Entry:
    return Entry(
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
    )
