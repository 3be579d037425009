"""Tells which generator publishes a project's documents, and so what their addresses look like."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from sourcebook_indexer.project.links import SiteStyle
from sourcebook_indexer.project.reading import peek


class Site(NamedTuple):
    generator: str
    style: SiteStyle
    pages: str = ""
    """The folder that it publishes: below, from its configuration file; once found, from the root."""


_BY_CONFIGURATION = {
    "mkdocs.y*ml": Site("mkdocs", "folders", "docs"),
    "zensical.toml": Site("mkdocs", "folders", "docs"),
    "astro.config.*": Site("astro", "astro", "src/content/docs"),
    "docusaurus.config.*": Site("docusaurus", "docusaurus", "docs"),
    "hugo.*ml": Site("hugo", "hugo", "content"),
    "_index.md": Site("hugo", "hugo"),
    "content/_index.md": Site("hugo", "hugo", "content"),
    ".vitepress/config.*": Site("vitepress", "html"),
    ".vitepress": Site("vitepress", "html"),
    "conf.py": Site("sphinx", "html"),
    "source/conf.py": Site("sphinx", "html", "source"),
    "src/conf.py": Site("sphinx", "html", "src"),
    "book.toml": Site("mdbook", "html-index", "src"),
}
_FLAT = re.compile(rb"(?im)^use_directory_urls *[:=] *(?:false|no)\b")
_PAGES = re.compile(rb"""(?m)^[ \t]*+(?:docs_dir|srcDir|contentDir) *[:=] *["']?([\w./-]{1,200})""")


def find_site(root: Path, docs_root: str) -> Site:
    docs = root / docs_root
    nearest_first = [folder for folder in (docs, *docs.parents) if folder.is_relative_to(root)]
    for folder in [*nearest_first, root / "website"]:
        for pattern, site in _BY_CONFIGURATION.items():
            if configuration := next(folder.glob(pattern), None):
                written = peek(configuration)
                flat, named = _FLAT.search(written), _PAGES.search(written)
                pages = Path(os.path.normpath(folder / (named[1].decode() if named else site.pages)))
                is_below = docs in pages.parents and os.path.isdir(pages)
                published = f"{pages.relative_to(root).as_posix()}/" if is_below else docs_root
                return Site(site.generator, "html-index" if flat else site.style, published)
    return Site("", "plain", docs_root)
