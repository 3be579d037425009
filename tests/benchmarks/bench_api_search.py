"""Questions about installed libraries, beside bm25s, on each judged set that has a `packages.json`.

A question is answered when one of its `answers` is a whole word in the first 4,000 bytes of the default
reply. The packages are looked for in every corpus: by their `folder`, or else in its `.venv`.
"""

import json
import re
from collections import defaultdict
from statistics import mean

from msgspec.structs import replace

from sourcebook_indexer import build
from sourcebook_indexer.base.errors import NotFound
from sourcebook_indexer.library.projects import Projects
from sourcebook_indexer.search.weights import DOCS_WEIGHTS
from sourcebook_service.tools.docs.search import SEARCH_DOCS, SearchArguments
from sourcebook_service.tools.tool import Context
from tests.benchmarks.harness import WORK, Row
from tests.benchmarks.search_peers import ChunkedBm25s, reweighted
from tests.relevance import read_queries

READ_BYTES = 4000
ABLATIONS = {
    "further definitions": {"api_runner_up": float("inf")},
    "synonyms": {"synonym": 0},
    "the names of definitions and their owners": {"api_name": 0, "api_owner": 0},
    "comments above code": {"api_comment": 0.5},
    "discounting everyday words": {"everyday": 1},
}


def built(corpora, key, package):
    """None if it is not installed."""
    out, name = WORK / re.sub(r"\W+", "-", key), key.partition(":")[2].replace("-", "_")
    for tree in corpora.paths.values():
        if "folder" in package and (tree / package["folder"]).is_dir():
            return build(tree / package["folder"], out).bundle
        if any(
            tree.glob(
                f".venv/lib/*/site-packages/{name}-{package['version']}.dist-info",
            )
        ):
            return build(key, out, python=str(tree / ".venv")).bundle
    return None


def reply(bundle, query):
    try:
        return SEARCH_DOCS.render(
            SEARCH_DOCS.run(Context(projects=Projects([bundle])), SearchArguments(query=query))
        )
    except NotFound:
        return ""


def is_answered(question, text):
    read = text.encode()[:READ_BYTES].decode(errors="ignore")
    return any(re.search(rf"(?<!\w){re.escape(answer)}(?!\w)", read) for answer in question["answers"])


def run(corpora):
    for folder in corpora.judged_sets("packages.json"):
        packages = json.loads((folder / "packages.json").read_text())
        bundles = {key: built(corpora, key, package) for key, package in packages.items()}
        if all(bundles.values()):
            yield from _rows(folder, bundles, corpora.ablate)


def _rows(folder, bundles, ablate):
    questions = read_queries(folder / "questions.jsonl")
    peers = {
        key: ChunkedBm25s({path: bundle.snapshot.text(path) for path in bundle.snapshot.paths()})
        for key, bundle in bundles.items()
    }
    ours = [reply(bundles[each["package"]], each["query"]) for each in questions]
    theirs = [peers[each["package"]].reply(each["query"]) for each in questions]
    shares, their_shares = _shares(questions, ours), _shares(questions, theirs)
    for group, share in shares.items():
        work = f"Answered, {folder.name}, {group}"
        yield Row(work, share, "bm25s over chunks", their_shares[group], "%", higher_is_better=True)
    sizes = (mean(len(text.encode()) for text in replies) for replies in (ours, theirs))
    yield Row(f"Mean reply, {folder.name}", next(sizes), "bm25s, five chunks", next(sizes), "bytes")
    for signal, change in ABLATIONS.items() if ablate else ():
        replies = {}
        for key, bundle in bundles.items():
            bundle.docs_index = reweighted(bundle, replace(DOCS_WEIGHTS, **change))
            bundle.docs = bundle.docs_index.store
            replies |= {
                n: reply(bundle, each["query"]) for n, each in enumerate(questions) if each["package"] == key
            }
        without = _shares(questions, [replies[n] for n in range(len(questions))])["all"]
        work = f"Answered, {folder.name}, all"
        yield Row(work, shares["all"], f"ourselves without {signal}", without, "%", higher_is_better=True)


def _shares(questions, replies):
    groups = defaultdict(list)
    for question, text in zip(questions, replies, strict=True):
        for group in "all", question["package"].partition(":")[0]:
            groups[group].append(100 * is_answered(question, text))
    return {group: mean(answered) for group, answered in groups.items()}
