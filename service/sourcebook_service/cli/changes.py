"""`sourcebook changes`, whose two versions need not be loaded together, or indexed yet."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sourcebook_indexer.base.errors import DamagedBundle, SourcebookError
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.library.projects import Projects
from sourcebook_indexer.store.manifest import holds_bundle
from sourcebook_service.cli.command import Option, existing, folder_path
from sourcebook_service.cli.reading import INDEX, Reader, open_projects, tool_command, typed_arguments
from sourcebook_service.tools.code.changes import CHANGES, compare


@tool_command(
    CHANGES,
    Option(
        "--used-in",
        "Only the changes that this code may meet, each with its lines.",
        "FOLDER",
        convert=existing(folder_path),
    ),
    INDEX,
)
def changes_command(
    since: str,
    project: str,
    name: str = "",
    *,
    used_in: Path | None,
    indexes: Sequence[str],
    as_json: bool,
    **typed: Any,
) -> None:
    if re.fullmatch(r"v?\d[\w.+-]*", project) and not os.path.exists(project) and "@" in since[1:]:
        project = f"{since.rpartition('@')[0]}@{project}"
    with ExitStack() as cleanup:
        old, new = (_bundle(typed_name, indexes, cleanup) for typed_name in (since, project))
        files = _files_in(used_in) if used_in else None
        tool = replace(CHANGES, run=lambda context, arguments: compare(context, arguments, old, new, files))
        Reader(Projects([]), as_json).answer(tool, typed_arguments(CHANGES, typed | {"name": name}))


def _bundle(wanted: str, indexes: Sequence[str], cleanup: ExitStack) -> Bundle:
    try:
        if indexes and not holds_bundle(Path(wanted)):
            return open_projects(indexes).pick(wanted)
        return open_projects([wanted]).pick()
    except SourcebookError as error:
        is_local = os.path.exists(wanted)
        if isinstance(error, DamagedBundle) or holds_bundle(Path(wanted)) or not (is_local or ":" in wanted):
            raise
    from sourcebook_indexer.builder.stages import build
    from sourcebook_indexer.store.scratch import scratch_folder

    # Two checkouts may claim one name and version, so only what was fetched is kept in the library.
    out = cleanup.enter_context(scratch_folder()) if is_local else None
    return build(wanted, out).bundle


def _files_in(folder: Path) -> Iterator[tuple[str, str]]:
    """Those that a build would take, so not an environment or what git ignores."""
    from sourcebook_indexer.base.text import decode
    from sourcebook_indexer.sources.folder import describe_folder

    for file in describe_folder(folder.resolve(), tests=True).files:
        yield (folder / file.path).as_posix(), decode(Path(file.location).read_bytes())
