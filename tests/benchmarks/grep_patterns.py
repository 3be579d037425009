"""Patterns of each kind: some chosen, and some drawn from a snapshot's own lines by a seeded generator."""

import random
import re
import string
from collections import Counter, defaultdict
from itertools import groupby, islice

from sourcebook_indexer.grep.syntax import escape

CHOSEN = {
    "identifier": ["ErrShortBuffer", "kmalloc_array", "SetDeadline", "EPOLLEXCLUSIVE", "refcount"],
    "message": ["out of memory", "unexpected EOF", "connection reset by peer"],
    "alternation": ["TODO|FIXME|XXX", "(Read|Write)Timeout", r"\b(sha256|blake2s|crc32c)_update\b"],
    "case-blind name": ["(?i)keep-?alive", "(?i)use.after.free", "(?i)socks5"],
    "name with classes": [r"\w+Timeout\b", r"static int \w+_probe\(", r"https?://[a-z.]*ietf\.org"],
    "common word, then an alternation": ["return (true|false|NULL);?$", "struct (page|inode|sock) "],
    "anchored common prefix": [r"^func \(\w+ \*Server\)", r"^#include <linux/bpf\.h>$", r"^\s*goto retry;?$"],
    "case-blind phrase of common words": ["(?i)this should not be", "(?i)the end of the file"],
    "rare and common word joined by `.*`": [r"func.*Handler\(", "retry.*backoff"],
    "short whole word": [r"\bfd\b", r"(?i)\bsk\b"],
    "two letters": ["if", "zq", "QJ"],
    "no literal": [r"[0-9a-f]{40}", r"\b\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}\b", r"^.{200,}$", r"[^\x00-\x7f]"],
    "no match": ["NoSuchIdentifierAnywhere", r"return\s+err\s+\d{5}", r"\w+_lock_\w+_never\b"],
}
SAMPLED_FILES, LINES_PER_FILE = 2000, 20
COMMON_WORDS = 200
WORD = re.compile(r"\b[A-Za-z_]\w*", re.ASCII)


def drawn(snapshot, seed, count):
    """`count` patterns of each kind in `CHOSEN`."""
    sample = _Sample(snapshot, random.Random(seed))
    makers = [
        *(sample.identifier, sample.message, sample.alternation, sample.case_blind_name, sample.with_classes),
        *(sample.word_then_alternation, sample.anchored, sample.phrase, sample.joined, sample.short_word),
        *(sample.two_letters, sample.no_literal, sample.no_match),
    ]
    return {
        kind: list(islice(sample.patterns(make), count)) for kind, make in zip(CHOSEN, makers, strict=True)
    }


class _Sample:
    """Each maker takes a line, and gives a pattern if the line has what its kind needs."""

    def __init__(self, snapshot, chance):
        self._chance = chance
        texts = (snapshot.text(path) for path in chance.choices(snapshot.paths(), k=SAMPLED_FILES))
        lines = (line for text in texts for line in chance.choices(text.split("\n"), k=LINES_PER_FILE))
        # A licence that heads every file counts once.
        self._lines = [line for line in dict.fromkeys(lines) if line.isascii()]
        self._counts = Counter(word for line in self._lines for word in WORD.findall(line))
        self._common = {word for word, _ in self._counts.most_common(COMMON_WORDS) if len(word) > 1}
        self._followers = defaultdict(list)
        for line in self._lines:
            for word, follower in re.findall(r"\b(\w+) (?=(\w+))", line):
                self._followers[word].append(follower)

    def patterns(self, make):
        seen = {None}
        for line in self._chance.sample(self._lines, len(self._lines)):
            if (pattern := make(line)) not in seen:
                seen.add(pattern)
                yield pattern

    def _any(self, choices):
        return self._chance.choice(choices) if choices else None

    def identifier(self, line):
        return self._any([word for word in WORD.findall(line) if len(word) >= 6 and word not in self._common])

    def message(self, line):
        return self._any(re.findall(r'"[^"]*?\b([A-Za-z]+(?: [A-Za-z]+){2,3})', line))

    def alternation(self, line):
        return "|".join(islice(self.patterns(self.identifier), self._chance.randint(2, 4)))

    def case_blind_name(self, line):
        return (name := self.identifier(line)) and f"(?i){name.lower()}"

    def with_classes(self, line):
        if call := self._any(re.findall(r"\b([A-Za-z][a-z]{2,})\w*([A-Z_][a-z]{3,})\(", line)):
            return self._any([rf"\w+{call[1]}\(", rf"\b{call[0]}\w*\(", rf"{call[0]}\w*{call[1]}\b"])
        return None

    def word_then_alternation(self, line):
        word = self._any([word for word in WORD.findall(line) if word in self._common])
        if len(followers := list(dict.fromkeys(self._followers[word]))) >= 3:
            return f"{word} ({'|'.join(self._chance.sample(followers, 3))})"
        return None

    def anchored(self, line):
        if (start := re.match(r"(\s*)([^\w\s]*(\w+)\W+\w{1,4})", line)) and start[3] in self._common:
            return "^" + r"\s+" * bool(start[1]) + escape(start[2])
        return None

    def phrase(self, line):
        words = self._chance.randint(2, 3)
        phrases = re.findall(rf"\b(?=([a-z]+(?: [a-z]+){{{words - 1}}})\b)", line)
        phrase = self._any([phrase for phrase in phrases if self._common.issuperset(phrase.split())])
        return phrase and f"(?i){phrase}"

    def joined(self, line):
        words = [word for word in WORD.findall(line) if len(word) > 2]
        rare = self._any([word for word in words if self._counts[word] <= 2])
        common = self._any([word for word in words if word in self._common])
        return rare and common and ".*".join(sorted([rare, common], key=words.index))

    def short_word(self, line):
        return (
            word := self._any([word for word in WORD.findall(line) if 2 <= len(word) <= 3])
        ) and rf"\b{word}\b"

    def two_letters(self, line):
        return "".join(self._chance.choices(string.ascii_lowercase, k=2))

    def no_literal(self, line):
        """The shape of a name or a number that mixes letters and digits."""
        if token := self._any(re.findall(r"\b(?=\w*\d)(?=\w*[A-Za-z])[A-Za-z\d]{8,}\b", line)):
            classes = (r"\d" if each.isdigit() else "[A-Z]" if each.isupper() else "[a-z]" for each in token)
            return "".join(f"{members}{{{len(list(run))}}}" for members, run in groupby(classes))
        return None

    def no_match(self, line):
        """A name that could exist: the halves of two that do."""
        first, second = islice(self.patterns(self.identifier), 2)
        return first[: len(first) // 2 + 2] + second[len(second) // 2 - 2 :]
