"""How many of universal-ctags' functions, methods and types we find, in the repositories that ROOTS names.

To list the misses: `python -m tests.benchmarks.bench_definitions TREE...`
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from sourcebook_indexer.base.text import decode
from sourcebook_indexer.languages.registry import language_of, parse
from tests.benchmarks.harness import Row, program

ROOTS = {
    **dict.fromkeys(("gin", "chi", "serde"), "."),
    **dict.fromkeys(("redux", "libuv"), "src"),
    "flask": "src/flask",
    "click": "src/click",
    "zod": "packages/zod/src",
    "axum": "axum/src",
    "gson": "gson",
    "fmtlib": "include/fmt",
    "rack": "lib/rack",
    "dapper": "Dapper",
    "monolog": "src/Monolog",
    "kotlinx-coroutines": "kotlinx-coroutines-core/common/src",
}
KINDS = {
    *("function", "func", "generator", "method", "methodSpec", "singletonMethod", "class", "struct", "union"),
    *(
        "enum",
        "interface",
        "trait",
        "typedef",
        "type",
        "talias",
        "alias",
        "typealias",
        "object",
        "annotation",
    ),
}
LINES_APART = 3
"""ctags gives some definitions the line of their first modifier or of their body."""


def sources(tree):
    return {
        str(path): decode(path.read_bytes()).encode()
        for path in sorted(tree.rglob("*"))
        if language_of(path.name) and path.is_file()
    }


def tags_of(paths):
    command = [
        program("ctags-universal", "ctags"),
        "--output-format=json",
        "--fields=+nKl",
        "-f",
        "-",
        "-L",
        "-",
    ]
    command += ["--extras=-{anonymous}", "--sort=no"]
    output = subprocess.run(command, input="\n".join(paths).encode(), capture_output=True, check=True).stdout
    tags = map(json.loads, output.decode(errors="replace").splitlines())
    # ctags calls a Python method a member, and elsewhere a field.
    return [
        tag for tag in tags if tag["kind"] in KINDS or (tag["kind"], tag["language"]) == ("member", "Python")
    ]


def is_definition(tag):
    """ctags also tags imports, lambdas, their parameters, and whatever follows a variable named `type`."""
    line, name = tag.get("pattern", ""), re.escape(tag["name"])
    if tag["language"] == "Kotlin" and tag["kind"] == "method":
        return bool(re.search(rf"\bfun\b[^=]*\b{name}`?\(", line))
    if tag["kind"] == "alias" and tag["language"] != "Ruby":
        return bool(re.search(rf"\btype {name}\s*[<=]", line))
    return True


def plain(name):
    """Without the interface that ctags puts before a C# method, and Ruby's `?` and `!`, which it may drop."""
    return re.sub(r"^[\w.]+\.|[\s`?!]", "", name)


def compare(tree):
    """The tags, and those that we miss."""
    files = sources(tree)
    found = {
        (path, plain(symbol.name), symbol.line + apart)
        for path, source in files.items()
        for symbol in parse(path, source).symbols
        for apart in range(-LINES_APART, LINES_APART + 1)
    }
    tags = list(filter(is_definition, tags_of(files)))
    return tags, [tag for tag in tags if (tag["path"], plain(tag["name"]), tag["line"]) not in found]


def run(corpora):
    total = missed = 0
    for name in corpora.present(*ROOTS):
        tags, misses = compare(corpora.tree(name) / ROOTS[name])
        total, missed = total + len(tags), missed + len(misses)
        yield Row(f"Definitions found, {name}", len(tags) - len(misses), "ctags", len(tags), "", True)
    yield Row("Definitions found, all", total - missed, "ctags", total, "", True)


if __name__ == "__main__":
    for tree in map(Path, sys.argv[1:]):
        for tag in compare(tree / ROOTS.get(tree.name, "."))[1]:
            print(f"{tag['path']}:{tag['line']}: {tag['kind']} {tag['name']} in {tag.get('scopeKind')}")
