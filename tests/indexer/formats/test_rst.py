import pytest

from sourcebook_indexer.formats.document import Splice
from sourcebook_indexer.formats.readers import read_document, rewrite


def read(text):
    return read_document("page.rst", text)


def entries(text):
    return [(section.anchor, section.defines) for section in read(text).sections if section.anchor]


def test_levels_follow_the_order_in_which_adornments_appear():
    document = read(
        ".. _top:\n\n=====\n Tea\n=====\n\nKinds\n=====\n\nGreen\n~~~~~\n\n----\n\nKinds\n=====\n"
    )
    assert [(s.heading, s.level, s.anchor, document.line(s.row)) for s in document.sections] == [
        ("Tea", 1, "tea", 4),
        ("Kinds", 2, "kinds", 7),
        ("Green", 3, "green", 10),
        ("Kinds", 2, "id1", 15),
    ]
    assert (document.title, document.sections[0].aliases) == ("Tea", ["top"])


def test_python_objects_are_sections_with_their_full_names():
    document = read("""Pots
====

.. module:: tea.pot

.. class:: Pot(size)

   Holds tea.

   .. method:: pour(cup, \\
                    slowly=True)
      :async:

      Pours.

.. coroutinefunction:: boil()
                       boil(water)
""")
    assert [(s.heading, s.anchor, s.level, s.defines, s.prose) for s in document.sections] == [
        ("Pots", "pots", 1, ["tea.pot"], ""),
        ("tea.pot.Pot(size)", "tea.pot.Pot", 2, ["tea.pot.Pot"], "Holds tea."),
        ("Pot.pour(cup, slowly=True)", "tea.pot.Pot.pour", 3, ["tea.pot.Pot.pour"], "Pours."),
        ("tea.pot.boil()", "tea.pot.boil", 2, ["tea.pot.boil"], "tea.pot.boil(water)"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            ".. program:: tea pot\n.. option:: -n, --dry-run=<x>\n\n   A.",
            [("cmdoption-tea-pot-n", ["-n", "--dry-run"])],
        ),
        (".. envvar:: TEA_HOME", [("envvar-TEA_HOME", ["TEA_HOME"])]),
        (".. confval:: steep_time\n   :type: int", [("confval-steep_time", ["steep_time"])]),
        (".. blend:: earl-grey\n\n   A project's own kind.", [("blend-earl-grey", ["earl-grey"])]),
        (".. c:function:: const char *tea_name(int (*f)(void))", [("c.tea_name", ["tea_name"])]),
        (".. c:type:: pot\n\n   .. c:member:: int size", [("c.pot", ["pot"]), ("c.pot.size", ["pot.size"])]),
        (
            ".. glossary::\n\n   loose leaf\n      A.\n\n   bag\n   sachet\n      B.",
            [("term-loose-leaf", ["loose leaf"]), ("term-bag", ["bag", "sachet"])],
        ),
        (".. setting:: LID\n\nLID\n---\n\nText", [("lid", ["LID"])]),
        (".. stat:: cups/full\n\n``cups/full``\n   How many.", [("std-stat-cups-full", ["cups/full"])]),
        (".. http:get:: /pots/(id)\n\n   A.", [("get--pots-(id)", ["/pots/(id)"])]),
        (".. autofunction:: tea.brew", [("tea.brew", ["tea.brew"])]),
        (
            "Flags\n=====\n\n-q, --quiet  Says less.\n\n``lid``\n   Closes.\n\n:func:`far`\n   Elsewhere.",
            [("flags", ["-q", "--quiet", "lid"])],
        ),
        ("Code\n====\n\n::\n\n   .. function:: example()\n\n   Not\n   ===", [("code", [])]),
    ],
)
def test_entries(text, expected):
    assert entries(text) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("``a*b``, **c**, *d*, `e` and f(*args, **kwargs)", "a*b, c, d, e and f(*args, **kwargs)"),
        (":func:`~tea.brew`, :ref:`the\nlid <lid>`, :pep:`8`", "brew, the lid, PEP 8"),
        ("`Tea <https://t.org>`_, Pot_, class_ [1]_\n\n.. _pot: https://p.org", "Tea, Pot, class_"),
        ("|name|\\ s\n\n.. |name| replace:: *Kettle*", "Kettles"),
        (".. note:: Mind\n   the steam.\n\n.. a comment\n\n.. index:: hidden", "Mind the steam."),
        (".. versionadded:: 2.0\n   Lids.", "Added in version 2.0: Lids."),
        (".. unheard-of:: Some words here\n   :option: x\n\n   And a body.", "Some words here And a body."),
        (":param int size: How\n   big.\n:returns: Tea.", "size (int): How big. Returns: Tea."),
        ("+---+----+\n| a | 茶 |\n+===+====+\n| b | c  |\n|   | d  |\n+---+----+", "a | 茶 b | c d"),
        ("==  ==\na   b\n==  ==\nc   long\n    on\n==  ==\n\nAfter", "a | b c | long on After"),
        ('.. list-table::\n\n   * - a\n     - b\n\n.. csv-table::\n\n   c, "d, e"', "a | b c | d, e"),
    ],
)
def test_prose_holds_no_markup(text, words):
    assert " ".join(read(text).sections[0].prose.split()) == words


def test_code_is_kept_apart():
    (section,) = read("Run::\n\n   tea\n\n>>> 1\n1\n\n.. code-block:: c\n   :linenos:\n\n   int x;").sections
    assert (section.prose, section.code) == ("Run:", "tea\n>>> 1\n1\nint x;")


def test_fields_above_the_title_describe_the_page():
    document = read(":orphan:\n:tags: a, b\n\nTea\n===\n\nThe first paragraph of all.")
    assert (document.tags, document.summary, len(document.sections)) == (
        ["a", "b"],
        "The first paragraph of all.",
        1,
    )


def test_a_text_file_is_restructuredtext_only_when_it_looks_it():
    assert read_document("a.txt", "Tea\n===\n\n.. note:: Hot.").markup == "rst"
    plain = read_document("a.txt", "Tea\n===\n\nUse *.py and `x`.\n\n\f\nMilk\n----\n")
    assert plain.markup == "plain"
    assert [(s.heading, s.level, s.row, s.prose) for s in plain.sections] == [
        ("Tea", 1, 0, "Use *.py and `x`."),
        ("Milk", 2, 6, ""),
    ]


def test_bare_backquotes_hold_code_unless_they_spell_a_reference():
    document = read("Use `Pot.pour <tea.Pot.pour>`, `~tea.Lid`, `cat <tea.txt>`, `Vec<T>` and `~/.tea`.")
    assert document.summary == "Use Pot.pour, Lid, cat <tea.txt>, Vec<T> and ~/.tea."
    assert [link.target for link in document.links] == ["ref:obj///tea.Pot.pour", "ref:obj///tea.Lid"]


def test_stubs_and_references_have_their_rows_and_scope():
    text = """.. module:: tea

::

   .. autoclass:: Example

.. autoclass:: Pot(size)
   :members:

   It can
   :meth:`pour`.

   .. automethod:: pour
"""
    page = read_document("a.rst", text)
    pot, pour = page.stubs
    assert (pot.row, pot.body, pot.name, pot.signature, pot.options) == (
        6,
        8,
        "Pot",
        "(size)",
        {"members": ""},
    )
    assert (pour.row, pour.indent, pour.module, pour.owner) == (12, "   ", "tea", "Pot")
    assert [(link.target, link.row) for link in page.links] == [("ref:meth/tea/Pot/pour", 10)]
    filled = rewrite(page, [Splice(12, 13, ["   .. method:: pour()", "", "      Pours."])])
    assert [stub.name for stub in filled.stubs] == ["Pot"]
    assert (filled.sections[-1].prose, filled.lines[12:15]) == ("Pours.", [13, 13, 13])
