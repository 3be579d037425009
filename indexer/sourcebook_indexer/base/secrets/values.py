"""Judges from its spelling whether a value is a real secret, or a name or a placeholder."""

import base64
import re
from string import ascii_lowercase

REDACTED = "[REDACTED]"

Span = tuple[int, int]

# For each letter from a to z, those that commonly follow it in English. Half of all random pairs are missing.
_FOLLOWERS = """
    bcdfgiklmnprstuvwxy aceijlorsuy acehiklorstuy abdeilorsuy abcdefghilmnopqrstuvwxy aefilortuy aeghilnorsu
    aeimortu abcdefgklmnoprstvxz aeosu aeinsu adefilopstuvy abeilmopsu acdefghiklmnopstuvy
    abcdefgiklmnoprstuvwx adehiloprstuy u abcdefgiklmnoprstuvwy acefhiklmnopstuwy acdefhilmnoprstuwy
    abcdefgilmnoprst aeio aehinors aceipt eimnopst aei
"""
_RARE_PAIRS = "|".join(
    f"{first}(?![{common}])" for first, common in zip(ascii_lowercase, _FOLLOWERS.split(), strict=True)
)
# A character that a name would not have before the next one. A capitalised word may follow anything.
_ODDITY = re.compile(
    rf"(?:\d|[a-z](?=[A-Z])|(?i:{_RARE_PAIRS}))(?=[A-Za-z])(?![A-Z][a-z]{{2}})|(?<=\w)[!#$%^&*@]+(?=\w)"
)
_SYMBOL = re.compile(r"[!@#$%^&*?~+=]")
_HEX = re.compile(r"(?i)(?:0x)?(?=\D*\d)(?=[\d-]*[a-f])[\da-f-]{16,}")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?")
_JUDGED_CHARACTERS = 200

_COUNTING = re.compile(r"(?i)0?1234(?:5(?:6(?:7(?:8(?:90?)?)?)?)?)?|abcdef(?:ghij[k-z]*)?|deadbeef|(.)\1{4,}")
# The last is the subject "1234567890", from the sample JSON Web Token that most guides copy.
_PLACEHOLDER = re.compile(
    r"(?i:x{6}|example|placeholder|redacted|change[-_]?(?:me|this|it)|replace[-_]?(?:me|with)"
    r"|(?<![a-z\d])(?:your|dummy|fake|sample)[-_])|\*{4}|\.{3}|\(\?P?<|\\u[\dA-F]{4}|"
    r"eyJzdWIiOiIxMjM0NTY3ODkw"
)
_VARIABLE = re.compile(
    r"\$(?:[A-Z][A-Z\d_]*|[a-z][a-z_]*\d?)$|%\w+%$|<[\w .:-]+>$"
    r"|.*(?:[$#%]\{[\w.:-]+\}|\{\{|\$\(\w+\))|.*\{[a-z_.]*\}"
)
_STOCK_PASSWORD = re.compile(
    r"(?i)(?:my|your|some|super|test|db|user(?:name)?|admin|root|new|old|p[a@4][s$5]{2}(?:w[o0]r?d)?|pwd"
    r"|s[e3]cr[e3]t|hunter|token|key|foo|bar|abc|qwerty|strong|secure|[\W_]|123\d*|\d\d?(?!\d))++"
)
_PASSPHRASE = re.compile(r"[A-Za-z]{3,12}([-. ])[A-Za-z]{3,12}(?:\1[A-Za-z]{3,12})+|(?:[A-Z][a-z]{3,11}){3,}")
_SENTENCE = re.compile(
    r"(?i)pass|secret|correct.?horse|\b(?:the|and|for|not|are|was|has|can|must|with|this|that|from|here|goes|should)\b"
)


def is_placeholder(value: str) -> bool:
    value = value[:_JUDGED_CHARACTERS]
    return bool(_PLACEHOLDER.search(value) or _VARIABLE.match(value))


def is_random(value: str, share: float = 0.22, least: int = 3) -> bool:
    """About half the characters of a random word are odd, and hardly any of a name's."""
    value = _COUNTING.sub("", value[:_JUDGED_CHARACTERS])
    # Abbreviations, as in `ECDHE-RSA-AES256`. The groups of a licence key are of one length.
    lengths = {len(part) for part in re.split("[-_./:]", value)}
    if len(lengths) > 2 and max(lengths) < 8 and not _SYMBOL.search(value):
        return False
    # A random part may follow a long and readable prefix.
    for part in {value, *re.findall("[A-Za-z0-9]{16,}", value)}:
        needed = max(least, share * sum(map(str.isalnum, part)))
        if len(set(part)) >= 6 and (_HEX.fullmatch(part) or len(_ODDITY.findall(part)) >= needed):
            return True
    return False


def is_password(value: str) -> bool:
    """Random, or made up by a person who was asked for digits or symbols."""
    if len(value) < 8 or len(set(value)) < 5 or is_placeholder(value):
        return False
    value = re.sub("%(?:2[0-9A-F]|3[A-F]|40|5[B-E])", "_", value[:_JUDGED_CHARACTERS])
    if _STOCK_PASSWORD.fullmatch(value):
        return False
    # HTTP Basic's `user:password`.
    if _BASE64.fullmatch(value) and (pair := re.fullmatch(rb"[\w.@-]+:([ -~]*)", base64.b64decode(value))):
        return is_password(pair[1].decode())
    digit, lower, upper, symbol = (
        bool(re.search(kind, value)) for kind in (r"\d", "[a-z]", "[A-Z]", _SYMBOL)
    )
    is_made_up = (digit and (lower or upper)) or (symbol and lower and upper)
    return (is_made_up and ":" not in value) or is_random(value, 0.15)


def is_passphrase(value: str) -> bool:
    """Several words that make no sentence."""
    return bool(_PASSPHRASE.fullmatch(value)) and not _SENTENCE.search(value) and not is_placeholder(value)


def replaced(text: str, spans: list[Span]) -> str:
    """`text` with one `[REDACTED]` for each run of spans that touch."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if start > position or not pieces:
            pieces += text[position:start], REDACTED
        position = max(position, end)
    return "".join(pieces) + text[position:]
