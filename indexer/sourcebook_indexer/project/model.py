"""What discovery finds in a project, before any file is read."""

from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.formats.site import Site

if TYPE_CHECKING:
    from sourcebook_indexer.project.links import Links

MAX_FILE_BYTES = 4 * 1024 * 1024
MAX_ILLUSTRATED_BYTES = 128 * 1024 * 1024
"""A notebook with its outputs, or a PDF. The other limit applies to the text that is kept."""
UNPRINTABLE = lazy_regex("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
"""What no name may hold: control characters, line separators, and stand-ins for bytes that are not UTF-8."""


def printable(name: str) -> str:
    return UNPRINTABLE.sub("\ufffd", name)


def size_limit(path: str) -> int:
    return MAX_ILLUSTRATED_BYTES if path.lower().endswith((".ipynb", ".pdf")) else MAX_FILE_BYTES


class Role(IntEnum):
    """Why a file is in the snapshot. Bundles store the numbers."""

    SOURCE = 0
    DOCUMENT = 1
    EXAMPLE_CONFIG = 2
    SCHEMA = 3
    INCLUDED = 4
    """It is there only because a page includes it."""


class Reason:
    """Why a file is left out. Bundles store the phrases."""

    IGNORED = "ignored by git"
    EXCLUDED = "excluded in sourcebook.yaml"
    TEST = "test"
    VENDORED = "vendored"
    GENERATED = "generated"
    TOOL_STATE = "version control or cache"
    ENVIRONMENT = "virtual environment"
    BUNDLE = "another bundle"
    SUBMODULE = "submodule not checked out"
    SPARSE = "outside the sparse checkout"
    LFS = "Git LFS pointer"
    DATA = "data or configuration"
    KEY = "key or credentials"
    UNTRACKED_KEY = "untracked, and named like credentials"
    BINARY = "binary"
    OTHER = "neither source nor a document"
    TOO_LARGE = "over 4 MiB"
    LINK_OUTSIDE = "link that leads out of the tree"
    LINK_INSIDE = "link within the tree"
    SPECIAL = "not a regular file"
    BAD_NAME = "unprintable name"
    LONG_NAME = "name too long"
    UNREADABLE = "unreadable"
    ROBOTS = "forbidden by robots.txt"
    REDIRECTED = "redirected out of the site"
    NO_TEXT = "page without text"
    PDF_FIGURE = "PDF of a figure"
    PDF_NO_TEXT = "PDF without text"
    PDF_ENCRYPTED = "encrypted PDF"
    PDF_DAMAGED = "damaged PDF"
    PDF_STOPPED = "PDF that crashed its reader or took too long"


_INCLUDE = "name it under code.include in sourcebook.yaml"
REMEDIES = {
    Reason.TEST: "use --tests",
    Reason.VENDORED: _INCLUDE,
    Reason.EXCLUDED: "narrow that pattern",
    Reason.SUBMODULE: "run `git submodule update --init` in a clone",
    Reason.SPARSE: "run `git sparse-checkout disable`",
    Reason.LFS: "run `git lfs pull` in a clone",
    Reason.TOO_LARGE: "split it",
    Reason.PDF_NO_TEXT: "give it text with OCR",
    Reason.PDF_ENCRYPTED: "save it without a password",
    Reason.UNREADABLE: "mend its permissions",
    Reason.UNTRACKED_KEY: "`git add` it if it holds no secret",
    Reason.DATA: _INCLUDE,
    Reason.OTHER: _INCLUDE,
    Reason.GENERATED: _INCLUDE,
    Reason.IGNORED: "`git add --force` it",
    Reason.LINK_OUTSIDE: "copy its target in",
    Reason.BAD_NAME: "rename it",
    Reason.LONG_NAME: "rename it",
}
"""How to bring in what may hold an answer, the likeliest to hold one first."""


class ProjectFile(msgspec.Struct, frozen=True, gc=False):
    path: str
    """From the project's root, with `/` between folders."""
    role: Role
    location: str
    """Where to read it on this machine."""
    size: int
    changed_ns: int
    """The later of its modification and status-change times."""
    untracked: bool = False
    """It lies in a repository that does not track it."""


class Omission(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    path: str
    """A file, or a whole folder with a trailing `/`."""
    reason: str
    """One of `Reason`'s phrases, so that a summary can count them."""
    target: str = ""
    """For a link within the tree, the path that it leads to."""


class UncertainText(msgspec.Struct, frozen=True):
    """A file's text, which may have been decoded wrongly."""

    data: bytes
    cause: str


class Fetched(msgspec.Struct, frozen=True, array_like=True):
    """A file that came over the network, which a later build may take from this bundle's snapshot."""

    digest: str
    """Of its bytes, or else its commit."""
    size: int
    url: str = ""
    etag: str = ""
    modified: str = ""
    listed: str = ""
    """Its `lastmod` in the sitemap."""


class Project(msgspec.Struct, frozen=True, kw_only=True):
    root: Path
    name: str
    version: str
    origin: str
    """What tells this project from another of the same name: its remote, distribution or folder."""
    ecosystem: str = ""
    """Whose rules order its versions, such as `python`, `npm`, `go` or `cargo`; or empty."""
    commit: str = ""
    edited: bool = False
    """Whether the files differ from the commit's."""
    fingerprint: str = ""
    """Set for a fetched tree, whose files are all new each time: it alone says whether they changed."""
    docs_root: str
    """The prefix that ids drop, with its trailing `/`; or empty."""
    site: Site = Site()
    links: "Links"
    files: list[ProjectFile]
    fetched: dict[str, Fetched] = {}
    """A site's pages or a package's guides, by path."""
    included: list[str] = []
    """The files that its pages include, whatever their roles."""
    without_reference: list[str] = []
    """Source files whose docstrings are to make no documents of their own."""
    omissions: list[Omission]
    notes: list[str]
    """Advice for whoever runs the build."""
    confirm: Callable[[], None] | None = None
    """Called once the files are read. It raises if they may not be what the name and version say."""
