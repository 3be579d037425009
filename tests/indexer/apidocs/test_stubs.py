import pytest

from sourcebook_indexer import open_bundle
from sourcebook_indexer.search.docs_index import DocsIndex

FILES = {
    "teapot/__init__.py": '''\
"""Makes tea in a samovar."""
from teapot._pot import Pot
from .strain import strain
from teapot.tests import rehearse

def steep(minutes: int = 3) -> None:
    """Waits for the infusion.

    Parameters
    ----------
    minutes : int
    """
''',
    "teapot/_pot.py": '''\
class _Vessel:
    def rinse(self):
        """Swirls water."""

class Pot(_Vessel):
    """Holds the leaves."""
    def __init__(self, size: int) -> None: ...
    def pour(self, cups):
        """Tilts the spout."""
    def crack(self):
        """Breaks the porcelain."""
    def bare(self): ...
    def descale(self):
        """:meta private:"""
    def __len__(self):
        """Counts cups."""
''',
    "teapot/cups.py": '''\
class Cup:
    """A drinking vessel."""
    def sip(self):
        """Takes a mouthful."""
    def spill(self):
        """Wets the tablecloth."""

def stack(cups):
    """Builds a tower."""
''',
    "teapot/tray.py": '"""Carries things."""\ndef balance():\n    """Keeps level."""\n',
    "teapot/lid.py": 'def lift():\n    """Lets steam escape."""\n',
    "docs/alone.rst": ".. automodule:: teapot.tray\n",
    "docs/api.rst": """\
API
===

.. currentmodule:: teapot

.. autofunction:: steep

.. autoclass:: Pot
   :members:
   :inherited-members:
   :exclude-members: crack,
       chip

   Written by hand.

   .. automethod:: __len__

.. autofunction:: teapot.cups.stack(cups, /)

.. autofunction:: elsewhere.missing

Like so::

   .. autoclass:: teapot.cups.Cup

The afterword.
""",
    "docs/cups.md": """\
# Cups

::: teapot.cups.Cup
    options:
      members: [sip]

```md
::: teapot.tray
```

The afterword.
""",
    "docs/later.md": "# Later\n\n```sh\nls\n```\n\n::: teapot.inner.cosy.warm\n\n::: teapot.rehearse\n",
    "teapot/inner/cosy.py": 'def warm():\n    """Knitted of wool."""\n',
    "teapot/tests.py": 'def rehearse():\n    """A pretend ceremony."""\n',
    "docs/myst.md": "# Lid\n\n```sh\nls\n```\n\n```{eval-rst}\n.. autofunction:: teapot.lid.lift\n```\n",
    "docs/tilde.md": "# Tilde\n\n~~~\n::: teapot.tray.balance\n~~~\n",
    "docs/strain.md": "# Strain\n\n::: teapot.strain\n",
    "teapot/strain.py": '"""About sieves."""\ndef strain():\n    """Catches the dregs."""\n',
    "docs/note.md": "# Note\n\n::: teapot\nAn admonition.\n:::\n",
}


@pytest.fixture(scope="module")
def docs(make_bundle):
    return open_bundle(make_bundle(FILES)).docs


def lines_of_anchors(document):
    return {section.anchor: document.line(section.row) for section in document.sections}


def test_autodoc_entries_stand_on_their_directives_lines(docs):
    found = lines_of_anchors(docs.document("api"))
    assert {
        anchor: line
        for anchor, line in found.items()
        if anchor.startswith("teapot.") and "missing" not in anchor
    } == {
        "teapot.steep": 6,
        "teapot.Pot": 8,
        "teapot.Pot.__len__": 16,
        "teapot.Pot.pour": 16,
        "teapot.Pot.rinse": 16,
        "teapot.cups.stack": 18,
    }


def test_autodoc_signatures_are_as_sphinx_shows_them(docs):
    text = docs.document("api").text
    for signature in ("class:: Pot(size: int)\n", "method:: pour(cups)\n", "teapot.cups.stack(cups, /)\n"):
        assert signature in text


def test_examples_and_unknown_names_stay_as_written(docs):
    assert ".. autofunction:: elsewhere.missing" in docs.document("api").text
    assert ".. autoclass:: teapot.cups.Cup" in docs.document("api").text
    assert "```md\n::: teapot.tray\n```" in docs.document("cups").text
    assert docs.document("tilde").text == FILES["docs/tilde.md"]
    assert docs.document("note").text == FILES["docs/note.md"]


@pytest.mark.parametrize(("page", "line"), [("api", 26), ("cups", 11)])
def test_the_pages_own_text_keeps_its_lines(docs, page, line):
    document = docs.document(page)
    assert document.line(document.text.split("\n").index("The afterword.")) == line


def test_mkdocstrings_entries(docs):
    assert lines_of_anchors(docs.document("cups")) == {
        "cups": 1,
        "teapot.cups.Cup": 3,
        "teapot.cups.Cup.sip": 3,
    }


@pytest.mark.parametrize(
    ("query", "id", "anchor"),
    [
        ("infusion", "api", "teapot.steep"),
        ("spout", "api", "teapot.Pot.pour"),
        ("mouthful", "cups", "teapot.cups.Cup.sip"),
        ("level", "alone", "teapot.tray.balance"),
        ("steam", "myst", "teapot.lid.lift"),
        ("wool", "later", "teapot.inner.cosy.warm"),
        ("ceremony", "later", "teapot.rehearse"),
        ("dregs", "strain", "teapot.strain"),
        ("porcelain", "reference/api/teapot._pot", "teapot.Pot.crack"),
        ("tablecloth", "reference/api/teapot.cups", "teapot.cups.Cup.spill"),
    ],
)
def test_each_docstring_is_found_once(docs, query, id, anchor):
    assert [(hit.entry.id, hit.anchor) for hit in DocsIndex(docs).search(query, limit=5)] == [(id, anchor)]


def test_a_page_with_only_automodule_is_not_empty(docs):
    assert docs.document("alone").summary == "Carries things."
    assert "reference/api/teapot.tray" not in [entry.id for entry in docs.entries]


def test_a_reference_finds_its_object_under_another_name(make_bundle):
    files = {
        "teapot/__init__.py": "from ._pot import Pot\n",
        "teapot/_pot.py": 'class Pot:\n    """Holds."""\n',
        "teapot/_old.py": "class Pot: ...\n",
        "docs/api.md": "::: teapot.Pot\n",
        "docs/use.md": "[a][teapot._pot.Pot] [b][teapot._old.Pot]\n",
    }
    links = open_bundle(make_bundle(files)).docs.parsed("use").links
    assert [(link.id, link.anchor) for link in links] == [("api", "teapot.Pot"), ("", None)]
