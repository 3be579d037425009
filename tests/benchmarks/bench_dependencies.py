"""`serve --deps` from an empty library, in an npm project with 30 direct and over 500 installed packages."""

import json
import os
import shutil
import statistics
import subprocess
import time
from contextlib import contextmanager

import psutil

from sourcebook_indexer import open_bundle
from sourcebook_indexer.store.home import bundle_folders
from sourcebook_indexer.store.manifest import read_manifest
from tests.benchmarks.harness import WORK, Row, elapsed_ms, median_ms, program
from tests.support import SOURCEBOOK, sourcebook, tool_request

DIRECT = """
@babel/core@7 @tanstack/react-query@5 @types/react@18 axios@1 chalk@5 clsx@2 commander@14 cors@2 date-fns@4
dayjs@1 dotenv@18 eslint@8 express@4 helmet@8 immer@11 jest@29 jsonwebtoken@9 lodash@4 postcss@8 prettier@3
react@18 react-dom@18 react-router-dom@7 tailwindcss@3 uuid@14 webpack@5 winston@3 ws@8 yaml@2 zod@4 zustand@5
"""
MID_SIZED = "axios"
PROJECT, LIBRARY = WORK / "dependencies", WORK / "dependencies-library"
ENVIRONMENT = {"SOURCEBOOK_HOME": str(LIBRARY)}
ACROSS = {
    "code__grep": {"pattern": "Invalid hook call", "literal": True},
    "code__symbols": {"name": "useState"},
    "code__search": {"query": "verify the signature of a token"},
    "docs__search_docs": {"query": "cancel a request"},
}


class Client:
    def __init__(self, process):
        self.process = process

    def ask(self, request):
        self.process.stdin.write(json.dumps(request) + "\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool, **arguments):
        result = self.ask(tool_request(tool, arguments)[1])
        assert not result["isError"], result
        return result["content"][0]["text"]


@contextmanager
def started(*options):
    """A server on stdio that has listed its tools."""
    command = [SOURCEBOOK, "serve", "--stdio", *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, env=os.environ | ENVIRONMENT, **pipes) as process:
        client = Client(process)
        assert client.ask({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})["tools"]
        yield client
        # A build that is under way would run on into the next measurement.
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
        process.kill()


def run(corpora):
    if not (PROJECT / "node_modules").exists():
        PROJECT.mkdir(parents=True, exist_ok=True)
        (PROJECT / "package.json").write_text('{"private": true}')
        install = [program("npm"), "install", "--ignore-scripts", "--silent", *DIRECT.split()]
        subprocess.run(install, cwd=PROJECT, check=True)
    first, own = zip(*((first_answer_ms(), own_build_ms()) for _ in range(3)), strict=True)
    yield Row(f"The first answer about {MID_SIZED}", min(first), "its build alone", min(own))
    rounds = [(tool_list_ms("--deps", PROJECT), tool_list_ms("--index", MID_SIZED)) for _ in range(7)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    yield Row("From start to the tool list, with `--deps`", ours, "with one bundle", theirs)
    yield from whole_library()


def first_answer_ms():
    shutil.rmtree(LIBRARY, ignore_errors=True)
    with started("--deps", PROJECT) as client:
        return elapsed_ms(client.call, "docs__search_docs", query="request timeout", project=MID_SIZED)


def own_build_ms():
    shutil.rmtree(LIBRARY, ignore_errors=True)
    return elapsed_ms(sourcebook, "index", f"npm:{MID_SIZED}", cwd=PROJECT, env=ENVIRONMENT)


def tool_list_ms(*options):
    before = time.perf_counter()
    with started(*options):
        return (time.perf_counter() - before) * 1000


def whole_library():
    shutil.rmtree(LIBRARY, ignore_errors=True)
    builds = set()
    with started("--deps", PROJECT) as one, started("--deps", PROJECT) as two:
        # Re-exported packages join the list a moment after the last of the direct ones.
        calm = 0
        while calm < 10:
            time.sleep(0.2)
            manifests = (read_manifest(folder) for folder in bundle_folders(LIBRARY))
            # A large package is published once before it is whole.
            builds |= {(each.label, each.built_at) for each in manifests if each.inputs}
            is_busy = any("Not ready" in client.call("docs__list_projects") for client in (one, two))
            calm = 0 if is_busy else calm + 1
        for tool, arguments in ACROSS.items():
            alone = median_ms(one.call, tool, **arguments | {"project": "react"})
            yield Row(f"`{tool}` across all", median_ms(one.call, tool, **arguments), "in one", alone)
        megabytes = psutil.Process(one.process.pid).memory_info().rss / 1e6
    yield Row("The server's memory after these", megabytes, "the target", 300, "MB")
    bundles = [open_bundle(folder) for folder in LIBRARY.glob("*@*")]
    yield Row("Builds by two servers at once", len(builds), "bundles", len(bundles), "")
    stored = sum(part.size for bundle in bundles for part in bundle.parts.values())
    text = sum(bundle.manifest.counts.snapshot_bytes for bundle in bundles)
    yield Row(f"The library, for {text / 1e6:.0f} MB of text", stored / text, "the target", 4, "times")
