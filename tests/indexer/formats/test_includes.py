import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcebook_indexer.formats.include_syntax import find_directives, may_include, possible_directives
from sourcebook_indexer.formats.includes import MAX_PAGE_CHARACTERS
from sourcebook_indexer.formats.pages import read_page
from sourcebook_indexer.formats.site import Site

NUMBERS = "one\ntwo\nthree\nfour\n"
FILES = {
    "README.md": "---\ntitle: No\n---\n# Tea\n\n<!-- from -->\nHot.\n<!-- to -->\n\n```sh\n# pour\n```\n",
    "n.txt": NUMBERS,
    "docs/n.txt": "near\n",
    "docs/n.py": NUMBERS,
    "docs/pot.py": 'import a\n\n@cache\ndef fill(\n    a,\n):\n    """\nx\n    """\n'
    "\nclass Pot:\n    def fill(): ...\n",
    "docs/s.py": "a\n# --8<-- [start:b]\nb\n# --8<-- [end:b]\nc\n",
    "docs/m.rs": "a\n// ANCHOR: all\nb\n// ANCHOR: one\nc\n// ANCHOR_END: one\nd\n// ANCHOR_END: all\n",
    "docs/r.ts": "a\n  // #region b\n  b\n  // #endregion\nc\n",
    "docs/t.rb": "a\n# tag::b[]\nb\n# tag::c[]\nc\n# end::c[]\n# end::b[]\n# tag::d[]\nd\n# end::d[]\n",
    "docs/part.rst": "Before\n\n.. from\n\nPart\n\n.. to\n",
    "docs/part.adoc": "= Part\n\ninclude::deep/one.adoc[]\n",
    "docs/deep/one.adoc": "include::two.adoc[]\n",
    "docs/deep/two.adoc": "Two\n",
    "docs/_warn.mdx": "import Raw from '!!raw-loader!./n.txt';\n\n"
    ":::warning\nOld.\n:::\n\n<Block>{Raw}</Block>\n",
    "docs/modules/ROOT/partials/p.adoc": "Root's\n",
    "docs/modules/cli/examples/e.sh": "run\n",
    "docs/loop.md": 'Loop\n--8<-- "docs/loop.md"\n',
    "docs/twice.md": '--8<-- "docs/twice.md:3:4"\n\nSelf\n',
}
MKDOCS = Site(generator="mkdocs", root="docs/", include_folders=[""])
MDBOOK = Site(generator="mdbook", root="docs/")


def page(text, path="docs/a.md", site=Site(), files=FILES):  # noqa: B008
    files = files | {path: text}
    return read_page(path, text, site, lambda p: (p, files[p]) if p in files else None, MAX_PAGE_CHARACTERS)


CASES = [
    ("md", '--8<-- "n.txt:2:3"', "two\nthree"),
    ("md", '--8<-- "n.txt:-2"', "three\nfour"),
    ("md", '--8<-- "n.txt::1,4:4"', "one\nfour"),
    ("md", '--8<-- "docs/s.py:b"', "b"),
    (
        "md",
        '!!! note\n    ```\n    --8<-- "docs/s.py"\n    ```',
        "!!! note\n    ```\n    a\n    b\n    c\n    ```",
    ),
    ("md", "--8<--\ndocs/n.txt\n; n.txt\ndocs/s.py:b\n--8<--", "near\nb"),
    ("md", '{* ../n.txt ln[1:2,4] hl[1] title["a.txt"] *}', '```text title="a.txt"\none\ntwo\nfour\n```'),
    ("md", "```\n{!> docs/n.py [ln:2-3] !}\n```", "```\ntwo\nthree\n```"),
    ("md", '{%\n  include-markdown "../README.md"\n  start="<!-- from -->"\n  end="<!-- to -->"\n%}', "Hot."),
    ("md", "```\n{{#rustdoc_include m.rs:all}}\n```", "```\nb\nc\nd\n```"),
    ("md", "{{#include n.py:2}}\n{{#include n.py::1}}\n{{#include n.py:4:}}", "two\none\nfour"),
    ("md", "{{#playground m.rs:one editable}}", "```rust\nc\n```"),
    ("md", "<<< @/docs/r.ts#b{1 js} [Title]", '```js title="Title"\nb\n```'),
    ("md", "<!--@include: ./n.py{3,}-->", "three\nfour"),
    ("md", "```{include} ../README.md\n:heading-offset: 1\n:end-before: <!-- from\n```", "## Tea"),
    ("md", "```{include} ../README.md\n---\nstart-after: 'from -->'\nend-before: <!-- to\n---\n```", "Hot."),
    ("md", ":::{literalinclude} n.py\n:lines: 1\n:::", "```python\none\n```"),
    (
        "md",
        "```{eval-rst}\n.. literalinclude:: n.txt\n```",
        "```{eval-rst}\n.. code-block:: text\n\n   near\n```",
    ),
    (
        "rst",
        ".. literalinclude:: /n.txt\n   :lines: 1, 3-",
        ".. code-block:: text\n\n   one\n   three\n   four",
    ),
    (
        "rst",
        ".. literalinclude:: n.py\n   :start-at: two\n   :end-before: four",
        ".. code-block:: python\n\n   two\n   three",
    ),
    (
        "rst",
        ".. literalinclude:: pot.py\n   :pyobject: Pot.fill\n   :dedent:",
        ".. code-block:: python\n\n   def fill(): ...",
    ),
    (
        "rst",
        ".. literalinclude:: pot.py\n   :pyobject: fill",
        '.. code-block:: python\n\n   @cache\n   def fill(\n       a,\n   ):\n       """\n   x\n       """',
    ),
    ("rst", ".. include:: part.rst\n   :start-after: from\n   :end-before: .. to", "Part"),
    ("rst", ".. include:: n.py\n   :start-line: 1\n   :end-line: -1", "two\nthree"),
    ("adoc", "include::part.adoc[leveloffset=+1]", "== Part\n\nTwo"),
    (
        "adoc",
        ":dir: ..\n----\ninclude::{dir}/n.txt[lines=1;3..-1]\n----",
        ":dir: ..\n----\none\nthree\nfour\n----",
    ),
    ("adoc", "include::t.rb[tags=b;!c]", "b"),
    ("adoc", "include::t.rb[tags=*]", "b\nc\nd"),
    ("adoc", "include::t.rb[tag=!b]", "a\nd"),
    (
        "mdx",
        "import t from './n.txt?raw'\n\n<Code code={t} lang=\"sh\" />",
        "import t from './n.txt?raw'\n\n```sh\nnear\n```",
    ),
]


@pytest.mark.parametrize(("extension", "text", "expanded"), CASES)
def test_each_generators_include(extension, text, expanded):
    document = page(text, f"docs/a.{extension}")
    assert (document.text.strip("\n"), document.unexpanded) == (expanded, [])
    for row, written in enumerate(document.text.split("\n")):
        path, line = document.origin(row) or (None, 0)
        assert not path or written.strip("#= ") in FILES[path].split("\n")[line - 1]
    # The quick looks by which a build picks its files must miss nothing.
    markup = "markdown" if extension == "md" else document.markup
    assert may_include(text.encode())
    assert len(possible_directives(markup, text)) >= len(find_directives(markup, text))


def test_a_partial_and_what_it_includes_keep_their_own_lines():
    document = page('import Warn from "/docs/_warn.mdx"\n\n# A\n\n<Warn/>\n\nEnd', "docs/a.mdx")
    assert (document.sections[0].prose, document.sections[0].code) == ("Old.\nEnd", "near")
    rows = document.text.split("\n")
    assert [
        (document.line(row), document.origin(row)) for row in map(rows.index, ("Old.", "near", "End"))
    ] == [
        (5, ("docs/_warn.mdx", 4)),
        (5, ("docs/n.txt", 1)),
        (7, None),
    ]


def test_markdown_in_a_restructuredtext_page():
    document = page(".. include:: ../README.md\n   :parser: myst_parser.sphinx_\n", "docs/a.rst")
    assert (document.title, document.sections[0].code) == ("Tea", "# pour")


def test_antoras_resources():
    text = "include::ROOT:partial$p.adoc[]\ninclude::example$e.sh[]\ninclude::other::partial$p.adoc[]"
    document = page(text, "docs/modules/cli/pages/a.adoc")
    assert (document.text, document.unexpanded) == ("Root's\nrun\ninclude::other::partial$p.adoc[]", [])


def test_an_include_within_a_line():
    assert page("It is {{#include n.txt}}.", site=MDBOOK).text == "It is near."


@pytest.mark.parametrize(
    ("path", "text", "site"),
    [
        ("a.rst", "::\n\n   .. include:: n.txt", Site()),
        ("a.md", "````md\n```{include} n.txt\n```\n<<< ./n.txt\n````", Site()),
        ("a.mdx", "```\nimport W from './_warn.mdx'\n\n<W />\n```", Site()),
        ("a.md", "```\n{{#include gone.rs}}\n```\n\n`{{#include n.txt}}`", Site()),
        ("a.md", "\\{{#include n.txt}}", MDBOOK),
        ("a.md", '```\n--8<-- "n.txt"\n```', MDBOOK),
        ("a.md", ';--8<-- "n.txt"\n\n--8<-- "https://tea.example/a.md"', MKDOCS),
        ("a.adoc", "\\include::n.txt[]\n////\ninclude::n.txt[]\n////\ninclude::gone[opts=optional]", Site()),
    ],
)
def test_an_example_of_an_include_stays_and_is_no_fault(path, text, site):
    document = page(text, f"docs/{path}", site)
    assert (document.text, document.lines, document.unexpanded) == (text, [], [])


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('\n--8<-- "gone.md"', "docs/a.md:2: gone.md is not in the project"),
        ('--8<-- "docs/s.py:z"', "docs/a.md:1: docs/s.py has no region 'z'"),
        ('--8<-- "n.txt:9"', "docs/a.md:1: n.txt has no lines 9-"),
        ('--8<-- "docs/loop.md"', "docs/loop.md:2: docs/loop.md includes itself"),
        ("```{literalinclude} pot.py\n:pyobject: Cup\n```", "docs/a.md:1: pot.py does not define Cup"),
    ],
)
def test_a_fault_has_its_line(text, fault):
    assert list(map(str, page(text, site=MKDOCS).unexpanded)) == [fault]


def test_a_page_may_include_a_part_of_itself():
    assert page(FILES["docs/twice.md"], "docs/twice.md", MKDOCS).text == "Self\n\nSelf\n"


@pytest.mark.parametrize("leaf", ["", "tea " * 10_000])
def test_includes_that_multiply_are_bounded(leaf):
    files = {f"{n}.md": f'--8<-- "{n + 1}.md"\n' * 20 for n in range(8)} | {"8.md": leaf}
    document = page('--8<-- "0.md"', site=MKDOCS, files=files)
    assert len(document.text) <= MAX_PAGE_CHARACTERS
    assert "limit" in document.unexpanded[0].reason


@pytest.mark.parametrize(
    ("path", "text", "filled"),
    [
        ("a.md", "# {{ product }}, {{other}}", "# Pot, {{other}}"),
        ("a.md", "`{{ product }}`\n\n```\n{{ product }}\n```", None),
        ("a.md", "{% raw %}\n{{ product }}\n{% endraw %}", None),
        ("a.rst", "|product| a|product|\n\n::\n\n  |product|", "Pot a|product|\n\n::\n\n  |product|"),
        ("a.adoc", "[subs=attributes+]\n----\n{product}\n----", "[subs=attributes+]\n----\nPot\n----"),
        ("a.adoc", "= A\n:product: Cup\n\n{product}", None),
    ],
)
def test_variables(path, text, filled):
    assert page(text, path, Site(variables={"product": "Pot"})).text == (filled or text)


def test_marks_for_the_highlighter_are_not_code():
    code = "import a\n// ---cut---\nold() // [!code --]\nnew() // [!code ++]\n// highlight-next-line\nend()"
    document = page(f"Write `// [!code ++]`.\n\n```ts twoslash\n{code}\n```")
    assert document.sections[0].code == "- old()\n+ new()\nend()"
    assert (document.sections[0].prose, document.lines) == ("Write // [!code ++].", [1, 2, 3, 6, 7, 9, 10])


PIECES = [
    *(text for _, text, _ in CASES),
    *"\n\n\n> -`",
    "\n\n",
    "    ",
    "```\n",
    "{{ a }}",
    "// ---cut---\n",
    "|a|",
]


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.sampled_from(["md", "mdx", "rst", "adoc"])
)
def test_any_mixture_keeps_true_lines(text, extension):
    document = page(text, f"docs/a.{extension}", Site(generator="mdbook", variables={"a": "b"}))
    lines = [document.line(row) for row in range(document.text.count("\n") + 1)]
    assert lines == sorted(lines)
    assert 1 <= lines[0] <= lines[-1] <= text.count("\n") + 1


@pytest.mark.parametrize(
    "unit",
    ["{* a ", "{!", "{% include a ", "{{#include a ", "--8<--\n", "-", "<!--@include: ", "import a from '"],
)
def test_repeated_openers_take_linear_time(unit):
    assert "w1" in page(f'{unit * (100_000 // len(unit))}\n\n--8<-- "n.txt"\n\nw1').text


@pytest.mark.parametrize(("variables", "title"), [({"release": "1.2"}, "Maße 1.2 docs"), ({}, "Maße docs")])
def test_sphinx_makes_an_anchor_before_it_fills_variables(variables, title):
    document = page("Maße |release| docs\n====", "a.rst", Site(variables=variables))
    assert (document.title, document.sections[0].anchor) == (title, "masze-release-docs")
