"""`sourcebook list`, `info` and `remove`."""

from datetime import datetime
from urllib.parse import unquote

import msgspec

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.library.loader import DEFAULT_FOLDER, Loader
from sourcebook_indexer.store.home import folders_named, library_home
from sourcebook_indexer.store.manifest import read_manifest
from sourcebook_indexer.store.naming import is_named
from sourcebook_service.cli.command import Option, command
from sourcebook_service.cli.output import print_json, print_lines, remark, styled
from sourcebook_service.cli.reading import INDEX, JSON, PROJECT, Reader, open_projects
from sourcebook_service.cli.summary import summary_lines
from sourcebook_service.tools.docs.projects import LIST_PROJECTS, ListProjectsArguments, commit_state

DESCRIBED_FIELDS = (
    "name",
    "version",
    "origin",
    "commit",
    "edited",
    "untracked",
    "format",
    "built_at",
    "semantic",
    "counts",
    "notes",
)


@command("", INDEX, JSON)
def list_command(indexes: tuple[str, ...], as_json: bool) -> None:
    """List the library's bundles, or those of --index."""
    projects = Loader(indexes or [library_home()], remark).projects
    Reader(projects, as_json).answer(LIST_PROJECTS, ListProjectsArguments())


@command(
    "[NAME]",
    Option("--all", "Name every file that was left out.", name="every_omission"),
    INDEX,
    PROJECT,
    JSON,
)
def info_command(
    name: str = "", *, every_omission: bool, indexes: tuple[str, ...], project: str, as_json: bool
) -> None:
    """Check a bundle, and say what it holds and left out. NAME is what --index takes."""
    if name and not indexes and not _is_in_default_folder(name):
        indexes, name = (name,), ""
    bundle = open_projects(indexes, name or project).pick(name or project)
    bundle.verify()
    manifest = bundle.manifest
    if as_json:
        fields = msgspec.structs.asdict(manifest)
        described = {field: fields[field] for field in DESCRIBED_FIELDS}
        print_json(
            described
            | {
                "folder": str(bundle.folder),
                "left_out": bundle.omissions(),
                "encoding_in_doubt": bundle.snapshot.uncertain_encodings(),
            }
        )
        return
    state = commit_state(manifest.commit, manifest.edited)
    built = datetime.fromtimestamp(manifest.built_at).astimezone().strftime("%Y-%m-%d %H:%M %Z")
    print_lines(
        [
            styled(bundle.label, "bold") + styled(f" in {bundle.folder}"),
            styled(f"  Built {built} from {manifest.origin}{state}, in format {manifest.format}"),
            *summary_lines(bundle, every_omission=every_omission),
        ]
    )


def _is_in_default_folder(name: str) -> bool:
    try:
        manifest = read_manifest(DEFAULT_FOLDER)
    except SourcebookError:
        return False
    return is_named(manifest.name, manifest.version, name)


@command("NAME")
def remove_command(name: str) -> None:
    """Delete NAME or NAME@VERSION from the library."""
    from sourcebook_indexer.store.publish import remove_bundle

    folders = folders_named(name, unfinished=True)
    labels = ", ".join(unquote(folder.name) for folder in folders)
    if len(folders) > 1:
        raise SourcebookError(f"the library has several versions. Name one of: {labels}.")
    remove_bundle(folders[0])
    print_lines([styled(f"Removed {labels}.")])
