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
        ("", "a", ""),
    ],
)
def test_odd_pages(page, title, text):
    document = read_document("a.html", page)
    assert (document.title, document.text) == (title, text)
