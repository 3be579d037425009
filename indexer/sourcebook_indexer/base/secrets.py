"""Masks credentials that can be told by their shape alone, and leaves documentation's placeholders be.

Nearly every file holds none, so one RE2 pass looks for all the shapes at once. The pattern has no
capturing groups, which keeps RE2 on its fastest engine.
"""

import re
from collections.abc import Iterator

import re2

MASK = b"[REDACTED]"

# Short prefixes count only at the start of a word, which in a string may follow `\n`.
_WORD = rb"(?:\b|\\[nt])"
_TOKENS = (
    rb"gh[pousr]_[A-Za-z0-9]{36,}",  # GitHub
    rb"github_pat_\w{60,}",
    rb"gl(?:pat|dt|rt|ptt|cbt|oas|soat|agent)-[\w-]{20,}(?:\.\w{2}\.\w{9})?",  # GitLab
    _WORD + rb"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    rb"sk-(?:proj|svcacct|admin|ant-[a-z]+\d\d|or-v1)-[\w-]{20,}",  # OpenAI, Anthropic, OpenRouter
    _WORD + rb"sk-[A-Za-z0-9]{32,}",
    rb"xox[abeprs]-\d[A-Za-z0-9-]{20,}",  # Slack
    rb"xapp-\d-[A-Za-z0-9-]{20,}",
    rb"[sr]k_(?:live|test)_[A-Za-z0-9]{24,}",  # Stripe
    rb"whsec_[A-Za-z0-9+/]{32,}",
    _WORD + rb"AIza[\w-]{35,}",  # Google
    rb"GOCSPX-[\w-]{28,}",
    rb"ya29\.[\w.-]{50,}",
    _WORD + rb"hf_[A-Za-z0-9]{34,}",  # Hugging Face
    rb"npm_[A-Za-z0-9]{36,}",
    rb"pypi-Ag[\w-]{50,}",
    rb"dckr_pat_[\w-]{27,}",  # Docker Hub
    rb"do[opr]_v1_[a-f0-9]{64}",  # DigitalOcean
    rb"gsk_[A-Za-z0-9]{48,}",  # Groq
    _WORD + rb"SG\.[\w-]{22}\.[\w-]{43}",  # SendGrid
    rb"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    rb"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}",  # JSON Web Token
    # A whole private key in base64, as Kubernetes keeps one: PKCS #8, RSA, EC, OpenSSH.
    rb"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFU|FQyBQUklWQVRF|PUEVOU1NI)[A-Za-z0-9+/=]{64,}",
)
# These have no prefix of their own, and are known by the label before them, which stays.
_LABELLED = (
    (rb"(?i:secret_?access_?key|aws_?secret_?key)[\"' \]]*[:=][\"' ]*", rb"[A-Za-z0-9/+]{40,}"),
    (rb"AccountKey=", rb"[A-Za-z0-9/+]{86}=="),  # Azure
    (rb"hooks\.slack\.com/services/T\w+/B\w+/", rb"[A-Za-z0-9]{24,}"),
)
_URL_USER = rb"://[\w.%+-]*:"
_URL_PASSWORD = rb"[\w.%+~!$&*=^#:-]{8,}@"
# A token may also stand in the user's place.
_URL_TOKEN = rb"[A-Za-z0-9]{32,}(?::x-oauth-basic|:)?@"
_KEY_HEADER = rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"

_BYTEWISE = re2.Options()
_BYTEWISE.encoding = re2.Options.Encoding.LATIN1
_CANDIDATE = re2.compile(
    b"|".join(
        [*_TOKENS, *map(b"".join, _LABELLED), _URL_USER + _URL_PASSWORD, b"://" + _URL_TOKEN, _KEY_HEADER]
    ),
    _BYTEWISE,
)
_LABEL = re.compile(
    b"|".join([rb"\\[nt]", b"://(?=%b)" % _URL_TOKEN, _URL_USER, *(label for label, _ in _LABELLED)])
)

# The last is the subject "1234567890", from the sample JSON Web Token that most guides copy.
_PLACEHOLDER = re.compile(
    rb"(?i:x{8}|example|placeholder|your[-_](?:\w+[-_])?(?:key|token))|eyJzdWIiOiIxMjM0NTY3ODkw"
)
_STOCK_PASSWORD = re.compile(
    rb"(?i)(?:my|your|some|super|test|db|user|admin|p[a@]ss(?:w[o0]r?d)?|s[e3]cr[e3]t|change_?me|hunter|[\W\d_])++"
)
_VARIABLE = re.compile(rb"\$[A-Z][A-Z\d_]*|%\w+%")

# A line of a key, also inside a string, where the `n` of `\n` is no part of it and `/` may be escaped.
_KEY_LINE = re.compile(rb"(?<!\\)[A-Za-z0-9+/](?:[A-Za-z0-9+/=]|\\/){39,}+")
_KEY_TAIL = re.compile(rb"(?<!\\)(?:[A-Za-z0-9+/=]|\\/){4,}+(?![(.])")
# A ruled line, a filler, or a long name in camel case.
_NOT_A_KEY_LINE = re.compile(rb"[/=+]+|[Xx]+|[a-z]*+(?:[A-Z][a-z]++\d*+)++")
_ROOM_FOR_KEY_HEADERS, _ROOM_BETWEEN_KEY_LINES = 300, 120

Span = tuple[int, int]


def mask_secrets(data: bytes) -> bytes:
    """`data` with `[REDACTED]` for each token and each line of a private key. Line ends are never masked."""
    pieces, position = [], 0
    for start, end in _secret_spans(data):
        if start >= position:
            pieces.append(data[position:start])
            position = end
    return MASK.join([*pieces, data[position:]]) if pieces else data


def _secret_spans(data: bytes) -> Iterator[Span]:
    for found in _CANDIDATE.finditer(data):
        start, end = found.span()
        if data.startswith(b"-----", start):
            yield from _key_spans(data, end)
            continue
        label = _LABEL.match(data, start, end)
        start = label.end() if label else start
        if data.endswith(b"@", start, end):
            if _is_real_password(data[start : end - 1]):
                yield start, end - 1
        elif not _PLACEHOLDER.search(data, start, end):
            yield start, end


def _is_real_password(password: bytes) -> bool:
    plain = re.sub(rb"%[0-9A-Fa-f]{2}", b"_", password)
    looks_random = re.search(rb"\d|[a-z][A-Z]{2}", plain) is not None
    is_stock = _STOCK_PASSWORD.fullmatch(plain) or _VARIABLE.fullmatch(password) or _PLACEHOLDER.search(plain)
    return (looks_random and not is_stock) or mask_secrets(password) != password


def _key_spans(data: bytes, header_end: int) -> Iterator[Span]:
    """The base64 lines after a header, however they are quoted. Code that only names a header has none."""
    next_marker = data.find(b"-----", header_end)
    end = len(data) if next_marker < 0 else next_marker
    position, room = header_end, _ROOM_FOR_KEY_HEADERS
    for line in _KEY_LINE.finditer(data, header_end, end):
        if line.start() - position > room or _NOT_A_KEY_LINE.fullmatch(line[0]):
            break
        position, room = line.end(), _ROOM_BETWEEN_KEY_LINES
        yield line.span()
    if position > header_end and end - position <= room and data.startswith(b"-----END", end):
        yield from (piece.span() for piece in _KEY_TAIL.finditer(data, position, end))
