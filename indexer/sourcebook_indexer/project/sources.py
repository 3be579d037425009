"""Opens what `sourcebook index` was given as a project."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sourcebook_indexer.errors import SourcebookError
from sourcebook_indexer.project.links import Links
from sourcebook_indexer.project.model import Project, ProjectFile, Role


@contextmanager
def open_source(
    source: str,
    *,
    name: str | None = None,
    version: str | None = None,
    ref: str | None = None,
    tests: bool = False,
    python: str | None = None,
    skip: Sequence[Path] = (),
) -> Iterator[Project]:
    root = Path(source).resolve()
    if not root.is_dir():
        raise SourcebookError(f"no folder at {source}. Give a folder, a git URL or python:DIST.")
    files = []
    for folder, folders, names in os.walk(root):
        folders[:] = [
            n for n in folders if n[0] != "." and n != "__pycache__" and Path(folder, n) not in skip
        ]
        for location in (Path(folder, name) for name in names):
            path, status = location.relative_to(root).as_posix(), location.stat()
            role = (
                Role.DOCUMENT if path.endswith((".md", ".mdx", ".rst", ".rst.txt", ".adoc")) else Role.SOURCE
            )
            role = {"config.example.yaml": Role.EXAMPLE_CONFIG, "config-schema.json": Role.SCHEMA}.get(
                location.name, role
            )
            files.append(ProjectFile(path, role, str(location), status.st_size, status.st_ctime_ns))
    yield Project(
        root=root,
        name=name or root.name,
        version=version or "dev",
        origin=str(root),
        docs_root=next((f"{n}/" for n in ("docs", "doc", "corpus") if (root / n).is_dir()), ""),
        links=Links(),
        files=sorted(files, key=lambda file: file.path),
        omissions=[],
        notes=[],
    )
