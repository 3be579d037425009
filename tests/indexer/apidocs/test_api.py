import warnings

import pytest

from sourcebook_indexer import open_bundle
from sourcebook_indexer.search.docs_index import DocsIndex

CLIENT = '''\
"""Talks to the pot."""
from typing import overload


class _Base:
    def close(self):
        """Puts the lid back."""


class Client(_Base):
    """
    Pours over a network.

    Examples
    --------
    >>> Client().get("oolong")
    """

    #: Seconds before giving up.
    timeout = 5
    retries: int = 2
    address: str

    def __init__(self, address: str = "\\d") -> None:
        self.address = address
        """Where the samovar stands."""

    @overload
    def get(self, kind: int): ...
    async def get[T](
        self,
        kind: T,  # any leaf
    ) -> T:
        """Fetches a cup of darjeeling."""

    def _rinse(self):
        """Internal."""


def helper():
    """Never exported."""
'''
FILES = {
    "src/teapot/__init__.py": "from ._client import Client\nfrom .brewing import *\n"
    "from ._native import whisk\n",
    "src/teapot/_client.py": CLIENT,
    "src/teapot/_native.pyi": 'def whisk(speed: int) -> None:\n    """Froths matcha."""\n',
    "src/teapot/_unused.py": 'def unused():\n    """Hidden."""\n',
    "src/teapot/brewing.py": '__all__ = ["steep"]\ndef steep():\n    "Waits."\ndef unlisted():\n    "No."\n',
    "src/teapot/broken.py": 'def before():\n    "Fine."\n\nx = = 1\n\ndef after():\n    "Fine too."\n',
    "src/teapot/circle.py": "from .circle import *\nfrom .circle import a\nb = c\nc = b\n"
    "class D(D.E, D): 'Loop.'\n",
    "src/teapot/__main__.py": 'def main():\n    "Runs."\n',
    "scripts/release.py": 'def release():\n    "Ships."\n',
    "setup.py": 'def build():\n    "Builds."\n',
    "deploy.py": 'def deploy():\n    "Deploys."\nif __name__ == "__main__":\n    deploy()\n',
    "docs/reference/api/teapot.brewing.md": "# Brewing by hand\n",
}


@pytest.fixture(scope="module")
def docs(make_bundle):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "invalid escape")
        return open_bundle(make_bundle(FILES)).docs


def test_only_files_that_define_something_public_are_documents(docs):
    assert {entry.id.removeprefix("reference/api/"): entry.kind for entry in docs.entries} == {
        "teapot._client": "api",
        "teapot._native": "api",
        "teapot.brewing": "page",
        "teapot.brewing.py": "api",
        "teapot.broken": "api",
        "teapot.circle": "api",
    }


@pytest.mark.parametrize(
    ("module", "anchors"),
    [
        (
            "teapot._client",
            "teapot._client._Base teapot._client._Base.close teapot.Client teapot.Client.timeout "
            "teapot.Client.retries teapot.Client.address teapot.Client.get",
        ),
        ("teapot._native", "teapot.whisk"),
        ("teapot.brewing.py", "teapot.steep"),
        ("teapot.broken", "teapot.broken.before teapot.broken.after"),
    ],
)
def test_objects_go_by_their_public_names(docs, module, anchors):
    assert [
        section.anchor for section in docs.document(f"reference/api/{module}").sections[1:]
    ] == anchors.split()


def test_a_function_named_like_its_module_has_its_own_anchor(make_bundle):
    files = {"tea/__init__.py": "from .brew import brew\n", "tea/brew.py": "def brew(): ...\n"}
    document = open_bundle(make_bundle(files)).docs.document("reference/api/tea.brew")
    assert [section.anchor for section in document.sections] == ["module-tea.brew", "tea.brew"]


def test_rows_map_to_the_source_file(docs):
    document, source = docs.document("reference/api/teapot._client"), CLIENT.split("\n")
    rows = document.text.split("\n")
    assert len(document.lines) == len(rows)
    assert document.lines == sorted(document.lines)
    for text in ("Pours over a network.", "Seconds before giving up.", '>>> Client().get("oolong")'):
        assert text in source[document.line(rows.index(text)) - 1]
    assert "async def get" in source[document.line(document.sections[-1].row) - 1]


def test_signatures_stand_as_written(docs):
    text = docs.document("reference/api/teapot._client").text
    assert "async def get[T](self, kind: T) -> T\n" in text
    assert 'class Client(_Base):\n    def __init__(self, address: str = "\\d") -> None\n' in text
    assert '**Examples**\n```pycon\n>>> Client().get("oolong")\n```' in text


@pytest.mark.parametrize(
    ("query", "anchor"),
    [
        ("darjeeling", "teapot.Client.get"),
        ("teapot.Client.get", "teapot.Client.get"),
        ("Client.close", "teapot._client._Base.close"),
        ("samovar", "teapot.Client.address"),
        ("froth matcha", "teapot.whisk"),
    ],
)
def test_docstrings_are_searched(docs, query, anchor):
    assert DocsIndex(docs).search(query, limit=1)[0].anchor == anchor
