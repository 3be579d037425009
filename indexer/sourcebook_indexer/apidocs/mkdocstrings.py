"""Rewrites mkdocstrings' `::: name` as the headings and docstrings that it stands for."""

import re
from collections.abc import Iterator

import yaml

from sourcebook_indexer.apidocs.blocks import block_end, fence_labels
from sourcebook_indexer.apidocs.docstrings import Row
from sourcebook_indexer.apidocs.model import Member
from sourcebook_indexer.apidocs.module_document import body_rows
from sourcebook_indexer.apidocs.namespace import Found, Namespace
from sourcebook_indexer.apidocs.public import members_of

STUB = re.compile(r"(#{1,6} +)?::: +([\w.]+)\s*")
HEADING = re.compile(r"(#{1,6}) ")
DEEPEST_HEADING = 6


def expand(rows: list[Row], namespace: Namespace, shown: set[int]) -> list[Row]:
    # Other dialects open an admonition with `::: note`, but they also close it.
    has_admonitions = any(row.text.strip() == ":::" for row in rows)
    expanded: list[Row] = []
    level = end = 0
    for position, (row, label) in enumerate(zip(rows, fence_labels(rows), strict=True)):
        if position < end:
            continue
        stub = STUB.fullmatch(row.text) if label is None else None
        if (
            stub
            and ("." in stub[2] or not has_admonitions)
            and (found := namespace.module_or_object(stub[2]))
        ):
            end = block_end(rows, position)
            chosen = _chosen_members("\n".join(row.text for row in rows[position + 1 : end]))
            texts = _texts(
                namespace, found, stub[2], stub[1].count("#") if stub[1] else level + 1, chosen, shown
            )
            expanded += (Row(text, row.line) for text in texts)
        else:
            level = len(heading[1]) if label is None and (heading := HEADING.match(row.text)) else level
            expanded.append(row)
    return expanded


def _chosen_members(settings: str) -> list[str] | None:
    """None for all of them."""
    try:
        chosen = yaml.safe_load(settings)["options"]["members"]
    except (yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError):
        return None
    if isinstance(chosen, list):
        return [name for name in chosen if isinstance(name, str)]
    return [] if chosen is False else None


def _texts(
    namespace: Namespace, found: Found, name: str, level: int, chosen: list[str] | None, shown: set[int]
) -> Iterator[str]:
    shown.add(found.key)
    yield from ("", f"{'#' * min(level, DEEPEST_HEADING)} `{name}` {{#{name}}}")
    yield from (row.text for row in body_rows(found.member))
    if chosen is None:
        members = {
            inner: each for inner, each in members_of(namespace, found).items() if _is_shown(each.member)
        }
    else:
        members = {inner: member for inner in chosen if (member := namespace.attribute(found, inner))}
    for inner, member in members.items():
        yield from _texts(namespace, member, f"{name}.{inner}", level + 1, None, shown)
    yield ""


def _is_shown(member: Member) -> bool:
    return (member.is_special or not member.is_private) and (bool(member.doc) or member.kind == "class")
