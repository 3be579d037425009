"""The library on disk: one folder a bundle, named `name@version` and percent-encoded."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from sourcebook_indexer.base.errors import NotFound, SourcebookError, did_you_mean, quoted
from sourcebook_indexer.base.filenames import MAX_NAME_BYTES, escaped
from sourcebook_indexer.base.platform import long_path
from sourcebook_indexer.store.manifest import LOCK, MANIFEST, read_manifest
from sourcebook_indexer.store.naming import is_named

SHORT_FOLDER = 190
"""Below such a folder, a bundle's files keep within the 260 characters that Windows usually takes."""


def library_home() -> Path:
    if home := os.environ.get("SOURCEBOOK_HOME"):
        return Path(home).expanduser()
    from platformdirs import user_data_path

    return user_data_path("sourcebook", appauthor=False)


def library_folder(name: str, version: str) -> Path:
    home = library_home()
    # Encoding leaves no separator, and the `@` rules out `.` and `..`.
    folder = f"{quote(name, safe='')}@{quote(version, safe='+')}"
    with suppress(SourcebookError):
        if read_manifest(usual := _folder(home, folder)).label == f"{name}@{version}":
            return usual
    # For `aux.js@1.`, which Windows forbids, and for `Tea@1` beside `tea@1`.
    in_full = re.sub(r"(%..)|[A-Za-z.]", lambda found: found[1] or f"%{ord(found[0]):02X}", folder)
    present = _names_in(home)
    is_unfit = escaped(folder) != folder or folder.lower() in map(str.lower, present)
    if folder not in present and (is_unfit or in_full in present):
        folder = in_full
    if len(folder) > MAX_NAME_BYTES:
        raise SourcebookError("the name and version are too long for a folder. Set --name or --version.")
    return _folder(home, folder)


def version_folders(name: str) -> list[Path]:
    """Those of the library's folders that have exactly this name."""
    home = library_home()
    return [_folder(home, each) for each in _names_in(home) if unquote(each.partition("@")[0]) == name]


def bundle_folders(parent: Path) -> list[Path]:
    folders = (_folder(parent, name) for name in _names_in(parent))
    return [folder for folder in folders if os.path.exists(folder / MANIFEST)]


def _folder(parent: Path, name: str) -> Path:
    folder = parent / name
    return Path(long_path(folder)) if len(str(folder)) > SHORT_FOLDER else folder


def _names_in(parent: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(parent) if "@" in name)
    except OSError:
        return []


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
