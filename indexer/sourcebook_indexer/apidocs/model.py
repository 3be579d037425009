"""What one Python file declares."""

from typing import Literal

import msgspec

Kind = Literal["module", "class", "function", "property", "attribute"]


class Member(msgspec.Struct, array_like=True, kw_only=True):
    """A module, or anything defined in one."""

    name: str
    kind: Kind
    line: int
    prefix: str = ""
    """`async`, `classmethod` or `staticmethod`."""
    signature: str = ""
    """What follows the name: parameters and result, bases, or annotation and value."""
    doc: str = ""
    """Dedented, with a row for each line of the source."""
    doc_line: int = 0
    bases: list[str] = []
    members: dict[str, "Member"] = {}

    @property
    def is_marked_private(self) -> bool:
        return ":meta private:" in self.doc

    @property
    def is_private(self) -> bool:
        return self.name.startswith("_") or self.is_marked_private

    @property
    def is_special(self) -> bool:
        return self.name.startswith("__") and self.name.endswith("__")


class SourceFile(msgspec.Struct, array_like=True, kw_only=True):
    module: Member
    imports: dict[str, str] = {}
    """From a local name to the dotted one it stands for, with the leading dots of a relative import."""
    star_imports: list[str] = []
    aliases: dict[str, str] = {}
    """From `a` to `b.c`, for each `a = b.c`."""
    exported: list[str] = []
    """The names that `__all__` spells out."""
    exports_only_those: bool = False
    """False without `__all__`, or when part of it is computed."""
    runs_as_script: bool = False
