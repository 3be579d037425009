"""A fixed set of open bundles, chosen from by `name` or `name@version`."""

import re
from collections.abc import Iterable
from functools import cached_property

from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.bundle.manifest import Manifest
from sourcebook_indexer.errors import SourcebookError, did_you_mean, quoted

LISTED_CHOICES = 40


class Projects:
    def __init__(self, bundles: Iterable[Bundle]) -> None:
        self._by_label = {bundle.label: bundle for bundle in bundles}
        self.several = len(self._by_label) > 1

    @cached_property
    def bundles(self) -> list[Bundle]:
        """By name, the newest version first."""
        bundles = list(self._by_label.values())
        if self.several:
            bundles.sort(key=lambda bundle: age_order(bundle.manifest), reverse=True)
        return sorted(bundles, key=lambda bundle: bundle.manifest.name.lower())

    @cached_property
    def _newest(self) -> dict[str, Bundle]:
        newest: dict[str, Bundle] = {}
        for bundle in self.bundles:
            newest.setdefault(bundle.manifest.name, bundle)
        return newest

    def searched(self, project: str = "") -> list[Bundle]:
        """The named project, or else the newest version of each."""
        bundles = [self._find(project)] if project else list(self._newest.values())
        if not bundles:
            raise SourcebookError("no bundle is loaded. Build one with `sourcebook index SOURCE`.")
        for bundle in bundles:
            bundle.notice_changes()
        return bundles

    def pick(self, project: str = "") -> Bundle:
        """The named project, or else the newest version of the only one."""
        if not project and len(self._newest) > 1:
            raise SourcebookError(f"several projects are loaded. Set project to one of: {self._choices()}.")
        return self.searched(project)[0]

    def _find(self, project: str) -> Bundle:
        if bundle := self._by_label.get(project) or self._newest.get(project):
            return bundle
        for bundle in self.bundles:
            if is_named(bundle.manifest, project):
                return bundle
        hint = did_you_mean(project, self._by_label) or f" The projects are: {self._choices() or 'none'}."
        raise SourcebookError(f"no project {quoted(project)} is loaded.{hint}")

    def _choices(self) -> str:
        labels = [bundle.label for bundle in self.bundles]
        more = len(labels) - LISTED_CHOICES
        return ", ".join(labels[:LISTED_CHOICES]) + (f" and {more} more" if more > 0 else "")


def is_named(manifest: Manifest, project: str) -> bool:
    """Forgives what package indexes and git tags vary: case, `-` for `_`, and a version's leading `v`."""
    name, _, version = project.rpartition("@") if "@" in project[1:] else (project, "", "")
    same_version = not version or version.removeprefix("v") == manifest.version.removeprefix("v")
    return same_version and _plain_name(name) == _plain_name(manifest.name)


def _plain_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def age_order(manifest: Manifest) -> tuple[object, ...]:
    """Sorts the oldest first: by version, with those that have none below the rest, by build time."""
    from packaging.version import VERSION_PATTERN, Version

    # Tags often carry a prefix, as in `go1.19` or `release-2.4`.
    found = re.fullmatch(rf"(?:\D*?|.*[-_/@])(?P<version>{VERSION_PATTERN})", manifest.version, re.X | re.I)
    number = re.match(r"\D*(\d+(?:\.\d+)+)(.*)", manifest.version)
    if number and (not found or found.start("version") > number.start(1)):
        # A suffix that Python's scheme lacks, such as `-SNAPSHOT` or `-next.3`, marks a pre-release.
        return True, Version(f"{number[1]}.dev0" if number[2] else number[1]), manifest.built_at
    return bool(found), Version(found["version"] if found else "0"), manifest.built_at
