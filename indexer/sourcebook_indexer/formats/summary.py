"""Picks the words that stand for a page in a list."""

from collections.abc import Iterator
from itertools import islice

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.formats.blocks import Close, Description, Item, Page, Paragraph, Quote

SUMMARY_CHARACTERS = 200
CANDIDATES = 12

_SENTENCE_END = lazy_regex(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?= )|[。！？]")
_FIELD = lazy_regex(r"\w[\w ]{0,15}: ")


def shorten(text: str, limit: int = SUMMARY_CHARACTERS) -> str:
    """One line of at most `limit` characters, ending with a sentence where it can."""
    line = " ".join(text[: 20 * limit].split())
    if len(line) <= limit:
        return line
    ends = [match.end() for match in _SENTENCE_END.finditer(line, limit // 4, limit)]
    return line[: ends[-1]] if ends else line[: limit - 1].rsplit(" ", 1)[0].rstrip(",;:") + "…"


def first_paragraph(page: Page) -> str:
    """The first that reads like prose, preferring one outside lists and admonitions."""
    best = (4, "")
    for words, is_label, is_aside in islice(_paragraphs(page), CANDIDATES):
        if not (is_label or is_aside):
            return words
        best = min(best, (2 * is_label + is_aside, words), key=lambda candidate: candidate[0])
    return best[1]


def _paragraphs(page: Page) -> Iterator[tuple[str, bool, bool]]:
    """Each with whether it is a mere label, such as "Contents:", and whether it is an aside."""
    links = page.inline.links
    enclosing: list[Description | Item | Quote] = []
    for block in page.blocks:
        if isinstance(block, Close):
            enclosing.pop()
        elif isinstance(block, Description | Item | Quote):
            enclosing.append(block)
        elif isinstance(block, Paragraph):
            known = len(links)
            words = page.inline.plain(block.text).strip()
            is_links = sum(len(link.text) for link in links[known:]) > 0.8 * len(words)
            if is_links or not any(map(str.isalpha, words)):
                continue
            is_short = words.count(" ") < 6
            is_field = bool(_FIELD.match(words)) and (bool(enclosing) or is_short)
            is_label = (
                is_field
                or (is_short and words.endswith(":"))
                or (len(words) < 16 and words[-1] not in ".!?。")
                or words.lower() == "table of contents"
            )
            is_aside = any(isinstance(each, Item) or getattr(each, "admonition", "") for each in enclosing)
            yield words, is_label, is_aside
