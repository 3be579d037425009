"""The library on disk: one folder a bundle, named `name@version` and percent-encoded."""

import os
from pathlib import Path
from urllib.parse import quote, unquote

from sourcebook_indexer.base.errors import NotFound, SourcebookError, did_you_mean, quoted
from sourcebook_indexer.store.manifest import LOCK, MANIFEST, read_manifest
from sourcebook_indexer.store.naming import is_named

MAX_FOLDER_NAME = 255


def library_home() -> Path:
    if home := os.environ.get("SOURCEBOOK_HOME"):
        return Path(home).expanduser()
    from platformdirs import user_data_path

    return user_data_path("sourcebook")


def library_folder(name: str, version: str) -> Path:
    # Encoding leaves no separator, and the `@` rules out `.` and `..`.
    folder = f"{quote(name, safe='')}@{quote(version, safe='+')}"
    if len(folder) > MAX_FOLDER_NAME:
        raise SourcebookError("the name and version are too long for a folder. Set --name or --version.")
    return library_home() / folder


def bundle_folders(parent: Path) -> list[Path]:
    return sorted(path.parent for path in parent.glob(f"*@*/{MANIFEST}"))


def folders_named(project: str, *, unfinished: bool = False) -> list[Path]:
    """The library's bundles that `name` or `name@version` stands for, damaged ones too.

    `unfinished` adds the folders that lack a manifest, as a killed build or a broken link leaves them.
    """
    found = bundle_folders(library_home())
    if unfinished:
        found += [path for path in library_home().glob("*@*") if path.is_symlink() or (path / LOCK).exists()]
    folders = {unquote(folder.name): folder for folder in found}
    if project in folders:
        return [folders[project]]
    named = [folder for folder in folders.values() if _is_folder_of(folder, project)]
    if not named:
        hint = did_you_mean(project, folders) or " `sourcebook list` shows what it has."
        raise NotFound(f"the library has no bundle {quoted(project)}.{hint}")
    return named


def _is_folder_of(folder: Path, project: str) -> bool:
    name, _, version = folder.name.partition("@")
    return is_named(unquote(name), unquote(version), project)


def check_origin(folder: Path, origin: str) -> None:
    try:
        manifest = read_manifest(folder)
    except SourcebookError:
        return
    if manifest.origin != origin:
        raise SourcebookError(
            f"the library's {manifest.label} came from {manifest.origin}, and this one from {origin}. "
            f"Give it another --name or --version, or first run `sourcebook remove {manifest.label}`."
        )
