"""Each site generator's conventions, and what its configuration changes about them.

Anchors follow `formats.anchors` by the generator's name, and addresses follow `project.links` by its style.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from sourcebook_indexer.formats.site import NavItem
from sourcebook_indexer.project.links import SiteStyle
from sourcebook_indexer.project.tables import value_at

Data = dict[str, Any]
Load = Callable[[str], Data]
"""Reads another configuration file, by its path from the site's folder."""


class Conventions(Struct, frozen=True):
    """Paths are from the site's folder."""

    pages: str
    """The folder that it publishes."""
    style: SiteStyle
    url: str = ""
    language: str = ""
    navigation: list[NavItem] = []
    variables: dict[str, str] = {}
    fills_code: bool = False
    include_folders: list[str] = []
    permalinks: dict[str, str] = {}


def _text(data: Any, *keys: str) -> str:
    value = value_at(data, ".".join(keys))
    return value if isinstance(value, str) else ""


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _anywhere(data: Any, key: str) -> Any:
    """The shallowest value of this key. Options stand at any depth in lists of plugins."""
    level = [data]
    while level:
        if found := next(filter(None, (value_at(each, key) for each in level)), None):
            return found
        inner = (
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        )
        level = [value for values in inner for value in values]
    return None


def _flat(data: Any, prefix: str = "") -> dict[str, str]:
    """The plain values, by their dotted names."""
    if isinstance(data, dict):
        return {
            name: text for key, each in data.items() for name, text in _flat(each, f"{prefix}{key}.").items()
        }
    return {prefix[:-1]: " ".join(str(data).split())} if isinstance(data, str) and prefix else {}


def _joined(url: str, *steps: str) -> str:
    return "/".join([url.rstrip("/"), *filter(None, (step.strip("/") for step in steps)), ""])


_TITLES = "label", "text", "group", "tab", "anchor"
_CHILDREN = "items", "pages", "groups", "tabs", "anchors"
_TARGETS = "id", "slug", "link"


def _items(written: Any, base: str = "") -> Iterator[NavItem]:
    """Navigation as Docusaurus, VitePress, Starlight and Mintlify write it."""
    for item in _list(written):
        if isinstance(item, str):
            yield NavItem(target=item)
        elif not isinstance(item, dict):
            continue
        elif item.keys().isdisjoint((*_TITLES, *_CHILDREN, *_TARGETS, "type", "autogenerate")):
            for title, inner in item.items():
                yield (
                    NavItem(title, inner)
                    if isinstance(inner, str)
                    else NavItem(title, children=[*_items(inner)])
                )
        else:
            own_base = _text(item, "base") or base
            targets = [_text(item, "link", "id"), *(_text(item, key) for key in _TARGETS)]
            target = next(filter(None, targets), "/" if item.get("slug") == "" else "")
            folder = _text(item, "dirName") or _text(item, "autogenerate", "directory")
            children = [child for key in _CHILDREN for child in _items(item.get(key), own_base)]
            yield NavItem(
                title=re.sub(r"<[^<>]*>", "", next(filter(None, (_text(item, key) for key in _TITLES)), "")),
                target=target and own_base + target,
                children=[NavItem(folder=folder), *children] if folder else children,
            )


def _sidebars(written: Any) -> list[NavItem]:
    """One after another, where each part of the site has its own."""
    sidebars = written.values() if isinstance(written, dict) else [written]
    return [item for sidebar in sidebars for item in _items(sidebar)]


def _mkdocs_items(written: Any) -> Iterator[NavItem]:
    for item in _list(written):
        for title, inner in item.items() if isinstance(item, dict) else [("", item)]:
            if not isinstance(inner, str):
                yield NavItem(title, children=list(_mkdocs_items(inner)))
            elif inner.endswith("/") and "://" not in inner:
                # As the plugins that list a folder have it.
                yield NavItem(title, children=[NavItem(folder=inner)])
            else:
                yield NavItem(title, inner)


def _mkdocs(data: Data, load: Load) -> Conventions:
    data = load(_text(data, "INHERIT")) | (data["project"] if isinstance(data.get("project"), dict) else data)
    snippets = _anywhere(data.get("markdown_extensions"), "base_path")
    extra, plugins = _flat(data.get("extra")), repr([data.get("plugins"), data.get("markdown_extensions")])
    variables = extra | _flat(data.get("extra"), "extra.") | _flat(data.get("extra"), "config.extra.")
    named = {key: value for key, value in data.items() if key.startswith(("site_", "repo_"))}
    # mike publishes each version in a folder, and nothing beside them.
    version = extra.get("version.default", "latest") if extra.get("version.provider") == "mike" else ""
    url = _text(data, "site_url")
    return Conventions(
        pages=_text(data, "docs_dir") or "docs",
        style="html-index" if str(data.get("use_directory_urls")).lower() in ("false", "no") else "folders",
        url=url if url.rstrip("/").endswith(version) else _joined(url, version),
        language=_text(data, "theme", "language") or _text(data, "theme", "locale"),
        navigation=list(_mkdocs_items(data.get("nav"))),
        variables=variables | _flat(named, "config."),
        fills_code="macros" in plugins or "markdownextradata" in plugins,
        include_folders=[*(each for each in _list(snippets) if isinstance(each, str)), "."],
    )


def _sphinx(data: Data, load: Load) -> Conventions:
    appended = f"{_text(data, 'rst_prolog')}\n{_text(data, 'rst_epilog')}"
    variables = {name: _text(data, name) for name in ("version", "release") if _text(data, name)}
    variables |= re.findall(r"(?m)^ *+\.\. \|([^|\n]++)\| ++replace:: ++(.*)", appended)
    return Conventions(
        pages="",
        style="html",
        url=_text(data, "html_baseurl"),
        language=_text(data, "language"),
        navigation=[
            NavItem(target=_text(data, "root_doc") or _text(data, "master_doc") or "index", is_list=True)
        ],
        variables=variables | _flat(data.get("myst_substitutions")),
    )


def _mdbook(data: Data, load: Load) -> Conventions:
    html = value_at(data, "output.html")
    url, host = _text(html, "site-url"), _text(html, "cname")
    return Conventions(
        pages=_text(data, "book", "src") or "src",
        style="html-index",
        url=_joined(f"https://{host}", url) if host and "://" not in url else url,
        language=_text(data, "book", "language"),
        navigation=[NavItem(target="SUMMARY.md", is_list=True)],
    )


def _docusaurus(data: Data, load: Load) -> Conventions:
    docs = _anywhere(data.get("presets"), "docs")
    route = docs.get("routeBasePath", "docs") if isinstance(docs, dict) else "docs"
    # Once versions are cut, these pages are those of the next one.
    is_next = load("versions.json") and _text(docs, "lastVersion") != "current"
    version = _text(docs, "versions", "current", "path") or ("next" if is_next else "")
    # A computed part of the address leaves all of it unknown.
    parts = data.get("url", ""), data.get("baseUrl", "/"), route, version
    names = _text(docs, "sidebarPath"), "sidebars.js", "sidebars.ts", "sidebars.json"
    return Conventions(
        pages=_text(docs, "path") or "docs",
        style="docusaurus",
        url=_joined(*parts) if all(isinstance(part, str) for part in parts) else "",
        language=_text(data, "i18n", "defaultLocale"),
        navigation=_sidebars(next(filter(None, map(load, names)), None)),
    )


def _vitepress(data: Data, load: Load) -> Conventions:
    own = value_at(data, "locales.root")
    host, base = _text(data, "sitemap", "hostname").rstrip("/"), _text(data, "base").rstrip("/")
    return Conventions(
        pages=_text(data, "srcDir"),
        style="html",
        url=_joined(host.removesuffix(base), base),
        language=_text(own, "lang") or _text(data, "lang"),
        navigation=_sidebars(value_at(own, "themeConfig.sidebar") or value_at(data, "themeConfig.sidebar")),
    )


def _astro(data: Data, load: Load) -> Conventions:
    integrations = data.get("integrations")
    locale = _anywhere(integrations, "defaultLocale")
    locale = locale if isinstance(locale, str) and locale != "root" else ""
    return Conventions(
        pages=posixpath.join(_text(data, "srcDir") or "src", "content/docs", locale),
        style="astro",
        url=_joined(_text(data, "site"), _text(data, "base"), locale),
        language=locale or _text(_anywhere(integrations, "locales"), "root", "lang"),
        navigation=list(_items(_anywhere(integrations, "sidebar"))),
    )


def _hugo(data: Data, load: Load) -> Conventions:
    data = {key.lower(): value for key, value in data.items()}
    language = _text(data, "defaultcontentlanguage")
    is_in_folder = str(data.get("defaultcontentlanguageinsubdir")).lower() == "true"
    return Conventions(
        pages=_text(data, "languages", language or "en", "contentDir")
        or _text(data, "contentdir")
        or "content",
        style="hugo",
        url=_joined(_text(data, "baseurl"), (language or "en") * is_in_folder),
        language=language or _text(data, "languagecode"),
        variables=_flat(data.get("params")),
        fills_code=True,
    )


def _jekyll(data: Data, load: Load) -> Conventions:
    named = _text(data, "permalink")
    suffix = "/" if named == "pretty" or named.endswith("/") else ".html"
    dated = f"/:categories/:year/:month/:day/:title{suffix}"
    permalinks = {"": f"/:path{suffix}", "posts": named if named.startswith("/") else dated}
    for name, collection in data["collections"].items() if isinstance(data.get("collections"), dict) else ():
        if _text(collection, "output") == "true":
            permalinks[name] = _text(collection, "permalink") or f"/:collection/:path{suffix}"
    for default in _list(data.get("defaults")):
        if (kind := _text(default, "scope", "type")) in permalinks and kind:
            permalinks[kind] = _text(default, "values", "permalink") or permalinks[kind]
    return Conventions(
        pages=_text(data, "source"),
        style="jekyll",
        url=_joined(_text(data, "url"), _text(data, "baseurl")),
        language=_text(data, "lang"),
        variables=_flat(data, "site."),
        fills_code=True,
        include_folders=["_includes"],
        permalinks=permalinks,
    )


def _antora(data: Data, load: Load) -> Conventions:
    playbooks = (
        load(f"{folder}{name}.yml") for folder in ("", "../") for name in ("antora-playbook", "site")
    )
    playbook = next(filter(None, playbooks), {})
    name, version = _text(data, "name"), _text(data, "version")
    # With `true` or a map, the version comes from the branch.
    is_known = isinstance(data.get("version", ""), str) and version != "true"
    steps = name * (name != "ROOT"), version * (version not in ("~", "null", "master"))
    attributes = _flat(value_at(playbook, "asciidoc.attributes")) | _flat(
        value_at(data, "asciidoc.attributes")
    )
    return Conventions(
        pages="modules",
        style="antora",
        url=_joined(_text(playbook, "site", "url"), *steps) if is_known else "",
        navigation=[NavItem(target=f"../{each}", is_list=True) for each in _list(data.get("nav"))],
        variables={
            key: value.removesuffix("@") for key, value in attributes.items() if value not in ("false", "~")
        },
    )


def _mintlify(data: Data, load: Load) -> Conventions:
    return Conventions("", "plain", navigation=list(_items(data.get("navigation"))))


class Generator(NamedTuple):
    name: str
    configuration: str
    """A pattern for the file's path from the site's folder."""
    read: Callable[[Data, Load], Conventions]
    is_sure: bool = True
    """False if other programs use such a name too. It then counts only where it finds pages."""


GENERATORS = (
    Generator("mkdocs", r"mkdocs\.ya?ml|zensical\.toml", _mkdocs),
    Generator("astro", r"astro\.config\.\w+", _astro),
    Generator("docusaurus", r"docusaurus\.config\.\w+", _docusaurus),
    Generator("hugo", r"(?:config/_default/)?hugo\.(?:toml|ya?ml|json)|config/_default/config\.\w+", _hugo),
    Generator("vitepress", r"\.vitepress/config(?:/index)?\.\w+", _vitepress),
    Generator("sphinx", r"conf\.py", _sphinx),
    Generator("mdbook", r"book\.toml", _mdbook),
    Generator("antora", r"antora\.yml", _antora),
    Generator("mintlify", r"(?:docs|mint)\.json", _mintlify, is_sure=False),
    Generator("jekyll", r"_config\.ya?ml", _jekyll, is_sure=False),
    Generator("hugo", r"config\.(?:toml|ya?ml)", _hugo, is_sure=False),
    Generator(
        "hugo", r"content/_index\.md", lambda data, load: Conventions("content", "hugo"), is_sure=False
    ),
    Generator("hugo", r"_index\.md", lambda data, load: Conventions("", "hugo"), is_sure=False),
)
"""Where a folder has several configurations, the first wins."""
