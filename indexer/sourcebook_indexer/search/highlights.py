"""Finds where a query's words stand in a text, for a terminal or a page to mark."""

from collections.abc import Container, Iterator

from sourcebook_indexer.search.analysis import analyse, is_unspaced, piece_spans, plain, stem, word_pattern


def matching_spans(text: str, terms: Container[str]) -> list[tuple[int, int]]:
    """Ranges of characters, in order and apart."""
    spans: list[tuple[int, int]] = []
    for found in word_pattern(text).finditer(text):
        for start, end in _word_spans(found[0], terms):
            start, end = found.start() + start, found.start() + end
            if spans and start <= spans[-1][1]:
                start = spans.pop()[0]
            spans.append((start, end))
    return spans


def _word_spans(word: str, terms: Container[str]) -> Iterator[tuple[int, int]]:
    if is_unspaced(word):
        ranges = ((at, min(at + size, len(word))) for at in range(len(word)) for size in (1, 2))
        yield from ((start, end) for start, end in ranges if word[start:end] in terms)
        return
    pieces, wholes = analyse(word)
    if (wholes or pieces)[0] in terms:
        yield 0, len(word)
    elif wholes:
        yield from (span for span in piece_spans(word) if stem(plain(word[slice(*span)]).casefold()) in terms)
