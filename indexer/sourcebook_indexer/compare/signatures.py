"""Says how a definition's signature changed, as far as its callers can tell."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sourcebook_indexer.compare.surface import ApiItem, Form
from sourcebook_indexer.languages.model import Parameter

PASSING_BY_NAME = ("python", "kotlin", "csharp", "php")
CALLABLE = ("function", "method")
MARKS = {"rest": "*", "keywords": "**"}
MAX_TEXT_CHARACTERS = 300
MAX_OVERLOADS = 50


class Difference(NamedTuple):
    text: str
    breaks: bool = False
    """Whether code that worked may now fail. A new default or another type only might do something else."""
    parameter: str = ""
    """Set when only the callers that pass it are affected."""
    position: int = 0
    """The parameter's, from 1, if it may be passed by position."""

    @property
    def is_removal(self) -> bool:
        return bool(self.parameter) and self.text.startswith("-")


def differences(old: ApiItem, new: ApiItem) -> list[Difference]:
    if {old.kind, new.kind} == {"method", "property"}:
        return [Difference(f"now a {new.kind}", True)]
    if (new.kind == "lazy" and new.name) or (new.kind == "external" and old.kind in ("class", "function")):
        return [Difference(f"now left to {new.name}")]
    is_typed = old.language not in ("python", "ruby") and old.kind in (*CALLABLE, "field")
    if (old.kind != new.kind and {old.kind, new.kind} != set(CALLABLE)) or not (
        is_typed or old.kind in CALLABLE
    ):
        return []

    def between(before: Form, after: Form) -> list[Difference]:
        changed = list(_parameters(_passed(before, old), _passed(after, new), old.language))
        if changed or not is_typed or _types(before) == _types(after):
            return changed
        # TypeScript's types are structural, and are often respelt to no effect.
        return [Difference(f"now `{after.text[:MAX_TEXT_CHARACTERS]}`", old.language in ("go", "rust"))]

    found: list[Difference] = []
    for before in (form for form in old.forms[:MAX_OVERLOADS] if form not in new.forms):
        # Its callers get the overload that suits them best.
        choices = (between(before, after) for after in new.forms[:MAX_OVERLOADS])
        found += min(choices, key=lambda each: (sum(one.breaks for one in each), len(each)))
    respelt = [each for each in found if each.text.startswith("now `")]
    found = [each for each in found if each not in respelt] + respelt[:1]
    return sorted(dict.fromkeys(found), key=lambda each: (not each.is_removal, not each.breaks))


def _types(form: Form) -> list[str]:
    """The signature's tokens, without its parameters' names."""
    names = {each.name for each in form.parameters} | {"mut", "const", "async", "declare", "export", "_"}
    return [token for token in re.findall(r"[\w$]+|[^\s,;]", form.text) if token not in names]


def _passed(form: Form, item: ApiItem) -> Sequence[Parameter]:
    first = form.parameters[0].name.strip("_") if form.parameters else ""
    return form.parameters[item.language == "python" and first in ("self", "cls") :]


def _parameters(old: Sequence[Parameter], new: Sequence[Parameter], language: str) -> Iterator[Difference]:
    def is_named(each: Parameter) -> bool:
        by_name = language in PASSING_BY_NAME and each.kind in ("", "optional") and each.name[:2] != "__"
        return by_name or each.kind == "keyword"

    later = {MARKS.get(each.kind, each.name): each for each in new}
    earlier = {MARKS.get(each.kind, each.name) for each in old}
    kept: set[Parameter] = set()
    shifted = False
    for position, before in enumerate(old):
        after = later.get(MARKS.get(before.kind, before.name)) if before.name else None
        in_place = new[position] if position < len(new) else None
        # Where callers cannot say a parameter's name, it may change.
        if (
            not after
            and not is_named(before)
            and in_place
            and (in_place.name not in earlier or not before.name)
        ):
            is_alike = len(old) <= len(new) or before.type == in_place.type
            after = in_place if is_alike and before.kind not in MARKS else None
        if not after:
            name = before.name if before.kind not in MARKS else ""
            yield Difference(
                f"-{_shown(before)}", True, name, 0 if before.kind == "keyword" else position + 1
            )
            shifted = True
            continue
        kept.add(after)
        if before.kind != "keyword" and after.kind == "keyword":
            yield Difference(f"{after.name} (now by name only)", True)
        elif is_named(before) and after.kind == "positional":
            yield Difference(f"{after.name} (now by position only)", True, after.name)
        elif not shifted and before.kind not in ("keyword", *MARKS) and after != in_place:
            yield Difference(f"{after.name} (now at position {new.index(after) + 1})", True)
            shifted = True
        if _is_required(after) and not _is_required(before):
            yield Difference(f"{after.name} (now required)", True)
        elif before.default and after.default and _value(before) != _value(after):
            yield Difference(f"{after.name}={after.default[:60]} (was {before.default[:60]})")
    for after in (each for each in new if each not in kept):
        yield Difference(f"+{_shown(after)}" + " (required)" * _is_required(after), _is_required(after))


def _shown(parameter: Parameter) -> str:
    return MARKS.get(parameter.kind, "") + (parameter.name or parameter.type)


def _is_required(parameter: Parameter) -> bool:
    return not parameter.default and parameter.kind not in ("optional", *MARKS)


def _value(parameter: Parameter) -> str:
    return re.sub(r"\s", "", parameter.default).replace("'", '"')
