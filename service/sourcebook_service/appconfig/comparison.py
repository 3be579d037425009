"""Holds a settings schema against another version's."""

from collections.abc import Iterator

from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.compare.changes import Change
from sourcebook_service.appconfig.bundled import schema_of
from sourcebook_service.appconfig.schema import ANY_NAME, Key, as_list
from sourcebook_service.settings.values import as_text


def setting_changes(old: Bundle, new: Bundle) -> Iterator[Change]:
    """A definition that several keys share is reported at the first of them."""
    if not (before := schema_of(old)) or not (after := schema_of(new)):
        return
    pending, seen = [("", before.top, after.top)], set()
    for prefix, outer_was, outer_now in pending:
        old_keys, new_keys = _below(outer_was), _below(outer_now)
        identity = tuple(id(part) for key in (*old_keys.values(), *new_keys.values()) for part in key.parts)
        if identity in seen:
            continue
        seen.add(identity)
        for name in old_keys | new_keys:
            path, was, now = prefix + name, old_keys.get(name), new_keys.get(name)
            demanded = ["now required"] * (name in outer_now.required - outer_was.required)
            if not now:
                yield Change(path, "removed", True, "setting removed", is_setting=True)
            elif not was:
                detail = ", ".join(["setting added", *demanded])
                yield Change(path, "added", bool(demanded), detail, is_setting=True)
            else:
                pending.append((f"{path}.", was, now))
                yield from _edits(path, was, now, demanded)


def _below(key: Key) -> dict[str, Key]:
    inner = key.item or key.entry()
    return key.children | ({ANY_NAME: inner} if inner and any(inner.parts) else {})


def _edits(path: str, was: Key, now: Key, breaking: list[str]) -> Iterator[Change]:
    others: list[str] = []
    for keyword in "type", "enum":
        old, new = (
            {as_text(each) for found in key.values(keyword) for each in as_list(found)} for key in (was, now)
        )
        if old and new:
            breaking += (f"-{each}" for each in sorted(old - new))
            others += (f"+{each}" for each in sorted(new - old))
    old_default, new_default = (" ".join(map(as_text, key.values("default")[:1])) for key in (was, now))
    if old_default != new_default:
        others.append(f"default {new_default[:60] or 'none'} (was {old_default[:60] or 'none'})")
    if breaking or others:
        yield Change(
            path, "changed", bool(breaking), " ".join(["setting", *breaking, *others]), is_setting=True
        )
    if any(now.values("deprecated")) and not any(was.values("deprecated")):
        yield Change(path, "deprecated", False, "setting deprecated", is_setting=True)
