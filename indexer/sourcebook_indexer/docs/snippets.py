"""Chooses the whole lines of a section that best answer a query."""

from collections.abc import Sequence

from sourcebook_indexer.docs.blocks import CODE, MARKUP, SIGNATURE, TEXT
from sourcebook_indexer.docs.store import StoredSection

Needles = Sequence[tuple[str, float]]
"""Lower-case text to look for, and what finding it is worth."""

SNIPPET_CHARACTERS = 700
ENOUGH_CHARACTERS = 240
"""A snippet this long takes in no further paragraph, though it may still take an example."""
CODE_SHARE = 0.7
"""A paragraph explains more than an example with the same words."""


def snippet(section: StoredSection, needles: Needles, room: int = SNIPPET_CHARACTERS) -> tuple[int, str]:
    """The row where the passage starts, or the heading's if it is the opening one, and its text."""
    blocks, kinds = section.blocks, section.kinds
    opening = len(kinds) - len(kinds.lstrip(MARKUP))
    if opening == len(kinds):
        return section.row, ""
    first = _best_block(section, opening, needles)
    text = blocks[first]
    if len(text) > room:
        skipped, text = _best_rows(text, needles, room)
    else:
        skipped = 0
        if first > opening and _introduces(kinds[first - 1], kinds[first]):
            first -= len(blocks[first - 1]) + len(text) <= room
        text = _extended(section, first, room)
    if first == opening and not skipped:
        return section.row, _dedented(text)
    return section.first_row + "\n".join(blocks[:first]).count("\n") + bool(first) + skipped, _dedented(text)


def _introduces(kind: str, following: str) -> bool:
    return kind == SIGNATURE or (kind == TEXT and following == CODE)


def _best_block(section: StoredSection, opening: int, needles: Needles) -> int:
    # The opening paragraph is about whatever the heading names, even where it does not repeat it.
    best, best_worth, heading = opening, 0.0, section.heading.lower()
    for number, kind in enumerate(section.kinds):
        if kind == MARKUP:
            continue
        text, worth = section.blocks[number].lower() + heading, 0.0
        heading = ""
        for needle, weight in needles:
            if needle in text:
                worth += weight
        if kind == CODE:
            worth *= CODE_SHARE
        if worth > best_worth:
            best, best_worth = number, worth
    return best


def _extended(section: StoredSection, first: int, room: int) -> str:
    text = section.blocks[first]
    for number in range(first + 1, len(section.blocks)):
        block, kind = section.blocks[number], section.kinds[number]
        if (
            kind == MARKUP
            or len(text) + len(block) > room
            or (kind == TEXT and len(text) > ENOUGH_CHARACTERS)
        ):
            break
        text = f"{text}\n{block}"
    return text


def _best_rows(block: str, needles: Needles, room: int) -> tuple[int, str]:
    """For a block that does not fit: the number of rows skipped, and the rows around its best one."""
    rows, lowered = block.split("\n"), block.lower().split("\n")
    worths = [0.0] * len(rows)
    for needle, weight in needles:
        for number in [number for number, row in enumerate(lowered) if needle in row]:
            worths[number] += weight
    best = worths.index(max(worths))
    if len(rows[best]) > room:
        return best, _excerpt(rows[best], lowered[best], needles, room)
    first = best - (best > 0 and len(rows[best - 1]) + len(rows[best]) < room // 2)
    text = "\n".join(rows[first:])
    return first, text if len(text) <= room else text[: text.rfind("\n", 0, room + 1)]


def _excerpt(row: str, lowered: str, needles: Needles, room: int) -> str:
    _, found = max(
        ((weight, lowered.find(needle)) for needle, weight in needles if needle in lowered), default=(0, 0)
    )
    start = max(min(found - room // 3, len(row) - room), 0)
    return "…" * (start > 0) + row[start : start + room] + "…" * (start + room < len(row))


def _dedented(text: str) -> str:
    text = text.rstrip()
    if not text.startswith((" ", "\t")):
        return text
    rows = text.split("\n")
    indent = min([len(row) - len(stripped) for row in rows if (stripped := row.lstrip())])
    return "\n".join([row[indent:] for row in rows])
