"""What a site generator's configuration says about a manual, as the plain data that a bundle keeps."""

import posixpath
import re

from msgspec import Struct

from sourcebook_indexer.base.regex import lazy_regex

_IN_ANTORA_MODULE = lazy_regex(r"((?:.*/)?)modules/([^/]+)/(.*)")
_ANTORA_RESOURCE = lazy_regex(r"(?:[^@:$]*@)?(?:(?:([^:$]*):)?([^:$]*):)?(?:([a-z]+)\$)?(.*)")


class NavItem(Struct, frozen=True, omit_defaults=True):
    """A page, a group, or a page that heads a group."""

    title: str = ""
    target: str = ""
    """A path, an address or an id, from the site's root."""
    folder: str | None = None
    """It stands for this folder's pages, in the generator's own order."""
    children: list["NavItem"] = []
    is_list: bool = False
    """It stands for the pages that its target lists: in toctrees, or as links."""


class Site(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Folders are from the project's root, with a trailing `/`."""

    generator: str = ""
    folder: str = ""
    """Where its configuration lies."""
    root: str = ""
    """The folder that it publishes."""
    url: str = ""
    base: str = ""
    """The path of `root` on its host, with which links between its pages may start."""
    language: str = ""
    navigation: list[NavItem] = []
    folders: dict[str, tuple[str, float | None]] = {}
    """The label and the position that a `_category_` file gives its folder."""
    variables: dict[str, str] = {}
    """Only those that the pages use, since the configuration may also hold credentials."""
    fills_code: bool = False
    """Whether variables are filled in code as well."""
    include_folders: list[str] = []
    permalinks: dict[str, str] = {}
    """Jekyll's pattern for the addresses of each collection, and of other pages under the empty name."""
    symlinks: dict[str, str] = {}
    """Where each included path leads that passes through a symbolic link."""
    refusals: dict[str, str] = {}
    """Why each included file that exists was left out."""
    components: dict[str, str] = {}
    """The folder of each Antora component."""


def position_from(written: object) -> float | None:
    return float(str(written)) if re.fullmatch(r"-?\d{1,15}(?:\.\d{1,15})?", str(written)) else None


def is_in_antora_module(path: str) -> bool:
    inside = _IN_ANTORA_MODULE.fullmatch(path)
    return bool(inside and path.endswith(".adoc") and inside[3].startswith(("pages/", "partials/", "nav")))


def antora_path(site: Site, from_path: str, resource: str) -> str:
    """The file of `version@component:module:family$name`; empty if it is in another repository."""
    here, wanted = _IN_ANTORA_MODULE.fullmatch(from_path), _ANTORA_RESOURCE.fullmatch(resource)
    if not here or not wanted:
        return ""
    component, module, family, name = wanted.groups("")
    if name.startswith("./"):
        name = posixpath.join(posixpath.dirname(here[3].partition("/")[2]), name)
    if (folder := site.components.get(component) if component else here[1]) is None:
        return ""
    module = module or ("ROOT" if component else here[2])
    return posixpath.normpath(f"{folder}modules/{module}/{family or 'page'}s/{name}")
