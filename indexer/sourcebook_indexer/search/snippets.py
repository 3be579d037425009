"""Snippets. A build cuts each section into passages that can stand alone, and a search picks one."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from sourcebook_indexer.formats.blocks import (
    Block,
    Caption,
    Close,
    Code,
    Description,
    Heading,
    Item,
    Paragraph,
    Quote,
    Table,
)
from sourcebook_indexer.formats.document import Section
from sourcebook_indexer.search.analysis import folded
from sourcebook_indexer.search.ranking import Needles, excerpt
from sourcebook_indexer.search.store import Shown

LONGEST, ENOUGH, SCANT = 750, 240, 120
"""In characters: the most that a passage holds, what needs no more, and what cannot stand alone."""
SIGNATURE, OPENING = 200, 160
TEXT, CODE, MARKUP = "t", "c", "m"
"""A paragraph; an example; what no snippet shows."""


def make_passages(rows: list[str], first_row: int, blocks: list[Block]) -> tuple[list[str], list[Shown]]:
    """No row is lost or changed."""
    passages: list[str] = []
    numbers: list[int] = []
    for text, kind in _with_examples(*_runs(rows, first_row, blocks)):
        last = len(passages[-1]) if numbers and numbers[-1] == len(passages) - 1 else 0
        wanted = kind != MARKUP and (last < ENOUGH or kind == CODE or len(text) < SCANT)
        if last and wanted and last + len(text) <= LONGEST + (SCANT if last < SCANT else 0):
            passages[-1] += f"\n{text}"
            continue
        if kind != MARKUP and text.strip():
            numbers.append(len(passages))
        passages.append(text)
    # The first wins ties, so it should say something.
    if numbers[1:] and len(passages[numbers[0]]) < SCANT:
        numbers[:2] = numbers[1::-1]
    starts = list(accumulate((passage.count("\n") + 1 for passage in passages), initial=0))
    offsets = list(accumulate((len(passage.encode()) for passage in passages), initial=0))
    return passages, [
        Shown(each, starts[each], offsets[each], _common_indent(passages[each])) for each in numbers
    ]


def _runs(rows: list[str], first_row: int, blocks: list[Block]) -> tuple[list[str], str]:
    """The rows of each block, with the blank ones that follow it, and a letter for each."""
    extents: dict[int, tuple[str, int]] = {}
    for block in blocks:
        if isinstance(block, Close) or (row := block.row - first_row) < 0:
            continue
        end = row + 1 + (block.text.count("\n") if isinstance(block, Paragraph | Code) else 0)
        if isinstance(block, Code | Table):
            extents[row] = CODE if type(block) is Code else TEXT, max(end, block.end - first_row)
        elif isinstance(block, Heading) or (type(block) is Description and rows[row].startswith("#")):
            extents[row] = MARKUP, end
        elif isinstance(block, Paragraph | Caption | Item | Quote | Description):
            extents[row] = TEXT, end
    starts, kinds, end = [0], [""], 0
    for row, text in enumerate(rows):
        if row >= end and text.strip():
            if row and (not rows[row - 1].strip() or (row in extents and kinds[-1])):
                starts.append(row)
                kinds.append("")
            # Markup directly above a block, such as `[source]`, goes with it.
            kinds[-1], end = extents.get(row, (kinds[-1], 0))
    runs = ["\n".join(rows[start:end]) for start, end in pairwise([*starts, len(rows)]) if rows]
    return runs, "".join(kind or MARKUP for kind in kinds)


def _with_examples(blocks: list[str], kinds: str) -> Iterator[tuple[str, str]]:
    """Keeps a paragraph with the example that it introduces, and cuts a long block between rows."""
    introduction = ""
    for number, block in enumerate(blocks):
        if introduction:
            yield f"{introduction}\n{block}", TEXT
            introduction = ""
        elif kinds.startswith(TEXT + CODE, number) and len(block) + len(blocks[number + 1]) <= LONGEST:
            introduction = block
        elif len(block) <= LONGEST or kinds[number] == MARKUP:
            yield block, kinds[number]
        else:
            yield from ((piece, kinds[number]) for piece in _pieces(block))


def _pieces(block: str) -> Iterator[str]:
    start, size = 0, LONGEST - ENOUGH
    while len(block) - start > size:
        end = block.rfind("\n\n", start + SCANT, start + size) + 1 or block.rfind(
            "\n", start + 1, start + size
        )
        if end < 0 and (end := block.find("\n", start + size)) < 0:
            break
        yield block[start:end]
        start = end + 1
    yield block[start:]


def _common_indent(passage: str) -> int:
    if passage[0] != " ":
        return 0
    return min(len(row) - len(row.lstrip(" ")) for row in passage.split("\n") if row.strip())


def best_passage(
    heading: str, passages: list[str], shown: list[Shown], needles: Needles
) -> tuple[Shown, str]:
    """The first of those that hold the most, and its text in lower case."""
    # The opening passage is about whatever the heading names, even where it does not repeat it.
    best = shown[0]
    best_text = f"{heading}\n{passages[best.number]}".lower()
    if len(shown) == 1:
        return best, best_text
    least_missed = everything = 0.0
    for needle, worth in needles:
        everything += worth
        if needle not in best_text:
            least_missed += worth
    for candidate in shown[1:]:
        if not least_missed:
            break
        text, missed = passages[candidate.number].lower(), 0.0
        for needle, worth in needles:
            if needle not in text and (missed := missed + worth) >= least_missed:
                break
        else:
            best, best_text, least_missed = candidate, text, missed
    # Folding is slow, and seldom what hides a word.
    is_hidden = least_missed == everything and not all(map(str.isascii, passages))
    if is_hidden and (plain := list(map(folded, passages))) != passages:
        return best_passage(heading, plain, shown, needles)
    return best, best_text


def snippet(passage: str, indent: int, needles: Needles) -> str:
    if indent:
        passage = passage[indent:].replace("\n" + " " * indent, "\n")
    passage = passage.rstrip().lstrip("\n")
    # Only one very long line makes so long a passage.
    return passage if len(passage) <= LONGEST + ENOUGH else excerpt(passage, needles, LONGEST)


def brief(section: Section) -> tuple[str, str]:
    """What stands for a definition of the API: its signature, and the opening of its comment."""
    signature = " ".join(section.code.partition("\n\n")[0].split())
    return shortened(signature, SIGNATURE), shortened(" ".join(section.prose[: 2 * OPENING].split()), OPENING)


def shortened(text: str, room: int) -> str:
    """At the end of a sentence if one is near, or else of a word."""
    if len(text) <= room:
        return text
    if (end := text.rfind(". ", room // 3, room)) > 0:
        return text[: end + 1]
    return text[: max(text.rfind(" ", room // 2, room), 0) or room] + "…"
