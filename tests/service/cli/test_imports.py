"""A command's time is mostly its imports, so each may load only the slow libraries that it uses."""

import subprocess
import sys

import pytest

from sourcebook_indexer import build
from tests.support import write_tree

SLOW = {
    *("numpy", "inspect", "re2", "Stemmer", "rapidfuzz", "whoosh", "tree_sitter", "yaml", "markdown_it"),
    *("asyncio", "ssl", "hashlib", "logging", "subprocess", "dataclasses", "json", "importlib.metadata"),
    *("click", "typing_extensions", "pydantic", "filelock", "univers", "sourcebook_indexer.builder"),
    *("sourcebook_indexer.languages.registry", "sourcebook_indexer.project.discovery"),
}
NUMPY = "numpy inspect"
SCRIPT = """
import sys
before = set(sys.modules)
from sourcebook_service.cli import main
main()
print(*sys.modules.keys() - before, file=sys.stderr)
"""


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    files = {"README.md": "# Tea\n\nCall `steep` first.\n", "pot.py": "def steep():\n    pass\n\nsteep()\n"}
    folder = tmp_path_factory.mktemp("imports")
    return build(write_tree(folder / "teapot", files), folder / "bundle").bundle.folder


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("read pot.py", ""),
        ("ls", ""),
        ("list", ""),
        ("info", ""),
        ("get README", ""),
        ("docs", ""),
        ("find *.py", "re2"),
        ("grep steep", f"{NUMPY} re2 logging"),
        ("search tea", f"{NUMPY} Stemmer"),
        ("symbols steep", f"{NUMPY} Stemmer"),
        ("code steep", f"{NUMPY} Stemmer"),
        ("references steep", f"{NUMPY} re2 logging json tree_sitter sourcebook_indexer.languages.registry"),
    ],
)
def test_a_command_imports_only_the_slow_libraries_that_it_uses(bundle, command, allowed):
    words = [sys.executable, "-c", SCRIPT, *command.split(), "--index", bundle]
    imported = subprocess.run(words, capture_output=True, text=True, check=True).stderr.split()
    assert "msgspec" in imported
    assert SLOW.intersection(imported) <= set(allowed.split())
