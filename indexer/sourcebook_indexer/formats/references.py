"""Finds the document and section that a link leads to. No link is better than a wrong one."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, takewhile
from urllib.parse import unquote

from msgspec.structs import replace

from sourcebook_indexer.base.filenames import folded
from sourcebook_indexer.formats.anchors import docutils_slug, github_slug
from sourcebook_indexer.formats.commonmark import is_internal
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.editions import edition_of
from sourcebook_indexer.formats.extensions import HTML_EXTENSIONS, strip_extension
from sourcebook_indexer.formats.names import word_set
from sourcebook_indexer.formats.site import Site, antora_path, is_in_antora_module

Destination = tuple[Document, str | None]
"""With an anchor that is empty for the document's top, and None if the document lacks it."""
Identify = Callable[[str], object]
"""The same value for every full name of one Python object, and None for any other name."""

_INDEX_PAGES = ("index", "_index", "readme")
PYTHON_ROLES = word_set("attr class const data deco exc func meth mod obj type")
_OWN_DOMAINS = "py", "js", "c", "cpp", "label", "term", "option"
# Where hosts usually put a manual, when its configuration does not say.
_USUAL_BASE = re.compile(r"(?:/(?:docs?|documentation|en|latest|stable)(?=/))*+")
_USUAL_ROOT = re.compile(r"(?<![^/])(?:docs?|documentation|src|source|content|pages)$")


def resolve_links(documents: Sequence[Document], site: Site, identify: Identify | None = None) -> None:
    """Fills in each link's `id` and `anchor`."""
    resolver = LinkResolver(documents, site, identify)
    if not site.base.strip("/") and (base := _evident_base(documents, resolver)):
        resolver = LinkResolver(documents, replace(site, base=base), identify)
    for document in documents:
        known: dict[str, Destination | None] = {}
        for link in document.links:
            if link.target not in known:
                known[link.target] = resolver.resolve(document.path, link.target)
            found = known[link.target]
            # Included text was written for the place where its own file lies.
            if not found and (origin := document.origin(link.row)):
                found = resolver.resolve(origin[0], link.target)
            link.id, link.anchor = (found[0].id, found[1]) if found else ("", None)


def _evident_base(documents: Sequence[Document], resolver: "LinkResolver") -> str:
    """The first step of most links that start with `/`, if they lead to pages only without it."""
    written = (
        (link.target.partition("#")[0], document.path) for document in documents for link in document.links
    )
    rooted = {target: path for target, path in written if target.startswith("/")}
    bases: Counter[str] = Counter()
    for target, path in rooted.items():
        step, _, rest = target[1:].partition("/")
        if rest and not resolver.page(path, target) and resolver.page(path, f"/{rest}"):
            bases[f"/{step}/"] += 1
    return next((base for base, count in bases.most_common(1) if count > 2 and 2 * count > len(rooted)), "")


class LinkResolver:
    def __init__(self, documents: Sequence[Document], site: Site, identify: Identify | None = None) -> None:
        self._documents, self._site, self._identify = documents, site, identify
        self._by_path = {document.path: document for document in reversed(documents)}
        self._by_exact_address = {address(path): document for path, document in self._by_path.items()}
        self._by_address = {folded(address(path)): document for path, document in self._by_path.items()}
        self._anchors: dict[int, dict[str, str]] = {}
        for document in documents:
            if slug := document.slug:
                folder = self._roots(document.path)[0] if slug[0] == "/" else posixpath.dirname(document.path)
                self._by_address.setdefault(folded(address(f"{folder}/{slug}")), document)
            if site.generator == "astro":
                slugged = "/".join(map(github_slug, strip_extension(document.path).split("/")))
                self._by_address.setdefault(folded(address(slugged)), document)

    def resolve(self, from_path: str, target: str) -> Destination | None:
        """None for another site's address, and for a link that leads nowhere."""
        if target.startswith("ref:"):
            return self._reference(from_path, *target[4:].split("/", 3)) if target.count("/") > 2 else None
        if not is_internal(target):
            return None
        written, _, anchor = target.partition("#")
        written, anchor = unquote(written.partition("?")[0]), unquote(anchor)
        if not (document := self.page(from_path, written) if written else self._by_path.get(from_path)):
            # In MyST, a link may name a label or an object.
            is_myst = self._site.generator in ("sphinx", "") and not _names_a_file(written)
            named = [f"label:{written.lower()}", *[f"py:{written}"] * (self._site.generator == "sphinx")]
            return self._nearest(from_path, named) if is_myst else None
        found = self._anchor_in(document, anchor)
        if found is None and not written and self._site.generator == "sphinx":
            return self._nearest(from_path, [f"label:{anchor.lower()}", f"py:{anchor}"]) or (document, None)
        return document, found

    def page(self, from_path: str, written: str) -> Document | None:
        if written.startswith("/"):
            base = self._site.base.rstrip("/")
            shorter = written.removeprefix(base) if f"{written}/".startswith(f"{base}/") else written
            spellings = dict.fromkeys([shorter, written, _USUAL_BASE.sub("", written, 1)])
            paths = [f"{root}/{each}" for each in spellings for root in self._roots(from_path)]
        else:
            paths = [f"{posixpath.dirname(from_path)}/{written}"]
            if not _names_a_file(written):
                # Most sites publish `a/b.md` as the folder `a/b/`, which links may be relative to.
                paths.append(f"{strip_extension(from_path)}/{written}")
            elif not written.startswith(".") and self._site.generator in ("docusaurus", "hugo"):
                paths.append(f"{self._roots(from_path)[0]}/{written}")
        return next(filter(None, map(self.at, paths)), None)

    def at(self, path: str) -> Document | None:
        """The document with this path or, unless it names a source file, with this address."""
        path = posixpath.normpath(path.lstrip("/"))
        if found := self._by_path.get(path):
            return found
        # Docusaurus finds `a.mdx` by `a.md`, and mdBook `README.md` by `index.md`.
        found = self._by_exact_address.get(name := address(path)) or self._by_address.get(folded(name))
        return found if found and found.kind == "page" else None

    def _roots(self, path: str) -> list[str]:
        """Where a link that starts with `/` may start, likeliest first."""
        site, edition = self._site, edition_of(strip_extension(path)).root
        # A translation that is a folder of the site spells that folder out in its links.
        roots = [edition] * bool(edition and not (site.generator and edition.startswith(site.root)))
        roots += [site.root] * path.startswith(site.root)
        above = accumulate(path.split("/")[:-1], posixpath.join, initial="")
        return [*roots, *(each for each in above if site.root.startswith(each) or _USUAL_ROOT.search(each))]

    def _anchor_in(self, document: Document, anchor: str) -> str | None:
        if not anchor:
            return ""
        if id(document) not in self._anchors:
            sections = document.sections[::-1]
            exact = {alias: section.anchor for section in sections for alias in section.aliases}
            exact |= {section.anchor: section.anchor for section in sections}
            self._anchors[id(document)] = {_loose(name): own for name, own in exact.items() if name} | exact
        anchors = self._anchors[id(document)]
        return anchors.get(anchor, anchors.get(_loose(anchor) or anchor))

    @cached_property
    def _targets(self) -> dict[str, list[Destination]]:
        """What a page describes comes before the generated reference."""
        targets: dict[str, list[Destination]] = defaultdict(list)
        for document in sorted(self._documents, key=lambda document: document.kind == "api"):
            for section in document.sections:
                for target in section.targets:
                    if document.kind != "api" or target not in targets:
                        targets[target].append((document, section.anchor))
        return targets

    @cached_property
    def _by_last_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = defaultdict(list)
        for target in self._targets:
            domain, _, name = target.partition(":")
            names[name.rpartition(".")[2] if domain == "py" else name].append(target)
        return names

    def _nearest(self, from_path: str, candidates: list[str]) -> Destination | None:
        """The first that exists. Where translations repeat it, that of the page's own."""
        found = next(filter(None, map(self._targets.get, candidates)), None)
        return min(found[:100], key=lambda each: _distance(from_path, each[0].path)) if found else None

    def _reference(self, from_path: str, role: str, module: str, owner: str, name: str) -> Destination | None:
        own = self._by_path.get(from_path)
        if role == "xref":
            page, _, anchor = name.partition("#")
            page += "" if page.endswith(".adoc") else ".adoc"
            beside = f"{posixpath.dirname(from_path)}/{page}"
            path = antora_path(self._site, from_path, page) if is_in_antora_module(from_path) else beside
            return (
                (document, self._anchor_in(document, anchor))
                if path and (document := self.at(path))
                else None
            )
        if role in ("target", "id"):
            # These name a place in the page itself, but an AsciiDoc book may be spread over files.
            if own and (found := self._anchor_in(own, name) or self._anchor_in(own, docutils_slug(name))):
                return own, found
            return self._nearest(from_path, [f"label:{name.lower()}"]) if role == "id" else None
        candidates = list(self._candidates(role, module, owner, name))
        destination = self._nearest(from_path, candidates) or self._nearest(
            from_path, self._other_names(candidates)
        )
        if not destination and role == "any" and (document := self.page(from_path, name)):
            return document, ""
        return destination

    def _other_names(self, candidates: list[str]) -> list[str]:
        """An object may be described under the name that exports it, and cited by the one that defines it."""
        for name in (each.removeprefix("py:") for each in candidates if each.startswith("py:")):
            alike = [
                each for each in self._by_last_name.get(name.rpartition(".")[2], ()) if each[:3] == "py:"
            ]
            if alike and self._identify and (wanted := self._identify(name)):
                return [each for each in alike if self._identify(each[3:]) == wanted]
        return []

    def _candidates(self, role: str, module: str, owner: str, name: str) -> Iterator[str]:
        """The targets that Sphinx would try, in its order."""
        domain = role.rpartition(":")[0]
        words = " ".join(name.lower().split())
        if role in ("ref", "numref", "keyword", "any"):
            yield f"label:{words}"
        if role in ("term", "any"):
            yield f"term:{words}"
        if role in ("option", "any"):
            *command, flag = re.split("[= ]", name)[:1] if name[:1] == "-" else name.split() or [""]
            for program in ([owner, *command], command):
                yield f"option:{'-'.join(' '.join(program).split())} {flag}"
        if role in PYTHON_ROLES or role in ("any", "autoref") or domain == "js":
            yield from self._python_candidates(domain or "py", role, module, owner, name)
        elif domain in ("c", "cpp"):
            yield from (f"{domain}:{scope}{name.lstrip('.')}" for scope in (f"{owner}.", ""))
        if role == "autoref":
            yield f"label:{words}"
        elif role not in PYTHON_ROLES and role not in ("ref", "numref", "keyword", "term", "option"):
            yield f"{role}:{name}"
            # A project may shorten the role of its own kind of object, as in `:sig:` for `.. signal::`.
            abbreviation = re.compile("[^:]*?".join(map(re.escape, role[:12])) + "[^:]*:")
            alike = [
                target for target in self._by_last_name.get(name, ())[:100] if abbreviation.match(target[:40])
            ]
            yield from alike if len(alike) == 1 and alike[0].partition(":")[0] not in _OWN_DOMAINS else ()

    def _python_candidates(self, domain: str, role: str, module: str, owner: str, name: str) -> Iterator[str]:
        is_specific, name = name.startswith("."), name.lstrip(".")
        scopes = [[module, owner], [module], []] if is_specific else [[], [owner], [module], [module, owner]]
        for scope in [[]] if role == "mod" else scopes:
            yield f"{domain}:{'.'.join(filter(None, [*scope, name]))}"
        if is_specific or role == "any":
            named = self._by_last_name.get(name.rpartition(".")[2], ())
            ending = [target for target in named if target.startswith("py:") and target.endswith(f".{name}")]
            yield from ending if len(ending) == 1 else ()


def address(path: str) -> str:
    """What a page's file and its published address have in common."""
    parts = strip_extension(posixpath.normpath(path)).strip("/").split("/")
    parts = parts[:-1] if parts[-1].lower() in (*_INDEX_PAGES, ".") else parts
    # Docusaurus orders pages by a number that it leaves out of the address.
    return "/".join(re.sub(r"^\d{1,3}[-_](?=\D)", "", part) for part in parts)


def _names_a_file(written: str) -> bool:
    return strip_extension(written) != written and not written.endswith(HTML_EXTENSIONS)


def _distance(from_path: str, path: str) -> int:
    steps = zip(from_path.split("/"), path.split("/"), strict=False)
    return -len(list(takewhile(lambda pair: pair[0] == pair[1], steps)))


def _loose(anchor: str) -> str:
    """Site generators differ in the punctuation that they keep."""
    return re.sub(r"[\W_]+", "", folded(anchor))
