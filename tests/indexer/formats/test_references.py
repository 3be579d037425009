import pytest

from sourcebook_indexer.formats.readers import read_document, strip_extension
from sourcebook_indexer.formats.references import LinkResolver

FILES = {
    "docs/index.md": "# Home",
    "docs/guide/index.md": "# Guide",
    "docs/guide/01-tea pots.md": '# Pots\n\n<a id="old"></a>\n\n## server.host',
    "docs/guide/moved.md": "---\nslug: /elsewhere\n---\n# Moved",
    "docs/fr/index.md": "# Accueil",
    "docs/fr/guide/index.md": "# Guide",
    "docs/api.rst": """API
===

.. _The Lid:

Lids
----

.. module:: tea

.. function:: brew()

.. option:: --fast

.. glossary::

   loose leaf
      Unbagged.
""",
}


@pytest.fixture(scope="module")
def resolver():
    documents = [read_document(path, text) for path, text in FILES.items()]
    for document in documents:
        document.id = strip_extension(document.path).removeprefix("docs/")
    return LinkResolver(documents)


@pytest.mark.parametrize(
    ("source", "target", "place"),
    [
        ("index", "guide/01-tea%20pots.md#serverhost", ("guide/01-tea pots", "serverhost")),
        ("index", "/guide/tea pots#server-host", ("guide/01-tea pots", "serverhost")),
        ("index", "guide/tea pots.html?x=1#old", ("guide/01-tea pots", "serverhost")),
        ("index", "guide/#gone", ("guide/index", "")),
        ("index", "#home", ("index", "home")),
        ("index", "/base/elsewhere/", ("guide/moved", "")),
        ("index", "/guide", ("guide/index", "")),
        ("fr/index", "/guide", ("fr/guide/index", "")),
        ("guide/moved", "../../api/", ("api", "")),
        ("guide/moved", "..", ("index", "")),
        ("guide/moved", "/", ("index", "")),
        ("index", "ref:ref///the%20lid", ("api", "lids")),
        ("index", "ref:func///tea.brew", ("api", "tea.brew")),
        ("index", "ref:func/tea//brew", ("api", "tea.brew")),
        ("index", "ref:option///--fast", ("api", "cmdoption-fast")),
        ("index", "ref:term///Loose leaf", ("api", "term-loose-leaf")),
        ("index", "ref:ref///unknown", None),
        ("index", "missing.md", None),
        ("index", "https://example.org/guide", None),
        ("index", "//example.org/guide", None),
    ],
)
def test_resolve(resolver, source, target, place):
    assert resolver.resolve(f"docs/{source}.md", target) == place
