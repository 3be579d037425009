"""What a bundle holds and what it left out, in words."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from sourcebook_indexer import Bundle
from sourcebook_indexer.base.errors import counted
from sourcebook_service.cli.output import styled

EXAMPLES = 3


def summary_lines(bundle: Bundle, *, every_omission: bool = False) -> Iterator[str]:
    counts = bundle.manifest.counts
    embedded = ", with embeddings" if bundle.manifest.semantic else ""
    yield f"  {counted(counts.documents, 'document')} in {counted(counts.sections, 'section')}{embedded}"
    yield f"  {counted(counts.source_files, 'source file')}; the snapshot is {_size(counts.snapshot_bytes)}"
    if untracked := bundle.manifest.untracked:
        yield f"  {counted(untracked, 'file')} that git does not track went in"
    left_out = [
        (" → ".join(filter(None, (each.path, each.target))), each.reason) for each in bundle.omissions()
    ]
    yield from _by_cause("Left out:", left_out, every_omission)
    yield from _by_cause(
        "Encoding in doubt (save as UTF-8):", bundle.snapshot.uncertain_encodings().items(), every_omission
    )
    yield from (styled(f"  {note}", "yellow") for note in bundle.manifest.notes)


def _by_cause(title: str, files: Collection[tuple[str, str]], every_file: bool) -> Iterator[str]:
    by_cause = defaultdict(list)
    for path, cause in files:
        by_cause[cause].append(path)
    if files:
        yield f"  {title}"
    for cause, paths in sorted(by_cause.items(), key=lambda item: -len(item[1])):
        heading = f"  {len(paths):>7,}  {styled(cause)}"
        if every_file:
            yield heading
            yield from (styled(f"           {path}", "dim") for path in paths)
        else:
            examples = ", ".join(paths[:EXAMPLES]) + (", …" if len(paths) > EXAMPLES else "")
            yield f"{heading}  {styled(f'({examples})', 'dim')}"


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 100_000 else f"{size / 1e3:.1f} kB"
