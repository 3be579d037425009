"""`code__search` beside bm25s and semble on each judged set that has a `repos.json`; and the ablation.

A set has a `NAME.jsonl` of queries for each repository, whose tree is the corpus of that name.
"""

import json
import os
import shutil
import subprocess
import sys
from functools import cached_property
from math import log2
from pathlib import Path
from statistics import mean

from msgspec.structs import replace

from sourcebook_indexer import build
from sourcebook_indexer.base.progress import silent
from sourcebook_indexer.search.code.index import CodeIndex
from sourcebook_indexer.search.code.writer import write_code_index
from sourcebook_indexer.search.weights import CODE_WEIGHTS
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.store.parts import open_unsealed
from sourcebook_indexer.symbols.table import SymbolTable
from tests.benchmarks.harness import WORK, Row, elapsed_ms, percentile
from tests.benchmarks.search_peers import ChunkedBm25s
from tests.relevance import read_queries

SEMBLE = "semble==0.7.0"
AT_BUILD_TIME = {"page", "name", "owner", "sideline", "synonym"}
ABLATIONS = {
    "the file's own score": {"page": 0},
    "the names of definitions": {"name": 0},
    "owners and paths": {"owner": 0, "path": 0},
    "a file's whole name": {"whole_file_name": 0},
    "its folders": {"whole_folder": 0},
    "its further chunks": {"further_chunks": 0},
    "a name's definition": {"exact": 0, "definition": 0},
    "sinking tests and examples": {"sideline": 1, "inline_test": 1},
    "preferring bodies": {"body": 0},
    "joining": {"joining": float("inf")},
    "synonyms": {"synonym": 0},
}


class Repository:
    def __init__(self, corpora, folder, described):
        self.tree = corpora.tree(described["name"]) / described["root"]
        self.queries = read_queries(folder / f"{described['name']}.jsonl")
        self.out = WORK / f"code-{folder.name}-{described['name']}"

    def build(self):
        shutil.rmtree(self.out, ignore_errors=True)
        self.bundle = build(self.tree, self.out).bundle

    def judged(self, rankings):
        return [ndcg(query, hits) for query, hits in zip(self.queries, rankings, strict=True)]

    def ours(self, index):
        found = (index.search(query["query"], 10).hits for query in self.queries)
        return self.judged(
            [(hit.path, hit.chunk.first_line, hit.chunk.last_line) for hit in hits] for hits in found
        )

    def weighted(self, change):
        weights, table = replace(CODE_WEIGHTS, **change), self.bundle.symbols
        if change.keys() & AT_BUILD_TIME:
            folder = WORK / "ablation"
            shutil.rmtree(folder, ignore_errors=True)
            (folder / "code").mkdir(parents=True)
            write_code_index(folder, table, silent, weights)
            table = SymbolTable(Snapshot({**self.bundle.parts, **open_unsealed(folder)}))
        return self.ours(CodeIndex(table, weights))

    @cached_property
    def bm25s(self):
        snapshot = self.bundle.snapshot
        return ChunkedBm25s({path: snapshot.text(path) for path in snapshot.names[: snapshot.source_files]})

    def theirs(self, search):
        return self.judged(search(query["query"], 10) for query in self.queries)


def ndcg(query, hits):
    """Each right file gains 1 at its first hit, which must overlap its span if it has one."""
    wanted = {*query["relevant"], *query.get("secondary", ())}
    ideal = sum(1 / log2(rank + 2) for rank in range(min(len(wanted), 10)))
    gain = 0
    for rank, (path, first, last) in enumerate(hits[:10]):
        start, end = query.get("spans", {}).get(path, (first, last))
        if path in wanted and first <= end and start <= last:
            wanted.remove(path)
            gain += 1 / log2(rank + 2)
    return gain / ideal


def semble(repositories):
    """It needs an older tree-sitter than ours, so it has an environment of its own."""
    uv, python = Path(sys.executable).with_name("uv"), WORK / "semble" / "bin" / "python"
    if not python.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, WORK / "semble"], check=True)
    subprocess.run(
        [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python, SEMBLE], check=True
    )
    jobs = (json.dumps([str(each.tree), [query["query"] for query in each.queries]]) for each in repositories)
    child = [python, Path(__file__).with_name("semble_child.py")]
    environment = os.environ | {"SEMBLE_INDEX_WORKERS": "0"}
    done = subprocess.run(
        child, input="\n".join(jobs), stdout=subprocess.PIPE, text=True, check=True, env=environment
    )
    return list(map(json.loads, done.stdout.splitlines()))


def run(corpora):
    for folder in corpora.judged_sets("repos.json"):
        described = json.loads((folder / "repos.json").read_text())
        if all(each["name"] in corpora.paths for each in described):
            yield from _rows(
                folder, [Repository(corpora, folder, each) for each in described], corpora.ablate
            )


def _rows(folder, repositories, ablate):
    build_ms = sum(elapsed_ms(each.build) for each in repositories)
    times = [
        elapsed_ms(r.bundle.code.search, query["query"], 10) for r in repositories for query in r.queries
    ]
    theirs = semble(repositories)
    their_times = [time for each in theirs for time in each["search_ms"]]
    label = f"{folder.name}, {len(times)} queries"
    yield Row(
        f"Whole builds, {label}", build_ms, "semble, keywords", sum(each["build_ms"] for each in theirs)
    )
    for share in 0.5, 0.95:
        work = f"Ten hits, just opened, p{share * 100:.0f}, {label}"
        yield Row(work, percentile(times, share), "semble, keywords", percentile(their_times, share))

    peers = {
        "bm25s, each file's best chunk": [each.theirs(each.bm25s.best_of_each_file) for each in repositories],
        "bm25s, the best chunks": [each.theirs(each.bm25s.best_chunks) for each in repositories],
        "semble, keywords": [r.judged(each["hits"]) for r, each in zip(repositories, theirs, strict=True)],
    }
    for signal, change in ABLATIONS.items() if ablate else ():
        peers[f"ourselves without {signal}"] = [each.weighted(change) for each in repositories]
    ours = _mean(each.ours(each.bundle.code) for each in repositories)
    for peer, scores in peers.items():
        yield Row(f"nDCG@10, {label}", ours, peer, _mean(scores), "", higher_is_better=True)


def _mean(by_repository):
    return mean(score for scores in by_repository for score in scores)
