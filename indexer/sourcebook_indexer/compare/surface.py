"""What a version offers its users, stored whole so that a comparison reads neither source nor symbols.

compare/api       A zlib stream of MessagePack: the `Surface`.
compare/releases  The same of a list of `Note`s: each changelog's sections by release, and migration guides.
"""

import zlib
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.languages.model import Parameter
from sourcebook_indexer.store.parts import Parts

API, RELEASES = "compare/api", "compare/releases"

T = TypeVar("T")


class Form(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A signature. An overloaded name has several."""

    text: str
    parameters: tuple[Parameter, ...] = ()


class Item(msgspec.Struct, array_like=True, gc=False):
    """A module or a definition. Others go by their position in `Surface.items`."""

    name: str
    """The best of those under which users import it."""
    kind: str
    """A symbol's kind; `property`; `external` for another package's; `lazy` for what `__getattr__` serves."""
    language: str
    forms: list[Form] = []
    deprecated: bool = False
    members: dict[str, int] = {}
    unlisted: dict[str, int] = {}
    """The names that work without being offered, such as a Python module's own imports."""
    bases: list[int] = []
    """All that it inherits from in this project, nearest first."""
    foreign_bases: list[str] = []
    """Whatever else may give it members, by dotted name."""
    overrides: bool = False
    """It calls a base's member of the same name."""


class Surface(msgspec.Struct, array_like=True):
    items: list[Item] = []
    modules: list[int] = []
    """Those that users import, the outermost first."""
    unnamed: dict[str, int] = {}
    """The types that users meet but cannot import."""
    has_settings: bool = False

    def members(self, owner: Item) -> dict[str, int]:
        """With those that it inherits."""
        return {name: each for base in list(self.lineage(owner))[::-1] for name, each in base.members.items()}

    def lineage(self, owner: Item) -> Iterator[Item]:
        yield owner
        yield from (self.items[base] for base in owner.bases)


def read_part(parts: Parts, name: str, kind: type[T]) -> T:
    if name not in parts:
        raise SourcebookError(
            "a bundle's public API is still being built. Try again shortly, or run `sourcebook index` again."
        )
    return msgspec.msgpack.decode(zlib.decompress(parts[name].read()), type=kind)
