"""Finds a name in the snapshot's text, however its words are joined."""

from sourcebook_indexer.grep.pattern import Pattern
from sourcebook_indexer.grep.scan import Scan
from sourcebook_indexer.grep.selection import SelectedFiles
from sourcebook_indexer.grep.syntax import escape
from sourcebook_indexer.search.analysis import pieces_as_written
from sourcebook_indexer.snapshot.files import TEXT, Snapshot


def first_use(snapshot: Snapshot, name: str) -> tuple[str, str] | None:
    """Its spelling there, and the file. A program may spell `--dry-run` as `dry_run` or `DryRun`."""
    spellings = dict.fromkeys([name, *(joint.join(pieces_as_written(name)) for joint in ("", "_", "-"))])
    pattern = Pattern("|".join(map(escape, spellings)), ignore_case=True, whole_word=True)
    for start, end in Scan(snapshot, pattern, SelectedFiles(snapshot)):
        line = snapshot.parts[TEXT].read(start, end).tobytes()
        spelt = line[slice(*pattern.first_span(line) or (0, 0))].decode(errors="replace")
        return spelt, snapshot.name(snapshot.file_at(start))
    return None
