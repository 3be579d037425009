"""Recognises the formats whose extensions other files have too: `tea.1` and `libtea.so.1`, or `tea.org`."""

import re
from collections.abc import Callable

import msgspec

from sourcebook_indexer.base.regex import lazy_regex

SAMPLE = 32 * 1024

_EXTENSIONS = {
    **{extension: extension for extension in ("org", "pdf", "pod", "rd", "rdoc", "tex")},
    **dict.fromkeys(("texi", "texinfo", "txi"), "texinfo"),
    **dict.fromkeys(("yaml", "yml", "json"), "openapi"),
    **dict.fromkeys(("man", "mdoc"), "man"),
}
_MAN_PAGE = lazy_regex(r"\.(?:[1-9][a-z]{0,6}|man)(?:\.in)?$")
_SIGNS = {
    "man": r"\A\s*+[.'\\](?s:.*?)(?<![^\n.'])(?:TH|Dt|SH|Sh)[ \t]",
    "org": r"^\*++ \S|^#\+\w++:",
    "pod": r"^=(?:head\d|pod|item)\b",
    "rd": r"^[ \t]*+\\name\{",
    "tex": r"^[ \t]*+\\(?:(?:chapter|(?:sub)*+section)\*?[\[{]|documentclass(?!.*standalone))",
    "texinfo": r"^@(?:node|chapter|section|settitle) ",
    # Where keys are sorted, the version comes late.
    "openapi": r"""(?:^|[{,]\s*+)["']?(?:openapi|swagger|"""
    r"""basePath|components|consumes|definitions|paths)["']? *+:""",
}


class _Description(msgspec.Struct):
    info: dict[str, msgspec.Raw]
    openapi: str | float = ""
    swagger: str | float = ""


def format_by_name(name: str) -> str:
    """The one that a file of this name may be in; or empty."""
    stem, _, extension = name.lower().rpartition(".")
    return stem and _EXTENSIONS.get(extension, "man" if _MAN_PAGE.search(name) else "")


def recognise(name: str, read: Callable[[int], str]) -> str:
    """The file's format, or empty. `read` gives its text, or at least as much of it as is asked for."""
    found = format_by_name(name)
    if found in _SIGNS and not re.search(_SIGNS[found], read(SAMPLE), re.M):
        return ""
    return found if found != "openapi" or _describes_an_api(read(1024 * SAMPLE)) else ""


def _describes_an_api(text: str) -> bool:
    if not text.lstrip().startswith("{"):
        signs = r"""^["']?(?:openapi|swagger)["']? *: *["']?[23]\.\d""", r"""^["']?info["']? *:"""
        return all(re.search(sign, text, re.M) for sign in signs)
    try:
        description = msgspec.json.decode(text, type=_Description)
    except (msgspec.ValidationError, RecursionError):
        return False
    except ValueError:
        # A stray comma should not hide it.
        return re.match(r'\s*+\{\s*+"(?:openapi|swagger)" *+: *+"[23]\.', text) is not None
    return str(description.openapi or description.swagger).startswith(("2.", "3."))
