import pytest

from sourcebook_indexer.base.text import decode
from sourcebook_indexer.formats.anchors import guess_site
from sourcebook_indexer.formats.extensions import strip_extension
from sourcebook_indexer.formats.readers import read_document


def read(text, path="page.md", site=""):
    return read_document(path, text, site)


def prose(text, path="page.md"):
    return " ".join(" ".join(section.prose for section in read(text, path).sections).split())


def outline(document):
    return [(section.heading, section.anchor, document.line(section.row)) for section in document.sections]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_a_file_reads_the_same_however_it_was_saved(encoding):
    text = "---\ntitle: Kettle\n---\n\n## Thé\n\nPour.\n"
    saved = read(decode(text.replace("\n", "\r\n").encode(encoding)))
    assert saved == read(text)
    assert (saved.title, outline(saved)) == ("Kettle", [("Thé", "thé", 5)])


@pytest.mark.parametrize(
    ("front_matter", "title", "tags"),
    [
        ("---\nreviewed: 2025-03-09\ntitle: 404\ntags: tea, milk\n---", "404", ["tea", "milk"]),
        ("---\ntitle: 1.10\ntags:\n  - no\n  - 2.0\n---", "1.10", ["no", "2.0"]),
        ("---\ntitle: Tea: a history\n---", "Tea: a history", []),
        ("---\nreviewed: 2025-13-45\ntitle: >\n  Two\n  lines\n---", "Two lines", []),
        ("---\nseo:\n  title: Inner\ntitle: Outer\n...", "Outer", []),
        ("---\nname: &name Kettle\ntitle: *name\n---", "Kettle", []),
        ("---\ntitle: !!python/name:os.getcwd Tagged\n---", "Tagged", []),
        ("---\ntitle:\n---", "Body", []),
        ("---\ntitle: {a: b}\n---", "Body", []),
        ("---\n---", "Body", []),
        ("\n--- \nTitle: Late\n--- ", "Late", []),
        ('+++\ntitle = "Hugo"\ndate = 2025-03-09\ntags = ["a", "b"]\n+++', "Hugo", ["a", "b"]),
        ("+++\ntitle = 1.10\n+++", "1.10", []),
        ("+++\ntitle = Unquoted\n+++", "Unquoted", []),
    ],
)
def test_front_matter(front_matter, title, tags):
    document = read(f"{front_matter}\n# Body\n")
    assert (document.title, document.tags) == (title, tags)
    assert outline(document) == [("Body", "body", front_matter.count("\n") + 2)]


def test_front_matter_gives_summary_category_and_slug():
    document = read("---\ndescription: Boils `water`.\ncategory: guides\nslug: /boil\n---\nOther words.")
    assert (document.summary, document.category, document.slug) == ("Boils water.", "guides", "/boil")


def test_aliases_in_front_matter_are_not_expanded():
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 30)]
    document = read("\n".join(["---", "k0: &k0 [x]", *levels, "tags: *k29", "title: Safe", "---"]))
    assert (document.title, document.tags) == ("Safe", [])


@pytest.mark.parametrize("text", ["---\n**Tea Club**\n---\nsamovar", "---\ntitle: never closed\n\nsamovar"])
def test_what_only_looks_like_front_matter_is_text(text):
    assert "samovar" in prose(text)
    assert read(text).sections[0].row <= 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Setup\n~~~sh\n# warm up\n~~~", [("Setup", "setup", 1)]),
        ("- milk\n- sugar\n---\nrest", [("", "", 1)]),
        ("Above\n\nTitle\n=====", [("", "", 1), ("Title", "title", 3)]),
        (
            "## Usage\n## Usage\n## Usage 1",
            [("Usage", "usage", 1), ("Usage", "usage-1", 2), ("Usage 1", "usage-1-1", 3)],
        ),
        (
            "# A {#own-id}\n# B { #b2 .wide }\n# C {/* #c2 */}",
            [("A", "own-id", 1), ("B", "b2", 2), ("C", "c2", 3)],
        ),
        (
            "# The `--dry-run` [flag](x.md) & *more*",
            [("The --dry-run flag & more", "the---dry-run-flag--more", 1)],
        ),
        ("# a\rb\n\f\n\u2028\n# 配置", [("a b", "a-b", 1), ("配置", "配置", 4)]),
        ('<h1 align="center">\n  Kettle\n</h1>\n\n<!--\n# Hidden\n-->', [("Kettle", "kettle", 1)]),
        (
            "# A\n\n!!! note\n\n    ```\n    # code\n    ```\n\n    ## Inside",
            [("A", "a", 1), ("Inside", "inside", 9)],
        ),
        ("# A\rtext\r# B", [("A", "a", 1), ("B", "b", 1)]),
        ("    # indented code", [("", "", 1)]),
    ],
)
def test_sections(text, expected):
    assert outline(read(text)) == expected


@pytest.mark.parametrize(
    ("site", "anchors"),
    [
        ("", ["serverhost", "2-café--tea", "serverhost-1"]),
        ("mkdocs", ["serverhost", "2-cafe-tea", "serverhost_1"]),
        ("vitepress", ["server-host", "_2-cafe-tea", "server-host-1"]),
    ],
)
def test_anchors_are_those_of_the_site(site, anchors):
    document = read("# server.host\n# 2 Café & tea\n# server.host", site=site)
    assert [section.anchor for section in document.sections] == anchors


@pytest.mark.parametrize(
    ("site", "text", "anchors"),
    [
        ("", "# Tea ![badge](a.svg)\n# x² a  b&nbsp;c\n# 茶", ["tea-", "x-a--bc", "茶"]),
        ("mkdocs", "# Tea ![badge](a.svg)\n# 茶\n# Чай", ["tea", "_1", "_2"]),
        ("vitepress", "# Tea <Badge text='new' />\n# 茶", ["tea", "茶"]),
    ],
)
def test_anchors_of_headings_with_badges_and_other_scripts(site, text, anchors):
    assert [section.anchor for section in read(text, site=site).sections] == anchors


def test_a_site_is_known_by_its_syntax():
    assert guess_site(["plain", "a\n!!! note\n", 'a\n=== "Tab"', "a\n::: tip"]) == "mkdocs"
    assert guess_site(["a\n::: code-group"]) == "vitepress"
    assert guess_site(["a\n:::tip"]) == ""


def test_mdx_imports_and_tags_are_not_words_but_examples_of_them_are():
    text = """---
title: Tea
---
import Tile from '@site/tile'
import {
  Saucer,
} from './saucer'
export const meta = {
  hidden: true,

  secret: 1,
}

<Tile
  title="Oolong" sizes={[{a: 1}]} onClick={() => pour('>')}
>body of the tile, {/* unseen */}which is long</Tile>

## Steep

```js
import Cup from 'cup'
```
"""
    document = read(text, "page.mdx")
    assert document.summary == "body of the tile, which is long"
    assert prose(text, "page.mdx") == "Oolong body of the tile, which is long"
    assert outline(document)[1] == ("Steep", "steep", 18)
    assert document.sections[1].code == "import Cup from 'cup'"
    assert document.text == text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("**Bold**, *one*, _two_, ~~three~~ and `a*b*c`", "Bold, one, two, three and a*b*c"),
        (
            "max_steep_time, __init__, 2 * 3, *.py and **/*.md",
            "max_steep_time, __init__, 2 * 3, *.py and **/*.md",
        ),
        ("[![build](b.svg)](https://ci) [a](<b c.md> 't') [d][e] [f]\n\n[e]: x.md", "a d [f]"),
        ("List<T>, <name> and <kbd>Ctrl</kbd><br>&lt;b&gt; \\*", "List<T>, <name> and Ctrl <b> *"),
        ('!!! warning "Hot"\n    Mind the steam.', "Hot Mind the steam."),
        ('=== "Linux"\n\n    Use apt.\n\n=== "macOS"\n\n    Use brew.', "Linux Use apt. macOS Use brew."),
        ('[Go](a.md){ .md-button } :material-check:{ .big }\n--8<-- "x.md"', "Go"),
        (":::tip[Quick]\nUse a lid.\n:::\n::: details More\nText\n:::", "Quick Use a lid. More Text"),
        ("{{< note >}}\nWarm it.\n{{< /note >}}\nSee {{% param x %}}this.", "Warm it. See this."),
        ("<script setup>\nimport a from 'a'\n\nlet b\n</script>\n\nShown", "Shown"),
        ("<details>\n<summary>More</summary>\n\n    Inside\n\n</details>", "More Inside"),
        ("> [!NOTE]\n> Careful", "Careful"),
        ("Tea[^1]\n\n[^1]: Leaves", "Tea [1] Leaves"),
        ("| a | b |\n|---|---|\n| `c\\|d` | e |", "a | b c|d | e"),
        ("import duties are high", "import duties are high"),
        ("```{note}\nSee {ref}`lids <lid>`.\n```", "See lids."),
    ],
)
def test_prose_holds_no_markup(text, words):
    assert prose(text) == words


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("## `timeout`", ["timeout"]),
        ("## server.host", ["server.host"]),
        ("## `brew(leaves, minutes=3)`", ["brew"]),
        ("## -n, --dry-run <when>", ["-n", "--dry-run"]),
        ("## maxSteepTime", ["maxSteepTime"]),
        ("## Usage", []),
        ("## TeaPot", ["TeaPot"]),
        ("## Trade-offs (advanced)", []),
        ("## Using `timeout`", []),
        ("| Key | Use |\n|-|-|\n| `ttl` | x |\n| Speed | y |\n| [`far`](far.md) | z |", ["ttl"]),
        ("`retries`\n:   How often.", ["retries"]),
        ("- `lid`: closes it\n- `true`: a value\n- `cup` is mentioned", ["lid"]),
        ('<ParamField path="size" type="int">\nHow big.\n</ParamField>', ["size"]),
    ],
)
def test_defines(text, names):
    assert read(text).sections[0].defines == names


def test_links_within_the_project_are_kept():
    text = '[a](b.md#c) [d](https://e.org) [f][g] [h]({{< ref "i.md" >}}) <a href="/j">k</a>\n\n[g]: ../g.md'
    assert [(link.text, link.target) for link in read(text).links] == [
        ("a", "b.md#c"),
        ("f", "../g.md"),
        ("h", "i.md"),
        ("k", "/j"),
    ]


def test_labels_above_a_heading_lead_to_it():
    document = read('# A\n\nText\n\n(myst)=\n<a name="old"></a>\n\n## B')
    assert [section.aliases for section in document.sections] == [[], ["myst", "old"]]


def test_restructuredtext_within_myst():
    document = read("# API\n\n```{eval-rst}\n.. py:function:: tea.brew(x)\n\n   Uses ``x``.\n```")
    assert outline(document)[1] == ("tea.brew(x)", "tea.brew", 4)
    assert document.sections[1].prose == "Uses x."


def test_the_summary_is_the_first_real_paragraph_cut_short():
    text = (
        "# T\n\n[![ci](a.svg)](b)\n\n!!! note\n    An aside that comes first.\n\n"
        + "Boils the water well. " * 30
    )
    assert read(text).summary == ("Boils the water well. " * 9).strip()


@pytest.mark.parametrize(("path", "title"), [("docs/a b.md", "a b"), ("kettle/index.md", "kettle")])
def test_the_title_falls_back_to_the_files_name(path, title):
    assert read("Only text.", path).title == title


@pytest.mark.parametrize(
    ("path", "bare"),
    [("a/b.rst.txt", "a/b"), ("v1.2.MD", "v1.2"), ("a.b/README", "a.b/README"), (".md", ".md")],
)
def test_strip_extension(path, bare):
    assert strip_extension(path) == bare


def test_myst_directives_and_roles_leave_no_markup():
    document = read(
        "See {any}`brew`, then {kbd}`Esc`.\n\n"
        "```{toctree}\n:maxdepth: 2\n:caption: Basics\n\ncups\n```\n"
        "```{include} ../README.md\n:start-after: intro\n```\n"
        "```{versionadded} 2.1\nA *lid*.\n```\n"
        "```{figure} pot.png\n:align: center\n\nA pot.\n```\n"
        "````{py:function} brew(x)\nBrews.\n```python\nbrew(1)\n```\n````\n"
        "```{r}\nplot(x)\n```\n"
    )
    (section,) = document.sections
    assert section.prose.split("\n") == [
        *["See brew, then Esc.", "Basics", "cups", "Added in version 2.1", "A lid.", "A pot."],
        *["brew(x)", "Brews."],
    ]
    assert (section.code, section.defines) == ("brew(1)\nplot(x)", ["brew"])
    assert [link.target for link in document.links] == ["ref:any///brew", "cups"]


@pytest.mark.parametrize(("url", "slug"), [("old/tea", "/old/tea"), ("https://tea.example/", "brew")])
def test_a_url_within_the_site_outranks_the_slug(url, slug):
    assert read(f"---\nslug: brew\nurl: {url}\n---\nTea.\n").slug == slug


def test_stubs_are_found_outside_examples_only():
    text = "# A\n\n~~~\n::: pkg.brew\n~~~\n\n::: pkg.pour\n    options:\n\n      members: false\n"
    text += "\n### ::: pkg.cup\n"
    pour, cup = read(text).stubs
    assert (pour.row, pour.end, pour.name, pour.level) == (6, 10, "pkg.pour", 2)
    assert pour.options[""].split() == ["options:", "members:", "false"]
    assert (cup.name, cup.level) == ("pkg.cup", 3)
