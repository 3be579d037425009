"""A fixed set of open bundles, chosen from by `name` or `name@version`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import groupby

from sourcebook_indexer.base.errors import SourcebookError, did_you_mean, listed, quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.store.naming import newest_first, plain_name
from sourcebook_indexer.symbols.reexports import read_reexports

LISTED_CHOICES = 40


class Projects:
    has_installed_packages = False
    """Whether a call may name more than is loaded."""
    is_live = False
    """Whether it follows a project's installs. A call then starts with `current`, and may have to wait."""

    def __init__(self, bundles: Iterable[Bundle], *, hides_library: bool = False) -> None:
        self._by_label = {bundle.label: bundle for bundle in bundles}
        self.several = len(self._by_label) > 1
        self.hides_library = hides_library
        """They are `./build`, which nobody asked for, and the library has bundles too."""
        self.chosen_with = "project"
        """What the caller types to choose one."""

    def current(self) -> "Projects":
        return self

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

    @cached_property
    def versioned(self) -> dict[str, list[Bundle]]:
        """The projects of which several versions are loaded, each with the newest first."""
        by_name = (
            (name, list(each)) for name, each in groupby(self.bundles, lambda each: each.manifest.name)
        )
        return {name: versions for name, versions in by_name if len(versions) > 1}

    def searched(self, project: str = "") -> list[Bundle]:
        """The named project, or else one version of each."""
        bundles = [self._find(project)] if project else self._one_of_each()
        if not bundles:
            raise SourcebookError(self._none_loaded())
        for bundle in bundles:
            bundle.notice_changes()
        return bundles

    def pick(self, project: str = "") -> Bundle:
        """The named project, or else the only one."""
        if not project and self.has_choice:
            raise SourcebookError(
                f"several projects are loaded. Set {self.chosen_with} to one of: {self._choices()}."
            )
        return self.searched(project or next(iter(self._newest), ""))[0]

    @property
    def has_choice(self) -> bool:
        return len(self._newest) > 1

    def knows(self, name: str) -> bool:
        """Whether a word stands for a project that is there without being asked for."""
        return bool(self._loaded(name))

    def has_installed(self, name: str) -> bool:
        """Whether a word stands for a package that is built when a call names it."""
        return False

    def installed_at(self, path: str) -> tuple[str, str] | None:
        """For a path on the disk that leads into an installed package: that project, and the path in it."""
        return None

    def provider(self, importer: Bundle, imported: str) -> Bundle | None:
        """The project that one of a bundle's imports leads to, such as `starlette.requests`."""
        ends = [mark.start() for mark in re.finditer(r"[./]|::|$", imported)]
        named = (self._loaded(imported[:end]) for end in reversed(ends) if end)
        ecosystems = "", importer.manifest.ecosystem
        return next(
            (
                bundle
                for bundle in named
                if bundle and bundle is not importer and bundle.manifest.ecosystem in ecosystems
            ),
            None,
        )

    def reexported(self, bundle: Bundle) -> dict[Bundle, set[str]]:
        """The readable projects from which a library passes names on, each with those names."""
        names: dict[Bundle, set[str]] = {}
        for module, passed_on in read_reexports(bundle.parts).items():
            with suppress(SourcebookError):
                if provider := self.provider(bundle, module):
                    provider.notice_changes()
                    names.setdefault(provider, set()).update(passed_on)
        return names

    def unready(self) -> list[str]:
        """The labels of those that a call across all projects has to leave out for now."""
        return []

    def unreadable(self) -> dict[str, str]:
        """Why some are missing, by name."""
        return {}

    def _one_of_each(self) -> list[Bundle]:
        return list(self._newest.values())

    def _none_loaded(self) -> str:
        return "no bundle is loaded. Build one with `sourcebook index SOURCE`."

    @cached_property
    def _by_plain_name(self) -> dict[str, list[Bundle]]:
        """`npm:redis` finds that ecosystem's, and `redis` finds it too unless another has the bare name."""
        named = defaultdict(list)
        for bundle in sorted(self.bundles, key=lambda bundle: ":" in bundle.manifest.name):
            name = bundle.manifest.name.rpartition(":")[2]
            for spelling in dict.fromkeys(
                [bundle.manifest.name, name, f"{bundle.manifest.ecosystem}:{name}"]
            ):
                named[plain_name(spelling)].append(bundle)
        return dict(named)

    def _loaded(self, project: str) -> Bundle | None:
        if bundle := self._by_label.get(project) or self._newest.get(project):
            return bundle
        # A scoped name starts with an `@` of its own.
        name = project[:1] + re.sub(r"(?<!:)@.*", "", project[1:])
        version = project[len(name) + 1 :].removeprefix("v")
        namesakes = self._by_plain_name.get(plain_name(name), ())
        return next(
            (each for each in namesakes if version in ("", each.manifest.version.removeprefix("v"))), None
        )

    def _find(self, project: str) -> Bundle:
        if bundle := self._loaded(project):
            return bundle
        hint = did_you_mean(project, self._by_label) or f" The projects are: {self._choices() or 'none'}."
        raise SourcebookError(f"no project {quoted(project)} is loaded.{hint}")

    def _choices(self) -> str:
        labels = [*(bundle.label for bundle in self.bundles), *self.unready()]
        return listed(labels, LISTED_CHOICES)
