"""Globs, turned into RE2 patterns for whole paths: braces are never expanded, so none can be slow."""

import re

from sourcebook_indexer.base.errors import SourcebookError, quoted
from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.grep.pattern import Pattern
from sourcebook_indexer.grep.syntax import escape

TOKEN = lazy_regex(
    r"""(?P<folders>(?<![^/{,])\*\*/)
    |(?P<anything>(?<![^/{,])\*\*(?![^},]))
    |(?P<star>\*+)
    |(?P<one>\?)
    |(?P<set>\[(?:[!^]|(?![!^]))(?:\[:[a-z]+:\]|.)(?:\[:[a-z]+:\]|[^\]])*\])
    |(?P<open>\{)|(?P<comma>,)|(?P<close>\})
    |\\?(?P<character>.)""",
    re.S | re.X,
)
SPECIAL_IN_SET = lazy_regex(r"\[:[a-z]+:\]|([\\\[\]^]|-$)")
BY_ENDING = lazy_regex(r"\*([\w.-]+)(?:\{([\w.,-]*)\})?")
# A backslash before a name or a star parts folders. Before anything else, it escapes.
WINDOWS_SLASH = lazy_regex(r"(\\[^\w*])|\\(?=.)")
WILDCARDS = {"folders": "(?:.*/)*", "anything": ".*", "star": "[^/]*", "one": "[^/]"}


def compile_globs(globs: list[str], folder: str = "", *, with_contents: bool = False) -> Pattern:
    """Matches the paths that any of the globs does, and with `with_contents` all in a folder that one does.

    A glob with a `/` before its end starts at the project's root, or at `folder`.
    """
    sources = [_source(glob, folder, with_contents) for glob in globs]
    try:
        return Pattern("|".join(sources))
    except SourcebookError:
        raise SourcebookError(
            f"{quoted(' '.join(globs))} is not a valid glob. Write a set as [abc] or [a-z]."
        ) from None


def endings(globs: list[str]) -> list[str]:
    """What the paths end in, if the globs are all like `*.c` or `*.{c,h}` and so ask nothing else."""
    found = [match for glob in globs if (match := BY_ENDING.fullmatch(glob))]
    if len(found) < len(globs):
        return []
    return [match[1] + option for match in found for option in (match[2] or "").split(",")]


def _source(glob: str, folder: str, with_contents: bool) -> str:
    glob = WINDOWS_SLASH.sub(lambda found: found[1] or "/", glob)
    body = _translate(glob.removeprefix("./").strip("/"))
    if "/" in glob.rstrip("/"):
        body = f"^(?:{escape(folder)}/)?{body}" if folder else f"^{body}"
    elif glob.startswith("*"):
        # Unanchored, what follows the star can be its own needle.
        body = body.removeprefix(WILDCARDS["star"])
    else:
        body = f"^{WILDCARDS['folders']}{body}"
    if glob.endswith("/"):
        return f"{body}/"
    return f"{body}(?:$|/)" if with_contents else f"{body}$"


def _translate(glob: str) -> str:
    pieces, depth = [], 0
    for token in TOKEN.finditer(glob):
        kind = token.lastgroup or ""
        if kind == "open":
            pieces.append("(?:")
            depth += 1
        elif kind in ("comma", "close") and depth:
            pieces.append("|" if kind == "comma" else ")")
            depth -= kind == "close"
        elif kind == "set":
            pieces.append(_set(token[0][1:-1]))
        else:
            pieces.append(WILDCARDS.get(kind) or escape(token[kind]))
    if depth:
        raise SourcebookError(rf"the glob {quoted(glob)} has a {{ without its }}. Close it, or write \{{.")
    return "".join(pieces)


def _set(members: str) -> str:
    negated = members[0] in "!^"
    members = SPECIAL_IN_SET.sub(lambda found: f"\\{found[1]}" if found[1] else found[0], members[negated:])
    return f"[^{members}/]" if negated else f"[{members}]"
