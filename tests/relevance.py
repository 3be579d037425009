"""Scores a ranking against judged queries, for the relevance benchmark and the manual's regression test.

A judged query is a line of JSON: `{"query": "…", "relevant": {"guide/install.md": 2, "faq.md": 1}}`.
Grade 2 is the answer, and 1 is useful. A path starts at the docs folder or at the project's root.
"""

import json
from math import log2
from statistics import mean


def read_queries(path):
    return [json.loads(line) for line in path.read_text().splitlines() if line.strip()]


def judge(query, paths, docs_root):
    """nDCG@10, with the grade as gain, and whether an answer is in the top five."""
    grades = query["relevant"]
    found = [grades.get(path, grades.get(path.removeprefix(docs_root), 0)) for path in dict.fromkeys(paths)]
    return _gain(found) / _gain(sorted(grades.values(), reverse=True)), 2 in found[:5]


def pooled(judgements):
    return tuple(mean(map(float, column)) for column in zip(*judgements, strict=True))


def _gain(grades):
    return sum(grade / log2(rank + 1) for rank, grade in enumerate(grades[:10], 1))
