"""Search in process, beside tantivy on the same sections with the same terms.

Each side reads the query, ranks, and returns five hits, each with its place and the excerpt that suits the
query best. With marks, it also returns the ranges of the excerpt that match. tantivy finds those while it
chooses the excerpt, so leaving them out saves it little. Its queries lose our stop words beforehand, untimed.

Each row comes from a new process, and is timed from the first query after both indexes are opened.
"""

import multiprocessing
import os
import random
import re
import statistics
import tempfile
from pathlib import Path

from sourcebook_indexer import open_bundle
from sourcebook_indexer.search.docs_index import search
from sourcebook_indexer.search.english import STOP_WORDS
from sourcebook_indexer.search.entries import Filters
from sourcebook_indexer.search.query import SHORT_QUERY_WORDS
from tests.benchmarks import tantivy_sections
from tests.benchmarks.harness import Row, elapsed_ms, percentile
from tests.relevance import read_queries

CHOSEN = {
    path.stem: [row["query"] for row in read_queries(path)]
    for path in sorted(Path(__file__).parent.glob("queries/manuals/*.jsonl"), reverse=True)
}
DRAWN = 1000
SEED = int(os.environ.get("SOURCEBOOK_BENCH_SEED", 0))
TURN = 100


def run(corpora):
    for name in corpora.present(*CHOSEN):
        bundle = corpora.bundle(name)
        docs = open_bundle(bundle).docs
        with tempfile.TemporaryDirectory() as peer:
            tantivy_sections.write(peer, sections_of(docs))
            for kind, queries in ("drawn", drawn_queries(docs, DRAWN)), ("chosen", CHOSEN[name]):
                for marks in False, True:
                    with multiprocessing.get_context("spawn").Pool(1) as process:
                        times = process.apply(timed_in_turns, (bundle, peer, queries, marks))
                    work = f"Five hits{' with marks' * marks}, {name}, first {len(queries):,} {kind} queries"
                    yield from _rows(work, *times)


def _rows(work, ours, theirs):
    yield Row(f"{work}, p50", percentile(ours, 0.5), "tantivy", percentile(theirs, 0.5))
    if len(ours) == DRAWN:
        yield Row("The same, p95", percentile(ours, 0.95), "tantivy", percentile(theirs, 0.95))
    yield Row("The same, mean", statistics.mean(ours), "tantivy", statistics.mean(theirs))


def sections_of(docs):
    for page, entry in enumerate(docs.entries):
        for section in map(docs.section, range(*docs.starts[page : page + 2])):
            yield f"{entry.id}#{section.anchor}", section.heading, "\n".join(section.passages)


def drawn_queries(docs, count):
    """In turn a heading, two to four of a section's words, and a run of five to ten as in a question."""
    chance, queries = random.Random(SEED), {}
    while len(queries) < count:
        section = docs.section(chance.randrange(docs.starts[-1]))
        kind = chance.randrange(3)
        source = " ".join(section.passages) if kind else section.heading
        found = re.findall(r"\b[a-z][a-z0-9_]+\b", source.lower())
        size = (min(len(found), 6), chance.randint(2, 4), chance.randint(5, 10))[kind]
        if 0 < size <= len(found):
            start = chance.randrange(len(found) - size + 1)
            queries[" ".join(chance.sample(found, size) if kind == 1 else found[start : start + size])] = None
    return list(queries)


def same_terms(query):
    """The words that Sourcebook searches for, without the signs that tantivy would take for operators."""
    found = re.findall(r"\w+", query.lower())
    telling = [word for word in found if word not in STOP_WORDS]
    return " ".join(telling if telling and len(found) >= SHORT_QUERY_WORDS else found)


def timed_in_turns(bundle, peer, queries, marks):
    """Each query is run once. The engines take turns, so that both meet the same load on the machine."""
    indexes, everything = [open_bundle(bundle).docs_index], Filters()
    sections = tantivy_sections.Sections(peer)

    def excerpts(query):
        found = search(indexes, query, tantivy_sections.HITS, everything)
        marker = marks and found.query.marker()
        return [(hit, marker.spans(hit.snippet)) for hit in found.hits] if marker else found.hits

    ours, theirs = [], []
    peers_excerpts = sections.marked_excerpts if marks else sections.excerpts
    for start in range(0, len(queries), TURN):
        turn = queries[start : start + TURN]
        ours += [elapsed_ms(excerpts, query) for query in turn]
        theirs += [elapsed_ms(peers_excerpts, same_terms(query)) for query in turn]
    return ours, theirs
