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

from sourcebook_indexer.bundle.parts import Parts
from sourcebook_indexer.docs.model import Model
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.progress import Progress

NETWORK, TOKENIZER = "semantic/model.onnx", "semantic/tokenizer.json"
PASSAGES, VECTORS = "semantic/passages", "semantic/vectors"
PASSAGE = np.dtype([("section", "<u4"), ("digest", "<u8")])

PASSAGE_WORDS = 80
PASSAGES_IN_A_SECTION = 8

Vector = NDArray[np.float32]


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
    """Safe to share between threads. Raises `MissingExtra` when the model cannot be run."""

    def __init__(self, parts: Parts, section_starts: Sequence[int]) -> None:
        self._model = _shared_model(parts[NETWORK].read(), parts[TOKENIZER].read())
        table, self._vectors = _read(parts)
        self._by_section = np.searchsorted(table["section"], np.arange(section_starts[-1]))
        self._by_page = self._by_section[section_starts[:-1]]

    def similarities(self, query: str) -> tuple[Vector, Vector]:
        """For each section and for each page."""
        cosines = self._vectors @ self._model.embed(query)
        return np.maximum.reduceat(cosines, self._by_section), np.maximum.reduceat(cosines, self._by_page)


_models: WeakValueDictionary[tuple[int, int], Model] = WeakValueDictionary()
_models_lock = threading.Lock()


def _shared_model(network: memoryview, tokenizer: memoryview) -> Model:
    """A library's bundles usually carry the same model, which need be in memory only once."""
    key = xxh3_64_intdigest(network), xxh3_64_intdigest(tokenizer)
    with _models_lock:
        if (model := _models.get(key)) is None:
            model = _models[key] = Model(network.tobytes(), tokenizer.tobytes())
        return model
