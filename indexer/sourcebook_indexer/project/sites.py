"""Tells which generator publishes a project's documents, and so what their addresses look like."""

import re
from pathlib import Path
from typing import NamedTuple

from sourcebook_indexer.project.links import SiteStyle
from sourcebook_indexer.project.reading import peek


class Site(NamedTuple):
    generator: str
    style: SiteStyle


_BY_CONFIGURATION = {
    "mkdocs.y*ml": Site("mkdocs", "folders"),
    "zensical.toml": Site("mkdocs", "folders"),
    "astro.config.*": Site("astro", "folders"),
    "docusaurus.config.*": Site("docusaurus", "docusaurus"),
    "hugo.*ml": Site("hugo", "hugo"),
    "_index.md": Site("hugo", "hugo"),
    ".vitepress": Site("vitepress", "html"),
    "conf.py": Site("sphinx", "html"),
    "book.toml": Site("mdbook", "html"),
}


def find_site(root: Path, docs_root: str) -> Site:
    docs = root / docs_root
    nearest_first = [folder for folder in (docs, *docs.parents) if folder.is_relative_to(root)]
    for folder in [*nearest_first, root / "website"]:
        for pattern, site in _BY_CONFIGURATION.items():
            if configuration := next(folder.glob(pattern), None):
                flat = re.search(rb"(?im)^use_directory_urls *[:=] *(?:false|no)\b", peek(configuration))
                return Site(site.generator, "html") if flat else site
    return Site("", "plain")
