"""Finds the secrets inside one of a configuration's texts.

These rules are wider than those for source, since a running configuration holds no examples.
"""

import re
from collections.abc import Iterator

from sourcebook_indexer.base.secrets.commands import QUOTES, SHELL_WORD, spans_in_command, value_at
from sourcebook_indexer.base.secrets.names import holds_secrets, is_secret, is_secret_name
from sourcebook_indexer.base.secrets.shapes import place_spans, token_spans
from sourcebook_indexer.base.secrets.values import Span, is_random

_ASSIGNMENT = re.compile(r"""(?<![\w.-])([\w.-]++)(?:\\?["'])?\]?[ \t]*+(=>|:=|=|:(?!//))[ \t]*+""")
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token|digest|api-?key)[ \t]+")
_PORT_OR_TAG = re.compile(r"(?:v?\d[\d.]{1,10}|latest)(?![^\s/,])")
_OTHER_PAIRS = re.compile(
    r"""
      (?: ^(?=.*\n) | (?<=\n) ) [ \t]*+ (\w[\w.-]*+) [ \t]++ ([^\s\\-]\S*+) [ \t]*+ $  # redis.conf
    | \blogin\ \S++ \s++ (password)\ (\S++)  # .netrc
    | <([\w.-]++)> ([^<]++) </
    | \b(?:key|name)="([\w.:-]++)" \s++ value="([^"]++)"
    | \( \s*+ ["']([\w.-]++)["'] , \s*+ ("[^"]++"|'[^']++')  # define('NAME', 'value')
    | \b(?: config(?:ure)?\ set | (?i:setenv) | setx | ENV
        | (?:proxy_set|add)_header | header_up | Header\ set )
      [ \t]++ (\S{1,200}+) [ \t]++ ("[^"]++"|'[^']++'|[^\s;]++)
    """,
    re.MULTILINE | re.VERBOSE,
)

_URL_PARAMETER = re.compile(r"""[^\s&"']*""")
_PROPERTY = re.compile(r"\{(?:[^}]|\}\})*\}?|[^;\n]*")
_GROUP = re.compile(r"\[[^]]*+\]?|\{[^}]*+\}?|[|>][-+]?[ \t]*(?:\n[ \t]+.*)*")
_TO_CLOSING_QUOTE = re.compile(r"""(?:["'](?=\w)|[^\n"'])*""")
_LINE = re.compile(r".*")

_TOO_LOOSE_FOR_SOURCE = [
    # `user:password@host:port`, but not an image's `name:tag@sha256:`.
    re.compile(r"""(?<![^\s"'=])(?!mailto:)[\w.-]++:(?!//)(\S{1,200})@(?!sha\d)\w"""),
    re.compile(r"(?<![\w-])(sk-(?=[\w+/=-]{0,200}[\dA-Z]|[\w-]{16})[\w+/=-]{6,})"),
    re.compile(r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----\s*+(.+?)(?:\s?-----END|\Z)"),
]
_URL_PATH = re.compile(r"""(?:https?|wss?)://[^\s/]++(/[^\s"']*+)""")
_LONG_WORD = re.compile(r"[\w+-]{20,}=*", re.ASCII)
_BASE64 = re.compile(r"(?<![\w+/])[A-Za-z0-9+][A-Za-z0-9+/]{23,}+=*(?![\w-])", re.ASCII)


def secret_spans(text: str, *, is_command: bool) -> list[Span]:
    return [
        *spans_in_command(text),
        *_assigned_spans(text, is_command),
        *token_spans(text),
        *place_spans(text),
        *(found.span(1) for pattern in _TOO_LOOSE_FOR_SOURCE for found in pattern.finditer(text)),
        *_random_spans(text),
    ]


def _random_spans(text: str) -> Iterator[Span]:
    """Long random words, whatever their name."""
    for pattern in (_LONG_WORD, _BASE64):
        yield from (found.span() for found in pattern.finditer(text) if _is_opaque(found[0], 24))
    for url in _URL_PATH.finditer(text):
        for found in _LONG_WORD.finditer(text, *url.span(1)):
            if _is_opaque(found[0], 20) or re.fullmatch("[0-9a-f]{32}", found[0]):
                yield found.span()


def _is_opaque(word: str, length: int) -> bool:
    """A digest has one case, and a path or a model's name has many separators."""
    parts = re.findall("[A-Za-z0-9]+", word)
    parts += [word] if len(parts) * 8 <= len(word) else []
    return any(
        len(part) >= length and part not in (part.lower(), part.upper()) and is_random(part) for part in parts
    )


def _assigned_spans(text: str, is_command: bool) -> Iterator[Span]:
    """`name=secret` and `name: secret`, in variables, URLs, headers and the like."""
    covered = 0
    for found in _ASSIGNMENT.finditer(text):
        before = text[max(found.start() - 40, 0) : found.start()]
        # Azure Functions take their key as `?code=`.
        name = "key" if found[1] == "code" and before.endswith(("?", "&")) else found[1]
        if found.start() < covered or not is_secret_name(name) or _is_address(text, found, before):
            continue
        scheme = _SCHEME.match(text, found.end())
        position = scheme.end() if scheme else found.end()
        start, end = value_at(text, position, _extent(text, found, before, is_command))
        if is_secret(name, text[start:end].rstrip()):
            yield start, end
            covered = end
    for found in _OTHER_PAIRS.finditer(text):
        last = found.lastindex or 0
        start, end = found.span(last)
        if text[start] in QUOTES and text[start] == text[end - 1]:
            start, end = start + 1, end - 1
        if is_secret(found[last - 1], text[start:end]):
            yield start, end


def _is_address(text: str, found: re.Match[str], before: str) -> bool:
    """`//auth:8080`, `token-service:1.2` and `keys:/keys` name a host, an image and a volume."""
    if found[0] != f"{found[1]}:":
        return False
    if before.endswith(("/", "@")) or (text.startswith("/", found.end()) and "pass" not in found[1].lower()):
        return True
    return not holds_secrets(found[1]) and bool(_PORT_OR_TAG.match(text, found.end()))


def _extent(text: str, found: re.Match[str], before: str, is_command: bool) -> re.Pattern[str]:
    """How far a value runs, which depends on the kind of text that it stands in."""
    name, sign = found.groups()
    if text.startswith(QUOTES, found.end()):
        return SHELL_WORD
    if before.endswith(("?", "&")):
        return _URL_PARAMETER
    if sign == "=" and before.rstrip(" ").endswith(";") and not (is_command and before.endswith(" ")):
        return _PROPERTY
    if not found[0].endswith("=") and text.startswith(("[", "{", "|", ">"), found.end()):
        return _GROUP
    if before.endswith(QUOTES) and not found[0].startswith(QUOTES, len(name)):
        return _TO_CLOSING_QUOTE
    starts_line = not before.rpartition("\n")[2].strip()
    is_setting = starts_line and not is_command and not name.startswith("-")
    return _LINE if is_setting or found[0].endswith((": ", " = ")) else SHELL_WORD
