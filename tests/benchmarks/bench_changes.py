"""`sourcebook changes` against what each language's own tools find, and beside griffe.

A removal is found when it is reported as removed or moved under any of its names, and a definition counts
once. A reported removal is false if the name still imports. `--judged` takes a folder of judged upgrades.
The pairs below were measured once, after the work was done. They need uv's, npm's and cargo's registries.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.harness import WORK, Row, Skipped, median_ms, program
from tests.support import sourcebook

PAIRS = [
    ("python", "werkzeug", "2.2.3", "3.0.4"),
    ("python", "jinja2", "2.11.3", "3.1.4"),
    ("python", "urllib3", "1.26.18", "2.2.2"),
    ("npm", "@tanstack/query-core", "4.36.1", "5.59.0"),
    ("cargo", "base64", "0.13.1", "0.22.1"),
]
BESIDE = {("jinja2", "2.11.3"): ["markupsafe==2.0.1"]}
VIEWS = Path(__file__).parent / "api_views"


def run(corpora):
    upgrades = [
        json.loads(path.read_text()) for path in corpora.judged_files() if b'"old"' in path.read_bytes()
    ]
    for upgrade in upgrades:
        yield from rows("python", upgrade["dist"], upgrade["old"], upgrade["new"], upgrade)
    for pair in () if upgrades else PAIRS:
        yield from rows(*pair)


def rows(ecosystem, name, old, new, truth=None):
    title, view = (
        f"{name} {old} to {new}",
        {"python": python_view, "npm": npm_view, "cargo": cargo_view}[ecosystem],
    )
    bundles = [folder(name, version) / "bundle" for version in (old, new)]
    for version, bundle in zip((old, new), bundles, strict=True):
        sourcebook("index", f"{ecosystem}:{name}@{version}", "--out", bundle)

    def present(names):
        if ecosystem == "python":
            return set(python(name, new, "--has", input=json.dumps(list(names))))
        return set(names) & view(name, new).keys()

    truth = truth or judge(view(name, old), view(name, new), present)
    changes = json.loads(sourcebook("changes", *bundles, "--json").stdout)["changes"]
    if ecosystem == "npm":  # The view is of the main entry.
        changes = [each for each in changes if each["name"].startswith(f"{name}.")]
    ours = score(changes, truth, present)
    if ecosystem != "python":
        yield Row(f"Removals found, {title}", ours[0], "all", ours[1], "names", True)
        yield Row(f"True removals, {title}", ours[3] - ours[2], "all reported", ours[3], "names", True)
        return
    theirs = score(list(griffe_changes(name, old, new)), truth, present)
    yield Row(f"Removals found of {ours[1]}, {title}", ours[0], "griffe", theirs[0], "names", True)
    work = f"True removals of our {ours[3]} and its {theirs[3]}, {title}"
    yield Row(
        work,
        *(100 - 100 * ours[2] / max(ours[3], 1), "griffe", 100 - 100 * theirs[2] / max(theirs[3], 1)),
        "%",
        True,
    )
    command = [sys.executable, "-m", "griffe", "check", name, "--against", old, "--base-ref", new]
    theirs_ms = median_ms(subprocess.run, command, cwd=repository(name, old, new), capture_output=True)
    yield Row(f"Cold command, {title}", median_ms(sourcebook, "changes", *bundles), "griffe check", theirs_ms)


def judge(before, after, present):
    """In the form of a judged upgrade. What went with its class or module is not counted apart."""
    gone = before.keys() - present(before)
    removed = [name for name in gone if before[name]["defined_at"] and owner(name) not in gone]
    lost = {
        name: [each for each in entry.get("parameters", ()) if each not in after[name]["parameters"]]
        for name, entry in before.items()
        if "parameters" in after.get(name, ())
    }
    places = {name: entry["defined_at"] for name, entry in before.items()}
    return {"removed": removed, "parameters_removed": lost, "defined_at": places}


def owner(name):
    return name.replace("::", ".").rpartition(".")[0].replace(".", "::" if "::" in name else ".")


def score(changes, truth, present):
    """How many removals were found, and of how many; how many reported ones are false, and of how many."""
    place = truth["defined_at"].get
    wanted = {(place(name), "") for name in truth["removed"]}
    wanted |= {(place(name), each) for name, lost in truth["parameters_removed"].items() for each in lost}
    gone = [each["name"] for each in changes if each["kind"] in ("removed", "moved")]
    found = {(place(name), "") for name in gone}
    found |= {(place(each["name"]), lost) for each in changes for lost in each.get("removed_parameters", ())}
    missed, false = wanted - found, present(gone)
    if os.environ.get("SOURCEBOOK_BENCH_DETAILS"):
        print("missed:", sorted(missed), "\nfalse:", sorted(false), file=sys.stderr)
    return len(wanted & found), len(wanted), len(false), len(gone)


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


def python_view(name, version):
    return python(name, version, name)


def npm_view(name, version):
    if not ((here := folder(name, version)) / "node_modules").exists():
        wanted = f"{name}@{version}", "typescript@5.6"
        output(program("npm"), "install", "--silent", "--ignore-scripts", "--prefix", here, *wanted)
    return json.loads(output(program("node"), VIEWS / "typescript_view.cjs", name, cwd=here))


def cargo_view(name, version):
    """From rustdoc's JSON. A trait's methods are not counted for the types that implement it."""
    here = folder(name, version)
    manifest = '[package]\nname = "user"\nedition = "2021"\n[workspace]\n[lib]\npath = "lib.rs"\n'
    (here / "Cargo.toml").write_text(f'{manifest}[dependencies]\n{name} = "={version}"\n')
    (here / "lib.rs").touch()
    command = (
        program("cargo"),
        "rustdoc",
        "--quiet",
        "-p",
        name,
        "-Zunstable-options",
        "--output-format",
        "json",
    )
    output(*command, cwd=here, env=os.environ | {"RUSTC_BOOTSTRAP": "1", "RUSTFLAGS": "-Awarnings"})
    crate, found = json.loads((here / f"target/doc/{name}.json").read_text()), {}

    def add(number, prefix, alias=None):
        if not (item := crate["index"].get(str(number))):
            return
        ((kind, inner),) = item["inner"].items()
        if kind == "use":
            add(inner["id"], prefix, "" if inner["is_glob"] else inner["name"])
            return
        whole = "::".join(filter(None, (prefix, item["name"] if alias is None else alias)))
        found.setdefault(whole, {"defined_at": str(number)})
        if kind in ("module", "trait", "struct", "enum") or (kind == "impl" and not inner["trait"]):
            fields = inner["kind"].get("plain", {}) if isinstance(inner.get("kind"), dict) else {}
            for key in "items", "variants", "impls", "fields":
                for each in (inner | fields).get(key, ()):
                    add(each, whole)

    add(crate["root"], "")
    return found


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
