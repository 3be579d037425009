"""A name as a user asks for it, and a definition as a reply shows it."""

import re
from typing import NamedTuple, Self

import msgspec

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.model import Kind, Symbol

IDENTIFIER = lazy_regex(r"~?(?:[^\W\d]|\$)[\w$]*")
SEPARATOR = lazy_regex(r"::|->|\.#?|[/#\\]")
KEYWORD = lazy_regex(r"^(class|def|enum|fn|func|function|interface|struct|trait|type|union) +")

Key = tuple[str, tuple[str, ...]]
"""A file and a qualified name in it. Overloads share one."""


class Name(msgspec.Struct, frozen=True):
    qualifiers: tuple[str, ...]
    last: str

    @classmethod
    def read(cls, text: str) -> Self | None:
        """Takes `get`, `Client.get()`, `Foo<T>::bar`, `Foo#bar`, `net/http.(*Client).Do` or `struct page`."""
        text = re.sub(r"\(\*?(\w+)\)(?=\.)", r"\1", KEYWORD.sub("", text.strip("`@ \t\n")))
        text = re.sub(r"<[^<>]*>|\(.*\)$|!$", "", text, count=8)
        *qualifiers, last = SEPARATOR.split(text.lstrip(":#\\"))
        if not IDENTIFIER.fullmatch(last) or not all(re.fullmatch(r"[\w$@-]+", part) for part in qualifiers):
            return None
        return cls(tuple(part for part in qualifiers if part not in ("crate", "prototype", "self")), last)

    def __str__(self) -> str:
        return ".".join((*self.qualifiers, self.last))


class Located(NamedTuple):
    """A symbol, with the file that defines it."""

    path: str
    symbol: Symbol

    @property
    def key(self) -> Key:
        return self.path, (*self.symbol.scope, self.symbol.name)


class Definition(msgspec.Struct, frozen=True, gc=False, kw_only=True):
    path: str
    line: int
    last_line: int
    name: str
    scope: tuple[str, ...]
    """The namespaces and types that it belongs to, outermost first."""
    kind: Kind
    signature: str
    depth: int
    """How many definitions stand around it in the file."""
    declaration: bool
    """True for a prototype, whose body is elsewhere."""
    deprecated: bool
    summary: str = ""
    """The opening of its doc comment, where a reply shows it."""

    @classmethod
    def of(cls, found: Located, summary: str = "") -> Self:
        symbol = found.symbol
        return cls(
            path=found.path,
            line=symbol.line,
            last_line=symbol.last_line,
            name=symbol.name,
            scope=symbol.scope,
            kind=symbol.kind,
            signature=symbol.signature,
            depth=symbol.depth,
            declaration=symbol.declaration,
            deprecated=symbol.deprecated,
            summary=summary,
        )

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.label}"

    @property
    def label(self) -> str:
        """The signature, and the owner if the signature does not name it."""
        if not self.scope:
            return self.signature
        words = re.findall(r"[\w$]+", self.signature[:300])
        before_name = words[: words.index(self.name)] if self.name in words else words
        if self.scope[-1] in before_name:
            return self.signature
        return f"{self.signature}  (in {'.'.join(self.scope)[:200]})"

    @property
    def qualified_name(self) -> str:
        return ".".join((*self.scope, self.name))


def steps(qualified: str) -> tuple[str, ...]:
    """The parts of a name, whichever marks its language puts between them."""
    return tuple(SEPARATOR.split(qualified.lstrip("@")))


def folded(text: str) -> str:
    """Forgives what differs between a package's name and its folder's: `_pytest`, `serde-json`."""
    return text.lower().replace("-", "").replace("_", "")
