"""Ranking quality beside other engines, on the Python docs and any corpus that has a `queries.jsonl`.

`--ablate` turns each signal off in turn, and tries embeddings.
"""

from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

from sourcebook_indexer import open_bundle
from sourcebook_indexer.project.model import Role
from sourcebook_indexer.search.weights import DOCS_WEIGHTS
from tests.benchmarks.harness import WORK, Row, Skipped
from tests.benchmarks.search_peers import Bm25s, StockWhoosh, Tantivy, reweighted
from tests.relevance import judge, pooled, read_queries

OWN_SETS = {"python-docs": Path(__file__).parent / "queries/manuals/python-docs.jsonl"}
PEERS = {"bm25s": Bm25s, "tantivy": Tantivy, "stock Whoosh": StockWhoosh}
CONVERTED = ".html", ".htm", ".ipynb"
WRONG_GUESSES = 1, 7, 31
ABLATIONS = {
    "the page's own score": {"page": 0},
    "headings and titles": {"heading": 1, "title": 0, "page_label": 0},
    "prose above code": {"code": 1},
    "damped rarity": {"rarity": 1},
    "synonyms": {"synonym": 0},
    "incoming links": {"incoming_links": 0},
    "history sinking": {"history": 1},
    "discounting everyday words": {"everyday": 1},
    "typo correction": {"typos": False},
    "identifiers above their pieces": {"piece": 1, "exact": 1},
    "definitions": {"definition": 0},
    "adjacency": {"adjacency": 0},
    "joined words": {"joined": 0},
}


class Corpus:
    def __init__(self, corpora, name, queries):
        self.name = name
        self.queries = read_queries(queries)
        self.bundle = open_bundle(corpora.bundle(name))

    def judged(self, search):
        return [
            judge(query, search(query["query"]), self.bundle.manifest.docs_root) for query in self.queries
        ]

    def ours(self, index):
        return self.judged(lambda query: [hit.entry.path for hit in index.search(query, 10)])

    def theirs(self, engine):
        """A peer gets each file whole, which serves it better than sections do, and no HTML or JSON."""
        paths = self.bundle.snapshot.paths(Role.DOCUMENT)
        docs = self.bundle.docs
        converted = {
            each.path: docs.document(each.id).text for each in docs.entries if each.path.endswith(CONVERTED)
        }
        texts = [converted.get(path) or self.bundle.snapshot.text(path) for path in paths]
        peer = engine(texts, WORK / "peer")
        return self.judged(lambda query: [paths[number] for number in peer.search(query, 10)])

    def with_guesses(self, index, shift=0):
        """Each query has its own `also`, or with a `shift` that of a later query."""
        later = self.queries[shift:] + self.queries[:shift]
        guesses = {
            query["query"]: other.get("also", "") for query, other in zip(self.queries, later, strict=True)
        }
        return self.judged(
            lambda query: [hit.entry.path for hit in index.search(query, 10, also=guesses[query])]
        )


def run(corpora):
    sets = {name: OWN_SETS.get(name, tree / "queries.jsonl") for name, tree in sorted(corpora.paths.items())}
    judged = [Corpus(corpora, name, queries) for name, queries in sets.items() if queries.is_file()]
    if not judged:
        raise Skipped("needs python-docs, or a corpus with a queries.jsonl")
    ours = {corpus.name: corpus.ours(corpus.bundle.docs_index) for corpus in judged}
    peers = {
        peer: {corpus.name: corpus.theirs(engine) for corpus in judged} for peer, engine in PEERS.items()
    }
    for peer, theirs in peers.items():
        yield from _rows("", ours, peer, theirs, each_corpus=peer == "bm25s")
    if with_also := [corpus for corpus in judged if "also" in corpus.queries[0]]:
        guessing = {c.name: c.with_guesses(c.bundle.docs_index) for c in with_also}
        misled = {
            c.name: [each for shift in WRONG_GUESSES for each in c.with_guesses(c.bundle.docs_index, shift)]
            for c in with_also
        }
        yield from _rows(" with `also`", guessing, "ourselves without it", ours)
        yield from _rows(" with another query's `also`", misled, "ourselves without it", ours)
    for signal, change in ABLATIONS.items() if corpora.ablate else ():
        weights = replace(DOCS_WEIGHTS, **change)
        without = {corpus.name: corpus.ours(reweighted(corpus.bundle, weights)) for corpus in judged}
        yield from _rows("", ours, f"ourselves without {signal}", without)
        yield _left_out(ours, signal, without)
    if corpora.ablate and find_spec("onnxruntime"):
        semantic = {
            c.name: c.ours(open_bundle(corpora.bundle(c.name, "--semantic")).docs_index) for c in judged
        }
        yield from _rows(" with --semantic", semantic, "bm25s", peers["bm25s"], each_corpus=True)


def _rows(label, ours, peer, theirs, each_corpus=False):
    groups = {f"{sum(map(len, ours.values()))} queries": list(ours)}
    if each_corpus and len(ours) > 1:
        groups |= {name: [name] for name in ours}
    for group, names in groups.items():
        for metric, *figures in zip(
            ("nDCG@10", "Hit@5"), _pool(ours, names), _pool(theirs, names), strict=True
        ):
            yield Row(f"{metric}{label}, {group}", figures[0], peer, figures[1], "", higher_is_better=True)


def _left_out(ours, signal, without):
    """A gain that rests on one corpus vanishes here."""
    pools = {left: [name for name in ours if name != left] or [left] for left in ours}
    left = min(pools, key=lambda name: _pool(ours, pools[name])[0] - _pool(without, pools[name])[0])
    figures = _pool(ours, pools[left])[0], _pool(without, pools[left])[0]
    work = f"nDCG@10, leaving out the corpus that gains most ({left})"
    return Row(work, figures[0], f"ourselves without {signal}", figures[1], "", higher_is_better=True)


def _pool(judgements, names):
    return pooled([judgement for name in names for judgement in judgements[name]])
