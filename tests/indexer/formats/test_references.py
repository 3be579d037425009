import pytest

from sourcebook_indexer.formats.extensions import strip_extension
from sourcebook_indexer.formats.readers import read_document
from sourcebook_indexer.formats.references import LinkResolver, resolve_links
from sourcebook_indexer.formats.site import Site

SITE = Site(root="docs/", base="/base/", components={"tea": "docs/"})
FILES = {
    "docs/index.md": "# Home",
    "docs/overview.md": "# Overview",
    "docs/cli.md": "# Commands",
    "docs/guide/index.md": "# Guide",
    "docs/guide/overview.md": "# Overview",
    "docs/guide/01-tea pots.md": '# Pots\n\n<a id="old"></a>\n\n## server.host',
    "docs/guide/moved.md": "---\nslug: /elsewhere\n---\n# Moved",
    "docs/fr/index.md": "# Accueil",
    "docs/fr/guide/index.md": "# Guide",
    "docs/modules/ROOT/pages/setup.adoc": "= Setup\n\n[#kettle]\n== Kettles",
    "docs/modules/cli/pages/setup.adoc": "= Setup",
    "docs/api.rst": """API
===

.. _The Lid:
.. _import:

Lids
----

.. 2to3fixer:: import

   Mends.

.. signal:: boiled

boiled
------

.. class:: bytes

   .. method:: split()

   .. method:: __init__()

.. method:: str.split()

.. function:: pour()
   :no-index:

.. function:: tea.brew()
   :noindex:

.. module:: tea

.. function:: brew()

.. c:function:: int brew(void)

.. program:: tea pot

.. option:: --fast

.. glossary::

   loose leaf
      Unbagged.
""",
}


def read(files):
    documents = [read_document(path, text) for path, text in files.items()]
    for document in documents:
        document.id = strip_extension(document.path).removeprefix("docs/")
    return documents


@pytest.fixture(scope="module")
def resolver():
    return LinkResolver(read(FILES), SITE)


@pytest.mark.parametrize(
    ("source", "target", "place"),
    [
        ("index", "guide/01-tea%20pots.md#serverhost", ("guide/01-tea pots", "serverhost")),
        ("index", "/guide/tea pots#server-host", ("guide/01-tea pots", "serverhost")),
        ("index", "guide/tea pots.html?x=1#old", ("guide/01-tea pots", "serverhost")),
        ("index", "guide/#gone", ("guide/index", None)),
        ("index", "#home", ("index", "home")),
        ("index", "/base/elsewhere/", ("guide/moved", "")),
        ("index", "/docs/guide", ("guide/index", "")),
        ("index", "/blog/guide", None),
        ("fr/index", "/guide", ("fr/guide/index", "")),
        ("guide/moved", "../../api/", ("api", "")),
        ("guide/moved", "..", ("index", "")),
        ("guide/moved", "/", ("index", "")),
        ("guide/moved", "/overview.md", ("overview", "")),
        ("guide/moved", "./cli.md", None),
        ("guide/moved", "/moved.md", None),
        ("index", "missing.md", None),
        ("index", "https://example.org/guide", None),
        ("index", "//example.org/guide", None),
    ],
)
def test_a_link_by_its_path(resolver, source, target, place):
    found = resolver.resolve(f"docs/{source}.md", target)
    assert (found and (found[0].id, found[1])) == place


@pytest.mark.parametrize(
    ("text", "anchor"),
    [
        (":ref:`the lid`", "lids"),
        (":keyword:`import`", "lids"),
        (":2to3fixer:`import`", "to3fixer-import"),
        (":sig:`boiled`", "boiled"),
        (":commit:`boiled`", None),
        (":ref:`tea.brew`", None),
        (":func:`tea.brew`", "tea.brew"),
        (":func:`brew`", None),
        (":func:`.brew`", "tea.brew"),
        (":c:func:`brew`", "c.brew"),
        (".. currentmodule:: tea\n\n:func:`~brew()`", "tea.brew"),
        (":func:`pour`", None),
        (":meth:`split`", None),
        (":meth:`.split`", None),
        (".. class:: str\n\n   :meth:`split`", "str.split"),
        (".. method:: str.join()\n\n   :meth:`split`", "str.split"),
        (".. class:: str\n\n:meth:`split`", None),
        (".. class:: Spider\n\n   :meth:`__init__`", None),
        (":option:`--fast`", None),
        (":option:`tea pot --fast`", "cmdoption-tea-pot-fast"),
        (".. program:: tea pot\n\n:option:`--fast`", "cmdoption-tea-pot-fast"),
        (":term:`Loose leaf`", "term-loose-leaf"),
        ("`Lids`_", None),
    ],
)
def test_a_reference_by_its_role_and_scope(text, anchor):
    documents = read({"docs/api.rst": FILES["docs/api.rst"], "docs/use.rst": text})
    resolve_links(documents, SITE)
    ((id, found),) = [(link.id, link.anchor) for link in documents[-1].links]
    assert (id, found) == ("api" if anchor else "", anchor)


@pytest.mark.parametrize(
    ("target", "place"),
    [
        ("setup.adoc", ("modules/cli/pages/setup", "")),
        ("ROOT:setup.adoc#kettle", ("modules/ROOT/pages/setup", "kettle")),
        ("2.0@tea::setup.adoc", ("modules/ROOT/pages/setup", "")),
        ("coffee:cli:setup.adoc", None),
    ],
)
def test_an_antora_reference_by_its_module(resolver, target, place):
    found = resolver.resolve("docs/modules/cli/pages/deep/use.adoc", f"ref:xref///{target}")
    assert (found and (found[0].id, found[1])) == place


def test_the_sites_base_is_learnt_from_its_links():
    text = "[a](/spec/a) [b](/spec/b#b) [c](/spec/c) [d](/blog/a)"
    documents = read({f"docs/{name}.md": text for name in "abc"})
    resolve_links(documents, Site(root="docs/"))
    assert [link.id for link in documents[0].links] == ["a", "b", "c", ""]
