"""What one parse of a source file yields, in any language."""

from typing import Literal

import msgspec

Kind = Literal[
    "class", "type", "module", "function", "macro", "method", "constant", "variable", "member", "field"
]
"""`member` is one value of an enumeration."""

Visibility = Literal["public", "protected", "internal", "private"]
"""`internal` is seen by its package or crate. `private` is seen by its type, module or file."""


class Parameter(msgspec.Struct, array_like=True, frozen=True, gc=False):
    name: str
    """Empty where a prototype gives only the type."""
    type: str = ""
    default: str = ""
    kind: Literal["", "optional", "positional", "keyword", "rest", "keywords"] = ""
    """Passed only by position or only by name; or it takes the other arguments, or the other named ones."""


class Symbol(msgspec.Struct, array_like=True, gc=False):
    """One definition. Lines count from 1."""

    name: str
    kind: Kind
    line: int
    """The line of its name."""
    first_line: int
    """With its decorators or attributes, and without its comment."""
    last_line: int
    signature: str
    """On one line, with every parameter. A long value is left out."""
    scope: tuple[str, ...] = ()
    """The namespaces and types that it belongs to, outermost first, without the file's `package`."""
    depth: int = 0
    """How many definitions stand around it in the file."""
    visibility: Visibility = "public"
    """Its own. A private owner hides it all the same, and an exported `Import` can publish it."""
    declaration: bool = False
    """True for a prototype or an overload, whose body is elsewhere."""
    doc: str = ""
    """Without comment markers, dedented, and with a row for each line of the source."""
    doc_line: int = 0
    parameters: tuple[Parameter, ...] = ()
    bases: tuple[str, ...] = ()
    """What it extends, implements or embeds: dotted names as written, without type arguments."""
    modifiers: tuple[str, ...] = ()
    """What the signature does not show: `classmethod`, `staticmethod`, `property`, `instance` for a field
    that a constructor sets, `local` inside a function, `impl` for a member that a Rust trait asks for."""
    deprecated: bool = False

    @property
    def qualified_name(self) -> str:
        return ".".join((*self.scope, self.name))


class Import(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Gives the name `local`, in this file, to `name` in `module`."""

    module: str
    """As written: `..core`, `./util.js`, `net/http`, `crate::io`. Empty for an alias of a name seen here."""
    name: str
    """Empty for the module itself, `*` for all that it offers, `default` for a JavaScript module's own value.
    Dotted in an alias such as `a = b.c`."""
    local: str
    """Empty with `*`."""
    line: int
    exported: bool = False
    """The file offers `local` to other modules, as `export … from`, `pub use` and `__all__` do."""
    scope: tuple[str, ...] = ()
    """The inner module that it stands in."""


class ParsedFile(msgspec.Struct, array_like=True, gc=False):
    language: str = ""
    """The name of a `Language`. Empty if none reads the file."""
    symbols: list[Symbol] = []
    """In the order of their names in the file."""
    imports: list[Import] = []
    package: str = ""
    """The package or namespace that the file declares, dotted."""
    doc: str = ""
    doc_line: int = 0
    exports: list[str] = []
    """The names that Python's `__all__` spells out."""
    exports_only_those: bool = False
    """False without `__all__`, or when part of it is computed."""
    runs_as_script: bool = False
