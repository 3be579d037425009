"""A git remote's address, without its credentials, and where its forge shows files."""

import re
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.project.links import Forge

# A password may hold any character, but a `:` and digits start a port, and a later `@` is the path's.
_USER = r"(?:[^\s/:]*:(?!\d+/)\S*|[^\s/]*)@"
_URL = lazy_regex(
    rf"(?P<scheme>[A-Za-z+]+)://(?:{_USER})?(?P<host>[^/@]*?)(?P<port>:\d*)?(?P<path>/[^?#]*)?(?:[?#].*)?"
)
_SCP = lazy_regex(r"(?:[^/]*@)?(?P<host>[\w.-]{2,}):(?!:)(?P<path>.+)")
# A drive, a share, or a path that starts at this folder.
_WINDOWS_PATH = r"[A-Za-z]:[/\\]|\.{0,2}\\"
_FORGES: dict[str, Forge] = {
    "github": "github",
    "gitlab": "gitlab",
    "gitea": "gitea",
    "forgejo": "gitea",
    "codeberg": "gitea",
    "bitbucket.org": "bitbucket",
}
# Hosts that exist only for SSH, and the aliases people give a host to hold two accounts.
_SSH_NAME = lazy_regex(r"(?:ssh\.|altssh\.)?(github|gitlab)(?:\.com)?(?:[-_][\w-]+)?")


class Ref(NamedTuple):
    kind: Literal["tag", "commit", "branch"]
    name: str


class Remote(NamedTuple):
    web: str
    """The scheme and host of its web pages; empty for a repository on this machine."""
    path: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def origin(self) -> str:
        """The same however the repository is reached."""
        return f"{self.web.partition('://')[2]}/{self.path}".lower() if self.web else self._folder

    @property
    def _folder(self) -> str:
        return self.path if re.match("[A-Za-z]:/", self.path) else f"/{self.path}"

    @property
    def forge(self) -> Forge | None:
        return next((forge for word, forge in _FORGES.items() if word in self.web), None)

    def files_url(self, ref: Ref, folder: str) -> str:
        view = {"gitlab": "-/blob", "gitea": f"src/{ref.kind}", "bitbucket": "src"}.get(
            self.forge or "", "blob"
        )
        return f"{self.web}/{quote(self.path)}/{view}/{quote(ref.name)}/{quote(folder)}"


def parse_remote(address: str) -> Remote | None:
    """From a URL or scp's `host:path`; None for anything else, such as a folder."""
    found = _URL.fullmatch(address) if "://" in address else _SCP.fullmatch(address)
    if not found or re.match(_WINDOWS_PATH, address):
        return None
    parts = found.groupdict("")
    scheme, host = parts.get("scheme", "ssh").lower().removeprefix("git+"), parts["host"].lower()
    path = unquote(parts["path"]).strip("/").removesuffix(".git").rstrip("/")
    if scheme == "file":
        return Remote("", path)
    if scheme in ("http", "https"):
        return Remote(f"{scheme}://{host}{parts['port']}", path)
    alias = _SSH_NAME.fullmatch(host)
    return Remote(f"https://{alias[1]}.com" if alias else f"https://{host}", path)


def without_credentials(text: str) -> str:
    """For a message: `text` with the user, password and query of each address in it dropped."""
    text = re.sub(rf"(?<=://){_USER}|(?<!\S)(?!{_WINDOWS_PATH})[^\s/:]+:(?!//)\S*@", "", text)
    return re.sub(r"(://[^\s?]*)\?[^\s']*", r"\1", text)
