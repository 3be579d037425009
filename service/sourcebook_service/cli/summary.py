"""What a bundle holds and what it left out, in words."""

from collections import defaultdict
from collections.abc import Iterator

from sourcebook_indexer import Bundle
from sourcebook_service.cli.output import styled
from sourcebook_service.tools.docs.projects import counted

EXAMPLES = 3


def summary_lines(bundle: Bundle, *, every_omission: bool = False) -> Iterator[str]:
    counts = bundle.manifest.counts
    embedded = ", with embeddings" if bundle.manifest.semantic else ""
    yield f"  {counted(counts.documents, 'document')} in {counted(counts.sections, 'section')}{embedded}"
    yield f"  {counted(counts.source_files, 'source file')}; the snapshot is {_size(counts.snapshot_bytes)}"
    by_reason = defaultdict(list)
    for omission in bundle.omissions():
        by_reason[omission.reason].append(" → ".join(filter(None, (omission.path, omission.target))))
    if by_reason:
        yield "  Left out:"
    for reason, paths in sorted(by_reason.items(), key=lambda item: -len(item[1])):
        heading = f"  {len(paths):>7,}  {styled(reason)}"
        if every_omission:
            yield heading
            yield from (styled(f"           {path}", dim=True) for path in paths)
        else:
            examples = ", ".join(paths[:EXAMPLES]) + (", …" if len(paths) > EXAMPLES else "")
            yield f"{heading}  {styled(f'({examples})', dim=True)}"
    yield from (styled(f"  {note}", fg="yellow") for note in bundle.manifest.notes)


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 100_000 else f"{size / 1e3:.1f} kB"
