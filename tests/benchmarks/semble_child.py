"""Runs semble's keyword mode for `bench_code_search`, in an environment of its own.

Reads a tree and its queries as JSON, and writes the times and the hits. The model is neither loaded nor
run: its vectors are stood in for, and its half of a search is skipped, which can only flatter the times.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from semble import search
from semble.index.create import create_index_from_path


class NoModel:
    dim = 1

    def encode(self, texts, **options):
        return np.ones((len(texts), 1), np.float32)


search._search_semantic = lambda *arguments: []
for line in sys.stdin:
    tree, queries = json.loads(line)
    started = time.perf_counter()
    keywords, vectors, chunks, _ = create_index_from_path(Path(tree), NoModel(), display_root=Path(tree))
    answer = {"build_ms": (time.perf_counter() - started) * 1000, "search_ms": [], "hits": []}
    for query in queries:
        started = time.perf_counter()
        found = search.search(query, None, vectors, keywords, chunks, 10, alpha=0.0)
        answer["search_ms"].append((time.perf_counter() - started) * 1000)
        answer["hits"].append(
            [(hit.chunk.file_path, hit.chunk.start_line, hit.chunk.end_line) for hit in found]
        )
    print(json.dumps(answer), flush=True)
