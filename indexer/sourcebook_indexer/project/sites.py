"""Finds the site that publishes a project's documents."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from urllib.parse import urlsplit

from msgspec.structs import replace

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.formats.editions import edition_of
from sourcebook_indexer.formats.site import Site, position_from
from sourcebook_indexer.project.configurations import ReadText, read_configuration
from sourcebook_indexer.project.generators import GENERATORS, Conventions, Data, Generator
from sourcebook_indexer.project.links import SiteStyle
from sourcebook_indexer.project.model import Omission, ProjectFile, Reason, Role
from sourcebook_indexer.project.reading import peek_text
from sourcebook_indexer.project.remotes import without_credentials
from sourcebook_indexer.project.tree import Tree

MAX_CANDIDATES = 20

# Whatever a generator's pattern matches ends like one of these, which is quick to see.
_ENDINGS = ("ml", "json", "conf.py", "_index.md", "js", "ts")
_CONFIGURATIONS = [re.compile(rf"((?:.*/)??)(?:{generator.configuration})") for generator in GENERATORS]
_NAMED = lazy_regex(rf"(?<![^/])(?:{'|'.join(each.configuration for each in GENERATORS)}|_category_\.\w+)$")
_SPHINX_FRONT_PAGES = [f"{name}.{end}" for name in ("index", "contents") for end in ("rst", "md", "txt")]
_SAMPLES = lazy_regex(
    r"(?<![^/])(?:examples?|samples?|demos?|templates?|themes?|tests?|fixtures?|starters?)/|\{\{"
)
_UNPUBLISHED = lazy_regex(r"localhost|127\.0\.0\.1|0\.0\.0\.0|your-docusaurus-")


def find_site(
    tree: Tree, files: list[ProjectFile], omissions: list[Omission], docs_root: str, is_root_set: bool
) -> tuple[Site, SiteStyle]:
    """The main one, where there are several. It reads only files that discovery met and would not hide."""
    known = {file.path for file in files}
    known |= {left.path for left in omissions if left.reason in (Reason.DATA, Reason.OTHER, Reason.EXCLUDED)}
    read: ReadText = cache(
        lambda path: peek_text(file.path) if path in known and (file := tree.entry(path)) else ""
    )
    named = sorted(path for path in known if path.endswith(_ENDINGS) and _NAMED.search(path))
    documents = [file.path for file in files if file.role is Role.DOCUMENT]
    fallback = None
    for generator, folder, path in islice(_candidates(named, known, docs_root, is_root_set), MAX_CANDIDATES):

        def load(name: str, folder: str = folder) -> Data:
            return read_configuration(_folder(folder, name)[:-1], read)

        conventions = generator.read({} if path.endswith(".md") else read_configuration(path, read), load)
        pages = _folder(folder, conventions.pages)
        has_pages = any(document.startswith(pages) for document in documents)
        # Other programs have a `docs.json` too.
        if has_pages and (generator.name != "mintlify" or conventions.navigation):
            return _site(generator, conventions, folder, pages, named, read), conventions.style
        if not fallback and generator.is_sure and _is_beside(folder, docs_root):
            site = _site(generator, replace(conventions, url=""), folder, docs_root, named, read)
            fallback = site, conventions.style
    return fallback or (Site(folders=_categories(named, read)), "plain")


def _folder(above: str, written: str) -> str:
    return "" if (path := posixpath.normpath(posixpath.join(above, written))) == "." else f"{path}/"


def _is_beside(folder: str, docs_root: str) -> bool:
    return docs_root.startswith(folder) or folder.startswith(docs_root) or folder == "website/"


def _candidates(
    named: list[str], known: set[str], docs_root: str, is_root_set: bool
) -> Iterator[tuple[Generator, str, str]]:
    """Each with its folder and its configuration: nearest the documents, untranslated and outermost first."""
    found = []
    for path in named:
        matches = ((number, pattern.fullmatch(path)) for number, pattern in enumerate(_CONFIGURATIONS))
        number, folder = next(((number, match[1]) for number, match in matches if match), (-1, ""))
        generator, is_beside = GENERATORS[number], _is_beside(folder, docs_root)
        is_sample = _SAMPLES.search(folder.removeprefix(docs_root)) and not docs_root.startswith(folder)
        if number < 0 or is_sample or (is_root_set and not is_beside):
            continue
        is_docs = folder in (docs_root, f"{docs_root}source/", f"{docs_root}src/")
        has_front_page = any(f"{folder}{name}" in known for name in _SPHINX_FRONT_PAGES)
        if generator.name == "sphinx" and not (is_docs or has_front_page):
            continue
        if path == f"{folder}_index.md" and folder != docs_root:
            continue
        merits = is_beside, generator.is_sure, edition_of(folder).precedence().is_original, is_docs
        found.append(([not merit for merit in merits], folder.count("/"), number, folder, path))
    return ((GENERATORS[number], folder, path) for *_, number, folder, path in sorted(found))


def _site(
    generator: Generator, conventions: Conventions, folder: str, root: str, named: list[str], read: ReadText
) -> Site:
    url = conventions.url if re.fullmatch(r"\S*", conventions.url) else ""
    try:
        parts = urlsplit(without_credentials(url))
    except ValueError:
        parts = urlsplit("")
    is_published = (
        parts.scheme in ("http", "https") and parts.hostname and not _UNPUBLISHED.match(parts.hostname)
    )
    base = posixpath.join("/", parts.path, "")
    components = (path for path in named if posixpath.basename(path) == "antora.yml")
    return Site(
        generator=generator.name,
        folder=folder,
        root=root,
        url=f"{parts.scheme}://{parts.netloc}{base}" if is_published else "",
        base=base,
        language=conventions.language[:20],
        navigation=conventions.navigation,
        folders=_categories(named, read),
        variables=conventions.variables,
        fills_code=conventions.fills_code,
        include_folders=[_folder(folder, each) for each in conventions.include_folders],
        permalinks=conventions.permalinks,
        components={
            str(read_configuration(path, read).get("name")): path.removesuffix("antora.yml")
            for path in components
        },
    )


def _categories(named: list[str], read: ReadText) -> dict[str, tuple[str, float | None]]:
    categories = {}
    for path in (path for path in named if "/_category_." in path):
        data = read_configuration(path, read)
        label = data.get("label")
        categories[f"{posixpath.dirname(path)}/"] = (
            label if isinstance(label, str) else "",
            position_from(data.get("position")),
        )
    return categories
