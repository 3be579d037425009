"""The part of a file that an include asks for: by lines, by named regions, between markers, or an object."""

import re
from typing import NamedTuple

from msgspec import Struct

REGION_MARKS = {
    "snippets": re.compile(
        r"(?<![;-])-++8<-++[ \t]++\[ *+(?:start|(?P<end>end)) *+: *+(?P<name>[\w-]++) *+\]"
    ),
    "anchors": re.compile(r"ANCHOR(?P<end>_END)?:\s*+(?P<name>[\w-]++)"),
    "regions": re.compile(r"^\W*?(?:pragma |#)(?P<end>end ?)?region\b *+(?P<name>\w[\w*-]*+|)", re.I),
    "tags": re.compile(r"\b(?:tag|(?P<end>end))::(?P<name>[^\s\[]{1,200}+)\[\](?!\S)"),
}


class Row(NamedTuple):
    text: str
    path: str = ""
    """The included file that it comes from; empty for the page's own, and for a fence around a listing."""
    line: int = 0
    """In that file."""
    page_line: int = 0


class IncludedPart(Struct, kw_only=True):
    """What every generator's include comes down to."""

    target: str
    is_relative: bool = True
    """False if the target starts at one of the site's folders, and not at the file that names it."""
    lines: str = ""
    """Ranges such as `1-3,7,9-`. A negative number counts from the end."""
    marks: str = ""
    """Which of `REGION_MARKS` the file uses."""
    regions: list[str] = []
    """As Asciidoctor's tags: `*` is every region, `**` every line, and `!` leaves out."""
    markers: dict[str, str] = {}
    """By Sphinx's names: `start-after`, `start-at`, `end-before`, `end-at` and `pyobject`."""
    language: str | None = None
    """Set when the text is to be shown as a listing."""
    title: str = ""
    dedent: bool = False
    heading_offset: int = 0
    is_optional: bool = False


class Unexpandable(Exception):
    """Its message completes a sentence that starts with the target."""


def select(rows: list[Row], excerpt: IncludedPart) -> list[Row]:
    markers = excerpt.markers
    if name := markers.get("pyobject"):
        rows = _python_object(rows, name)
    # A listing is cut between lines, and markup at the very character.
    for option in ("start-after", "start-at", "end-before", "end-at"):
        if markers.get(option):
            rows = _cut(rows, option, markers[option], within_row=excerpt.language is None)
    if excerpt.lines:
        rows = _in_ranges(rows, excerpt.lines)
    if excerpt.marks:
        rows = _in_regions(rows, excerpt)
    if excerpt.dedent:
        margin = min((_indent(row.text) for row in rows if row.text.strip()), default=0)
        rows = [row._replace(text=row.text[margin:]) for row in rows]
    return rows


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _cut(rows: list[Row], option: str, marker: str, within_row: bool) -> list[Row]:
    at = next((number for number, row in enumerate(rows) if marker in row.text), None)
    if at is None:
        raise Unexpandable(f"has no line with {marker!r}")
    before, _, after = rows[at].text.partition(marker)
    rest = after if option == "start-after" else before
    kept = [rows[at]._replace(text=rest)] * (within_row and any(map(str.isalnum, rest)))
    kept = [rows[at]] if option.endswith("-at") else kept
    return kept + rows[at + 1 :] if option.startswith("start") else rows[:at] + kept


def _in_ranges(rows: list[Row], ranges: str) -> list[Row]:
    chosen: dict[int, Row] = {}
    for written in ranges.replace(" ", "").split(",")[:100]:
        if not (bounds := re.fullmatch(r"(\d{1,9}|-\d{1,9}(?=-))?(-)?(-?\d{1,9})?", written)):
            raise Unexpandable(f"has no lines {written!r}")
        numbers = int(bounds[1] or 1), int((bounds[3] or -1) if bounds[2] else bounds[1] or 0)
        first, last = (number if number >= 0 else len(rows) + 1 + number for number in numbers)
        chosen |= enumerate(rows[max(first, 1) - 1 : max(last, 0)], first)
    if not chosen:
        raise Unexpandable(f"has no lines {ranges}")
    return list(chosen.values())


def _in_regions(rows: list[Row], excerpt: IncludedPart) -> list[Row]:
    """Without the lines that mark the regions."""
    wanted = {name.lstrip("!"): not name.startswith("!") for name in excerpt.regions}
    outside = wanted.get("**", not any(wanted.values()))
    chosen, seen, open_regions = [], {"*", "**"}, list[tuple[str, bool]]()
    for row in rows:
        is_chosen = open_regions[-1][1] if open_regions else outside
        if not (mark := REGION_MARKS[excerpt.marks].search(row.text[:1000])):
            chosen += [row] * is_chosen
        elif not mark["end"]:
            seen.add(name := mark["name"])
            by_wildcard = wanted["*"] and (is_chosen or not open_regions) if "*" in wanted else is_chosen
            open_regions = [*open_regions[-50:], (name, wanted.get(name, by_wildcard))]
        elif not mark["name"]:
            del open_regions[-1:]
        elif wanted.get(mark["name"]) and excerpt.marks != "tags":
            # Regions may overlap, except in AsciiDoc.
            open_regions.clear()
        else:
            open_regions = [region for region in open_regions if region[0] != mark["name"]]
    if missing := [name for name, is_wanted in wanted.items() if is_wanted and name not in seen]:
        raise Unexpandable(f"has no region {missing[0]!r}")
    return chosen


def _python_object(rows: list[Row], name: str) -> list[Row]:
    """By indentation, so that syntax newer than this Python's does not matter."""
    for part in name.split("."):
        header = re.compile(rf"\s*+(?:async ++)?(?:def|class) ++{re.escape(part)}\b")
        found = [(_indent(row.text), number) for number, row in enumerate(rows) if header.match(row.text)]
        if not found:
            raise Unexpandable(f"does not define {name}")
        margin, start = min(found)
        end, is_in_string = start + 1, False
        for number, (text, *_) in enumerate(rows[end:], end):
            if is_in_string or text.strip()[:1] not in ("", "#"):
                if not is_in_string and _indent(text) <= margin and text[_indent(text)] not in ")]":
                    break
                end = number + 1
            is_in_string ^= (text.count('"""') + text.count("'''")) % 2 == 1
        while start and rows[start - 1].text.lstrip().startswith("@"):
            start -= 1
        rows = rows[start:end]
    return rows
