"""A definition, and the name that a user asks for."""

import re
from typing import Literal, Self

import msgspec

Kind = Literal[
    "class", "type", "module", "function", "macro", "method", "constant", "variable", "member", "field"
]
"""`member` is one value of an enumeration."""

IDENTIFIER = r"~?(?:[^\W\d]|\$)[\w$]*"
SEPARATOR = re.compile(r"::|->|\.#?|[/#]")


class Definition(msgspec.Struct, frozen=True, gc=False, kw_only=True):
    path: str = ""
    line: int
    name: str
    scope: tuple[str, ...]
    """The namespaces and types that it belongs to, outermost first."""
    kind: Kind
    signature: str
    depth: int
    """How many definitions stand around it in the file."""
    declaration: bool = False
    """True for a prototype, whose body is elsewhere."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.label}"

    @property
    def label(self) -> str:
        """The signature, and the owner if the signature does not name it."""
        owner = ".".join(self.scope)
        before_name = re.split(rf"\b{re.escape(self.name)}\b", self.signature, maxsplit=1)[0]
        named = not owner or self.scope[-1] in re.findall(r"\w+", before_name)
        return self.signature if named else f"{self.signature}  (in {owner[:200]})"

    @property
    def qualified_name(self) -> str:
        return ".".join((*self.scope, self.name))


class Name(msgspec.Struct, frozen=True):
    qualifiers: tuple[str, ...]
    last: str

    @classmethod
    def read(cls, text: str) -> Self | None:
        """Takes `get`, `Client.get()`, `Foo<T>::bar`, `Foo#bar`, `net/http.(*Client).Do` or `struct page`."""
        text = re.sub(
            r"^(class|def|enum|fn|func|function|interface|struct|trait|type|union) +",
            "",
            text.strip("`@ \t\n"),
        )
        text = re.sub(r"\(\*?(\w+)\)(?=\.)", r"\1", text)
        text = re.sub(r"<[^<>]*>|\(.*\)$|!$", "", text, count=8)
        *qualifiers, last = SEPARATOR.split(text.lstrip(":#"))
        if not re.fullmatch(IDENTIFIER, last) or not all(
            re.fullmatch(r"[\w$@-]+", part) for part in qualifiers
        ):
            return None
        return cls(tuple(part for part in qualifiers if part not in ("crate", "prototype", "self")), last)

    def __str__(self) -> str:
        return ".".join((*self.qualifiers, self.last))
