"""Checks out one commit of a git URL, with no history, using the user's own git and credentials."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from msgspec.structs import replace

from sourcebook_indexer.base.errors import NotFound, SourcebookError, did_you_mean, quoted
from sourcebook_indexer.base.filenames import DiskLayout
from sourcebook_indexer.project.declared import declared_package
from sourcebook_indexer.project.git import Repository, output_of, run_git
from sourcebook_indexer.project.model import Project
from sourcebook_indexer.project.remotes import parse_remote, without_credentials
from sourcebook_indexer.project.tags import find_release, release_tags
from sourcebook_indexer.sources.folder import describe_folder
from sourcebook_indexer.sources.request import Request

# `ext::` and other remote helpers run programs. Large files would be left out anyway.
_VARIABLES = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "GIT_LFS_SKIP_SMUDGE": "1"}
_COMMIT = re.compile(r"[0-9a-fA-F]{7,64}")
_HISTORY = ("+refs/heads/*:refs/history/heads/*", "+refs/tags/*:refs/history/tags/*")
_AS_COMMITTED = ("-c", "core.autocrlf=false", "-c", "core.eol=lf")
_TAGS = "refs/tags/"
_FETCHED = "refs/remotes/origin/fetched"


def open_repository(source: str, request: Request) -> Project:
    """A URL, or with a ref the folder of a repository."""
    if os.path.isdir(top := os.path.expanduser(source)):
        commit = check_out_local(Path(top).resolve(), request.ref, request.scratch)
    else:
        commit = check_out(source.removeprefix("git+"), request.ref, request.scratch)
    return replace(describe_folder(request.scratch, tests=request.tests), fingerprint=commit)


def check_out(url: str, ref: str | None, folder: Path, names: Collection[str] = ()) -> str:
    """Leaves `folder` as a clone would, and returns the commit. Its tags may start with one of `names`."""
    clone = _Clone(url, folder)
    try:
        commits = clone.start()
    except SourcebookError as error:
        if not url.startswith(("http://", "https://")) or url.rstrip("/").endswith(".git"):
            raise
        raise SourcebookError(f"{error} If it is a documentation site, index site:{clone.shown}") from None
    remote = parse_remote(url)
    names = [*names, remote.name if remote else ""]
    return _fetch(clone, commits, "HEAD" if ref is None else _find_ref(ref, commits, names, clone.shown))


def check_out_release(url: str, names: Collection[str], version: str, folder: Path) -> str:
    """The same for the tag of one version of the package that goes by `names`."""
    # The address is from the package's metadata, and a stranger's host is not to ask for a password.
    clone = _Clone(url, folder, GIT_TERMINAL_PROMPT="0")
    commits = clone.start()
    if not (tag := _find_release(commits, names, version)):
        raise NotFound(f"{clone.shown} has no tag for version {version}.")
    return _fetch(clone, commits, tag)


def _fetch(clone: "_Clone", commits: dict[str, str], wanted: str) -> str:
    url, revision = clone.url, "FETCH_HEAD"
    if not _COMMIT.fullmatch(wanted) or len(wanted) in (40, 64):
        clone.git("fetch", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, wanted)
    else:
        # A server hands out a commit only by its whole name; finding a short one takes the history.
        clone.git("fetch", "--no-tags", "--no-recurse-submodules", "--", url, *_HISTORY)
        revision = wanted
    commit = clone.git("rev-list", "-1", revision, "--").strip()
    _make_portable(clone, commit)
    clone.git(*_AS_COMMITTED, "checkout", "--quiet", "--force", "--detach", commit)
    clone.git("update-ref", _FETCHED, commit)
    tags = [name for name, target in commits.items() if target == commit and name.startswith(_TAGS)]
    # Asking for a candidate's tag names the bundle after it, though the release may be the same commit.
    for tag in [wanted] if wanted in tags and release_tags([wanted.removeprefix(_TAGS)]) else tags:
        clone.git("update-ref", tag, commit)
    return commit


def _make_portable(clone: "_Clone", commit: str) -> None:
    """If some disk could not hold the commit's names, has git see a tree with escaped ones in their place."""
    listing, layout = clone.git("ls-tree", "-r", "-z", commit), DiskLayout()
    entries = (entry.partition("\t") for entry in listing.split("\0")[:-1])
    portable = "".join(f"{details}\t{layout.place(path)}\0" for details, _, path in entries)
    if portable != listing:
        clone.git("update-index", "-z", "--index-info", given=portable)
        # A submodule's commit is not here.
        clone.git("replace", f"{commit}^{{tree}}", clone.git("write-tree", "--missing-ok").strip())
        clone.git("config", "core.useReplaceRefs", "true")


def check_out_local(top: Path, ref: str | None, folder: Path) -> str:
    """The same from a repository on this machine, whose own remote then gives the name and the links."""
    if not os.path.exists(top / ".git") and not os.path.exists(top / "HEAD"):
        raise SourcebookError(
            f"--ref needs a git URL or the top folder of a repository, and {top} is neither."
        )
    repository = Repository(top)
    remote = repository.remote
    names = [declared_package(top, top.name).name, remote.name if remote else ""]
    commit = check_out(top.as_uri(), ref, folder, names)
    if remote and remote.web:
        clone = _Clone(f"{remote.web}/{remote.path}", folder)
        clone.git("config", "--", "remote.origin.url", clone.shown)
        if not repository.has_pushed(commit):
            clone.git("update-ref", "-d", _FETCHED)
    return commit


def _find_ref(ref: str, commits: dict[str, str], names: Collection[str], shown_url: str) -> str:
    for name in (ref, f"refs/tags/{ref}", f"refs/heads/{ref}"):
        if name in commits or name == "HEAD":
            return name
    if tag := _find_release(commits, names, ref):
        return tag
    if _COMMIT.fullmatch(ref):
        return ref.lower()
    hint = did_you_mean(ref, [name.split("/", 2)[2] for name in commits]) or " `git ls-remote` lists them."
    raise SourcebookError(f"{shown_url} has no tag or branch {quoted(ref)}.{hint}")


def _find_release(refs: Iterable[str], names: Collection[str], version: str) -> str | None:
    tag = find_release((ref.removeprefix(_TAGS) for ref in refs if ref.startswith(_TAGS)), names, version)
    return tag and _TAGS + tag


class _Clone:
    def __init__(self, url: str, folder: Path, **variables: str) -> None:
        self.url, self._folder, self._variables = url, folder, _VARIABLES | variables
        self.shown = without_credentials(url)

    def start(self) -> dict[str, str]:
        """Makes an empty repository, and returns the commit of each branch and tag of the remote."""
        self.git("init", "--quiet", "--template=")
        self.git("config", "--", "remote.origin.url", self.shown)
        listing = self.git("ls-remote", "--heads", "--tags", "--", self.url)
        pairs = [line.split("\t") for line in listing.splitlines()]
        targets = {name: target for target, name in pairs}
        return {
            name: targets.get(name + "^{}", target) for name, target in targets.items() if name[-1] != "}"
        }

    def git(self, *arguments: str, given: str = "") -> str:
        try:
            done = run_git(self._folder, *arguments, variables=self._variables, given=given)
        except FileNotFoundError:
            raise SourcebookError(
                f"{self.shown} needs git. Install it, or index a downloaded copy."
            ) from None
        if done.returncode:
            lines = without_credentials(done.stderr.decode(errors="replace")).splitlines() or ["git failed"]
            cause = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
            printable = "".join(filter(str.isprintable, cause.removeprefix("fatal: "))).rstrip(".")
            raise SourcebookError(
                f"cannot fetch {self.shown}: {printable}. "
                "Check the URL and --ref, and that `git clone` can reach it."
            )
        return output_of(done)
