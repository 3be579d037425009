"""Release tags as projects write them: `v1.2`, `rel_1_2`, `tokio-1.2`, `lid/v1.2`, `@shop/tea@1.2`."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sourcebook_indexer.base.regex import lazy_regex

# The digits of `oauth2-v2.4` and `log4j-2.1` are the name's; a lone number needs a word that introduces it.
_TAG = lazy_regex(
    r"(?P<prefix>.*?)(?P<v>v?)"
    r"(?P<numbers>(?<!\d)(?:\d+(?:\.\d+)+|(?<![a-z])\d+(?:_\d+)+|\d{4}-\d\d-\d\d)"
    r"|(?<=v)\d+(?:_\d+)+|(?:^|(?<=\b[vr])|(?<=^rel[-_/])|(?<=^release[-_/]))\d+(?![a-z\d]{5}))"
    r"(?P<suffix>[-+._a-z][\w.+-]*|)",
    re.IGNORECASE,
)
_RELEASE_WORDS = {"", "r", "n", "rel", "release", "releases", "ver", "version", "stable", "tag", "parent"}
_BOOKMARKS = lazy_regex(r"(?i)nightly|weekly|snapshot|backup|before|after|archive|deploy|\b(?:pre|old|wip)\b")


class Tag(NamedTuple):
    name: str
    package: str
    """Whose release it is, in lower case with `-` between words; empty if it does not say."""
    version: str

    def is_of(self, names: Iterable[str]) -> bool:
        """Whether it names the package, which a tag may do without its scope or folder."""
        forms = (form for name in names for form in (name, name.rpartition("/")[2]))
        return bool(self.package) and self.package in map(_words, forms)


def release_tags(names: Iterable[str]) -> list[Tag]:
    """Those that name a version: the highest first, and a release before its candidates."""
    tags = []
    for name in names:
        if (found := _TAG.fullmatch(name)) and not _BOOKMARKS.search(name):
            v = found["v"] if found["prefix"][-1:] in ("", "/", "@") else ""
            suffix = re.sub(r"(?i)^[-_]release$", "", found["suffix"]).replace("_", "-")
            tags.append(Tag(name, _words(found["prefix"]), v + found["numbers"].replace("_", ".") + suffix))
    return sorted(tags, key=_precedence, reverse=True)


def find_release(tag_names: Iterable[str], names: Collection[str], version: str) -> str | None:
    """The tag of one version of the package that goes by `names`."""
    tags = release_tags(tag_names)
    scopes = {tag.name.partition("/")[0] for tag in tags if tag.name.startswith("@")}
    # A repository's name has no scope, though its package's does.
    names = [*names, *(f"{scope}/{name}" for scope in scopes for name in names)]
    named = [tag for tag in tags if tag.is_of(names)]
    own = named + [tag for tag in tags if not tag.package]
    # A repository with one series of tags may call it anything, as LLVM's `llvmorg-17.0.1`.
    if not own and len({tag.package for tag in tags}) == 1:
        own = tags
    found = [tag for tag in own if same_version(tag.version, version)]
    exact = [tag for tag in found if tag.version.removeprefix("v") == version.removeprefix("v")]
    return next((tag.name for tag in exact + found), None)


def same_version(one: str, other: str) -> bool:
    """Forgives how registries respell a tag: `v1.02.0-beta.1` is `1.2b1`."""
    return _canonical(one) == _canonical(other)


def _canonical(version: str) -> tuple[list[int], list[str]]:
    numbers, suffix = _split(version)
    while numbers and not numbers[-1]:
        numbers.pop()
    short = suffix.lower().replace("alpha", "a").replace("beta", "b")
    return numbers, re.findall(r"[a-z]+|\d+", short)


def _precedence(tag: Tag) -> tuple[list[int], bool, str]:
    numbers, suffix = _split(tag.version)
    return numbers, not suffix, re.sub(r"\d+", lambda digits: digits[0].zfill(20), suffix)


def _split(version: str) -> tuple[list[int], str]:
    found = re.match(r"[vV]?(\d{1,20}(?:\.\d{1,20})*)", version)
    return ([*map(int, found[1].split("."))], version[found.end() :]) if found else ([], version)


def _words(name: str) -> str:
    return "-".join(word for word in re.split(r"[-_./@=]+", name.lower()) if word not in _RELEASE_WORDS)
