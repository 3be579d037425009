"""Makes a search snippet fit for people. An agent gets the document's own markup, which is noise here."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

Spans = Sequence[tuple[int, int]]

# A match is replaced by its one group, if it has any. What is in a `code` group is not looked at again.
_MARKUP = re.compile(
    r"""
      ^[ ]*(?:```|~~~|:::|\.\.[ ]code(?:-block)?::).*$
    | ^[ ]*\#+(?=[ ]|$)
    | ^[ ]+:[a-z-]+:(?:[ ].*)?$
    | ^[ ]*(?:\*[ ]-(?=[ ])|\.\.[ ][\w:-]+::|!!![ ]\w+|>[ ]\[!\w+\]|[|+][-=:|+ ]+$)
    | (?::[\w-]+){1,2}:`[~!]?(?P<role>[^`<]+?)(?:\s*<[^`>]+>)?`
    | `(?P<rst_link>[^`<]+?)(?:\s*<[^`>]+>)?`__?(?!\w)
    | ``(?P<rst_code>[^`]+)``
    | `(?P<code>[^`]+)`
    | (?<![\w\]])!?\[(?P<link>[^\[\]]+)\](?:\([^()\s]+\)|\[[\w .-]*\])
    | (?<![\w*])\*\*(?P<strong>[^\s*](?:[^*\n]*[^\s*])?)\*\*
    | (?<![\w*])\*(?P<emphasis>\w(?:[\w -]*\w)?)\*(?![\w*])
    | (?<!\w)_(?P<underscored>[^\W_]++(?:[ -][^\W_]++)*+)_(?!\w)
    """,
    re.VERBOSE | re.MULTILINE,
)
_TABLE_ROW = re.compile(r"^\|(?![-=:| ]+$)(.*)\|$", re.MULTILINE)
LEAD_CHARACTERS = 90


def readable(snippet: str, spans: Spans) -> tuple[str, Spans]:
    """The words alone, starting near the first match, and where the matches now are."""
    # Of the same length, so that the spans still hold.
    snippet = _TABLE_ROW.sub(lambda row: f" {row[1].replace(' | ', ' · ')}·", snippet)
    kept = list(_kept(snippet, 0, len(snippet)))
    first_match = bisect_left(kept, spans[0][0]) if spans else 0
    lead = ""
    if first_match > LEAD_CHARACTERS:
        near = range(first_match - LEAD_CHARACTERS // 2, first_match)
        start = next((at for at in near if snippet[kept[at]].isspace()), near.start)
        kept, lead = kept[start:], "…"
    moved = [
        (bisect_left(kept, start) + len(lead), bisect_left(kept, end) + len(lead)) for start, end in spans
    ]
    return lead + "".join(snippet[at] for at in kept).removesuffix(" ·"), moved


def _kept(text: str, start: int, end: int) -> Iterator[int]:
    for match in _MARKUP.finditer(text, start, end):
        yield from range(start, match.start())
        if name := match.lastgroup:
            yield from range(*match.span(name)) if name.endswith("code") else _kept(text, *match.span(name))
        start = match.end()
    yield from range(start, end)
