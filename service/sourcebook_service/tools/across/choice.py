"""Which projects a call covers, and how its reply names them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from sourcebook_indexer.base.errors import SourcebookError, listed
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.search.english import EVERYDAY_WORDS, STOP_WORDS
from sourcebook_indexer.symbols.reexports import EVERYTHING
from sourcebook_service.tools.tool import Context

NAMED_PROJECTS = 8
MAX_QUALIFIERS = 6
MAX_QUERY_WORDS = 24
PREFACE_SHARE = 0.08
"""Of a reply's room, kept for what is said about the projects."""
OVERFETCH = 5
"""Only some of another project's hits are about what a library re-exports."""


class Named(NamedTuple):
    """The projects that a query's words, or a name's qualifier, stand for."""

    meant: list[Bundle]
    by_chance: list[Bundle]
    """Indirect dependencies whose names are plain words, such as `debug`. They join, but do not lead."""
    rest: str
    """The query without the words that only name a project."""


def named_projects(context: Context, text: str, *, is_query: bool) -> Named:
    projects, words = context.projects, text.split()
    meant: dict[Bundle, None] = {}
    by_chance, rest = [], words[MAX_QUERY_WORDS:]
    for word in reversed(words[:MAX_QUERY_WORDS]):
        bare = word.strip("`'\",?")
        names = [] if bare.lower() in STOP_WORDS else list(_project_names(bare, is_query))
        known = next(filter(projects.knows, names), "")
        bundle = None
        rare = [] if bare.lower() in EVERYDAY_WORDS else names
        if name := known or next(filter(projects.has_installed, rare), ""):
            try:
                bundle = projects.pick(name)
            except SourcebookError:
                if not is_query:
                    raise
        if bundle and not known and word.isalpha():
            by_chance.append(bundle)
        elif bundle:
            meant = {bundle: None} | meant
        if (
            not bundle
            or bundle not in meant
            or re.search(r"\.|::", bare.lower().removeprefix(bundle.manifest.name.lower()))
        ):
            rest.insert(0, word)
    return Named(list(meant), by_chance, " ".join(rest) or text)


def all_projects(context: Context, named: Named) -> list[Bundle]:
    """With those that the call has just had built."""
    try:
        loaded = context.projects.searched()
    except SourcebookError:
        if not (named.meant or named.by_chance):
            raise
        loaded = []
    return list(dict.fromkeys([*named.meant, *loaded, *named.by_chance]))


def _project_names(word: str, is_query: bool) -> Iterator[str]:
    """The longest first: `@tanstack/react-query.useQuery` starts with a name that has a slash."""
    ends = [mark.start() for mark in re.finditer(r"[./]|::", word)][:MAX_QUALIFIERS] + [len(word)] * is_query
    return chain.from_iterable(
        dict.fromkeys([word[:end].lower(), word[:end]]) for end in reversed(ends) if end
    )


def blend(leading: list[Any], others: list[Any], limit: int) -> list[Any]:
    """A word such as `requests` may not mean the project, so the others keep a third of the places."""
    leading = leading[: max(limit - limit // 3, limit - len(others))]
    return [*leading, *others][:limit]


def is_reexported(names: set[str], text: str) -> bool:
    return EVERYTHING in names or not names.isdisjoint(re.findall(r"[\w$]+", text))


def reexport_remark(bundle: Bundle, provider: Bundle) -> str:
    return f"{bundle.label} includes names re-exported from {provider.label}."


def unready_remarks(context: Context, but: list[Bundle]) -> list[str]:
    labels = [label for label in context.projects.unready() if label not in [each.label for each in but]]
    chosen_with = context.projects.chosen_with
    return [
        f"Not ready, so not searched: {some_labels(labels)}. Name one with {chosen_with} to wait for it."
    ] * bool(labels)


def labelled(value: Any, label: str) -> Any:
    """With the label before every path and id in it."""
    if isinstance(value, list):
        return [labelled(each, label) for each in value]
    if not isinstance(value, msgspec.Struct):
        return value
    changes = {}
    for field in value.__struct_fields__:
        if field in ("path", "id", "outlined") and (place := getattr(value, field)):
            changes[field] = f"{label}/{place}"
        elif isinstance(inner := getattr(value, field), list | msgspec.Struct):
            changes[field] = labelled(inner, label)
    return replace(value, **changes)


def some_labels(labels: Iterable[str]) -> str:
    return listed(labels, NAMED_PROJECTS)
