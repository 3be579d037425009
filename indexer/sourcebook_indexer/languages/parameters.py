"""Reads one parameter from its text, in the two orders that languages write it."""

from functools import lru_cache

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.model import Parameter

BRACKET_OR_EQUALS = lazy_regex(r'"""[\s\S]*?"""|"(?:[^"\\]|\\.)*"|[=-]>|[][(){}<>=]')
ANNOTATIONS = lazy_regex(r"(?:@[\w.:]+(?:\(.*?\))? +|#?\[[A-Za-z].*?\] +(?=[\w?]))*")
NAME_FIRST = lazy_regex(r"(?:^|(?<=[ .*&]))(\{.*?\}|\[.*?\]|\(.*?\)|[\w$]+)(\?)? ?(?:: ?(.*))?$")
TYPE_FIRST = lazy_regex(r"\( ?[*&^] ?(\w+)\)|(?<=[ *&>\].$])(\w+)(?: ?\[.*\])?$")


@lru_cache(4096)
def name_first(text: str) -> Parameter:
    """`size: int = 1`, `*rest`, `...rest: T[]`, `private size?: number`."""
    head, default = _part_default(text)
    if not (found := NAME_FIRST.search(head)):
        return Parameter(head, "", default)
    before, name, type_ = head[: found.start()], found[1], found[3] or ""
    if before.endswith("**"):
        return Parameter(name, type_, default, "keywords")
    if before.endswith(("*", "...", "vararg ")):
        return Parameter(name, type_, default, "rest")
    return Parameter(name, type_, default, "optional" if found[2] else "")


@lru_cache(4096)
def type_first(text: str) -> Parameter:
    """`int size = 1`, `String... rest`, `void (*done)(int)`, `?int $size`."""
    head, default = _part_default(text)
    found = TYPE_FIRST.search(head)
    start, end = found.span(found.lastindex or 0) if found else (0, 0)
    if head[start:end] in ("int", "char", "long", "short", "const") or head[:start].endswith(
        ("struct ", "enum ", "union ", "const ", "unsigned ")
    ):
        start = end = 0  # A prototype may give only the type.
    type_ = (head[:start].rstrip("$") + head[end:]).strip()
    return Parameter(head[start:end], type_, default, "rest" if "..." in head or "params " in head else "")


def _part_default(text: str) -> tuple[str, str]:
    if found := ANNOTATIONS.match(text):
        text = text[found.end() :]
    depth = 0
    for token in BRACKET_OR_EQUALS.finditer(text):
        if token[0] == "=" and not depth:
            return text[: token.start()].rstrip(), text[token.end() :].lstrip()
        depth += (token[0] in "([{<") - (token[0] in ")]}>")
    return text, ""
