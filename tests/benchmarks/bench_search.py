"""Search in process, beside tantivy on the same sections and Whoosh's own searcher on the same index."""

import random
import re

from sourcebook_indexer import open_bundle
from sourcebook_indexer.search.index.whoosh_reader import FIELD, FOLDER
from sourcebook_indexer.search.index.whoosh_writer import importing_whoosh
from sourcebook_indexer.search.query import Query
from tests.benchmarks.harness import WORK, Row, elapsed_ms, percentile
from tests.benchmarks.search_peers import Tantivy
from tests.support import sourcebook

with importing_whoosh():
    import whoosh.index
    from whoosh.query import Or, Term

QUERIES = 1000
WHOOSH_QUERIES = 200
TURN = 100
HITS = 5


def manuals(corpora):
    for name in corpora.present("python-docs", "linux"):
        if name == "linux":
            sourcebook(
                "index", corpora.tree(name) / "Documentation", "--out", WORK / "linux-manual", timeout=3600
            )
        yield name, open_bundle(WORK / "linux-manual" if name == "linux" else corpora.bundle(name))


def section_texts(index):
    return ["\n".join(index.store.section(number).passages) for number in range(index.store.starts[-1])]


def distinct_queries(index, count):
    """In turn a heading, two to four of a section's words, and a run of five to ten as in a question."""
    chance, queries = random.Random(0), {}
    while len(queries) < count:
        section = index.store.section(chance.randrange(index.store.starts[-1]))
        kind = len(queries) % 3
        source = " ".join(section.passages) if kind else section.heading
        found = re.findall(r"\b[a-z][a-z0-9_]+\b", source.lower())
        size = (min(len(found), 6), chance.randint(2, 4), chance.randint(5, 10))[kind]
        if 0 < size <= len(found):
            start = chance.randrange(len(found) - size + 1)
            queries[" ".join(chance.sample(found, size) if kind == 1 else found[start : start + size])] = None
    return list(queries)


def timed_in_turns(queries, *engines):
    """Each query is run once. The engines take turns, so that all meet the same load on the machine."""
    times = []
    for start in range(0, len(queries), TURN):
        turn = queries[start : start + TURN]
        times += zip(
            *([elapsed_ms(engine, query, HITS) for query in turn] for engine in engines), strict=True
        )
    return times


def run(corpora):
    for name, bundle in manuals(corpora):
        index = bundle.docs
        tantivy = Tantivy(section_texts(index), WORK / "peer")
        times = timed_in_turns(distinct_queries(index, 2 * QUERIES), index.search, tantivy.snippets)
        for label, batch in ("just opened", times[:QUERIES]), ("warm", times[QUERIES:]):
            ours, theirs = zip(*batch, strict=True)
            for share in 0.5, 0.95:
                work = f"Five hits with snippets, {name}, {label}, p{share * 100:.0f}"
                yield Row(work, percentile(ours, share), "tantivy", percentile(theirs, share))
        yield _beside_whoosh(name, bundle)


def _beside_whoosh(name, bundle):
    """Whoosh is given the query's terms ready made, and makes no snippets."""
    index, parsed = bundle.docs, {}
    for text in distinct_queries(index, WHOOSH_QUERIES):
        terms = Query(text, [index]).terms
        parsed[text] = Or([Term(FIELD, term, boost=weight) for term, weight in terms.items()])
    folder = bundle.folder / bundle.manifest.generation / FOLDER
    with whoosh.index.open_dir(folder, "docs").searcher() as searcher:
        times = timed_in_turns(
            list(parsed), index.search, lambda text, n: searcher.search(parsed[text], limit=n)
        )
    ours, theirs = zip(*times, strict=True)
    return Row(
        f"A warm search, {name}, p50", percentile(ours, 0.5), "Whoosh's searcher", percentile(theirs, 0.5)
    )
