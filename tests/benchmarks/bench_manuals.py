"""Real manuals beside their own sources: how many includes are written out, and the order of the pages.

The corpora are checkouts of fastapi/fastapi, rust-lang/book, helm/helm-www, scrapy/scrapy,
withastro/starlight and asciidoctor/asciidoctor. Each navigation is read here by a few lines that know only
that one site, and share no code with the indexer.
"""

import re
import sys
from math import inf

from sourcebook_indexer.base.progress import silent
from sourcebook_indexer.builder.documents import gather_documents
from sourcebook_indexer.builder.recipe import recipe_of
from sourcebook_indexer.project.stored_text import read_file
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.snapshot.writer import write_snapshot
from sourcebook_indexer.sources.folder import describe_folder
from sourcebook_indexer.store.parts import open_unsealed
from tests.benchmarks.harness import WORK, Row


def _fastapi(tree):
    nav = (tree / "docs/en/mkdocs.yml").read_text().partition("\nnav:")[2]
    return [tree / "docs/en/docs" / name for name in re.findall(r"\S+\.md$", nav, re.M)]


def _book(tree):
    return [
        tree / "src" / name for name in re.findall(r"\((\S+\.md)\)", (tree / "src/SUMMARY.md").read_text())
    ]


def _scrapy(tree):
    bodies = re.findall(
        r"\.\. toctree::\n(?:   :.*\n)*\n((?:   .+\n)+)", (tree / "docs/index.rst").read_text()
    )
    return [tree / f"docs/{name}.rst" for body in bodies for name in body.split()]


def _asciidoctor(tree):
    pages = []
    for name in re.findall(r"(?m)^- (modules/.*)", (tree / "docs/antora.yml").read_text()):
        nav = tree / "docs" / name
        for module, page in re.findall(r"(?m)^\*+ xref:(?:([\w-]+):)?([\w/-]+\.adoc)\[", nav.read_text()):
            pages.append(nav.parent.parent / (module or nav.parent.name) / "pages" / page)
    return pages


def _by_position(folder, key):
    def position(path):
        page = next(path.glob("index.md*"), None) if path.is_dir() else path
        found = page and re.search(rf"(?m)^ *{key}: (\d+)", page.read_text().partition("\n---")[0])
        return int(found[1]) if found else inf

    entries = [each for each in folder.iterdir() if each.is_dir() or each.suffix in (".md", ".mdx")]
    for each in sorted(entries, key=lambda each: (each.stem != "index", position(each), each.name)):
        if not each.name.startswith("_"):
            yield from _by_position(each, key) if each.is_dir() else [each]


def _starlight(tree):
    docs = tree / "docs/src/content/docs"
    sidebar = (tree / "docs/astro.config.mjs").read_text().partition("sidebar:")[2]
    for page, folder in re.findall(r"(?m)(?:^\s*|slug: )'([a-z-]+)',$|directory: '(\w+)'", sidebar):
        yield from _by_position(docs / folder, "order") if folder else docs.glob(f"{page}.md*")


SITES = {
    "fastapi": (_fastapi, r"\{\* \S+.*\*\}|\{!.+!\}"),
    "book": (_book, r"\{\{#(?:rustdoc_)?include [^\[]"),
    "helm-www": (
        lambda tree: _by_position(tree / "docs", "sidebar_position"),
        r"<(?:Helm4|Install|List|Main|Pull|Uninstall|Upgrade) ?/>|\{\w+ExampleGo\}",
    ),
    "scrapy": (_scrapy, r"\.\. (?:literal)?include::"),
    "starlight": (_starlight, r'slot="preview" code=\{importedCode\}'),
    "asciidoctor": (_asciidoctor, r"(?m)^include::"),
}


def read_manual(tree):
    """The project, its snapshot and its pages in order, without the cost of an index."""
    project = describe_folder(tree, tests=False)
    write_snapshot(generation := WORK / f"manual-{tree.name}", project.files, read_file, silent)
    snapshot = Snapshot(open_unsealed(generation))
    pages = gather_documents(snapshot, recipe_of(project), None)
    return project, snapshot, sorted(pages, key=lambda page: page.position)


def run(corpora):
    for name in corpora.present(*SITES):
        tree, (navigation, include) = corpora.tree(name), SITES[name]
        _, snapshot, pages = read_manual(tree)

        written = sum(len(re.findall(include, snapshot.text(page.path))) for page in pages)
        left = [
            (page.path, found)
            for page in pages
            for found in re.findall(f"(?:{include.removeprefix('(?m)')}).*", page.text, re.M)
        ]
        for path, found in left:
            print(f"left in {name}/{path}: {found}", file=sys.stderr)
        yield Row(f"Includes written out, {name}", written - len(left), "in its pages", written, "", True)

        expected = list(dict.fromkeys(path.relative_to(tree).as_posix() for path in navigation(tree)))
        # The home page comes first, whether or not the navigation names it.
        ours = [page.path for page in pages][pages[0].path not in expected :]
        agreeing = sum(map(str.__eq__, ours, expected))
        yield Row(f"Pages in their place, {name}", agreeing, "in its navigation", len(expected), "", True)
