"""Finds what a project wrote about each release: the sections of its changelogs, and its migration guides."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from sourcebook_indexer.base.regex import lazy_regex

if TYPE_CHECKING:
    from sourcebook_indexer.formats.document import Document

Version = tuple[int, ...]

VERSION = lazy_regex(r"(?<![\d.])\d{1,9}(?:\.\d{1,9})+|(?<=\bv)\d{1,9}\b")
RELEASE_HEADING = lazy_regex(rf"(?i)(?:what.s new in )?(?:\S+ ){{0,2}}?(?:\S*[@\[-])?v?(?:{VERSION.pattern})")
MIGRATION_GUIDE = lazy_regex(
    r"(?i)\b(?:migrat|upgrad|port)(?:ion|ing|e)?[ _-](?:guides?|notes|from|to|v?\d)"
    r"|\bv?\d[\d.x]*[ _-]migration|(?:^|/)(?:migration|migrating|upgrade|upgrading|breaking[ _-]changes)$"
)


class Note(msgspec.Struct, frozen=True):
    id: str
    """Of its document, with any `#anchor`."""
    title: str
    version: str
    """The release that it is about; empty for a guide that names none."""
    text: str = ""
    """Empty for a guide, which is a page to read whole."""

    def __str__(self) -> str:
        return f"[{self.id}]\n{self.text}" if self.text else f"Migration guide: {self.id} — {self.title}"

    def about(self, word: str) -> "Note":
        """With only its heading and the entries that have the word."""
        entries = re.split(r"\n\n+(?! )|\n(?=[-*] )", self.text)
        text = "\n".join([self.title, *(entry for entry in entries if word in entry)])
        return msgspec.structs.replace(self, text=self.text and text)


def is_migration_guide(document: "Document") -> bool:
    return bool(MIGRATION_GUIDE.search(document.id) or MIGRATION_GUIDE.search(document.title))


def notes_in(document: "Document", is_changelog: bool) -> Iterator[Note]:
    if document.kind != "page":
        return
    if is_migration_guide(document):
        versions = VERSION.findall(document.title) or VERSION.findall(document.id)
        yield Note(document.id, document.title, max(versions, key=numbers, default=""))
        return
    # A README may end in the notes of the latest release.
    level = 0 if is_changelog else None
    rows, sections, end = document.text.split("\n"), document.sections, 0
    for position, section in enumerate(sections):
        if re.fullmatch(r"(?i)change ?log|changes|release (?:notes|history|information)", section.heading):
            level = level if is_changelog else section.level
        elif level is not None and position >= end and RELEASE_HEADING.match(section.heading[:200]):
            later = range(position + 1, len(sections))
            end = next((each for each in later if sections[each].level <= section.level), len(sections))
            # Some put patch releases below the release that they mend.
            end = next(
                (each for each in range(position + 1, end) if _is_bare_release(sections[each].heading)), end
            )
            text = "\n".join(rows[section.row : sections[end].row if end < len(sections) else None]).strip()
            yield Note(
                f"{document.id}#{section.anchor}", section.heading, VERSION.findall(section.heading)[0], text
            )
        elif level and section.level < level:
            level = None


def _is_bare_release(heading: str) -> bool:
    return bool(re.match(r"(?:Version )?\[?v?\d+\.\d+\.\d", heading))


def notes_between(notes: Sequence[Note], old: str, new: str) -> list[Note]:
    """The newest release first, each from one changelog; then the guides."""
    first, last = numbers(old), numbers(new)
    if not last or "+dev" in new:
        last = (10**9,)
    chosen = [note for note in notes if not note.version or (first and first < numbers(note.version) <= last)]
    sections = {(note.version, note.title): note for note in reversed(chosen) if note.text}
    newest_first = sorted(sections.values(), key=lambda note: numbers(note.version), reverse=True)
    return newest_first + [note for note in chosen if not note.text]


def numbers(version: str) -> Version:
    """Of equal length, so that 2.0 is 2.0.0. Empty for a version without any."""
    found = re.search(r"\d{1,9}(?:\.\d{1,9})*", version)
    return (*map(int, found[0].split(".")), 0, 0, 0)[:4] if found else ()
