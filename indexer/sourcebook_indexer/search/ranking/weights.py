"""Every number that ranking depends on. The relevance benchmark's ablation turns each signal off in turn."""

import msgspec
import numpy as np
from numpy.typing import NDArray


class Weights(msgspec.Struct, frozen=True, kw_only=True):
    # Applied when a bundle is built. An occurrence in prose counts 1.
    heading: float = 4
    title: float = 2
    page_label: float = 3
    """For a page's own score: its title, summary, tags and path."""
    code: float = 0.5
    page: float = 1
    """The whole page's score, beside that of its best section."""
    rarity: float = 0.6
    """The power of a term's IDF. Below 1, since a word that is rare in a manual is often just informal."""
    synonym: float = 0.5
    incoming_links: float = 0.05
    """Times the logarithm of the number of pages that link to a page."""
    api: float = 0.5
    copy: float = 0.7
    book_index: float = 0.2

    # Applied to each query. One of its words counts 1.
    piece: float = 0.5
    """A part of an identifier that the documents also have whole."""
    joined: float = 0.5
    """Two neighbouring words of a short query, written as one."""
    definition: float = 0.5
    exact: float = 10
    """For a query of one identifier, multiplies the score of whatever has it whole."""
    adjacency: float = 0.4
    """The most that a leading hit gains by having the query's words side by side."""
    history: float = 0.2
    typos: bool = True
    meaning: float = 1.5
    """Times the cosine of the embeddings, where the top keyword score counts 1."""


WEIGHTS = Weights()


def idf(holders: NDArray[np.intp], total: int) -> NDArray[np.float64]:
    """How rare terms are that so many of `total` units hold."""
    return np.log1p((total - holders + 0.5) / (holders + 0.5))
