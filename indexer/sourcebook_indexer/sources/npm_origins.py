"""Tells a registry's release from a fork, a local copy or a patched package that carries its number."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.project.reading import peek_text
from sourcebook_indexer.project.tables import mapping, metadata, value_at
from sourcebook_indexer.sources.ecosystem import Ecosystem, Package

MODULES = "node_modules"

# Yarn patches TypeScript and a few others by itself, only to make them load.
_ELSEWHERE = lazy_regex(r"\b(?:git[+:]|github:|file:|patch:(?!.*builtin<))")
# pnpm spells where a package came from in its folder's name.
_PNPM_ELSEWHERE = lazy_regex(r"/\.pnpm/[^/]*(?:@(?:git|https?|file)\+|github\.com\+|patch_hash=)[^/]*")
_YARN_STATE = lazy_regex(r'(?m)^"(.+)":\s+locations:((?:\s+- ".*")+)')
# patch-package writes `parent++@scope+name+1.0.0+001+why.patch`, and Bun `@scope%2Fname@1.0.0.patch`.
_PATCH = lazy_regex(r"(?:.*\+\+)?(?:(@[^+]+?)(?:\+|%2F|__))?([^+@]+)[+@]\d.*\.patch")


class Origins:
    def __init__(self, project: Ecosystem) -> None:
        self._project = project

    def difference(self, package: Package) -> str:
        """What sets an install apart from the release; nothing if it is that release."""
        path = package.location.as_posix()
        name = path.rpartition(f"/{MODULES}/")[2]
        addresses = self._by_place.get((package.location, package.version)) or self._by_name.get(name, [])
        number = package.version.partition("+")[0].lstrip("v=")
        if any(number in address and not _ELSEWHERE.search(address) for address in addresses):
            addresses = []
        return "".join([*addresses, *_PNPM_ELSEWHERE.findall(path), *self._patches.get(name, [])])

    @cached_property
    def _by_place(self) -> dict[tuple[Path, str], list[str]]:
        """With the version, since a record outlives a change of package manager."""
        found = {}
        for file in self._project.upwards(f"{MODULES}/.package-lock.json"):
            for path, entry in mapping(metadata(file).get("packages")).items():
                version = str(value_at(entry, "version"))
                found[file.parent.parent / path, version] = [str(value_at(entry, "resolved") or version)]
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """Yarn's records, by the name of a package's folder."""
        found = defaultdict(list)
        for file in self._project.upwards(f"{MODULES}/.yarn-integrity"):
            for wanted, resolved in mapping(metadata(file).get("lockfileEntries")).items():
                found[wanted[:1] + wanted[1:].partition("@")[0]].append(str(resolved or wanted))
        for file in self._project.upwards(f"{MODULES}/.yarn-state.yml"):
            for address, locations in _YARN_STATE.findall(peek_text(file)):
                for name in re.findall(rf'.*{MODULES}/(.+)"', locations):
                    found[name].append(address)
        return found

    @cached_property
    def _patches(self) -> dict[str, list[str]]:
        """A patch made for an earlier version is still applied."""
        found = defaultdict(list)
        for folder in self._project.upwards("patches"):
            for file in sorted(folder.glob("*.patch")) if (folder.parent / "package.json").exists() else ():
                if named := _PATCH.fullmatch(file.name):
                    name = "/".join(filter(None, named.groups()))
                    found[name].append(peek_text(self._project.watch(file)))
        return found
