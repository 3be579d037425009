"""Names that some file system forbids, or takes for one another. The rules are the same on every platform.

On the disk, a forbidden character is written as U+F000 plus its number, as WSL and Cygwin write it.
U+F000 itself stands for nothing, and goes before a name that is reserved or taken.
"""

import re
from collections.abc import Iterable

MAX_NAME_BYTES = 255

_MARK = "\uf000"
# The last range is that of bytes that are not UTF-8, which macOS refuses.
_FORBIDDEN = r'[\x01-\x1f<>:"\\|?*\ud800-\udfff]|[. ]\Z'
# Devices, whatever their extension, and the short names that NTFS gives to other files.
_RESERVED = r"(?is)(?:con|conin\$|conout\$|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(?:\..*)?|[^.]*~\d+(?:\..*)?"
_ESCAPE = r"[\uf000-\uf020\uf022\uf02a\uf02e\uf03a\uf03c\uf03e\uf03f\uf05c\uf07c]"


def folded(name: str) -> str:
    """The same for names that differ only in case or in Unicode form."""
    return name.lower() if name.isascii() else _composed(_composed(name).casefold())


def _composed(text: str) -> str:
    from unicodedata import normalize  # Most commands meet only ASCII.

    return normalize("NFC", text)


def escaped(name: str) -> str:
    """A name that every file system takes."""
    name = re.sub(_FORBIDDEN, lambda found: chr(0xF000 + (ord(found[0]) if found[0].isascii() else 1)), name)
    return _MARK + name if re.fullmatch(_RESERVED, name) else name


def unescaped(path: str) -> str:
    if path.isascii():
        return path
    plain = re.sub(_ESCAPE, lambda found: chr(ord(found[0]) - 0xF000).strip("\0"), path)
    return plain if {"", ".", ".."}.isdisjoint(plain.removesuffix("/").split("/")) else path


class DiskLayout:
    """Gives each path of a fetched tree a place of its own, from which `unescaped` gets the path back."""

    def __init__(self) -> None:
        self._places = {"": ""}
        self._twins: dict[str, int] = {}

    def place(self, path: str) -> str:
        folder, place = "", ""
        for name in path.split("/"):
            folder += f"{name}/"
            if folder not in self._places:
                name = escaped(name)
                key = place + folded(name.lstrip(_MARK))
                marks = max(self._twins.get(key, -1) + 1, len(name) - len(name.lstrip(_MARK)))
                self._twins[key] = min(marks, MAX_NAME_BYTES)
                self._places[folder] = f"{place}{_MARK * marks}{name.lstrip(_MARK) or _MARK}/"
            place = self._places[folder]
        return place[:-1]


def as_listed(typed: str, paths: Iterable[str]) -> str:
    """With `/` between folders, and in the Unicode form that `paths` have for that file or folder."""
    path = typed.replace("\\", "/")
    if path.isascii():
        return path
    wanted = _composed(f"{path}/")
    found = next((each for each in paths if _composed(f"{each}/").startswith(wanted)), path)
    return "/".join(found.split("/")[: wanted.count("/")])
