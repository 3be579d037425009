"""How `name@version` is matched, and which version is the newest."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from xxhash import xxh3_64_hexdigest

from sourcebook_indexer.base.filenames import folded
from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.store.manifest import Manifest

DEV = "dev"

# A version may carry a prefix, as in `go1.19`; a lone number counts only as the whole version.
_NUMBERED = lazy_regex(r"(?:\d+!)?\d+(?:\.\d+)+.*|(?:^|(?<=^v))\d+(?:-\d+)*$", re.ASCII)
_SCHEMES = {
    "python": "PypiVersion",
    "gem": "RubygemsVersion",
    "maven": "MavenVersion",
    "cran": "MavenVersion",  # `1.2-3` is a later patch of 1.2
    **dict.fromkeys(["npm", "cargo", "go", "composer", "julia", "pub", "helm", "hex"], "SemverVersion"),
}


def unreleased(version: str, difference: str = "") -> str:
    """The name of work that declares `version`, or none, and is not that release.

    Projects may install different forks of one release, and a digest of the `difference` keeps them apart.
    """
    digest = f".{xxh3_64_hexdigest(difference.encode(errors='replace'))[:7]}" if difference else ""
    return f"{declared(version)}+{DEV}{digest}" if version else DEV


def declared(version: str) -> str:
    return version.partition(f"+{DEV}")[0]


def split_version(text: str) -> tuple[str, str]:
    """A scoped name starts with an `@` of its own."""
    name, _, version = text[1:].partition("@")
    return text[:1] + name, version


def is_named(name: str, version: str, wanted: str) -> bool:
    """Forgives what package indexes and git tags vary: case, `-` for `_`, and a version's leading `v`."""
    wanted_name, wanted_version = split_version(wanted)
    return is_version(version, wanted_version) and plain_name(wanted_name) == plain_name(name)


def is_version(version: str, wanted: str) -> bool:
    """Any will do if none is wanted."""
    return not wanted or wanted.removeprefix("v") == version.removeprefix("v")


def plain_name(name: str) -> str:
    return folded(re.sub(r"[-_.]+", "-", name))


def newest_first(manifests: Sequence[Manifest]) -> list[Manifest]:
    """One project's bundles, by its ecosystem's rules. Work in progress follows the release that it declares.

    A repository's `dev` is the newest of all. Other versions without a number are the oldest.
    """
    if len(manifests) < 2:
        return list(manifests)
    by_time = sorted(manifests, key=lambda manifest: manifest.built_at, reverse=True)
    releases = {each.version: _NUMBERED.search(declared(each.version)) for each in by_time}
    ecosystem = next((manifest.ecosystem for manifest in by_time if manifest.ecosystem), "")
    parsed = _parse({version: found[0] for version, found in releases.items() if found}, ecosystem)

    def age(manifest: Manifest) -> tuple[Any, ...]:
        if manifest.version in parsed:
            return 1, parsed[manifest.version], manifest.version != declared(manifest.version)
        return (2 if manifest.version == DEV and manifest.commit else 0,)

    return sorted(by_time, key=age, reverse=True)


def _parse(releases: dict[str, str], ecosystem: str) -> dict[str, Any]:
    from univers import versions  # slow to import, and needed only to choose among several

    # Only Python reads `2.0.0-1` as later than 2.0.0.
    usual = "RubygemsVersion" if "-" in "".join(releases.values()) else "PypiVersion"
    scheme = getattr(versions, _SCHEMES.get(ecosystem, usual))
    with suppress(ValueError):
        return {key: scheme(release) for key, release in releases.items()}
    # RubyGems' rules take any run of words and numbers, and a word marks a pre-release.
    words = {key: re.findall(r"[A-Za-z0-9]+", release) for key, release in releases.items()}
    return {key: versions.RubygemsVersion(".".join(found)) for key, found in words.items()}
