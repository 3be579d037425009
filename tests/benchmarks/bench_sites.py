"""Our addresses, anchors and cross-references beside those of sites that their generators really built.

Each site is a real manual's pages and one page of awkward headings, under a configuration of ours. The
generators are taken from PATH; the two from npm need their `node_modules` in a folder above the work folder.
The corpus `python-html` is the Python documentation as published, with its `_sources`.
"""

import html
import os
import posixpath
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote

from tests.benchmarks.bench_manuals import read_manual
from tests.benchmarks.harness import WORK, Row, Skipped, program
from tests.support import write_tree

URL = "https://tea.example/"
HEADINGS = [
    *("server.host", "`my_option`", "my_option again", "What's new?", "A & B", "C++ / C#", "1. First step"),
    *(
        "Größe & Maße",
        "日本語の見出し",
        "`--dry-run`, `-n`",
        "[A link](https://tea.example) here",
        "**Bold** _and_ not",
    ),
    *("Usage", "Usage", "Usage 1", "Hot 🔥 tea", "`Vec<T>` -- a list", "a  b - c", "v1.2.3 (2020-01-02)"),
]
AWKWARD = "# Awkward\n\n" + "".join(f"## {heading}\n\nText.\n\n" for heading in HEADINGS)
_PICTURE = re.compile(r"!\[[^\]]*\]\([^)]*\)|<(?:img|source|use) [^>]*>")
# What needs the project's own components, data or packages.
_NEEDS_MORE = re.compile(r"^import .* from .(?:@site|!!)|^<script setup|\.\. auto|^ *<<< ", re.M)


def _pages(corpora, name, folder, into="docs/", only=""):
    tree = corpora.tree(name) / folder
    paths = (path for path in sorted(tree.rglob("*")) if path.suffix in (".md", ".mdx", ".rst"))
    texts = {path.relative_to(tree).as_posix(): path.read_text() for path in paths}
    kept = (path for path, text in texts.items() if re.match(only, path) and not _NEEDS_MORE.search(text))
    return {into + path: _PICTURE.sub("", texts[path]) for path in kept} | {f"{into}awkward.md": AWKWARD}


def _mkdocs(corpora):
    extensions = (
        "[admonition, attr_list, md_in_html, pymdownx.superfences, pymdownx.tabbed, pymdownx.details]"
    )
    configuration = {"mkdocs.yml": f"site_name: T\nsite_url: {URL}\nmarkdown_extensions: {extensions}"}
    return _pages(corpora, "uv", "docs") | configuration, ["mkdocs", "build", "-q"], "site"


def _sphinx(corpora):
    files = _pages(corpora, "scrapy", "docs", only="(?!news)")
    files |= _pages(corpora, "uv", "docs", "docs/uv/", only="concepts|guides")
    files["docs/conf.py"] = f"extensions = ['myst_parser']\nhtml_baseurl = '{URL}'"
    return files, ["sphinx-build", "-Q", "docs", "_build"], "_build"


def _docusaurus(corpora):
    files = _pages(corpora, "helm", "docs", only="(?!helm/|changelog)")
    files["docs/02-guides/01-GlobalAPI.md"] = "---\nid: api\n---\n# API\n"
    files["docs/02-guides/moved.md"] = "---\nslug: /elsewhere\n---\n# Moved\n\n## Own {#own-id}\n"
    files["package.json"] = "{}"
    files["docusaurus.config.js"] = f"""module.exports = {{
        title: 'T', url: '{URL}', baseUrl: '/', onBrokenLinks: 'ignore', onBrokenAnchors: 'ignore',
        markdown: {{format: 'detect', hooks: {{onBrokenMarkdownLinks: 'ignore'}}}},
        presets: [['classic', {{docs: {{}}, blog: false}}]]}}"""
    return files, ["docusaurus", "build", "--no-minify"], "build"


def _vitepress(corpora):
    files = _pages(corpora, "vite", "docs", only="guide|config|changes")
    files["docs/.vitepress/config.mjs"] = (
        f"export default {{ignoreDeadLinks: true, sitemap: {{hostname: '{URL}'}}}}"
    )
    return files, ["vitepress", "build", "docs"], "docs/.vitepress/dist"


def _mdbook(corpora):
    files = _pages(corpora, "book", "src", "src/")
    files["src/SUMMARY.md"] += "\n- [Awkward](awkward.md)\n"
    return files | {"book.toml": "[output.html]\ncname = 'tea.example'"}, ["mdbook", "build"], "book"


SITES = {
    "MkDocs": _mkdocs,
    "Sphinx with MyST": _sphinx,
    "Docusaurus": _docusaurus,
    "VitePress": _vitepress,
    "mdBook": _mdbook,
}


def run(corpora):
    for name, site in SITES.items():
        try:
            yield from _compare(name, *site(corpora))
        except Skipped as reason:
            print(f"{name}: skipped, {reason}", file=sys.stderr)
    yield _cross_references(corpora.tree("python-html"))


def _compare(name, files, command, output):
    root = WORK / "sites" / name.split()[0]
    is_built = all(
        (root / path).is_file() and (root / path).read_text() == text for path, text in files.items()
    )
    if not (is_built and (root / output).is_dir()):
        shutil.rmtree(root, ignore_errors=True)
        write_tree(root, files | {".gitignore": f"/{output}\n"})
        quiet = os.environ | {"NO_UPDATE_NOTIFIER": "1"}
        subprocess.run(
            [program(command[0]), *command[1:]], cwd=root, env=quiet, check=True, stdout=sys.stderr
        )
    project, _, pages = read_manual(root)
    addresses, anchors = [], []
    for page in pages:
        address = unquote(project.links.document(page.path, page.id, page.slug, "", 0).removeprefix(URL))
        served = (root / output / each for each in (address, f"{address}/index.html".lstrip("/")))
        file = next((each for each in served if each.is_file()), None)
        addresses.append((address, file is not None))
        ids = set(map(html.unescape, re.findall(r' (?:id|name)="([^"]*)"', file.read_text()))) if file else ()
        for section in page.sections:
            link = project.links.document(page.path, page.id, page.slug, section.anchor, 0, section.level)
            if anchor := unquote(link.partition("#")[2]):
                anchors.append((f"{address}#{anchor} ({section.heading})", anchor in ids))
    yield _row(f"Addresses that exist, {name}", addresses)
    yield _row(f"Anchors that exist, {name}", anchors)


def _cross_references(site):
    """Right if the published page also links to that page, at an anchor of that very section."""
    pages = {page.id: page for page in read_manual(site / "_sources")[2]}
    checked = []
    for id, page in pages.items():
        published = set()
        for href in re.findall(r'class="reference internal" href="([^"]*)"', _text(site / f"{id}.html")):
            address, _, anchor = html.unescape(href).partition("#")
            other = posixpath.normpath(posixpath.join(posixpath.dirname(id), address)).removesuffix(".html")
            published.add((other if address else id, anchor))
        for link in page.links if published else ():
            if link.id and link.target.startswith("ref:"):
                section = next(each for each in pages[link.id].sections if each.anchor == link.anchor)
                places = {(link.id, anchor) for anchor in (section.anchor, *section.aliases)}
                checked.append((f"{id}: {link.target}", not places.isdisjoint(published)))
    return _row("Cross-references that lead where the Python docs' do", checked)


def _text(path):
    return path.read_text() if path.is_file() else ""


def _row(work, checked):
    for what in (what for what, is_right in checked if not is_right):
        print(f"wrong in {work}: {what}", file=sys.stderr)
    return Row(work, sum(is_right for _, is_right in checked), "all of ours", len(checked), "", True)
