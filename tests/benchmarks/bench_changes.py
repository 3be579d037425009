"""`sourcebook changes` against what each language's own tools find, and beside griffe.

A removal is found when it is reported as removed or moved under any of its names, and a definition counts
once. A reported removal is false if the name still imports. `--judged` takes a folder of judged upgrades.
Without one, it measures the pairs below, of which only the TypeScript one has guided a rule.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.harness import WORK, Row, Skipped, median_ms, program
from tests.support import Connection, serving, sourcebook

PYTHON_PAIRS = [
    ("werkzeug", "2.2.3", "3.0.4"),
    ("jinja2", "2.11.3", "3.1.4"),
    ("urllib3", "1.26.18", "2.2.2"),
]
NPM_PAIR = "@tanstack/query-core", "4.36.1", "5.59.0"
GO_PAIR = "jwt-4.5.0", "jwt-5.2.1"
"""Corpora: those releases of github.com/golang-jwt/jwt."""
MAJOR = re.compile(r"/v\d+\b")
BESIDE = {("jinja2", "2.11.3"): ["markupsafe==2.0.1"]}
VIEWS = Path(__file__).parent / "api_views"


def run(corpora):
    files = (json.loads(path.read_text()) for path in corpora.judged_files())
    judged = [each for each in files if "parameters_removed" in each]
    for each in judged:
        yield from python_rows(each["dist"], each["old"], each["new"], each)
    if not judged:
        for pair in PYTHON_PAIRS:
            yield from python_rows(*pair)
        yield from npm_rows(*NPM_PAIR)
        yield from go_rows(*map(corpora.tree, GO_PAIR))


def python_rows(name, old, new, truth=None):
    def present(names):
        return set(python(name, new, "--has", input=json.dumps(list(names))))

    title, bundles = f"{name} {old} to {new}", [bundle("python", name, each) for each in (old, new)]
    truth = truth or judge(python(name, old, name), python(name, new, name), present)
    ours = score(our_changes(*bundles), truth, present)
    theirs = score(list(griffe_changes(name, old, new)), truth, present)
    yield Row(f"Removals found of {ours.wanted}, {title}", ours.found, "griffe", theirs.found, "names", True)
    work = f"True removals among our {ours.reported} and its {theirs.reported}, {title}"
    if ours.reported or theirs.reported:
        yield Row(work, ours.percent_true, "griffe", theirs.percent_true, "%", True)
    command = [sys.executable, "-m", "griffe", "check", name, "--against", old, "--base-ref", new]
    theirs_ms = median_ms(subprocess.run, command, cwd=repository(name, old, new), capture_output=True)
    yield Row(f"Cold command, {title}", median_ms(sourcebook, "changes", *bundles), "griffe check", theirs_ms)
    with serving("--index", bundles[0], "--index", bundles[1]) as server:
        ours_ms = median_ms(Connection(server.url).call, "code__changes")
    yield Row(f"Tool call, {title}", ours_ms, "griffe check", theirs_ms)


def npm_rows(name, old, new):
    changes = our_changes(*(bundle("npm", name, each) for each in (old, new)))
    of_main_entry = [each for each in changes if each["name"].startswith(f"{name}.")]
    return compiler_rows(
        f"{name} {old} to {new}", "tsc", of_main_entry, npm_view(name, old), npm_view(name, new)
    )


def go_rows(old, new):
    """A package's move to the next major version's path is left aside."""
    changes = [each | {"name": MAJOR.sub("", each["name"])} for each in our_changes(old, new)]
    changes = [each for each in changes if MAJOR.sub("", each.get("moved_to", "")) != each["name"]]
    return compiler_rows(f"{old.name} to {new.name}", "go/types", changes, go_view(old), go_view(new))


def compiler_rows(title, compiler, changes, before, after):
    def present(names):
        return set(names) & after.keys()

    ours = score(changes, judge(before, after, present), present)
    yield Row(f"Removals found, {title}", ours.found, compiler, ours.wanted, "names", True)
    yield Row(
        f"True removals among our {ours.reported}, {title}", ours.percent_true, compiler, 100, "%", True
    )


def bundle(ecosystem, name, version):
    sourcebook("index", f"{ecosystem}:{name}@{version}", "--out", out := folder(name, version) / "bundle")
    return out


def our_changes(old, new):
    return json.loads(sourcebook("changes", old, new, "--json").stdout)["changes"]


def judge(before, after, present):
    """In the form of a judged upgrade. What went with its class or module is not counted apart."""
    gone = before.keys() - present(before)
    removed = [name for name in gone if before[name]["defined_at"] and name.rpartition(".")[0] not in gone]
    lost = {
        name: [each for each in entry.get("parameters", ()) if each not in after[name]["parameters"]]
        for name, entry in before.items()
        if "parameters" in after.get(name, ())
    }
    places = {name: entry["defined_at"] for name, entry in before.items()}
    return {"removed": removed, "parameters_removed": lost, "defined_at": places}


class Score(NamedTuple):
    found: int
    wanted: int
    percent_true: float
    reported: int


def score(changes, truth, present):

    def place(name):
        return truth["defined_at"].get(name, name)

    wanted = {(place(name), "") for name in truth["removed"]}
    wanted |= {(place(name), each) for name, lost in truth["parameters_removed"].items() for each in lost}
    gone = [each["name"] for each in changes if each["kind"] in ("removed", "moved")]
    found = {(place(name), "") for name in gone}
    found |= {(place(each["name"]), lost) for each in changes for lost in each.get("removed_parameters", ())}
    missed, false = wanted - found, present(gone)
    if os.environ.get("SOURCEBOOK_BENCH_DETAILS"):
        print("missed:", sorted(missed), "\nfalse:", sorted(false), file=sys.stderr)
    return Score(len(wanted & found), len(wanted), 100 - 100 * len(false) / max(len(gone), 1), len(gone))


def folder(name, version):
    (path := WORK / "changes" / f"{name.replace('/', '+')}@{version}").mkdir(parents=True, exist_ok=True)
    return path


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def site(name, version):
    if not (target := folder(name, version) / "site").exists():
        wanted = f"{name}=={version}", *BESIDE.get((name, version), ())
        output(Path(sys.executable).with_name("uv"), "pip", "install", "--quiet", "--target", target, *wanted)
    return target


def python(name, version, argument, **options):
    env = os.environ | {"PYTHONPATH": str(site(name, version))}
    return json.loads(output(sys.executable, "-S", VIEWS / "python_view.py", argument, env=env, **options))


def npm_view(name, version):
    if not ((here := folder(name, version)) / "node_modules").exists():
        wanted = f"{name}@{version}", "typescript@5.6"
        output(program("npm"), "install", "--silent", "--ignore-scripts", "--prefix", here, *wanted)
    return json.loads(output(program("node"), VIEWS / "typescript_view.cjs", name, cwd=here))


def go_view(tree):
    go, viewer = program("go"), folder("go", "view") / "view"
    output(go, "build", "-o", viewer, VIEWS / "go_view.go")
    packages = output(
        go, "list", "-f", '{{if ne .Name "main"}}{{.ImportPath}}{{end}}', "./...", cwd=tree
    ).split()
    found = json.loads(output(viewer, *packages, cwd=tree))
    return {MAJOR.sub("", name): entry for name, entry in found.items()}


def griffe_changes(name, old, new):
    try:
        import griffe
    except ImportError:
        raise Skipped("needs griffe") from None
    apis = (griffe.load(name, search_paths=[site(name, each)], resolve_aliases=True) for each in (old, new))
    for each in griffe.find_breaking_changes(*apis):
        if each.kind is griffe.BreakageKind.OBJECT_REMOVED:
            yield {"name": each.obj.path, "kind": "removed"}
        elif each.kind is griffe.BreakageKind.PARAMETER_REMOVED:
            yield {"name": each.obj.path, "kind": "changed", "removed_parameters": [each.old_value.name]}


def repository(name, old, new):
    """The two versions as tags, so that griffe waits for no download either."""
    shutil.rmtree(here := folder(name, new) / "repository", ignore_errors=True)
    git = "git", "-C", here, "-c", "user.name=bench", "-c", "user.email=bench@example.com"
    for version in old, new:
        shutil.rmtree(here / name, ignore_errors=True)
        shutil.copytree(site(name, version) / name, here / name, ignore=shutil.ignore_patterns("*.pyc"))
        for step in ("init", "-q"), ("add", "-A"), ("commit", "-qm", version), ("tag", version):
            output(*git, *step)
    return here
