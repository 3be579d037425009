"""Ranking on this project's own manual. The queries are model-labelled.

The floors leave room for the pages to be edited; a fall below them means that ranking has broken.
"""

from pathlib import Path

from sourcebook_indexer import open_bundle
from tests.relevance import judge, pooled, read_queries

QUERIES = read_queries(Path(__file__).with_name("manual-queries.jsonl"))


def test_the_manual_answers_its_judged_queries(own_bundle):
    docs = open_bundle(own_bundle).docs_index
    judged = {
        query["query"]: judge(query, [hit.entry.path for hit in docs.search(query["query"], 10)], "corpus/")
        for query in QUERIES
    }
    ndcg, hit_rate = pooled(judged.values())
    weakest = sorted(judged.items(), key=lambda item: item[1])[:5]
    assert ndcg >= 0.8, weakest
    assert hit_rate >= 0.9, weakest
