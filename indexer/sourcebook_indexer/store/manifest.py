"""`manifest.json`: what a bundle holds and which generation is current. It is read before anything else."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest

from sourcebook_indexer.base.errors import DamagedBundle, SourcebookError
from sourcebook_indexer.base.platform import when_not_in_use

MANIFEST = "manifest.json"
LOCK = ".sourcebook.lock"
FORMAT = 2

_GENERATION = re.compile("generation-[0-9a-f]{16}")


class Counts(msgspec.Struct, frozen=True):
    documents: int
    sections: int
    source_files: int
    snapshot_bytes: int
    left_out: int


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    version: str
    origin: str
    ecosystem: str = ""
    commit: str = ""
    edited: bool = False
    """Whether the files differed from the commit's."""
    untracked: int = 0
    """How many of the files git did not track."""
    built_at: float
    counts: Counts
    docs_root: str
    semantic: bool
    tests: bool = False
    """Whether it was built with `--tests`."""
    notes: list[str]
    builder: str
    """A digest of the code that wrote the bundle; what other code parsed is not reused."""
    inputs: str
    """Digests of what the build read, as `project-model`; a build with the same ones is skipped."""
    generation: str = ""
    parts: dict[str, int] = {}
    """Each file of the generation and its size, in the order of their checksums."""
    checksums: str = ""
    """The digest of the generation's table of block checksums."""

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}"

    def encode(self) -> bytes:
        fields = msgspec.to_builtins(self)
        return msgspec.json.format(msgspec.json.encode(fields | {"digest": _digest(fields)})) + b"\n"


def generations(folder: Path) -> list[Path]:
    return [path for path in folder.glob("generation-*") if _GENERATION.fullmatch(path.name)]


def migrated_folder(folder: Path) -> Path:
    """Where the copy of an old bundle is kept, in today's format."""
    from platformdirs import user_cache_path

    place = xxh3_64_hexdigest(os.fsencode(folder.resolve()))
    return user_cache_path("sourcebook", appauthor=False) / f"format-{FORMAT}" / place


def bundle_entries(names: Collection[str]) -> set[str]:
    """Those of a folder's entries that are a bundle's. The user's own files may lie beside them."""
    if LOCK not in names and MANIFEST not in names:
        return set()
    written = {name for name in names if name == LOCK or _GENERATION.fullmatch(name)}
    return written | {MANIFEST} if written else written


def holds_bundle(folder: Path) -> bool:
    """Whether the folder's manifest is Sourcebook's, sound or damaged, and not another program's."""
    if not os.path.isfile(folder / MANIFEST):
        return False
    return bool(generations(folder)) or b'"generation": "generation-' in (folder / MANIFEST).read_bytes()


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        fields = msgspec.json.decode(when_not_in_use(path.read_bytes), type=dict[str, Any])
        if isinstance(found := fields.get("format"), int) and found > FORMAT:
            raise SourcebookError(
                f"{folder} has bundle format {found}, and this Sourcebook reads up to format {FORMAT}. "
                "Upgrade Sourcebook, or rebuild the bundle with `sourcebook index`."
            )
        if fields.pop("digest", None) != _digest(fields):
            raise DamagedBundle(path, "does not match its checksum")
        return msgspec.convert(fields, Manifest)
    except (FileNotFoundError, NotADirectoryError):
        raise SourcebookError(
            f"no bundle at {folder}. Build one with `sourcebook index SOURCE --out {folder}`."
        ) from None
    except OSError as error:
        raise SourcebookError(f"cannot read {path}: {error.strerror}.") from None
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise DamagedBundle(path, f"is not a manifest ({error})") from None


def _digest(fields: dict[str, Any]) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(fields))
