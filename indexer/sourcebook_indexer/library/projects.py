"""A fixed set of open bundles, chosen from by `name` or `name@version`."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from sourcebook_indexer.base.errors import SourcebookError, did_you_mean, quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.store.naming import is_named, newest_first

LISTED_CHOICES = 40


class Projects:
    def __init__(self, bundles: Iterable[Bundle], *, hides_library: bool = False) -> None:
        self._by_label = {bundle.label: bundle for bundle in bundles}
        self.several = len(self._by_label) > 1
        self.hides_library = hides_library
        """They are `./build`, which nobody asked for, and the library has bundles too."""
        self.chosen_with = "project"
        """What the caller types to choose one."""

    @cached_property
    def bundles(self) -> list[Bundle]:
        """By name, the newest version first."""
        by_name = defaultdict(list)
        for bundle in self._by_label.values():
            by_name[bundle.manifest.name].append(bundle.manifest)
        names = sorted(by_name, key=str.lower)
        return [self._by_label[each.label] for name in names for each in newest_first(by_name[name])]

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
            raise SourcebookError(
                f"several projects are loaded. Set {self.chosen_with} to one of: {self._choices()}."
            )
        return self.searched(project)[0]

    def _find(self, project: str) -> Bundle:
        if bundle := self._by_label.get(project) or self._newest.get(project):
            return bundle
        for bundle in self.bundles:
            if is_named(bundle.manifest.name, bundle.manifest.version, project):
                return bundle
        hint = did_you_mean(project, self._by_label) or f" The projects are: {self._choices() or 'none'}."
        raise SourcebookError(f"no project {quoted(project)} is loaded.{hint}")

    def _choices(self) -> str:
        labels = [bundle.label for bundle in self.bundles]
        more = len(labels) - LISTED_CHOICES
        return ", ".join(labels[:LISTED_CHOICES]) + (f" and {more} more" if more > 0 else "")
