"""Go modules: those that `go.mod` or `go.work` selects, in `vendor`, the module cache or a local folder."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.project.model import Project
from sourcebook_indexer.project.reading import peek_text
from sourcebook_indexer.sources.ecosystem import Ecosystem, Everything, Package, describe_release
from sourcebook_indexer.sources.request import Request

_WORD = lazy_regex(r'"([^"]*)"|`([^`]*)`|([()]|[^\s()]+)')
_VENDORED = lazy_regex(r"(?m)^# (\S+) (v\S+)")
_MAJOR = lazy_regex(r"[/.]v\d+$")
_FORGE = lazy_regex(r"(?:github\.com|bitbucket\.org|codeberg\.org)/[^/]+/[^/]+")


class _Line(NamedTuple):
    folder: Path
    words: list[str]
    indirect: bool


class Go(Ecosystem):
    name = "go"
    how_to_install = "Require it in go.mod, and run `go mod download` or `go mod vendor`."

    def direct(self) -> Iterator[Package | str]:
        folders = self._modules if (self.folder / "go.work").is_file() else [self.folder]
        for line in self._lines("require", [folder / "go.mod" for folder in folders]):
            package = super().find(line.words[0])
            if not line.indirect and not (package and package.checkout in folders):
                yield package or line.words[0]

    @cached_property
    def _work(self) -> list[Path]:
        """The workspace's file, if this folder is in one."""
        for file in self.upwards("go.work") if os.environ.get("GOWORK") != "off" else ():
            if file.parent == self.folder or any(map(self.folder.is_relative_to, self._used(file))):
                return [file]
        return []

    def _used(self, work: Path) -> list[Path]:
        return [Path(os.path.realpath(line.folder / line.words[0])) for line in self._lines("use", [work])]

    @cached_property
    def _modules(self) -> list[Path]:
        """The folders of the main modules."""
        return (
            self._used(self._work[0]) if self._work else [file.parent for file in self.upwards("go.mod")][:1]
        )

    def _installed(self) -> Iterator[Package]:
        if not self._modules:
            return
        files = [folder / "go.mod" for folder in self._modules]
        versions = self._selected(files)
        targets = {
            tuple(line.words[:arrow]): line._replace(words=line.words[arrow + 1 :])
            for line in self._lines("replace", files + self._work)
            if "=>" in line.words[1:-1] and (arrow := line.words.index("=>"))
        }
        members = {line.words[0]: line.folder for line in self._lines("module", files)}
        vendor = (self._work or files)[0].parent / "vendor"
        vendored = _vendored(self.watch(vendor / "modules.txt"))
        for name, version in (vendored | versions).items():
            target = targets.get((name, version)) or targets.get((name,))
            folder = members.get(name)
            if not folder and target and len(target.words) == 1:
                folder = Path(os.path.realpath(target.folder / target.words[0]))
            if folder:
                package = Package(self.name, name, version, folder, checkout=folder)
            else:
                package = self._release(name, *(target.words[:2] if target else (name, version)))
                if vendored.get(name) == version and not package.location.is_dir():
                    package = Package(self.name, package.name, package.version, vendor / name)
            if package.location.is_dir():
                yield package
            else:
                self.watch(package.location)

    def _selected(self, files: list[Path]) -> dict[str, str]:
        """Go takes the highest version that any module asks for. Before 1.17, only `go.sum` has them all."""
        sums = "\n".join(peek_text(self.watch(file.with_suffix(".sum"))) for file in files)
        required = [(line.words[0], line.words[-1]) for line in self._lines("require", files)]
        downloaded = re.findall(r"(?m)^(\S+) (v[^\s/]+) ", sums)
        return dict(sorted(downloaded, key=_age)) | dict(sorted(required, key=_age))

    def _release(self, name: str, path: str, version: str) -> Package:
        """`path` differs from `name` for a fork, whose version is not that of the module it replaces."""
        folder = re.sub("[A-Z]", lambda capital: "!" + capital[0].lower(), f"{path}@{version}")
        fork = "" if path == name else "+" + re.sub(r"[^\w.]+", "-", path)
        return Package(self.name, name, version + fork, self._cache / folder)

    @cached_property
    def _cache(self) -> Path:
        from platformdirs import user_config_path

        file = os.environ.get("GOENV") or user_config_path("go", appauthor=False, roaming=True) / "env"
        settings = dict(re.findall(r"(?m)^(\w+)=(.+)$", peek_text(os.path.realpath(file))))
        settings |= {key: value for key, value in os.environ.items() if value}
        first = settings.get("GOPATH", "").split(os.pathsep)[0] or Path.home() / "go"
        return Path(settings.get("GOMODCACHE") or Path(first, "pkg", "mod"))

    def _lines(self, verb: str, files: list[Path]) -> Iterator[_Line]:
        for file in files:
            block: list[str] = []
            for line in peek_text(self.watch(file)).splitlines():
                code, _, comment = line.partition("//")
                words = ["".join(word) for word in _WORD.findall(code)]
                if words[-1:] in (["("], [")"]):
                    block = words[:1] if words[-1] == "(" else []
                elif len(words := block + words) > 1 and words[0] == verb:
                    yield _Line(file.parent, words[1:], comment.strip().partition(";")[0] == "indirect")

    def find(self, name: str, version: str = "") -> Package | None:
        """Also by the end of its path, as in `cobra` or `spf13/cobra`, if only one module ends so."""
        ending = [each.name for each in self.packages if _MAJOR.sub("", f"/{each.name}").endswith(f"/{name}")]
        return super().find(name, version) or (super().find(ending[0], version) if len(ending) == 1 else None)

    def fetch(self, name: str, version: str, request: Request) -> Package:
        """The module cache holds what other projects use, too."""
        package = self._release(name, name, "v" + version.removeprefix("v"))
        return package if package.location.is_dir() else super().fetch(name, version, request)

    def provider(self, imported: str, importer: Package | None = None) -> Package | None:
        holders = [package for package in self.packages if f"{imported}/".startswith(f"{package.name}/")]
        return max(holders, key=lambda package: len(package.name), default=None)

    @classmethod
    def describe(cls, package: Package, request: Request) -> Project:
        # In `vendor`, the module `a/b/v2` lies inside the folder of `a/b`.
        vendor = Path(package.location.as_posix().removesuffix(package.name))
        inner = {name.removeprefix(f"{package.name}/") + "/" for name in _vendored(vendor / "modules.txt")}
        return describe_release(package, package.location, Everything(but=inner), request)

    @classmethod
    def repository(cls, package: Package) -> str:
        found = _FORGE.match(package.name.replace("golang.org/x/", "github.com/golang/"))
        return f"https://{found[0] if found else _MAJOR.sub('', package.name)}"


def _vendored(listing: Path) -> dict[str, str]:
    return {found[1]: found[2] for found in _VENDORED.finditer(peek_text(listing))}


def _age(module: tuple[str, str]) -> tuple[list[int], bool, str]:
    release, dash, rest = module[1].partition("+")[0].partition("-")
    return [int(number) for number in re.findall(r"\d{1,18}", release)], not dash, rest
