"""Finds the secret-looking name that a literal goes by.

No syntax is parsed. Whatever the language, the name stands shortly before the literal, or opens its block.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from sourcebook_indexer.base.secrets import names
from sourcebook_indexer.base.secrets.values import is_random

TELLING = (
    r"pass|pwd|pw[^a-z]|secret|token|key|cred|auth|bearer|cookie|psk|jwt|salt|pepper|otp|hmac|[^a-z]sign|login|connect"
    r"|crypt|cipher|private|licen[cs]e|[^a-z]pat[^a-z]|pdo|fernet|access.?code"
)
"""In lower case, part of every name that can count. A text without it needs no closer look."""
STRONG = (
    r"(?i:pass(?:w|ph|\b)|pwd|secret|token|credential|bearer|psk\b|pepper|_p(?:at|w)\b"
    r"|(?:api|access|account|private|signing|encryption|master|licen[cs]e|hmac|jwt|app|auth).?key)"
)
"""Names that mean little else, unlike `key`."""

_NAME = re.compile(r"([A-Za-z_][\w.-]*+)(?:[\"'\]]*+[ \t]*+(,|=>|:?=|:(?![a-z:])))?", re.ASCII)
_NAME_AFTER = re.compile(
    r"""["'`]*[\s;,)]*(?:#|//|/\*|--|[=!]==?|->|key=|name=|for\w+:|\.equals\()([^,;]*)"""
)
_TWO_WORDS = re.compile(r"(?i)(?<=\w) (?=keys?\b)")
_SHORT_COMMENT = re.compile(r"\s*(?:#|//|/?\*|--)(?:\s*+\S++){1,7}\s*$")
_OPENS = re.compile(r"""[=:(\[{|>+\\"'-]\s*$""")
_LONGEST_LINE = 200
_LINKING = names.any_of("""
    value values default defaultvalue val data string str return new const final text
    cdata session sessionid b r q
""")
_PUBLIC = names.any_of("""
    id ids uuid guid sha md commit rev revision ref digest checksum sum hash fingerprint thumbprint etag
    integrity nonce iv image tag version public pub publishable user username serial href src class
""")
# Calls that take a secret by its position, and names that settings do not use for one.
_CALLS = re.compile(
    r"(?i).*(?:login|connect(?:ion)?|authenticate|pdo|fernet|hmac\w*|(?:\b|_)sign|(?:en|de)crypt|cipher(?:iv)?|licen[cs]e"
    r"|private|credentials?provider|(?:auth|access|jwt|bearer|otp)_?(?:code|string|value|b64|seed))(?:\.new)?$"
)


class Above(NamedTuple):
    """The lines that may name a literal further down."""

    previous: str
    opener: str
    """The nearest one that is indented less, or a table's heading."""


def lines_above(line: str, text: str) -> Above:
    """`text` is what comes before `line`."""
    lines = text.split("\n")
    previous = next(filter(_says_something, reversed(lines)), "")
    if line.lstrip().startswith("|"):
        openers = (
            heading for rule, heading in pairwise(reversed(lines)) if "-" in rule and not rule.strip(" :|-")
        )
    elif depth := _depth(line):
        indent = line[:depth]
        openers = (
            earlier
            for earlier in reversed(lines)
            if not earlier.startswith(indent) and _depth(earlier) < depth and _says_something(earlier)
        )
    else:
        return Above(previous[-_LONGEST_LINE:], "")
    return Above(previous[-_LONGEST_LINE:], next(openers, "")[-_LONGEST_LINE:])


def _says_something(line: str) -> bool:
    return bool(line.strip(" \t`~{")) and not line.startswith("```")


class Owner(NamedTuple):
    name: str
    is_near: bool = False
    """Nothing but syntax stands between the name and the literal."""
    is_in_sentence: bool = False

    @property
    def is_strong(self) -> bool:
        return _is_strong(self.name)


def owner_of(value: str, before: str, after: str, above: Above) -> Owner | None:
    """`before` and `after` are the rest of the value's line."""
    before = _TWO_WORDS.sub("_", before)
    if before.lstrip().startswith("|"):
        heading = "".join(above.opener.split("|")[before.count("|") :][:1])
        if name := _name_in(heading, value):
            return Owner(name, is_near=True)
        above = Above("", "")
    label = -1
    for found in reversed([*_NAME.finditer(before)]):
        name, sign = found.groups()
        gap = before[found.end(1) :]
        if label >= 0 and re.search("[,;]", before[found.end(1) : label]):
            return None
        if _counts(found, value):
            return _across(name, gap)
        if names.words_of(name)[-1] in _PUBLIC and sign != "," and (sign or not re.search("[a-z] ", gap)):
            return None
        if sign not in (None, ",") and name.lower() not in _LINKING:
            label = max(label, found.start())
    if (following := _NAME_AFTER.match(after)) and _is_strong(name := _name_in(following[1], value)):
        return Owner(name)
    return _owner_above(value, before, above, has_label=label >= 0)


def _across(name: str, gap: str) -> Owner | None:
    words = [word for word in re.findall(r"[a-z]\w*", gap.lower()) if word not in _LINKING]
    # `key="Theme" value="…"` names the theme.
    if name.lower() == "key" and re.search(r"""["']\w.*["'].*["']""", gap):
        return None
    has_ended = re.match(r"""\(.*\)[,;]|.*\),\s*+[^"'`]|\s+(?://|#)""", gap)
    # "The key 5D2B…" is a key's id.
    is_id = name == "key" and re.fullmatch(" +", gap)
    if has_ended or is_id:
        return None
    is_in_sentence = (
        bool(words) and " " in gap and words[-1] != "is" and not re.search(r"""[=:|>,"'][\s*`]*$""", gap)
    )
    return Owner(name, words in ([], ["is"]), is_in_sentence)


def _owner_above(value: str, before: str, above: Above, *, has_label: bool) -> Owner | None:
    previous, opener = above
    if has_label:
        if _SHORT_COMMENT.match(previous) and _is_strong(name := _name_in(previous, value)):
            return Owner(name)
        name = _name_in(opener, value)
        return Owner(name) if names.holds_secrets(name) and _is_plural_or_strong(name) else None
    if any(
        word.lower() not in _LINKING for word in re.findall(r"""(?<![\w"'])([A-Za-z][\w/.-]*)\s""", before)
    ):
        return None
    # What follows a prompt is output, and what follows these headers is public.
    if re.search(">>>|BEGIN.*(?:CERTIFICATE|PUBLIC|SIGNATURE)", previous):
        return None
    is_finished = previous.rstrip().endswith((";", ")", "}")) or re.search(r"""["'],\s*(?://|#)""", previous)
    for line in (opener,) if is_finished else (previous, opener):
        name = _name_in(line, value)
        ends_tellingly = re.search(TELLING, f" {names.words_of(name)[-1]} ") and not names.is_vague(name)
        if _is_strong(name) or (ends_tellingly and _OPENS.search(line) and "(" not in before):
            is_in_sentence = len(line.split()) > 5 and not _OPENS.search(line)
            is_near = bool(before.strip() or re.search(r"[:=|>-]\s*$", line)) and not is_in_sentence
            return Owner(name, is_near, is_in_sentence)
    return None


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" \t-"))


def _is_strong(name: str) -> bool:
    return bool(re.search(STRONG, name))


def _is_plural_or_strong(name: str) -> bool:
    return _is_strong(name) or (name.lower().endswith("keys") and not names.is_vague(name))


def _name_in(text: str, value: str) -> str:
    candidates = _NAME.finditer(_TWO_WORDS.sub("_", text))
    return max((found[1] for found in candidates if _counts(found, value)), key=_is_strong, default="")


def _counts(found: re.Match[str], value: str) -> bool:
    name, sign = found.groups()
    if not re.search(TELLING, f" {name.lower()} ") or name.lower().endswith(("signature", "sig")):
        return False
    if "cookie" in name.lower() and not re.search("(?i)sess|auth|key|secret|token|pass", found.string):
        return False
    left, right = found.string[: found.start()][-1:], found.string[found.end(1) :][:1]
    is_in_path = "/" in (left, right) and not sign and not found.string.startswith("//", found.start() - 2)
    # In `verify(key, "…")` and `{token.FLOAT, "…"}` the literal is only the next argument.
    is_argument = right == "," and not (name.isupper() or _is_strong(name.rpartition(".")[2]))
    is_harmless = (
        name.lower() == "pass" and right == " " and not sign and left != "-"
    ) or name.lower().startswith("public")
    if is_in_path or is_argument or is_harmless or (is_random(name, 0.3) and not re.search(r"[_.-]", name)):
        return False
    takes_one = bool(_CALLS.match(name)) and (right == "(" or sign in ("=", ":", "=>", ":="))
    return takes_one or names.is_secret(name, value)
