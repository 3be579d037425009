import pytest

from sourcebook_indexer.formats.readers import read_document

PAGE = """<!doctype html>
<html><head><title>Kettle | Tea Site</title><meta name="keywords" content="tea, water">
<script>if (a < b) document.write("<h1>No</h1>")</script></head>
<body><nav><a href="/">Home</a></nav><div class="sidebar">Elsewhere</div>
<main>
<section id="top"><h1>Kettle<a class="headerlink" href="#top">¶</a></h1>
<p>It boils <b>water</b> &amp; <a href="cups.html#size">more</a>, at 2 * 50 degrees.
<div class="admonition warning"><p class="admonition-title">Warning</p><p>Hot.</div>
<h2 id="use">Use</h2>
<pre><code class="language-sh">boil
  --fast</code><button>Copy</button></pre>
<ul><li>One<li>Two</ul>
<table><tr><th>Key<th>Use
<tr><td><code>ttl</code><td>a | b</table>
<dl><dt class="sig py" id="tea.boil">tea.boil(x)</dt>
<dd>Boils.</dd></dl>
</section></main><footer>Copyright</footer></body></html>
"""
MARKDOWN = """# Kettle

It boils **water** & [more](cups.html#size), at 2 \\* 50 degrees.

> [!WARNING]
> Hot.

## Use

```sh
boil
  --fast
```

- One
- Two

| Key | Use |
| --- | --- |
| `ttl` | a \\| b |

#### `tea.boil(x)`

Boils."""


def test_the_article_becomes_markdown_with_the_files_lines():
    document = read_document("a.html", PAGE)
    assert document.text == MARKDOWN
    assert (document.title, document.tags) == ("Kettle", ["tea", "water"])
    assert document.summary == "It boils water & more, at 2 * 50 degrees."
    assert [(s.anchor, document.line(s.row), s.defines) for s in document.sections] == [
        ("top", 6, []),
        ("use", 9, ["ttl"]),
        ("tea.boil", 15, ["tea.boil"]),
    ]
    lines = dict(zip(MARKDOWN.split("\n"), document.lines, strict=True))
    assert (lines["  --fast"], lines["| `ttl` | a \\| b |"], lines["Boils."]) == (11, 14, 16)


def test_a_minified_page_keeps_its_sections():
    document = read_document("a.html", PAGE.replace("\n", ""))
    assert [section.anchor for section in document.sections] == ["top", "use", "tea.boil"]
    assert set(document.lines) == {1}


@pytest.mark.parametrize(
    ("page", "title", "text"),
    [
        ("<title>Only</title>Bare <i>text", "Only", "Bare *text*"),
        ("<header><a href=/>Site</a></header><H1>A</H1><div id=footer>x</div>", "A", "# A"),
        ("<table><tr><td><h1>A</h1><p>Laid out</td></tr></table>", "A", "# A\n\nLaid out"),
        ("<h1>A</h1><p>Text</p><article>A card</article>", "A", "# A\n\nText\n\nA card"),
        ("<p># 1 &lt;script&gt;</p><img src='data:image/png;base64,AAAA'>", "a", "\\# 1 \\<script>"),
        ('<body><form><div class="wrap sidebar"><h1>A</h1><p>Text</div>', "A", "# A\n\nText"),
        (
            "<title>A</title><h1>A Manual</h1><p>Name<div id=content>B</div>",
            "A Manual",
            "# A Manual\n\nName\n\nB",
        ),
        ("<title>A | Site</title><h1>Site</h1><div id=content><h2>A</h2></div>", "A", "## A"),
        ("<title>All</title><p class=tagline>Fast.<h1>1</h1><h1>2</h1>", "All", "# 1\n\n# 2"),
        ("<script src='a.js'/><![odd]><p>A &amp; B &amp", "a", "A & B &"),
        ("<head><title>A</title><h1>A<h2>B</h2><p>Text", "A", "# A\n\n## B\n\nText"),
        ("A<script>never closed", "a", "A"),
        ("A<!-- never closed", "a", "A"),
        ("", "a", ""),
    ],
)
def test_odd_pages(page, title, text):
    document = read_document("a.html", page)
    assert (document.title, document.text) == (title, text)


def test_a_docbook_note_does_not_end_its_section():
    page = """<h2 id=a>Memory</h2><dl><dt id=b><code>lid_size</code> (<code>integer</code>)</dt><dd>
    <div class=note><h3 class=title>Note</h3><p>Hot.</div><p>After.</dl>"""
    sections = read_document("a.html", page).sections
    assert [(s.anchor, s.defines, s.prose) for s in sections] == [
        ("a", [], ""),
        ("b", ["lid_size"], "Hot.\nAfter."),
    ]


def test_lines_far_down_and_tags_over_several_lines():
    document = read_document("a.html", "<p>a" + "\n" * 70_000 + "<h2\nid=b\n>B</h2\n>\nWords")
    assert (document.sections[1].anchor, document.line(document.sections[1].row)) == ("b", 70_001)
    assert document.lines[-1] == 70_005


def test_a_site_banner_is_not_the_title_of_every_page():
    page = (
        '<title>Brewing — Tea docs</title><div id="hd"><h1>Tea docs</h1><a href="/">Home</a></div>'
        '<div id="bd"><div class="section"><h1>Brewing</h1><p>Steep it.</p></div></div>'
    )
    document = read_document("brewing.html", page)
    assert (document.title, document.summary) == ("Brewing", "Steep it.")


def test_an_anchor_at_the_end_of_an_unclosed_paragraph_names_the_next_heading():
    page = '<h1>Tea</h1><p>Boil <a name="water"></a>water.\n<a name="lid"></a>\n<h2>The cover</h2><p>Shut it.'
    sections = read_document("a.html", page).sections
    assert [(section.anchor, section.aliases) for section in sections] == [
        ("tea", ["water"]),
        ("lid", ["lid"]),
    ]
