"""Reads the YAML or TOML block that may open a page."""

import re
import tomllib
from collections.abc import Mapping
from typing import Any

import yaml

from sourcebook_indexer.formats.blocks import Metadata
from sourcebook_indexer.formats.site import position_from

MAX_PARSED_CHARACTERS = 16 * 1024
MAX_DEPTH = 50

_OPENING = re.compile(r"\s*+(---|\+\+\+)(?:yaml|toml)?[ \t]*\n")
_CLOSING = {
    "---": re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.M),
    "+++": re.compile(r"^\+\+\+[ \t]*$", re.M),
}
_FIRST_KEY = re.compile(r"""(?:\s*+#.*+)*+\s*+(?:\Z|[{\[]|["']?[\w$@.-]++(?: [\w-]++)?["']?[ \t]*+[:=])""")
_SIMPLE_FIELD = re.compile(r"^(\w++)[ \t]*+[:=](.*)", re.M)
_NULLS = ("", "~", "null", "Null", "NULL")


def read_front_matter(text: str) -> tuple[Metadata, int]:
    """What the front matter says, and the offset at which the rest begins."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING[opening[1]].search(text, opening.end())
    if not opening or not closing:
        return Metadata(), 0
    source = text[opening.end() : closing.start()]
    if not _FIRST_KEY.match(source):
        return Metadata(), 0
    try:
        head = source[:MAX_PARSED_CHARACTERS]
        fields = tomllib.loads(head, parse_float=str) if opening[1] == "+++" else _yaml_fields(head)
    except (yaml.YAMLError, ValueError, RecursionError):
        # Most often an unquoted colon in a title, which the author's site may well accept.
        fields = {key: value.strip().strip("\"'") for key, value in _SIMPLE_FIELD.findall(source)}
    return metadata_from(fields), min(closing.end() + 1, len(text))


def metadata_from(fields: Mapping[str, Any]) -> Metadata:
    named = {key.lower(): value for key, value in fields.items()}

    def first(*keys: str) -> str:
        return next((value for key in keys for value in _texts(named.get(key)) if value), "")

    listed = [value for key in ("tags", "keywords") for value in _texts(named.get(key))]
    tags = [tag.strip() for value in listed for tag in value.split(",")]
    # To Docusaurus, whose pages these keys give away, `id` is the last part of the address.
    is_docusaurus = bool({"sidebar_label", "sidebar_position", "hide_title"} & named.keys())
    slug = first("slug", "permalink", *["id"] * is_docusaurus)
    # Hugo's `url` outranks the slug, and always starts at the site's root.
    if (url := first("url")) and "://" not in url:
        slug = "/" + url.lstrip("/")
    return Metadata(
        title=first("title"),
        summary=first("summary", "description", "excerpt"),
        category=first("category", "categories"),
        tags=list(dict.fromkeys(filter(None, tags))),
        slug="" if "://" in slug else slug,
        id=first("id"),
        position=position_from(first("sidebar_position", "sidebar.order", "weight", "nav_order", "order")),
    )


def _yaml_fields(source: str) -> dict[str, list[str]]:
    """Scalars and lists of them, and those one level down as `a.b`.

    They stay as written: `1.10` stays text, and no alias is expanded."""
    fields: dict[str, list[str]] = {}
    anchored: dict[str, str] = {}
    open_collections: list[type] = []
    key = inner_key = None
    for event in yaml.parse(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append(type(event))
            if len(open_collections) > MAX_DEPTH:
                break
        elif isinstance(event, yaml.CollectionEndEvent):
            open_collections.pop()
            inner_key = None
            key = None if len(open_collections) == 1 else key
        elif isinstance(event, yaml.NodeEvent):
            value = _scalar(event, anchored)
            if open_collections == [yaml.MappingStartEvent]:
                if key is not None:
                    fields[key] = [value]
                key = value if key is None else None
            elif key and open_collections == [yaml.MappingStartEvent, yaml.SequenceStartEvent]:
                fields.setdefault(key, []).append(value)
            elif key and open_collections == [yaml.MappingStartEvent] * 2:
                fields |= {f"{key}.{inner_key}": [value]} if inner_key is not None else {}
                inner_key = value if inner_key is None else None
    return fields


def _scalar(event: yaml.NodeEvent, anchored: dict[str, str]) -> str:
    if not isinstance(event, yaml.ScalarEvent):
        return anchored.get(event.anchor or "", "")
    value = "" if not event.style and event.value in _NULLS else event.value
    if event.anchor:
        anchored[event.anchor] = value[:300]
    return value


def _texts(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [" ".join(str(each).split()) for each in values if isinstance(each, str | int)]
