"""Checks out one commit of a git URL, with no history, using the user's own git and credentials."""

import os
import re
from pathlib import Path

from sourcebook_indexer.base.errors import SourcebookError, did_you_mean, quoted
from sourcebook_indexer.project.git import Repository, best_tag, run_git
from sourcebook_indexer.project.remotes import without_credentials

# `ext::` and other remote helpers run programs. Large files would be left out anyway.
_VARIABLES = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "GIT_LFS_SKIP_SMUDGE": "1"}
_COMMIT = re.compile(r"[0-9a-fA-F]{7,64}")
_HISTORY = ("+refs/heads/*:refs/history/heads/*", "+refs/tags/*:refs/history/tags/*")
_FETCHED = "refs/remotes/origin/fetched"


def check_out(url: str, ref: str | None, folder: Path) -> str:
    """Leaves `folder` as a clone would, and returns the commit."""
    clone = _Clone(url, folder)
    clone.git("init", "--quiet", "--template=")
    clone.git("config", "--", "remote.origin.url", clone.shown)
    commits = clone.remote_refs()
    wanted = "HEAD" if ref is None else _find_ref(ref, commits, clone.shown)
    revision = "FETCH_HEAD"
    if not _COMMIT.fullmatch(wanted) or len(wanted) in (40, 64):
        clone.git("fetch", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, wanted)
    else:
        # A server hands out a commit only by its whole name; finding a short one takes the history.
        clone.git("fetch", "--no-tags", "--no-recurse-submodules", "--", url, *_HISTORY)
        revision = wanted
    commit = clone.git("rev-list", "-1", revision, "--").strip()
    clone.git("-c", "core.autocrlf=false", "checkout", "--quiet", "--detach", commit)
    clone.git("update-ref", _FETCHED, commit)
    tags = [name for name, target in commits.items() if target == commit and name.startswith("refs/tags/")]
    if tag := wanted if wanted in tags else best_tag(tags):
        clone.git("update-ref", tag, commit)
    return commit


def check_out_local(top: Path, ref: str | None, folder: Path) -> str:
    """The same from a repository on this machine, whose own remote then gives the name and the links."""
    if not os.path.exists(top / ".git") and not os.path.exists(top / "HEAD"):
        raise SourcebookError(
            f"--ref needs a git URL or the top folder of a repository, and {top} is neither."
        )
    commit, repository = check_out(top.as_uri(), ref, folder), Repository(top)
    if (remote := repository.remote) and remote.web:
        clone = _Clone(f"{remote.web}/{remote.path}", folder)
        clone.git("config", "--", "remote.origin.url", clone.shown)
        if not repository.has_pushed(commit):
            clone.git("update-ref", "-d", _FETCHED)
    return commit


def _find_ref(ref: str, commits: dict[str, str], shown_url: str) -> str:
    for name in (ref, f"refs/tags/{ref}", f"refs/heads/{ref}", f"refs/tags/v{ref}"):
        if name in commits or name == "HEAD":
            return name
    if _COMMIT.fullmatch(ref):
        return ref.lower()
    names = [name.split("/", 2)[2] for name in commits]
    hint = did_you_mean(ref, names) or " `git ls-remote` lists them."
    raise SourcebookError(f"{shown_url} has no tag or branch {quoted(ref)}.{hint}")


class _Clone:
    def __init__(self, url: str, folder: Path) -> None:
        self._url, self._folder = url, folder
        self.shown = without_credentials(url)

    def remote_refs(self) -> dict[str, str]:
        """The commit of each branch and tag, the highest version first."""
        listing = self.git("ls-remote", "--heads", "--tags", "--sort=-version:refname", "--", self._url)
        pairs = [line.split("\t") for line in listing.splitlines()]
        targets = {name: target for target, name in pairs}
        return {
            name: targets.get(name + "^{}", target) for name, target in targets.items() if name[-1] != "}"
        }

    def git(self, *arguments: str) -> str:
        try:
            done = run_git(self._folder, *arguments, variables=_VARIABLES)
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
        return os.fsdecode(done.stdout)
