"""Follows a dotted path, as a person or a model types it, to a key of a schema."""

import re

from sourcebook_indexer.base.errors import NotFound, SourcebookError, did_you_mean, listed, quoted
from sourcebook_service.appconfig.schema import ANY_NAME, Key

LISTED_SIBLINGS = 150
MAX_STEPS = 64


def find_key(key: Key, path: str) -> tuple[str, Key, bool]:
    """The schema's own spelling of `path` below `key`, the key there, and whether that is required."""
    steps = _split(path)
    if len(steps) > MAX_STEPS:
        raise SourcebookError(f"the path has more than {MAX_STEPS} parts. Ask for a key nearer the top.")
    walked: list[str] = []
    required = False
    while steps:
        step = _step(key, steps)
        if step is None:
            raise _unknown(key, ".".join(walked), steps[0])
        name, child, steps = step
        required, key = name in key.required, child
        walked.append(f'"{name}"' if "." in name else name)
    return ".".join(walked), key, required


def _step(key: Key, steps: list[str]) -> tuple[str, Key, list[str]] | None:
    for length in range(len(steps), 0, -1):
        if (name := ".".join(steps[:length])) in key.children:
            return name, key.children[name], steps[length:]
    if key.item and (steps[0] == ANY_NAME or steps[0].isdecimal()):
        return ANY_NAME, key.item, steps[1:]
    if entry := key.entry(steps[0]):
        return ANY_NAME, entry, _after_name(entry, steps)
    return (ANY_NAME, key.item, steps) if key.item and steps[0] in key.item.children else None


def _after_name(entry: Key, steps: list[str]) -> list[str]:
    """The steps that follow a map's key, whose name may hold dots, as `qwen2.5-7b` does."""
    if steps[0] == ANY_NAME or entry.entry():
        return steps[1:]
    for start in range(1, len(steps)):
        if steps[start][:1].isalpha() and (not entry.children or _step(entry, steps[start:])):
            return steps[start:]
    # No key of the entry follows, so a last step that reads like one is a misspelling.
    return steps[-1:] if len(steps) > 1 and steps[-1][:1].isalpha() else []


def _unknown(key: Key, parent: str, name: str) -> NotFound:
    place = f"under {quoted(parent)}" if parent else "at the top level"
    names = list(key.children or (key.item or key).children)
    if not names and key.patterns:
        return NotFound(
            f"no key {quoted(name)} {place}. A name there must match {' or '.join(key.patterns)}."
        )
    if not names:
        return NotFound(f"no key {quoted(name)} {place}, where the schema lists no keys. Shorten the path.")
    return NotFound(
        f"no key {quoted(name)} {place}.{did_you_mean(name, names)} "
        f"The keys there are: {listed(names, LISTED_SIBLINGS)}."
    )


def _split(path: str) -> list[str]:
    """The steps of `a.b`, `a["b.c"]`, `a."b.c"` or `a[0].b`. An empty bracket is `*`."""
    steps = re.findall(r""""([^"]*)"|'([^']*)'|(\[\])|([^.[\]"']+)""", path.strip().removeprefix("$."))
    return [ANY_NAME if empty else double or single or bare for double, single, empty, bare in steps]
