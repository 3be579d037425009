"""Search by meaning: a vector for each passage of each section, and the model that made them.

- `semantic/model.onnx`, `semantic/tokenizer.json`: the model, so that serving needs no network.
- `semantic/passages`: a `PASSAGE` for each passage, in the order of the sections; each has at least one.
- `semantic/vectors`: a unit vector of little-endian 32-bit floats for each passage.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from sourcebook_indexer.base.progress import Progress
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.search.embedding import Model, Vector, unit
from sourcebook_indexer.search.ranking import Ranking
from sourcebook_indexer.search.weights import DocsWeights
from sourcebook_indexer.store.parts import Parts

NETWORK, TOKENIZER = "semantic/model.onnx", "semantic/tokenizer.json"
PASSAGES, VECTORS = "semantic/passages", "semantic/vectors"
PASSAGE = np.dtype([("section", "<u4"), ("digest", "<u8")])

PASSAGE_WORDS = 80
PASSAGES_IN_A_SECTION = 8
WEAKEST_SCORE = 0.1


def write_semantic(
    generation: Path,
    documents: Sequence[Document],
    files: tuple[bytes, bytes],
    previous: Parts | None,
    progress: Progress,
) -> None:
    by_section = [texts for document in documents for texts in passages(document)]
    keyed = [
        (n, xxh3_64_intdigest(text.encode()), text) for n, texts in enumerate(by_section) for text in texts
    ]
    vectors = _reusable(previous, files)
    missing = {digest: text for _, digest, text in keyed if digest not in vectors}
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        embedded = pool.map(Model(*files).embed, missing.values())
        for done, (digest, vector) in enumerate(zip(missing, embedded, strict=True), 1):
            vectors[digest] = vector
            progress("Embedding passages", done, len(missing))
    finally:
        pool.shutdown(cancel_futures=True)
    (generation / NETWORK).parent.mkdir(parents=True, exist_ok=True)
    for name, data in zip((NETWORK, TOKENIZER), files, strict=True):
        (generation / name).write_bytes(data)
    np.array([(section, digest) for section, digest, _ in keyed], PASSAGE).tofile(generation / PASSAGES)
    with (generation / VECTORS).open("wb") as file:
        file.writelines(vectors[digest].astype("<f4").tobytes() for _, digest, _ in keyed)


def passages(document: Document) -> Iterator[list[str]]:
    """For each section, its text in pieces that the model can take in, each under its headings."""
    for section in document.sections:
        label = ": ".join(dict.fromkeys(filter(None, [document.title, section.heading])))
        words = (section.prose or section.code).split()[: PASSAGE_WORDS * PASSAGES_IN_A_SECTION]
        count = max(round(len(words) / PASSAGE_WORDS), 1)
        cuts = [len(words) * number // count for number in range(count + 1)]
        yield [f"{label}. {' '.join(words[start:end])}" for start, end in pairwise(cuts)]


def _reusable(previous: Parts | None, files: tuple[bytes, bytes]) -> dict[int, Vector]:
    if not previous or VECTORS not in previous:
        return {}
    if tuple(previous[name].read().tobytes() for name in (NETWORK, TOKENIZER)) != files:
        return {}
    table, vectors = _read(previous)
    return dict(zip(table["digest"].tolist(), vectors, strict=True))


def _read(parts: Parts) -> tuple[NDArray[np.void], Vector]:
    table = np.frombuffer(parts[PASSAGES].read(), PASSAGE)
    return table, np.frombuffer(parts[VECTORS].read(), "<f4").reshape(len(table), -1)


class Meaning:
    """Safe to share between threads. Raises `MissingExtra` when the model cannot be run.

    A passage is read in the light of its page: its vector is taken together with the page's mean one.
    """

    def __init__(self, parts: Parts, section_starts: Sequence[int], weights: DocsWeights) -> None:
        self._weights = weights
        self._model = _shared_model(parts[NETWORK].read(), parts[TOKENIZER].read())
        table, self._vectors = _read(parts)
        self._by_section = np.searchsorted(table["section"], np.arange(section_starts[-1]))
        self._by_page = self._by_section[section_starts[:-1]]
        self._pages = np.searchsorted(section_starts, table["section"], "right") - 1
        by_page = np.split(self._vectors, self._by_page[1:])
        self._means = np.array([unit(vectors.sum(axis=0)) for vectors in by_page])
        lengths = [
            np.linalg.norm(vectors + mean, axis=1) for vectors, mean in zip(by_page, self._means, strict=True)
        ]
        self._lengths = np.concatenate(lengths).clip(1e-6)

    def add_to(self, ranking: Ranking, query: str) -> None:
        """Mixes in similarities. The top score stays as it was, so that it still compares across bundles."""
        top, weights = ranking.totals().max() or WEAKEST_SCORE, self._weights
        by_keyword = ranking.pages / np.float32(top)
        vector = self._model.embed(query)
        cosines = self._cosines(vector)
        is_found = (by_keyword > 0) | (np.maximum.reduceat(cosines, self._by_page) > weights.related)
        agreed = (cosines + by_keyword[self._pages] / weights.meaning) * ranking.priors[self._pages]
        cosines = weights.meaning * self._cosines(self._moved(vector, agreed))
        ranking.pages = (by_keyword + np.maximum.reduceat(cosines, self._by_page).clip(0)) * is_found
        ranking.pages *= top / (ranking.totals().max() or 1)
        ranking.sections /= ranking.sections.max() or 1
        ranking.sections += np.maximum.reduceat(cosines, self._by_section).clip(0)

    def _moved(self, query: Vector, agreed: Vector) -> Vector:
        """Towards the passages that the query's words and its meaning agree on."""
        best = np.argsort(-agreed, kind="stable")[: self._weights.feedback_passages]
        # Weighted, since in a small manual even the best few may be far off.
        feedback = agreed[best].clip(0) @ (self._vectors[best] + self._means[self._pages[best]])
        return unit(query + self._weights.feedback * unit(feedback))

    def _cosines(self, vector: Vector) -> Vector:
        cosines: Vector = (self._vectors @ vector + (self._means @ vector)[self._pages]) / self._lengths
        return cosines


_models: WeakValueDictionary[tuple[int, int], Model] = WeakValueDictionary()
_models_lock = threading.Lock()


def _shared_model(network: memoryview, tokenizer: memoryview) -> Model:
    """A library's bundles usually carry the same model, which need be in memory only once."""
    key = xxh3_64_intdigest(network), xxh3_64_intdigest(tokenizer)
    with _models_lock:
        if (model := _models.get(key)) is None:
            model = _models[key] = Model(network.tobytes(), tokenizer.tobytes())
        return model
