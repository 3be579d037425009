"""Finds the literals in a line that are secrets. The less its surroundings say, the more a literal must."""

import re
from collections.abc import Iterator

from sourcebook_indexer.base.secrets import names
from sourcebook_indexer.base.secrets.owners import Evidence, evidence_for
from sourcebook_indexer.base.secrets.values import Span, is_passphrase, is_password, is_random

_REACH = 160
_QUOTES = ('"', "'", "`")
_ESCAPE = re.compile(r"""\\+["'nrt]|&quot;""")
_WORD = re.compile(
    r"""
    (?<=["']) [a-z]{3,12} (?:[ ][a-z]{3,12}){3,7} (?=["'])   # a passphrase
    | (?: (?!</)[!#-&(-_a-~] | (?<=\w{3})["'`](?=\w) ){8,}         # anything up to a space or a closing quote
    """,
    re.VERBOSE | re.ASCII,
)
# What leads up to a value inside one word: `NAME=`, `<name>`, `?name=`, `${NAME:-`, `%q(`.
_LABEL = re.compile(r"(?<![\w.-])([\w.-]++)[\]>)]?(?::=|=>|:-|[?+]?=(?!=|$)|:(?!//)|>(?:<!\[CDATA\[)?|\()")
_NEXT_SETTING = re.compile(r"\]\]>|&amp;|[&;,][A-Za-z][a-z_]{2}\w*=")
_NEXT_PARAMETER = re.compile(r"[&;#<)]")
_IS_UNLIKE_A_WORD = re.compile(r"[\d!@#$%^&* ]|[a-z][A-Z]\w*[A-Z]|[A-Z]{2}[a-z]|[^\W_]{16}|-\w+-")
_NO_SECRET = re.compile(
    r"""
    .*:// | (?:[a-z\d-]+\.)+[a-z]{2,}(?::\d+)?(?:/|$) | [au]rn: | \#[a-z][\w.-]+$   # an address or an anchor
    | [\w.+-]+@[\w.-]+\.[a-z]{2,}$                                    # an e-mail address
    | \.{1,2}/ | ~?/[a-z]{3,}/ | [\w./%-]+\.[a-z]{2,4}$ | [a-z-]+\d?/[a-z/-]+$  # a path
    | (?:[\w./:-]+@)?(?:sha\d+|h1)[:-]                                # an image or a digest
    | .*(?: (?:a-[fz]|A-[FZ]|0-9).*\] | \(\?: | %\d*\.\d*f | =%\w$ )  # a pattern or a format
    | %[A-Za-z]\W?%[A-Za-z]                                           # a date's format
    | .*(?:PKCS|SHA-?\d{3}|\b(?i:aes)[-/])                            # an algorithm
    | [A-Za-z]\w{0,15}(?:\.[A-Za-z_]{2,30})+[!?]?$                    # a qualified name
    | (?=.*(?i:key|token|secret|passw)) (?:[A-Z_]+|[a-z_]+|[a-z]\w*(?:Key|Token))$   # a secret's name
    """,
    re.VERBOSE,
)
_EXPRESSION = re.compile(
    r"""
    0x[\dA-Fa-f]{1,31}[UL]*$ | .*(?:::|->)     # a number, a scope or a pointer's member
    | [&*!$@]+[\w.]+$                          # a variable with its sigil
    | [&*!$@(]*[A-Za-z_][\w.]*(?: [(\[<{] | \.[a-z_]\w*(?:[&*+]|$) )   # a call, an index or a member
    """,
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
_TOKEN = re.compile(r"[\w+/=.~:%-]+")
# How people meet a rule for passwords, and programmers do not name things: `Plum#tree7`, `Plumtree2031`.
_DECORATED = re.compile(
    r"(?=.*\S[!@#$%^&*])(?=.*[a-z])(?=.*[A-Z\d])|(?:[A-Z][a-z]{2,}[-_.]?)+\d{2,}\W?$|[a-z]{5,}\d{3,4}$"
)
_FORMAT = re.compile(r".*(?:%[sdvq]\b|%\w%\w|[\\\[{|<])|[\w.$]*\([\w.]*\)?$")
_NAMES_A_SECRET = re.compile(r"(?i)[\w.:/-]*(?:pass|pwd|secret|token|cred|key)[a-z_.:/-]*\d?[a-z_.:/-]*")


def literal_spans(line: str, above: str) -> Iterator[Span]:
    # Inside a string an escape parts words as its own character would.
    line = _ESCAPE.sub(lambda found: (" " if found[0][-1] in "nrt" else '"') * len(found[0]), line)
    position = 0
    for word in _WORD.finditer(line):
        if _IS_UNLIKE_A_WORD.search(word[0]):
            for start, end in _values_in(word):
                if start >= position and end - start >= 8 and _is_secret(line, start, end, above):
                    yield start, end
                    position = end


def _values_in(word: re.Match[str]) -> Iterator[Span]:
    """The parts of a word that could be a literal: all of it, or what follows a label in it."""
    line, (start, end) = word.string, word.span()
    is_address = "://" in word[0] or bool(re.search(r"\?\w+=", word[0]))
    labels = [label for label in _LABEL.finditer(line, start, end) if _is_readable(label[1])]
    if is_address:
        labels = [label for label in labels if line[label.start() - 1] in "?&;#"]
    if _is_quoted(line, start, end):
        if not any(names.is_secret_name(label[1]) for label in labels):
            yield start, end
    elif not labels or re.search("[!@#%^*]", line[start : labels[0].start()]):
        yield _trimmed(line, start, end)
    secret_label = next((index for index, label in enumerate(labels) if names.is_secret_name(label[1])), 0)
    for label in labels[0 if is_address else secret_label :]:
        limit = min(end, label.end() + 4096)
        stop = (_NEXT_PARAMETER if is_address else _NEXT_SETTING).search(line, label.end(), limit)
        yield _trimmed(line, label.end(), stop.start() if stop else limit)


def _is_readable(name: str) -> bool:
    if names.is_secret_name(name):
        return not (name.isalnum() and is_random(name, 0.3))
    return bool(re.search("[a-z]{3}|[A-Z]{3}|^q$", name)) and not is_random(name, least=2)


def _is_quoted(line: str, start: int, end: int) -> bool:
    return line[start - 1 : start] == line[end : end + 1] in _QUOTES


def _trimmed(line: str, start: int, end: int) -> Span:
    """Brackets, punctuation and emphasis around a bare value are the sentence's or the statement's."""
    value = line[start:end].rstrip(";,.)]}\\|")
    if value.startswith("**") and value.endswith("**"):
        return start + 2, start + len(value) - 2
    return start + len(value) - len(value.lstrip("([{|>=:,")), start + len(value)


def _is_secret(line: str, start: int, end: int, above: str) -> bool:
    value = line[start : min(end, start + _REACH)]
    before, after = line[max(start - _REACH, 0) : start], line[end : end + _REACH]
    is_quoted = _is_quoted(line, start, end)
    if (not is_quoted and _is_code(value, before, after)) or _NO_SECRET.match(value) or after[:3] == "...":
        return False
    is_word = not is_password(value)
    if is_word and not (is_passphrase(value) or ((is_quoted or "-" in value) and is_random(value, 0.1, 2))):
        return False
    evidence = evidence_for(value, before, after, above)
    if evidence == Evidence.PASSWORD and not (_NAMES_A_SECRET.fullmatch(value) or _FORMAT.match(value)):
        return True
    if is_word or not evidence:
        return False
    if evidence == Evidence.HINT:
        is_literal = _TOKEN.fullmatch(value) or (is_quoted and not re.search(r"[\\,<]", value))
        return len(value) >= 12 and bool(is_literal) and is_random(value)
    if _DECORATED.match(value) and not _FORMAT.match(value):
        return True
    return is_random(value, 0.15, least=2) if value.isalnum() else is_random(value)


def _is_code(value: str, before: str, after: str) -> bool:
    """Whether a word without quotes is an expression, and no literal of a shell or a settings file."""
    if after.startswith(("(", "[")):
        return True
    ends_expression = after.startswith((",", ";", ")")) and not before.endswith(("=", ":"))
    if _IDENTIFIER.fullmatch(value):
        is_setting = _DECORATED.match(value) or (re.search(r"[a-z_]\d\d+$", value) and before[-2:] != "= ")
        is_variable = ends_expression or ("_" in value and not is_setting)
        return is_variable and not (len(value) >= 16 and is_random(value, 0.25))
    if _EXPRESSION.match(value) and not re.search("[@#^]", value[1:]):
        return not is_random(value, 0.3) or bool(re.fullmatch(r"[&*]?\w*[.:][\w.:&]+|0x\w+", value))
    return ends_expression and not _TOKEN.fullmatch(value)
