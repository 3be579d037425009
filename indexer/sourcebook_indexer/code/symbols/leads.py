"""Finds, without parsing, the lines that might define a name."""

import mmap
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sourcebook_indexer.code.engine import ANYWHERE, Regex, compile_regex
from sourcebook_indexer.code.snapshot import TEXT, Snapshot
from sourcebook_indexer.code.symbols.effort import STEP_COST, Spend
from sourcebook_indexer.code.symbols.languages import BY_EXTENSION, Language, language_by_name
from sourcebook_indexer.code.symbols.model import Name
from sourcebook_indexer.code.symbols.ranking import folder_order

Text = bytes | mmap.mmap

LOOK_BACK_BYTES = 8192
WINDOW_BYTES = 256
"""How far past the name a shape is sought. Beyond that it is quicker to jump to the name's next use."""
KEYWORD = re.compile(rb"\b(?:class|def|define|enum|fn|func|function|interface|struct|trait|type|union)\s+$")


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
    """The likeliest first."""
    stretches = defaultdict(list)
    rows = snapshot.stretches_containing(name.last)
    spend(len(rows) * STEP_COST)
    for number, start, end in rows.tolist():
        stretches[number].append((start, end))
    paths = snapshot.names
    numbers = [
        number for number in stretches if language_by_name(paths[number]) and _is_under(paths[number], under)
    ]
    in_path: dict[int, int] = defaultdict(int)
    for qualifier in name.qualifiers:
        word = qualifier.lower().replace("-", "_").strip("_")
        named = {
            number for number in numbers if word in f"{project}/{paths[number]}".lower().replace("-", "_")
        }
        mentioning = set(snapshot.stretches_containing(qualifier)[:, 0].tolist())
        numbers = [number for number in numbers if number in named or number in mentioning]
        for number in named:
            in_path[number] += 1
    numbers.sort(key=lambda number: (-in_path[number], folder_order(paths[number].rpartition("/")[0] + "/")))
    return [
        Candidate(
            paths[number], number, stretches[number], sum(end - start for start, end in stretches[number])
        )
        for number in numbers
    ]


def _is_under(path: str, under: str) -> bool:
    return not under or path == under or path.startswith(f"{under}/")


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
                line = text[line_start:line_end]
                if not _is_local(
                    language, line, text, max(line_start - LOOK_BACK_BYTES, earliest), line_start
                ):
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
            self._shapes[language.shapes] = compile_regex(
                "(?m)" + "|".join(language.shapes).replace("NAME", self._name)
            )
        return self._shapes[language.shapes]


def _is_local(language: Language, line: bytes, text: Text, earliest: int, line_start: int) -> bool:
    if not language.function_start or not line[:1].isspace() or line.lstrip().startswith(b"#"):
        return False
    last_closing = max(text.rfind(b"\n}", earliest, line_start), earliest)
    return bool(language.function_start.search(text, last_closing, line_start))


def _doubt(line: bytes, word: bytes) -> int:
    before = line[: line.find(word)]
    after_keyword = bool(KEYWORD.search(before[-16:]))
    at_margin = not line[:1].isspace() and not (line.endswith(b");") and b"=" not in line)
    return 2 - after_keyword - at_margin
