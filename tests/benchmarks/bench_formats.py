"""Reading Markdown and reStructuredText into sections, beside each format's usual parser."""

import time

from markdown_it import MarkdownIt

from sourcebook_indexer.base.text import decode
from sourcebook_indexer.formats.readers import read_document
from tests.benchmarks.harness import Row, Skipped

PEER_CHARACTERS = 1_000_000


def run(corpora):
    markdown = _pages(corpora, ".md", ".mdx")
    rst = _pages(corpora, ".rst", ".rst.txt")
    if not markdown and not rst:
        raise Skipped("needs a corpus with Markdown or reStructuredText")
    if markdown:
        parser = MarkdownIt("commonmark").enable("table")
        theirs = _speed(lambda _, text: parser.parse(text), markdown)
        yield Row("Read Markdown", _speed(read_document, markdown), "markdown-it-py", theirs, "MB/s", True)
    if rst:
        theirs = _speed(_docutils(), rst)
        yield Row("Read reStructuredText", _speed(read_document, rst), "docutils", theirs, "MB/s", True)


def _docutils():
    try:
        from docutils.core import publish_doctree
    except ImportError:
        raise Skipped("needs docutils for reStructuredText") from None
    settings = {"report_level": 5, "halt_level": 5, "file_insertion_enabled": False}
    return lambda _, text: publish_doctree(text, settings_overrides=settings)


def _pages(corpora, *endings):
    """An even sample of the corpora's pages, small enough for the slower parser."""
    paths = sorted(
        path for tree in corpora.paths.values() for path in tree.rglob("*") if path.name.endswith(endings)
    )
    paths = [path for path in paths if path.is_file()]
    step = sum(path.stat().st_size for path in paths) // PEER_CHARACTERS + 1
    return [(path.name, decode(path.read_bytes())) for path in paths[::step]]


def _speed(read, pages):
    read(*pages[0])
    started = time.process_time()
    for name, text in pages:
        read(name, text)
    return sum(len(text.encode()) for _, text in pages) / (time.process_time() - started) / 1e6
