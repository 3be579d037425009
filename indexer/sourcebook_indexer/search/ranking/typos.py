"""Decides what a word that no document has was meant to be, if anything."""

from collections.abc import Callable, Sequence

from sourcebook_indexer.search.analysis import stem
from sourcebook_indexer.search.english import STOP_WORDS
from sourcebook_indexer.search.vocabulary import Vocabulary

MOST_TYPOS = 8
SHORTEST = 4
TWO_SLIPS_FROM = 10


def correction(
    word: str, knows: Callable[[str], object], vocabularies: Sequence[Vocabulary], in_sentence: bool
) -> str:
    """`word` is in lower case. The result is empty when no correction is likely."""
    bare = word.lstrip("-")
    # A number that differs by one digit is another version or code, not a slip.
    if len(bare) < SHORTEST or any(map(str.isdigit, bare)):
        return ""
    slips = 2 if len(bare) >= TWO_SLIPS_FROM and not in_sentence else 1
    nearest = min(filter(None, (each.nearest(bare, slips) for each in vocabularies)), default=None)
    if nearest and (not in_sentence or _is_clear_slip(bare, nearest[1].lower())):
        return word.removesuffix(bare) + nearest[1]
    return _split(word, knows) if word.isalpha() else ""


def _is_clear_slip(typed: str, meant: str) -> bool:
    """A sentence has real words that a manual lacks, and a short one is a letter away from many others."""
    if sorted(typed) == sorted(meant):
        return True
    return len(typed) >= 8 if len(typed) == len(meant) else max(len(typed), len(meant)) >= 6


def _split(word: str, knows: Callable[[str], object]) -> str:
    """`hardlink` as `hard link`."""
    for cut in range(SHORTEST, len(word) - SHORTEST + 1):
        halves = word[:cut], word[cut:]
        if all(half not in STOP_WORDS and knows(stem(half)) for half in halves):
            return " ".join(halves)
    return ""
