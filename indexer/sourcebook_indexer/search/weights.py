"""Every number that ranking depends on. The benchmarks' ablations turn each signal off in turn."""

from typing import Any

import msgspec
import numpy as np

# Spelt out, since a cold search should not wait for `numpy.typing`.
Scores = np.ndarray[Any, np.dtype[np.float32]]
Numbers = np.ndarray[Any, np.dtype[np.integer]]


class Weights(msgspec.Struct, frozen=True, kw_only=True):
    """What documents and source have in common: pages, each cut into sections."""

    # Applied when a bundle is built.
    section_saturation: float = 1.5
    page_saturation: float = 4
    """BM25's k1."""
    section_length: float = 0.5
    page_length: float = 0.75
    """BM25's b."""
    page: float = 1
    """The whole page's score, beside that of its best section."""
    rarity: float = 0.6
    """The power of a term's IDF. Below 1, since a word that is rare in a manual is often just informal."""
    synonym: float = 0.5

    # Applied to each query. One of its words counts 1.
    everyday: float = 0.5
    """A word that any question may have, such as "want" or "properly"."""
    piece: float = 0.5
    """A part of an identifier that the index also has whole."""
    joined: float = 0.5
    """Two neighbouring words of a short query, written as one."""
    completion: float = 0.5
    definition: float = 0.5
    exact: float = 10
    """For a query of one identifier, multiplies the score of whatever has it whole."""
    typos: bool = True
    guesses: tuple[float, float] = (0.3, 5)
    """What `also` counts beside the query, when the two disagree and when they agree."""
    agreement: tuple[float, float] = (0.31, 0.63)
    """Where each of those holds: the best product of a section's two scores, the tops counting 1."""
    runner_up: float = 0.6
    """The least share of its page's best score that a further section needs to be named."""


class DocsWeights(Weights, frozen=True, kw_only=True):
    # Applied when a bundle is built. An occurrence in prose counts 1.
    heading: float = 4
    title: float = 2
    page_label: float = 3
    """For a page's own score: its title, summary, tags and path."""
    code: float = 0.5
    own_definition: float = 6
    listed_definition: float = 0.5
    """A name that is defined under a heading of its own, or among others in a list or table."""
    api_name: float = 3
    api_owner: float = 2
    api_comment: float = 2
    api_length: float = 0.3
    """In the API reference these take the place of `heading`, `title`, prose and `section_length`."""
    incoming_links: float = 0.05
    """Times the logarithm of the number of pages that link to a page."""
    api: float = 0.5
    copy: float = 0.7
    book_index: float = 0.2

    # Applied to each query.
    adjacency: float = 0.4
    """The most that a leading hit gains by having the query's words side by side."""
    api_runner_up: float = 0.1
    """The least share of the hits' best section score that a further definition needs to be named."""
    history: float = 0.2
    meaning: float = 1.5
    """Times the cosine of the embeddings, where the top keyword score counts 1."""
    related: float = 0.3
    """The cosine from which a page is found without having any word of the query."""
    feedback_passages: int = 5
    feedback: float = 0.4
    """How far the query's vector moves towards those of its best passages."""


class CodeWeights(Weights, frozen=True, kw_only=True):
    page_saturation: float = 1.5
    section_length: float = 0.3

    # Applied when a bundle is built. An occurrence in the text counts 1.
    name: float = 3
    """Of the definition that opens a chunk."""
    owner: float = 1
    """The types that the definition belongs to, and its file's name."""
    path: float = 2
    """For a file's own score."""
    inline_test: float = 0.2
    sideline: float = 0.5
    """The prior of tests, examples, tools and vendored code."""
    built: float = 0.7
    body: float = 0.25
    """Within a file, a chunk's score is multiplied by this power of its function's lines."""

    # Applied to each query. The best file's score counts 1.
    further_chunks: float = 0.35
    """Times the scores of a file's second and third chunks."""
    whole_file_name: float = 0.35
    whole_folder: float = 0.25
    """What a file gains when the query has every word of its name, and for each of its folders."""
    exact: float = 0.4
    definition: float = 0.15
    """What a name's definition gains, when the query is that name or has it."""
    exact_chunk: float = 5
    """Within its file, multiplies that gain for a query that is the name."""
    joining: float = 0.7
    """A hit takes in the chunks beside its best one that have this share of its score."""


DOCS_WEIGHTS, CODE_WEIGHTS = DocsWeights(), CodeWeights()


def idf(holders: Numbers, total: int | Numbers) -> np.ndarray[Any, np.dtype[np.float64]]:
    """How rare terms are that so many of `total` units hold."""
    return np.log1p((total - holders + 0.5) / (holders + 0.5))
