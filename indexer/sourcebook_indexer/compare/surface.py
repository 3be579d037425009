"""What a version offers its users, stored whole so that a comparison reads neither source nor symbols.

compare/api       A zlib stream of MessagePack: the `Surface`.
compare/releases  The same of a list of `Note`s: each changelog's sections by release, and migration guides.
"""

import zlib
from collections.abc import Iterator
from importlib import import_module
from typing import TypeVar, get_origin

import msgspec

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.model import Parameter
from sourcebook_indexer.store.parts import Parts

API, RELEASES = "compare/api", "compare/releases"

STANDARD_BASES = lazy_regex(
    r"abc|argparse|ast|asyncio|builtins|collections(\.abc)?|configparser|contextlib|datetime|decimal|enum|io"
    r"|http\.(client|cookiejar|server)|json|logging|pathlib|queue|socket|ssl|string|threading|typing|unittest"
)
"""The modules of Python's library that are imported to see what their classes hand down."""

T = TypeVar("T")


class Form(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A signature. An overloaded name has several."""

    text: str
    parameters: tuple[Parameter, ...] = ()


class ApiItem(msgspec.Struct, array_like=True, gc=False):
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
    items: list[ApiItem] = []
    modules: list[int] = []
    """Those that users import, the outermost first."""
    unnamed: dict[str, int] = {}
    """The types that users meet but cannot import."""
    has_settings: bool = False

    def members(self, owner: ApiItem) -> dict[str, int]:
        """With those that it inherits."""
        return {name: each for base in list(self.lineage(owner))[::-1] for name, each in base.members.items()}

    def member(self, owner: ApiItem, name: str) -> int | None:
        found = (each.members.get(name, each.unlisted.get(name)) for each in self.lineage(owner))
        return next((each for each in found if each is not None), None)

    def lineage(self, owner: ApiItem) -> Iterator[ApiItem]:
        yield owner
        yield from (self.items[base] for base in owner.bases)


def is_handed_down(name: str, owner: ApiItem) -> bool:
    """Whether a Python class has a member from the standard library."""
    if owner.language != "python" or owner.kind != "class":
        return False
    return any(
        hasattr(base, name) for base in (object, *filter(None, map(standard_class, owner.foreign_bases)))
    )


def standard_class(name: str) -> object:
    module, _, last = name.replace("typing_extensions.", "typing.").rpartition(".")
    if not STANDARD_BASES.fullmatch(module := module or "builtins"):
        return None
    found = getattr(import_module(module), last, None)
    return get_origin(found) or found


def read_part(parts: Parts, name: str, kind: type[T]) -> T:
    if name not in parts:
        raise SourcebookError(
            "a bundle's public API is still being built. Try again shortly, or run `sourcebook index` again."
        )
    return msgspec.msgpack.decode(zlib.decompress(parts[name].read()), type=kind)
