"""Finds the random-looking literals in a line that go by a secret-looking name, in any syntax."""

import re
from collections.abc import Iterator

from sourcebook_indexer.base.secrets import names
from sourcebook_indexer.base.secrets.owners import STRONG, TELLING, Above, owner_of
from sourcebook_indexer.base.secrets.values import Span, is_password, is_random

_ODD = r"(?:\d[A-Za-z]|[a-z][A-Z][A-Z\d]|[A-Z][a-z][A-Z]|\w[!@#$%^&*]+\w)"
# What RE2 looks for, to pick the lines that are read here. Neither counts far, as that multiplies its states.
MIXED_WORD = (
    rf"""\W(?:[A-Za-z1-9]|0[^x\W])[A-Za-z0-9+/-]*{_ODD}[A-Za-z0-9+/-]*{_ODD}[A-Za-z0-9+/]{{5}}"""
    rf"""|["'`][^\s"'`%]*{_ODD}[^\s"'`]*{_ODD}[^\s"'`]*{_ODD}|\b0x[0-9a-f]{{17}}"""
    rf"""|\n *[^\W_]+[!@#$%^&][^\s"'`]*{_ODD}"""
)
AFTER_A_NAME = (
    rf"(?:{STRONG}[^\n]*(?:[=:(>|-]\n[^\n]*|\n(?:[^\n]*\n)? *(?:value|default|return)[^\n]*)?"
    r"""|(?:KEY|[a-z]Key|_key|SALT|HMAC|[Aa]uth|login|onnect)(?:[^\n]*["'`]|=|: )[^\s"'`]*)"""
    rf"""(?:[^\W_]{_ODD}|[A-Za-z]{{2}}\d\d|[^\W_][!@#$^&]|[a-z]\d["']|[=:] ?["'][a-z]{{4}} """
    r"|[jqz][b-dfgj-np-t])"
)

_REACH = 160
_HAS_ODDITY = re.compile(r"[\d!@#$%^ ]|[a-z][A-Z]\w?[A-Z]|[A-Z]{2}[a-z]|[^\W_]{16}")
_NAME = re.compile(TELLING)
_QUOTES = ('"', "'", "`")
_ESCAPE = re.compile(r"""\\+["'nrt]|&quot;""")
_WORD = re.compile(
    r"""(?<=["'])(?:[a-z]{4}[ ]){3}[a-z]{4}(?=["'])  # an application password, as Google prints one
    | (?: [!#-&(-_a-~] | (?<=\w{3})["'`](?=\w) ){8,}""",
    re.VERBOSE | re.ASCII,
)
# What leads up to a value inside one word: `NAME=`, `<name>`, `?name=`, `${NAME:-`, `call(`.
_LEAD = re.compile(r"(?<![\w.-])([\w.-]++)[\]>)]?(?::=|=>|:-|[?+]?=(?!=|$)|:|>(?:<!\[CDATA\[)?|\(|\[)")
_LAST = re.compile(r"</|\]\]>|[&;,][A-Za-z][a-z_]{2}\w*=|&amp;")
_PARAMETER_END = re.compile(r"[&;]\w+=|&amp;|</")
_PLAIN = re.compile(r"[\w+/=.~:-]+")
_DIGEST = re.compile(r"[\da-f-]+")
# An address, a path, an image, a digest, an e-mail address, a file's name, a range in a regular
# expression, an anchor, or the name of a secret.
_NO_SECRET = re.compile(
    r".*://|\.{1,2}/|~?/[a-z]{3,}/|[\w./:-]+@sha\d+:|(?:sha\d+|h1)[:-]|arn:|[\w.+-]+@[\w.-]+\.[a-z]{2,}$"
    r"|[\w./-]+\.[a-z]{2,4}$|(?:[a-z\d-]+\.)+[a-z]{2,}(?::\d+)?/|.*(?:a-[fz]|A-[FZ]|0-9).*\]"
    r"|#[a-z]\w*(?:[-.]\w+)+$"
    r"|(?=.*(?i:key|token|secret|passw))(?:[A-Z_]+|[a-z_]+|\w*[a-z]{2}(?:Key|Token)|\w*PKCS\w*)$"
)


def literal_spans(line: str, above: Above) -> Iterator[Span]:
    # Inside a string an escape parts words as its own character would.
    line = _ESCAPE.sub(lambda found: (" " if found[0][-1] in "nrt" else '"') * len(found[0]), line)
    lower = line.lower()
    for word in _WORD.finditer(line):
        # Far into a line, as in minified code, only a name close by counts.
        is_unnamed = word.start() > _REACH and not _NAME.search(lower, word.start() - _REACH, word.end() + 40)
        if is_unnamed or not _HAS_ODDITY.search(word[0]):
            continue
        position = 0
        for first, last in _values_in(word):
            if first >= position and _is_secret(line, first, last, above):
                yield first, last
                position = last


def _values_in(word: re.Match[str]) -> Iterator[Span]:
    """The parts of a word that could be a literal: all of it, or what follows a label in it."""
    line, (start, end) = word.string, word.span()
    leads = [lead for lead in _LEAD.finditer(line, start, end) if _is_label(lead[1])]
    if is_address := "://" in word[0]:
        leads = [lead for lead in leads if line[lead.start() - 1] in "?&;#"]
    secret_lead = next((lead for lead in leads if names.is_secret_name(lead[1])), None)
    if secret_lead and not re.search(r"[!@#%^*]", line[start : secret_lead.start()]):
        # What comes before it are other settings, as in a connection string.
        start, leads = secret_lead.start(), leads[leads.index(secret_lead) :]
    elif line[start - 1 : start] == line[end : end + 1] in _QUOTES:
        yield start, end
    starts = [start, *(lead.end() for lead in leads)]
    for first, following in zip(starts, [*leads, None], strict=True):
        if following and not re.search(r"[^\W_]", line[first : following.start()]):
            continue
        limit = min(end, first + 4096) if following else end
        stop = (_PARAMETER_END if is_address else _LAST).search(line, first, limit)
        value = line[first : stop.start() if stop else limit]
        # Brackets and punctuation around a bare value are the sentence's or the statement's.
        inner = value.rstrip(";,.)]}\\|")
        inner = re.sub(r"^(\*\*|__)(.*)\1$", lambda bold: f"  {bold[2]}", inner)
        yield first + len(inner) - len(inner.lstrip("([{|>=:, ")), first + len(inner)


def _is_label(name: str) -> bool:
    if names.is_secret_name(name):
        return not (name.isalnum() and is_random(name, 0.3))
    return bool(re.search("[a-z]{3}|[A-Z]{3}|^q$", name)) and not is_random(name, least=2)


def _is_secret(line: str, start: int, end: int, above: Above) -> bool:
    value = line[start:end]
    before, after = line[max(start - _REACH, 0) : start], line[end : end + _REACH]
    is_quoted = before.endswith(_QUOTES) and after.startswith(before[-1])
    if len(value) < 8 or (not is_quoted and _is_code(value[:_REACH], before, after)):
        return False
    if not is_password(value) or _NO_SECRET.match(value[:_REACH]) or after.startswith("..."):
        return False
    if not (owner := owner_of(value, before, after if is_quoted else "", above)):
        return False
    is_certain = owner.is_strong and owner.is_near
    is_likely = value.isalnum() and (is_certain or (owner.is_strong and is_quoted))
    if not (is_random(value, 0.15, least=2) if is_likely else is_random(value)):
        return _is_chosen_password(owner.name, value, is_quoted) and (owner.is_near or is_quoted)
    if not _PLAIN.fullmatch(value):
        return is_certain or (is_quoted and not re.search(r"[\\,<]", value))
    # A sentence about a token may well name a commit.
    if owner.is_in_sentence and _DIGEST.fullmatch(value):
        return False
    return is_certain or (len(value) >= 12 and (is_quoted or owner.is_strong or owner.is_near))


def _is_code(value: str, before: str, after: str) -> bool:
    """Whether a word without quotes is an expression, and no literal of a shell or a settings file."""
    if after.startswith(("(", "[")) or re.fullmatch(
        r"0x[\dA-Fa-f]{1,31}[UL]*|[A-Za-z_]\w*(?:\.[a-z_]\w*)+|.*::.*", value
    ):
        return True
    ends_expression = after.startswith((",", ";", ")")) and not before.endswith(("=", ":"))
    if re.fullmatch(r"[A-Za-z_][\w.]*", value):
        # Abbreviations make a short identifier odd, too.
        return ("_" in value or "." in value or ends_expression) and not (
            len(value) >= 16 and is_random(value, 0.25)
        )
    if _PLAIN.fullmatch(value):
        return False
    has_operator = re.search(r"->|\w\.\w+[(\[]|^[&*!$@(]*[A-Za-z_][\w.]*[(\[<{]|^[&*!$@]+[\w.]+$", value)
    return ends_expression or bool(has_operator and not is_random(value, 0.3))


def _is_chosen_password(name: str, value: str, is_quoted: bool) -> bool:
    """One that a person made up reads like a name, so only a symbol or a password's name tells them apart."""
    if re.search(r"[!@#$%^&*]", value):
        is_pattern = re.search(r"%[sdv]|[\\(\[{|]", value)
        return bool(re.search(STRONG, name) and re.search(r"\d", value)) and not is_pattern
    is_name = re.search(rf"{STRONG}|[./:(\[=]", value) or not (is_quoted or re.search(r"\d\d|^\d|-", value))
    return bool(re.search(r"(?i)(?:pass(?:w(?:or)?d|phrase)|_pass|pwd)$", name)) and not is_name
