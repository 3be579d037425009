import pytest

from sourcebook_indexer.formats.as_markdown import sections_as_markdown
from sourcebook_indexer.formats.readers import read_document

CASES = [
    ("md", "[a][b] and ![c][b]\n\n[b]: <x y.md>", "[a](x%20y.md) and ![c](x%20y.md)"),
    ("md", "1. a\n   - b\n2. c\n\n   d", "1. a\n   - b\n2. c\n\n   d"),
    (
        "md",
        '!!! danger "Hot"\n\n    Mind.\n\n    - a\n\nAfter',
        "> [!CAUTION]\n> **Hot**\n>\n> Mind.\n>\n> - a\n\nAfter",
    ),
    ("md", '=== "A"\n\n    ```sh\n    ls\n    ```', "**A**\n\n```sh\nls\n```"),
    ("md", "::: code-group\n```js{1} [a.js]\nx\n```\n:::", "**a.js**\n\n```js\nx\n```"),
    ("md", ":::tip\nUnclosed", "> [!TIP]\n> Unclosed"),
    ("md", "> [!warning]\n> Hot", "> [!WARNING]\n> Hot"),
    ("md", "````md\n```\n<b>\n```\n````", "````md\n```\n<b>\n```\n````"),
    (
        "md",
        '<p align="center"><img src="a.png" alt="A"> <b>b</b> <code>&lt;c></code></p>',
        "![A](a.png) **b** `<c>`",
    ),
    ("md", "<table><tr><th>a</th></tr><tr><td>`b`</td></tr></table>", "| a |\n| --- |\n| `b` |"),
    ("md", "{{< highlight go >}}\nx := 1\n{{< /highlight >}}", "```go\nx := 1\n```"),
    (
        "mdx",
        "<Step>\n    - a\n    - b\n\n    Run:\n    ```\n  ls\n    ```\n</Step>",
        "- a\n- b\n\nRun:\n\n```\nls\n```",
    ),
    ("mdx", "import A from 'a' // why\n\n{items.map(item => (\n  <A />\n))}\n\nText", "Text"),
    ("mdx", '<Tab title = "A">Text</Tab>', "**A**\n\nText"),
    ("md", '{{< tab name="A" codelang="sh" >}}\n# ls\n{{< /tab >}}', "**A**\n\n```sh\n# ls\n```"),
    ("md", "{% highlight c %}\nx;\n{% endhighlight %}", "```c\nx;\n```"),
    ("md", 'A {{< term text="pot" id="p" >}} if a<b and c>d', "A pot if a\\<b and c>d"),
    ("md", "$$\n# x\n$$", "```latex\n# x\n```"),
    ("rst", "``**kwargs``\n   More.", "- `**kwargs`\n\n  More."),
    ("rst", ".. autosummary::\n\n   ~tea.brew", "- [`brew`](ref:obj///tea.brew)"),
    ("md", "Use <name> here", "Use \\<name> here"),
    ("mdx", "<Warning>Hot.</Warning>\n\nAfter", "> [!WARNING]\n> Hot.\n\nAfter"),
    (
        "mdx",
        '<Tabs>\n  <Tab title="A">\n    Text\n\n    ```sh\n    ls\n    ```\n  </Tab>\n</Tabs>',
        "**A**\n\nText\n\n```sh\nls\n```",
    ),
    ("mdx", '<Card title="Lids" href="/lids" />', "**[Lids](/lids)**"),
    (
        "rst",
        "See :func:`a.b`, :doc:`c </d>`, `e`_ and F_.\n\n.. _e: https://e.org\n.. _f: e_",
        "See [`a.b`](ref:func///a.b), [c](/d), [e](https://e.org) and [F](https://e.org).",
    ),
    ("rst", "a <b> [c] 2*3 __d__", "a \\<b> \\[c\\] 2\\*3 \\_\\_d\\_\\_"),
    (
        "rst",
        ".. highlight:: c\n\n.. warning::\n\n   Run::\n\n      x;",
        "> [!WARNING]\n> Run:\n>\n> ```c\n> x;\n> ```",
    ),
    ("rst", "#. a\n#. b\n\n   * c", "1. a\n1. b\n   - c"),
    ("rst", ":param x: A.\n:raises E: B.", "- **x**: A.\n- **Raises E:** B."),
    (
        "rst",
        ".. list-table::\n   :header-rows: 1\n\n   * - a\n     - b\n   * - ``c|d``\n     -",
        "| a | b |\n| --- | --- |\n| `c\\|d` |  |",
    ),
    ("rst", ".. toctree::\n\n   intro\n   Cups <cups>", "- [intro](intro)\n- [Cups](cups)"),
    ("rst", "| one\n| two", "one\n\ntwo"),
    (
        "rst",
        ".. figure:: a.png\n   :alt: A\n\n   Text\n\n.. include:: b.rst",
        "![A](a.png)\n\nText\n\n*The site includes `b.rst` here.*",
    ),
    ("txt", "# not *a*\nheading\n\n  laid   out", "\\# not \\*a\\* heading\n\n```text\n  laid   out\n```"),
]


@pytest.mark.parametrize(("extension", "text", "markdown"), CASES)
def test_a_section_as_markdown(extension, text, markdown):
    assert sections_as_markdown(read_document(f"a.{extension}", text)) == [markdown]


@pytest.mark.parametrize(
    ("path", "text", "bodies"),
    [
        ("a.md", "---\na: b\n---\nTop\n# A\n[x]\n# B\n\n[x]: y.md", ["Top", "[x](y.md)", ""]),
        ("a.rst", "A\n===\n\n.. function:: f()\n   f(x)\n\n   Text", ["", "`f(x)`\n\nText"]),
        ("a.html", "<h1>A</h1>a<h2>B</h2>b", ["a", "b"]),
    ],
)
def test_each_section_gets_its_own_body(path, text, bodies):
    assert sections_as_markdown(read_document(path, text)) == bodies
