"""Finds, without parsing, the lines that might define a name."""

import mmap
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sourcebook_indexer.code.engine import ANYWHERE, Regex, compile_regex
from sourcebook_indexer.code.snapshot import TEXT, Snapshot
from sourcebook_indexer.code.symbols.effort import STEP_COST, Spend
from sourcebook_indexer.code.symbols.languages import BY_EXTENSION, Language, language_by_name
from sourcebook_indexer.code.symbols.model import Name
from sourcebook_indexer.code.symbols.ranking import folded, folder_order

Text = bytes | mmap.mmap

LOOK_BACK_BYTES = 8192
WINDOW_BYTES = 256
"""How far past the name a shape is sought. Beyond that it is quicker to jump to the name's next use."""
KEYWORDS = (
    "class",
    "def",
    "define",
    "enum",
    "fn",
    "func",
    "function",
    "interface",
    "struct",
    "trait",
    "type",
    "union",
)
AFTER_KEYWORD = re.compile(rf"\b(?:{'|'.join(KEYWORDS)}) $".encode())


class Candidate(NamedTuple):
    """A file that the prefilter could not rule out."""

    path: str
    number: int
    stretches: list[tuple[int, int]]
    size: int
    """Of the stretches."""


class Lead(NamedTuple):
    doubt: int
    """From 0, for a line that reads like a top-level definition."""
    position: int
    """Of its file among the candidates."""
    path: str
    line_start: int


def candidates(snapshot: Snapshot, name: Name, project: str, under: str, spend: Spend) -> list[Candidate]:
    """The likeliest first: those whose paths hold the name's qualifiers, then by folder."""
    files = _files_holding(snapshot, name.last, under, spend)
    hints: Counter[int] = Counter()
    for qualifier in name.qualifiers:
        word = folded(qualifier)
        in_path = {file.number for file in files if word in folded(f"{project}/{file.path}")}
        possible = in_path.union(snapshot.stretches_containing(qualifier)[:, 0].tolist())
        files = [file for file in files if file.number in possible]
        hints.update(in_path)
    return sorted(
        files, key=lambda file: (-hints.get(file.number, 0), folder_order(file.path.rpartition("/")[0]))
    )


def promising_files(snapshot: Snapshot, word: str) -> set[int]:
    """The numbers of the only files that can give a lead without doubt."""
    found = (snapshot.stretches_containing(f"{keyword} {word}") for keyword in KEYWORDS)
    return {number for rows in found for number in rows[:, 0].tolist()}


def _files_holding(snapshot: Snapshot, word: str, under: str, spend: Spend) -> list[Candidate]:
    rows = snapshot.stretches_containing(word)
    spend(len(rows) * STEP_COST)
    stretches = defaultdict(list)
    sizes: dict[int, int] = defaultdict(int)
    for number, start, end in rows.tolist():
        stretches[number].append((start, end))
        sizes[number] += end - start
    paths = snapshot.names
    return [
        Candidate(path, number, stretches[number], size)
        for number, size in sizes.items()
        if language_by_name(path := paths[number]) and (not under or f"{path}/".startswith(f"{under}/"))
    ]


class Scanner:
    def __init__(self, snapshot: Snapshot, word: str) -> None:
        self._snapshot = snapshot
        self._word = word
        # RE2's word boundary knows only ASCII, and not `$` or `~`.
        before, after = (r"\b" if re.match(r"\w", word[at], re.A) else "" for at in (0, -1))
        tail = word.replace("$", r"\$") + after
        self._name = before + tail
        # Starting with a literal, this is found far more quickly than a shape.
        self._needle = compile_regex(tail)
        self._shapes: dict[tuple[str, ...], Regex] = {}

    def leads(self, candidate: Candidate, position: int) -> Iterator[Lead]:
        part, word = self._snapshot.parts[TEXT], self._word.encode()
        text, file_start = part.unverified, self._snapshot.starts[candidate.number]
        language = BY_EXTENSION[candidate.path.rpartition(".")[2]]
        for start, end in candidate.stretches:
            earliest = max(start - LOOK_BACK_BYTES, file_start)
            part.verify(earliest, end)
            for line_start, line_end in self._shaped_lines(language, text, start, end):
                line, look_from = text[line_start:line_end], max(line_start - LOOK_BACK_BYTES, earliest)
                if not _is_false_lead(language, line, text, look_from, line_start):
                    yield Lead(_doubt(line, word), position, candidate.path, line_start - file_start)

    def _shaped_lines(
        self, language: Language, text: Text, start: int, end: int
    ) -> Iterator[tuple[int, int]]:
        while (found := self._needle.Match(ANYWHERE, text, start, end)[0][0]) >= 0:
            start = text.rfind(b"\n", start, found) + 1 or start
            stop = text.find(b"\n", min(found + WINDOW_BYTES, end - 1), end)
            if (found := self._shape(language).Match(ANYWHERE, text, start, stop)[0][0]) >= 0:
                stop = text.find(b"\n", found, end)
                yield text.rfind(b"\n", start, found) + 1 or start, stop
            start = stop + 1

    def _shape(self, language: Language) -> Regex:
        if language.shapes not in self._shapes:
            source = "|".join(language.shapes).replace("NAME", self._name)
            self._shapes[language.shapes] = compile_regex(f"(?m){source}")
        return self._shapes[language.shapes]


def _is_false_lead(language: Language, line: bytes, text: Text, earliest: int, line_start: int) -> bool:
    if language.false_lead and language.false_lead.match(line):
        return True
    if not language.function_start or not line[:1].isspace() or line.lstrip().startswith(b"#"):
        return False
    last_closing = max(text.rfind(b"\n}", earliest, line_start), earliest)
    return bool(language.function_start.search(text, last_closing, line_start))


def _doubt(line: bytes, word: bytes) -> int:
    before = line[: line.find(word)]
    after_keyword = bool(AFTER_KEYWORD.search(before[-16:]))
    at_margin = not line[:1].isspace() and not (line.endswith(b");") and b"=" not in line)
    return 2 - after_keyword - at_margin
