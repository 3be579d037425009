"""Tells documents from the other `.txt` and `.html` files, by their names and how they start."""

import re

from sourcebook_indexer.formats.readers import markup_of_text
from sourcebook_indexer.project.reading import peek, peek_text

_LISTS = re.compile(r"(?i)(?:robots|llms(?:-full)?|runtime|version|.*word_?list|spelling.*|.*ignore)\.txt")
_TITLE = re.compile(rb"(?m)\S[ \r]*\n(?:={3,}|-{3,}|\*{3,}|#{3,}|~{3,})\s*$|\A= \w")
_MANUAL_PAGE = re.compile(r"(?:= )?\S+\(\d\w*\)\n")
_SENTENCE = re.compile(
    rb"(?:\b[a-z]{1,20},? ){3}[a-z]|(?:[\xd0-\xed][\x80-\xbf]{1,2}){8}"
)  # or other scripts

_SHOWN_AS_WRITTEN = re.compile(rb"(?is)<(pre|code|script|style|textarea)\b.*?(?:</\1|\Z)")
_TEMPLATE_SYNTAX = re.compile(rb"\{%|\{\{|<%|<\?php|\bth:text=|\*ng(?:If|For)=")
_CONTENT = re.compile(rb"(?i)<(?:h[1-6]|p|article|pre|dl)[\s>]")

TEXT_SAMPLE, PAGE_SAMPLE = 1024, 32 * 1024


def names_a_list(name: str) -> bool:
    return _LISTS.fullmatch(name) is not None


def has_title(location: str) -> bool:
    return _TITLE.search(_sample(location, TEXT_SAMPLE)) is not None


def is_written_for_publishing(location: str, *, in_docs: bool) -> bool:
    """A title is not enough, since people give one to their lists of passwords too."""
    start = peek_text(location, PAGE_SAMPLE)
    return _MANUAL_PAGE.match(start) is not None or (in_docs and markup_of_text(start) != "plain")


def has_sentences(location: str) -> bool:
    return _SENTENCE.search(_sample(location, TEXT_SAMPLE)) is not None


def is_page(location: str) -> bool:
    """Whether HTML is there to be read, unlike a template or the empty shell of an application."""
    sample = _sample(location, PAGE_SAMPLE)
    if _TEMPLATE_SYNTAX.search(_SHOWN_AS_WRITTEN.sub(b"", sample)):
        return False
    # A long menu can fill the whole sample.
    return _CONTENT.search(sample) is not None or len(sample) == PAGE_SAMPLE


def _sample(location: str, size: int) -> bytes:
    # The patterns look for ASCII, which UTF-16 pads with zeros.
    return peek(location, size).replace(b"\0", b"")
