"""`sourcebook check` on faults that are planted in copies of real repositories.

Each fault spoils something that a page already has, found by patterns that share nothing with the product.
It is found when a report names its very line. The repositories are corpora with the names below.
What else is reported is written to `planted/other-reports.txt`, to be looked up.
"""

import json
import os
import random
import re
import shutil
import sys
from collections import defaultdict

from tests.benchmarks.harness import WORK, Row
from tests.support import sourcebook

REPOSITORIES = "celery click fastify helm-www llama-swap pino pydantic rich tornado vite".split()  # noqa: SIM905
FAULTS, SEED = 50, 8
HISTORY = re.compile(
    r"(?i)change|history|news|release|whatsnew|blog|migrat|upgrad|/\.|test|i18n|versioned|packages/"
)
FENCED = re.compile(r"(?ms)^[ >]*(```|~~~).*?^[ >]*\1|<!--.*?-->")
# A fault replaces the group. `OWN` stands for the project's package or one of its classes.
PATTERNS = {
    "link": r"(?:\]\((?![a-z]+:)|:doc:`(?:[^`<]*<)?)[\w./-]*?([\w-]+)(?:\.mdx?)?[)#>`]",
    "anchor": r"\]\((?![a-z]+:)[\w./-]*#([\w-]+)\)",
    "include": r"""(?m)^ *(?:\.\. (?:literal)?include:: |--8<-- "|<<< @?|```\{(?:literal)?include\} )[\w./-]*?([\w-]+)\.\w+\b(?!/)""",  # noqa: E501
    "stub": r"(?m)^ *(?:\.\. auto(?:class|function|method|module):: (?:[\w.]*\.)?|::: [\w.]*\.)(\w+)$",
    "name": r"[`\[]~?(?:OWN)(?:\.\w+)*\.(\w+)(?:\(\))?[`\]]",
    "setting": r"(?m)^ *(\w+): \S",
}
WORDS = "amber", "brisk", "cedar", "delta", "ember", "flint"


def run(corpora):
    trees = [WORK / "planted" / name for name in corpora.present(*REPOSITORIES)]
    for tree in trees:
        shutil.rmtree(tree, ignore_errors=True)
        shutil.copytree(corpora.tree(tree.name), tree, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    faults = plant(trees, random.Random(int(os.environ.get("SOURCEBOOK_BENCH_SEED", SEED))))
    reported = {
        (tree / problem["path"], problem["line"]): problem["message"]
        for tree in trees
        for problem in json.loads(sourcebook("check", tree, "--json", status=None).stdout)["problems"]
    }
    for path, line in sorted(faults.keys() - reported.keys()):
        print(f"missed {path}:{line}: {path.read_text().splitlines()[line - 1].strip()}", file=sys.stderr)
    own = (
        f"{path}:{line}: {text}\n" for (path, line), text in reported.items() if (path, line) not in faults
    )
    (WORK / "planted/other-reports.txt").write_text("".join(own))
    for kind in (*PATTERNS, ""):
        if planted := [place for place in faults if kind in ("", faults[place])]:
            found = len(reported.keys() & planted)
            yield Row(f"Faults found: {kind or 'all'}", found, "planted", len(planted), "faults", True)


def plant(trees, chance):
    """The kinds take turns, and each fault goes to one of the repositories that have a place for it."""
    places = {kind: defaultdict(list) for kind in PATTERNS}
    for tree in trees:
        for kind, place in places_in(tree):
            places[kind][tree].append(place)
    faults = {}
    for kind in list(PATTERNS) * FAULTS:
        if len(faults) == FAULTS or not places[kind]:
            continue
        path, line, start, end = chance.choice(chance.choice(list(places[kind].values())))
        if (path, line) not in faults:
            rows = path.read_text().split("\n")
            row, word = rows[line - 1], chance.choice(WORDS)
            spoilt = chance.choice(
                [word + row[start:end], row[start:end] + word.title(), f"{row[start:end]}_{word}"]
            )
            rows[line - 1] = row[:start] + spoilt + row[end:]
            path.write_text("\n".join(rows))
            faults[path, line] = kind
    return faults


def places_in(tree):
    code = "".join(path.read_text(errors="replace") for path in tree.glob(f"**/{tree.name}/**/*.py"))
    own = "|".join([tree.name, *re.findall(r"(?m)^class ([A-Z]\w+)", code)]) if code else "(?!)"
    for path in sorted(tree.rglob("*")):
        is_example = path.name == "config.example.yaml"
        is_page = path.suffix in (".md", ".mdx", ".rst") and not HISTORY.search(f"/{path.relative_to(tree)}")
        if (is_page or is_example) and not path.is_symlink():
            text = FENCED.sub(lambda found: re.sub(".", " ", found[0]), path.read_text(errors="replace"))
            for kind in (kind for kind in PATTERNS if is_example == (kind == "setting")):
                for found in re.finditer(PATTERNS[kind].replace("OWN", own), text):
                    # Some keys are names that the user chooses.
                    if is_example and f'"{found[1]}": {{' not in (tree / "config-schema.json").read_text():
                        continue
                    column = found.start(1) - text.rfind("\n", 0, found.start(1)) - 1
                    yield (
                        kind,
                        (path, text.count("\n", 0, found.start(1)) + 1, column, column + len(found[1])),
                    )
