"""Tells which generator publishes a project's documents, and so what their addresses look like."""

import re
from pathlib import Path

from sourcebook_indexer.project.links import SiteStyle
from sourcebook_indexer.project.reading import peek

_CONFIGURATIONS: dict[str, SiteStyle] = {
    "mkdocs.y*ml": "folders",
    "zensical.toml": "folders",
    "astro.config.*": "folders",
    "docusaurus.config.*": "docusaurus",
    "hugo.*ml": "hugo",
    "hugo.json": "hugo",
    "_index.md": "hugo",
    ".vitepress": "html",
    "conf.py": "html",
    "book.toml": "html",
}


def site_style(root: Path, docs_root: str, documents: list[str]) -> SiteStyle:
    docs = root / docs_root
    nearest_first = [folder for folder in (docs, *docs.parents) if folder.is_relative_to(root)]
    for folder in [*nearest_first, root / "website"]:
        for pattern, style in _CONFIGURATIONS.items():
            if configuration := next(folder.glob(pattern), None):
                flat = re.search(rb"(?im)^use_directory_urls *[:=] *(?:false|no)\b", peek(configuration))
                return "html" if flat else style
    markdown = sum(path.endswith((".md", ".mdx", ".markdown")) for path in documents)
    return "plain" if markdown * 2 >= len(documents) else "html"
