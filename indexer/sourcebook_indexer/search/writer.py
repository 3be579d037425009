"""Writes the docs side of a generation: the store, the Whoosh index, the vocabulary and any embeddings."""

from collections.abc import Iterator, Sequence
from math import log1p
from pathlib import Path

import numpy as np

from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.search.analysis import (
    DEFINED,
    LITERAL,
    LONGEST_WORD,
    analyse,
    definition_term,
    last_name,
    literal_terms,
    native_term,
    stemmed_language,
    words,
)
from sourcebook_indexer.search.embedding import model_files
from sourcebook_indexer.search.entries import CatalogEntry
from sourcebook_indexer.search.index.counting import Field, length_scales
from sourcebook_indexer.search.index.writer import write_index
from sourcebook_indexer.search.priors import incoming_links, is_book_index, is_history, originals
from sourcebook_indexer.search.semantic import write_semantic
from sourcebook_indexer.search.store import IS_API, IS_HISTORY
from sourcebook_indexer.search.store_writer import Page, write_store
from sourcebook_indexer.search.weights import DOCS_WEIGHTS, DocsWeights
from sourcebook_indexer.store.parts import Parts

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


def write_docs(
    generation: Path,
    documents: list[Document],
    *,
    model: str | None,
    previous: Parts | None,
    progress: Progress,
    language: str = "",
    weights: DocsWeights = DOCS_WEIGHTS,
) -> None:
    """`model` is a name on Hugging Face or a folder; `previous` may have embeddings to reuse.

    `language` is the manual's own, as a code such as `de` or `pt-BR`.
    """
    write_store(generation, documents, _pages(documents, language, weights))
    write_index(
        generation, "docs", _Corpus(documents, stemmed_language(language), weights), weights, progress
    )
    # Last, since a process with a model's threads cannot fork.
    if model is not None and documents:
        write_semantic(generation, documents, model_files(model), previous, progress)


def _pages(documents: Sequence[Document], language: str, weights: DocsWeights) -> list[Page]:
    links = incoming_links(documents)
    pages: list[Page] = []
    for document, original in zip(documents, originals(documents, language), strict=True):
        weight = 1 + weights.incoming_links * log1p(links[document.id])
        weight *= (weights.api if document.kind == "api" else 1) * (1 if original is None else weights.copy)
        weight *= weights.book_index if is_book_index(document) else 1
        is_by_navigation = document.kind == "page" and not document.metadata.category
        folder = document.id.rpartition("/")[0].partition("/")[0].lower()
        entry = CatalogEntry(
            id=document.id,
            path=document.path,
            kind=document.kind,
            title=document.title,
            summary=document.summary,
            category=document.category,
            folder=folder if is_by_navigation and folder != document.category else "",
            groups=tuple(document.groups),
            position=document.position,
            tags=tuple(document.tags),
            slug=document.slug,
            markup=document.markup,
        )
        traits = IS_API * (document.kind == "api") | IS_HISTORY * is_history(document)
        pages.append(Page(entry, len(pages) if original is None else original, weight, traits))
    return pages


class _Corpus:
    def __init__(self, documents: Sequence[Document], language: str, weights: DocsWeights) -> None:
        self._documents, self.language, self._weights = documents, language, weights
        sizes = [len(document.sections) for document in documents]
        self.starts = np.cumsum([0, *sizes])
        pages = np.arange(len(sizes)).repeat(sizes)
        lengths = np.array([len(s.prose) + weights.code * len(s.code) for d in documents for s in d.sections])
        self.page_lengths = np.bincount(pages, lengths, len(sizes)).astype(np.float64)
        # A generated reference has many short entries, which would make every guide seem long.
        is_api = np.array([document.kind == "api" for document in documents], bool)
        self._section_scales = np.where(
            is_api[pages],
            weights.api_comment * length_scales(lengths, lengths[is_api[pages]], weights.api_length),
            length_scales(lengths, lengths[~is_api[pages]], weights.section_length),
        )
        typical = self.page_lengths[~is_api | is_api.all()]
        self._page_scales = length_scales(self.page_lengths, typical, weights.page_length)

    def fields(self, page: int) -> Iterator[Field]:
        document, weights = self._documents[page], self._weights
        first, page_scale = self.starts.item(page), self._page_scales.item(page)
        title, is_api = words(document.title), document.kind == "api"
        label = " ".join([document.title, document.summary, document.id, *document.tags])
        code_share = weights.code / weights.api_comment if is_api else weights.code
        yield first, title + words(label), 0, weights.page_label
        for number, section in enumerate(document.sections, first):
            scale, defined = self._section_scales.item(number), " ".join(section.defines)
            heading = last_name(section.heading) if is_api and defined else section.heading
            own = words(heading) + literal_terms(heading, is_name=True)
            yield (
                number,
                own,
                weights.api_name if is_api else weights.heading,
                weights.heading * page_scale**0.5,
            )
            yield number, words(section.prose) + literal_terms(section.prose), scale, page_scale
            if section.code:
                yield number, words(section.code), code_share * scale, weights.code * page_scale
            if is_api:
                yield (
                    number,
                    list(dict.fromkeys(words(defined.replace("::", ".")))),
                    weights.api_owner / max(len(section.defines), 1),
                    0,
                )
            else:
                yield number, title, weights.title, 0
                if defined:
                    yield number, words(defined) + literal_terms(defined, is_name=True), scale, page_scale
            for name in section.defines:
                is_own = name.rpartition(".")[2] in section.heading
                frequency = weights.own_definition if is_own else weights.listed_definition
                yield number, _definition_terms(name), frequency, 0

    def terms(self, word: str) -> list[str]:
        if word.startswith((DEFINED, LITERAL)):
            return [word]
        pieces, wholes = analyse(word)
        return pieces + (wholes or ([native_term(word, self.language)] if self.language else []))


def _definition_terms(name: str) -> list[str]:
    """`pathlib.Path.glob` is also asked for as `Path.glob` and `glob`, and `--force` as `force`."""
    names = name[:LONGEST_WORD].replace("::", ".").split(".")
    endings = [".".join(names[start:]) for start in range(len(names))]
    return [definition_term(ending) for ending in dict.fromkeys([*endings, endings[0].lstrip("-")]) if ending]
