"""Names that are defined, and near to one that is not."""

import re
from collections import Counter
from itertools import islice

from rapidfuzz import fuzz, process

from sourcebook_indexer.grep.signatures import signatures_of
from sourcebook_indexer.snapshot.files import TEXT, Snapshot
from sourcebook_indexer.symbols.lookup import Lookup
from sourcebook_indexer.symbols.names import Name, folded

ONLY_WORDS = re.sub(rb"\W", b" ", bytes(range(256)))
"""For `bytes.translate`, which with `split` finds words many times as fast as a pattern."""
SUGGESTIONS = 3
WORDS_TRIED = 6
BLOCKS_READ = 96
MAX_BLOCK_BYTES = 1024
"""A longer one is a line of data, which has every gram."""
MIN_SIMILARITY = 70


def similar_names(lookup: Lookup, name: Name) -> list[str]:
    """Another case under the same owner; else the same name under other owners; else other spellings."""

    def is_defined(meant: Name) -> bool:
        return any(lookup.definitions(meant))

    if name.qualifiers:
        typed = name.last
        for recased in dict.fromkeys([typed[0].swapcase() + typed[1:], typed.lower(), typed.upper()]):
            if recased != typed and is_defined(meant := Name(name.qualifiers, recased)):
                return [str(meant)]
        owned = dict.fromkeys(each.symbol.qualified_name for each in islice(lookup.table.named(typed), 50))
        if ranked := process.extract(str(name), list(owned), scorer=fuzz.ratio, limit=SUGGESTIONS):
            return [choice for choice, _, _ in ranked]
    names = []
    for word in _similar_words(lookup.table.snapshot, name):
        for qualifiers in dict.fromkeys([name.qualifiers, ()]):
            if is_defined(meant := Name(qualifiers, word)):
                names.append(str(meant))
                break
    return sorted(names, key=lambda found: "." not in found)[:SUGGESTIONS]


def _similar_words(snapshot: Snapshot, name: Name) -> list[str]:
    """Names are indexed by their hash. But a slip leaves most of one's grams, which the prefilter knows."""
    word = name.last
    parts = re.split(r"_|(?<=[a-z])(?=[A-Z])", word)
    spellings = word, "_".join(parts).lower(), "".join(part[:1].upper() + part[1:] for part in parts)
    words: Counter[bytes] = Counter()
    for spelling in dict.fromkeys(filter(None, [*spellings, *name.qualifiers[-1:]])):
        starts, ends = signatures_of(snapshot).blocks_like(spelling, BLOCKS_READ)
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            block = snapshot.parts[TEXT].read(start, min(end, start + MAX_BLOCK_BYTES))
            words.update({*bytes(block).translate(ONLY_WORDS).split()})
    del words[word.encode()]
    choices = b" ".join(words).decode()
    ranked = process.extract(
        folded(word), folded(choices).split(" "), scorer=fuzz.ratio, limit=None, score_cutoff=MIN_SIMILARITY
    )
    spelt = choices.split(" ")
    near = [(-score, -words[spelt[place].encode()], spelt[place]) for _, score, place in ranked]
    return [choice for *_, choice in sorted(near) if choice and not choice[0].isdigit()][:WORDS_TRIED]
