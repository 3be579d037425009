"""Runs benchmarks beside their peers, and prints one Markdown table."""

import argparse
import importlib
from pathlib import Path

from tests.benchmarks.harness import Corpora, Skipped

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))

parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
parser.add_argument("names", nargs="*", metavar="BENCHMARK", help=f"default: all of {', '.join(NAMES)}")
parser.add_argument(
    "--corpora",
    action="append",
    default=[],
    type=Path,
    help="a folder of trees, each known by its folder's name; repeatable",
)
parser.add_argument(
    "--judged",
    action="append",
    type=Path,
    help="a judged set of queries about code or an API; repeatable. Default: those in queries/",
)
parser.add_argument("--ablate", action="store_true", help="also rank without each signal in turn")
options = parser.parse_args()
trees = {tree.name: tree.resolve() for folder in options.corpora for tree in folder.iterdir()}
corpora = Corpora(trees, options.judged or sorted(Path(__file__).parent.glob("queries/*/")), options.ablate)

print("| Work | Sourcebook | Peer | Peer's figure | Ratio |\n|---|--:|---|--:|--:|")
for name in options.names or NAMES:
    try:
        for row in importlib.import_module(f"tests.benchmarks.bench_{name}").run(corpora):
            ours, theirs = (
                f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in (row.ours, row.theirs)
            )
            cells = row.work, f"{ours} {row.unit}", row.peer, f"{theirs} {row.unit}", f"{row.ratio:.2f}"
            print("|", " | ".join(cells), "|", flush=True)
    except Skipped as reason:
        print(f"| {name}: skipped, {reason} | | | | |", flush=True)
