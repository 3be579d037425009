"""Runs git, and asks a work tree about itself without letting its `.git/config` run any program."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from sourcebook_indexer.base.filenames import unescaped
from sourcebook_indexer.project.reading import peek_text
from sourcebook_indexer.project.remotes import Ref, Remote, parse_remote

LOCAL_TIMEOUT_SECONDS = 120

# Git sets these for its hooks, and they would point every command at the hook's repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_NO_PROGRAMS = ("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_LONG_PATHS = ("-c", "core.longpaths=true")
# A partial clone would fetch what it lacks, through a transport that its configuration names.
_LOOK_ONLY = {"GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0", "NOTHING": "", "NO": "false"}


def run_git(
    folder: Path,
    *arguments: str,
    variables: Mapping[str, str],
    timeout: float | None = None,
    given: str = "",
) -> subprocess.CompletedProcess[bytes]:
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    return subprocess.run(
        ["git", "-C", str(folder), *_NO_PROGRAMS, *_LONG_PATHS, *arguments],
        input=os.fsencode(given),
        capture_output=True,
        env={**environment, **variables},
        timeout=timeout,
    )


def output_of(done: subprocess.CompletedProcess[bytes]) -> str:
    # On Windows, `os.fsdecode` refuses a name that is not UTF-8.
    return done.stdout.decode(sys.getfilesystemencoding(), "surrogateescape")


class Repository:
    """A work tree. Without git, or when git refuses the tree, every answer is empty."""

    def __init__(self, top: Path) -> None:
        self.top = top

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        top = next((top for top in (folder, *folder.parents) if _is_work_tree(top)), None)
        return cls(top) if top else None

    @property
    def readable(self) -> bool:
        return bool(self._exclude_file)

    @cached_property
    def tracked(self) -> dict[str, str]:
        """Each path in the index, with the letter that `git ls-files -v` gives it."""
        return {entry[2:]: entry[0] for entry in self._list("ls-files", "-z", "-v")}

    def tracks_below(self, prefix: str) -> bool:
        return any(path.startswith(prefix) for path in self.tracked)

    def sparse(self, prefix: str) -> list[str]:
        """What a sparse checkout lacks in the folder `prefix`: files, and whole folders with a `/`."""
        absent = set()
        for path, letter in self.tracked.items():
            if letter in "Ss" and path.startswith(prefix):
                steps = accumulate(re.findall("[^/]+/?", path.removeprefix(prefix)))
                absent.add(
                    next((way for way in steps if not os.path.lexists(f"{self.top}/{prefix}{way}")), "")
                )
        return sorted(absent - {""})

    @property
    def exclude_files(self) -> list[Path]:
        """The user's and the repository's own ignore files, the weaker first."""
        home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        users = os.path.expanduser(self._config.get("core.excludesfile", f"{home}/git/ignore"))
        return [self.top / users, self.top / (self._exclude_file or ".git/info/exclude")]

    @property
    def ignores_case(self) -> bool:
        return self._config.get("core.ignorecase") == "true"

    @property
    def folds_names(self) -> bool:
        """Whether the disk may spell a tracked name in another case or Unicode form."""
        return self.ignores_case or self._config.get("core.precomposeunicode") == "true"

    @cached_property
    def plain_links(self) -> list[str]:
        """The symbolic links that were checked out as files that name their targets, as on Windows."""
        entries = (
            self._list("ls-files", "-z", "--stage") if self._config.get("core.symlinks") == "false" else []
        )
        return [entry.partition("\t")[2] for entry in entries if entry.startswith("120000")]

    @cached_property
    def remote(self) -> Remote | None:
        address = self._config.get(f"remote.{self._remote_name}.url", "")
        if not (remote := parse_remote(address)) or "." not in remote.web:
            # It may be a shorthand that `url.<base>.insteadOf` spells out.
            remote = (
                parse_remote(self._ask("remote", "get-url", "--", self._remote_name)) if address else None
            )
        return remote

    @cached_property
    def commit(self) -> str:
        return self._ask("rev-parse", "--verify", "HEAD")

    def tags(self) -> list[str]:
        """Those at HEAD."""
        return [tag.removeprefix("refs/tags/") for tag in self._refs("--points-at=HEAD", "refs/tags")]

    def published(self, release_tag: str) -> tuple[Ref, str] | None:
        """The ref on the remote that is nearest to this tree, and the local name of its contents."""
        if release_tag:
            return Ref("tag", release_tag), "HEAD"
        if self.has_pushed("HEAD"):
            return Ref("commit", self.commit), "HEAD"
        remote = f"refs/remotes/{self._remote_name}/"
        usual = [place + name for place in (remote, "refs/heads/") for name in ("main", "master")]
        candidates = [self._ask("symbolic-ref", f"{remote}HEAD"), *usual, self._ask("symbolic-ref", "HEAD")]
        known = self._refs(remote, "refs/heads/")
        if branch := next((name for name in candidates if name in known), None):
            return Ref("branch", branch.removeprefix(remote).removeprefix("refs/heads/")), branch
        return None

    def has_pushed(self, revision: str) -> bool:
        return bool(self._refs(f"--contains={revision}", "--count=1", f"refs/remotes/{self._remote_name}/"))

    def files_at(self, revision: str) -> set[str]:
        return set(self._list("ls-tree", "-r", "-z", "--name-only", revision))

    def changed_since(self, revision: str) -> set[str] | None:
        """The tracked files whose contents on disk may differ from a revision's; None if git cannot tell."""
        committed = self._run("diff-tree", "-r", "--name-only", "-z", "--no-renames", revision, "HEAD", "--")
        return None if self.edited is None or committed is None else self.edited | set(_entries(committed))

    @cached_property
    def edited(self) -> set[str] | None:
        """The tracked paths that may differ from HEAD, in submodules too; None if git cannot tell."""
        # Comparing contents would run the filters that the configuration names.
        filters = {key.rpartition(".")[0] for key in self._config if key.startswith("filter.")}
        settings = ("clean=NOTHING", "process=NOTHING", "required=NO")
        disarmed = [f"--config-env={name}.{setting}" for name in filters for setting in settings]
        plain = ("-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
        if (status := self._run(*disarmed, "status", "--porcelain", *plain)) is None:
            return None
        unwatched = (path for path, letter in self.tracked.items() if letter != "H")
        edited = {entry[3:] for entry in _entries(status)}
        edited.update(path for path in unwatched if os.path.lexists(self.top / path))
        for path in re.findall(r"(?m)^\s*path *= *(.*\S)", peek_text(self.top / ".gitmodules")):
            if path in self.tracked and _is_work_tree(self.top / path):
                edited.update(f"{path}/{file}" for file in Repository(self.top / path).edited or ())
        return edited

    @cached_property
    def _exclude_file(self) -> str:
        return self._ask("rev-parse", "--git-path", "info/exclude")

    @cached_property
    def _config(self) -> dict[str, str]:
        entries = (entry.partition("\n") for entry in self._list("config", "-z", "--list"))
        return {key: value for key, _, value in entries}

    @cached_property
    def _remote_name(self) -> str:
        urls = [key for key in self._config if key.startswith("remote.") and key.endswith(".url")]
        names = [key.removeprefix("remote.").removesuffix(".url") for key in urls]
        return "origin" if "origin" in names or not names else names[0]

    def _refs(self, *arguments: str) -> list[str]:
        return self._ask("for-each-ref", "--format=%(refname)", *arguments).splitlines()

    def _list(self, *arguments: str) -> list[str]:
        return _entries(self._run(*arguments) or "")

    def _ask(self, *arguments: str) -> str:
        return (self._run(*arguments) or "").strip()

    def _run(self, *arguments: str) -> str | None:
        # The ceiling keeps git from answering for an outer repository when this one is broken.
        variables = _LOOK_ONLY | {"GIT_CEILING_DIRECTORIES": str(self.top.parent)}
        try:
            done = run_git(self.top, *arguments, variables=variables, timeout=LOCAL_TIMEOUT_SECONDS)
        except (OSError, subprocess.TimeoutExpired):
            return None
        return None if done.returncode else output_of(done)


def _entries(output: str) -> list[str]:
    return list(map(unescaped, output.split("\0")[:-1]))


def _is_work_tree(folder: Path) -> bool:
    return not os.path.islink(folder) and os.path.exists(folder / ".git")
