"""The little structure of a page that filling its stubs needs: indentation and fences."""

from collections.abc import Sequence

from sourcebook_indexer.apidocs.docstrings import FENCE, Row


def indent_of(text: str) -> str:
    return text.removesuffix(text.lstrip())


def block_end(rows: Sequence[Row], head: int) -> int:
    """The row after the last one that is indented under `head`."""
    depth, end = len(indent_of(rows[head].text)), head + 1
    for position in range(end, len(rows)):
        if (text := rows[position].text).strip():
            if len(indent_of(text)) <= depth:
                break
            end = position + 1
    return end


def fence_labels(rows: Sequence[Row]) -> list[str | None]:
    """For each row of Markdown, the label of the fence that it is inside."""
    labels: list[str | None] = []
    fence = label = ""
    for row in rows:
        if not fence:
            labels.append(None)
            if opening := FENCE.match(row.text):
                fence, label = opening[1], row.text[opening.end() :].strip()
        elif row.text.lstrip().startswith(fence) and not row.text.strip().strip(fence[0]):
            labels.append(None)
            fence = ""
        else:
            labels.append(label)
    return labels
