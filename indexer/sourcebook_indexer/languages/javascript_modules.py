"""Follows JavaScript's imports as Node.js and TypeScript do, and reads a package's entry points."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.language import Modules, folders_above, relative_path

EXTENSION = lazy_regex(r"(?:\.d)?\.[cm]?[jt]sx?$")
BUILD_FOLDER = lazy_regex(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm?|cjs|types|modern|legacy)/)?|^(?:\./)?")


class JavaScriptModules(Modules):
    def name(self, path: str) -> str:
        if path in self._entry_names:
            return self._entry_names[path]
        root = self._root(path)
        inside = EXTENSION.sub("", path.removeprefix(root).lstrip("/"))
        return f"{self._package_name(root)}/{inside}".removesuffix("/index").lstrip("/")

    def resolve(self, importer: str, module: str) -> list[str]:
        if module.startswith("."):
            return self._files(relative_path(importer, module))
        return self.by_name.get(module, [])

    def entries(self) -> list[str]:
        """A private package is an application or a workspace, which nobody imports."""
        return [
            path for path in self._entry_names if not self._packages.get(self._root(path), {}).get("private")
        ]

    def _root(self, path: str) -> str:
        return next((folder for folder in folders_above(path) if folder in self._packages), "")

    def _files(self, path: str) -> list[str]:
        """A module's source, declarations and builds, which differ only by extension."""
        stem = "" if path == "." else EXTENSION.sub("", path)
        return self._by_stem.get(stem) or self._by_stem.get(f"{stem}/index".lstrip("/"), [])

    def _package_name(self, folder: str) -> str:
        name = str(self._packages.get(folder, {}).get("name") or self.tree.project_name)
        described = name.removeprefix("@types/")
        return "@" + described.replace("__", "/") if described != name and "__" in name else described

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in sorted(self.paths, key=lambda path: (not path.endswith(("ts", "tsx")), ".d." in path)):
            paths.setdefault(EXTENSION.sub("", path), []).append(path)
        return paths

    @cached_property
    def _packages(self) -> dict[str, dict[str, Any]]:
        packages = {}
        for folder, text in self.manifests("package.json").items():
            with suppress(ValueError, RecursionError):
                # A build folder's own manifest often holds nothing but `type`.
                if isinstance(manifest := json.loads(text), dict) and "name" in manifest:
                    packages[folder] = manifest
        return packages

    @cached_property
    def _entry_names(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for folder, manifest in self._packages.items():
            plain = [manifest.get(field) for field in ("types", "typings", "module", "main")]
            targets = [*_targets(manifest.get("exports")), *_targets(plain)]
            # A bundler's output need not be named after its source.
            if not any(subpath == "." and self._matches(folder, target) for subpath, target in targets):
                targets.append((".", "index"))
            for subpath, target in sorted(targets, key=lambda each: ("*" in each[0], len(each[0]))):
                for star, path in self._matches(folder, target):
                    names.setdefault(path, self._package_name(folder) + subpath[1:].replace("*", star))
        return names

    def _matches(self, folder: str, target: str) -> list[tuple[str, str]]:
        """The files that a manifest's target names, each with what its `*` stands for."""
        # A repository has the source of the build that its manifest names.
        for written in target, BUILD_FOLDER.sub("src/", target, count=1):
            path = relative_path(f"{folder}/package.json".lstrip("/"), written)
            if "*" in path:
                pattern = re.compile(re.escape(EXTENSION.sub("", path)).replace(r"\*", "(.+)"))
                stems = filter(None, map(pattern.fullmatch, self._by_stem))
                found = [(stem[1], file) for stem in stems for file in self._by_stem[stem[0]]]
            else:
                found = [("", file) for file in self._files(path)]
            if found:
                return found
        return []


def _targets(exports: object, subpath: str = ".") -> Iterator[tuple[str, str]]:
    """Each subpath in a manifest's `exports`, with its file under each condition."""
    if isinstance(exports, str):
        yield subpath, exports
    elif isinstance(exports, list):
        for each in exports:
            yield from _targets(each, subpath)
    elif isinstance(exports, dict):
        for key, value in exports.items():
            yield from _targets(value, key if key.startswith(".") else subpath)
