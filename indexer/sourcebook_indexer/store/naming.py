"""How `name@version` is matched, and which version is the newest."""

import re
from typing import TYPE_CHECKING

from sourcebook_indexer.store.manifest import Manifest

if TYPE_CHECKING:
    from packaging.version import Version

# A tag may carry a prefix, as in `go1.19` or `oauth2-v2.4`; a lone number counts only as the whole version.
NUMBERED = re.compile(r"(?P<release>\d+(?:\.\d+)+|(?:^|(?<=^v))\d+$)(?P<suffix>.*)")


def is_named(name: str, version: str, wanted: str) -> bool:
    """Forgives what package indexes and git tags vary: case, `-` for `_`, and a version's leading `v`."""
    # A scoped name starts with an `@` of its own.
    rest, _, wanted_version = wanted[1:].partition("@")
    same_version = not wanted_version or wanted_version.removeprefix("v") == version.removeprefix("v")
    return same_version and _plain(wanted[:1] + rest) == _plain(name)


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def age_order(manifest: Manifest) -> tuple[bool, "Version", float]:
    """Sorts the oldest first: by version, with those that have none below the rest, by build time."""
    from packaging.version import InvalidVersion, Version

    numbered = NUMBERED.search(manifest.version)
    if not numbered:
        return False, Version("0"), manifest.built_at
    try:
        return True, Version(numbered[0]), manifest.built_at
    except InvalidVersion:
        # A suffix that Python's scheme lacks, such as `-SNAPSHOT` or `-next.3`, marks a pre-release.
        return True, Version(f"{numbered['release']}.dev0"), manifest.built_at
