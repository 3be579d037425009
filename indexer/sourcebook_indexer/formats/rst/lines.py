"""A page as stripped lines and their indents, which is all that reStructuredText's structure needs."""

BLANK = 1 << 30
"""The indent of a blank line: deeper than any other, so that it never ends an indented block."""


class Lines:
    def __init__(self, text: str) -> None:
        self._raw = text.expandtabs().split("\n")
        self.texts = list(map(str.strip, self._raw))
        self.indents = [
            raw.find(stripped[0]) if stripped else BLANK
            for raw, stripped in zip(self._raw, self.texts, strict=True)
        ]
        # Looking two lines ahead is always safe.
        self.count = len(self.texts)
        self.texts += ["", ""]
        self.indents += [BLANK, BLANK]

    def block_end(self, row: int, end: int, margin: int) -> int:
        """The first row from `row` that is not indented beyond `margin`."""
        indents = self.indents
        while row < end and indents[row] > margin:
            row += 1
        return row

    def next_text(self, row: int, end: int) -> int:
        while row < end and not self.texts[row]:
            row += 1
        return row

    def next_blank(self, row: int, end: int) -> int:
        while row < end and self.texts[row]:
            row += 1
        return row

    def restart(self, row: int, text: str, end: int) -> None:
        """Replaces a line that opens with a marker by `text`, in line with the block that follows."""
        self.texts[row] = text
        self.indents[row] = min(self.indents[row + 1 : end], default=BLANK) if text else BLANK
        if text and self.indents[row] == BLANK:
            self.indents[row] = 0

    def verbatim(self, start: int, end: int) -> str:
        margin = min(self.indents[start:end], default=0)
        return "\n".join([line[margin:] for line in self._raw[start:end]]).rstrip().lstrip("\n")
