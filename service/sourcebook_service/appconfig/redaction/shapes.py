"""Finds the secrets that their form gives away: passwords in addresses, hashes, and random tokens."""

import re
from collections.abc import Iterator

from sourcebook_service.appconfig.redaction.quoting import Span

_PATTERNS = (
    # A URL's password, which people write with `@`, `/` and `#` unescaped. A port and a path are not one.
    r"://[^\s:/]*+:(?!(?:\d{1,5}|\$\{\w*PORT\})/[^\s@]*[=/][^\s@]*@|\d{1,5}/@)((?:(?!://)\S)+)@",
    # A token in the place of the user, as in a Sentry DSN or a git remote.
    r"(?:https?|wss?|nats|rediss?)://([^\s:/@?#]++)(?::(?:x-oauth-basic)?)?@",
    # Go's `user:password@tcp(host)/db`, and `user:password@host:port`; not an image's `name:tag@sha256:`.
    r"""(?<![^\s"'=])(?!mailto:)[\w.-]++:(?!//)(\S{1,200})@(?:tcp6?\(|unix\(|\(|/|(?!sha\d)\w[\w.-]*+)""",
    r"jdbc:oracle:\w+:[^\s/@:]++/(\S{1,200})@",
    r"\b(?:[Bb]earer|Basic)[ \t]++(?![A-Z]?[a-z]{1,14}[.,]?(?!\S))([\w.~+/=-]{6,})",
    r"""(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com|hc-ping\.com)/([^\s"']+)""",
    # Notification addresses, as Apprise and Shoutrrr write them, and a broadcast's stream key.
    r"""\b(?:discord|slack|(?:ms)?teams|telegram|tgram|pushover|pover|gotifys?)://([^\s"']+)""",
    r"""rtmps?://[^\s/]++/\w++/([^\s"']+)""",
    r"/bot(\d+:[\w-]+)",
    # Looser than `mask_secrets`, which has to spare the examples in documentation.
    r"(?<![\w-])(sk-(?=[\w+/=-]{0,200}[\dA-Z]|[\w-]{16})[\w+/=-]{6,})",
    r"(?<![\w-])((?:gh[pousr]_|hf_|gsk_|r8_|xai-|[sr]k_live_|[sr]k_test_)[A-Za-z0-9]{16,}|(?:xox\w|glpat)-[\w-]{10,})",
    r"""(\$\$?(?:2[abxy]|apr1|argon2\w{1,2}|[156y]|scrypt|pbkdf2[\w-]{0,10})\$[^\s"']{8,})""",
    r"(?i:\b(?:identified by|with password)) '([^']+)'",
    # Programs that take a password by its position, or from a pipe.
    r"""\b(?:echo|printf) (?:-n |["']%s["'] )?["']?([^|\n]{1,200}?)["']? ?"""
    r"\|[^|\n]{0,200}(?:-stdin|chpasswd|sudo -S)",
    r"\bhtpasswd -(?=\w*b)(?:\w*n\w* |\w+ \S++ )\S++ (\S+)",
    r"\b(?:mc alias set(?: \S++){3}|rabbitmqctl (?:add_user|change_password) \S++) (\S+)",
    r"\b(?:vault login|ngrok (?:config add-)?authtoken) ([^\s-]\S*)",
    r"(?<!\S)(?:-U ?|--user=)[\w.\\/@]{1,100}+%(\S+)",
    r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----\s*+(.+?)(?:\s?-----END|\Z)",
)
_SECRETS = [re.compile(pattern) for pattern in _PATTERNS]
_URL_PATH = re.compile(r"""(?:https?|wss?)://[^\s/]++(/[^\s"']*+)""")
_LONG_WORD = re.compile(r"[\w+-]{20,}=*", re.ASCII)
_BASE64 = re.compile(r"(?<![\w+/])[A-Za-z0-9+/]{24,}+=*(?![\w-])|(?<![\w-])[\w-]{32,}+=*", re.ASCII)
_STRETCH = re.compile(r"[A-Z]?[a-z]+|[A-Z]|[0-9]+")

RANDOM_STRETCH = 2.4
"""Random letters and digits fall into stretches of about 1.7 characters, and a name into longer words."""


def recognisable_spans(text: str) -> Iterator[Span]:
    for pattern in _SECRETS:
        yield from (found.span(1) for found in pattern.finditer(text))
    yield from (found.span() for found in _LONG_WORD.finditer(text) if _has_random_run(found[0], 24))
    yield from (found.span() for found in _BASE64.finditer(text) if _is_random_base64(found[0]))
    for url in _URL_PATH.finditer(text):
        for found in _LONG_WORD.finditer(text, *url.span(1)):
            if _has_random_run(found[0], 20) or re.fullmatch("[0-9a-f]{32}", found[0]):
                yield found.span()


def _has_random_run(word: str, length: int) -> bool:
    return any(len(run) >= length and _is_random(run) for run in re.findall("[A-Za-z0-9]+", word))


def _is_random_base64(word: str) -> bool:
    """A path or a model's name has the same alphabet, but many more separators."""
    return not word.startswith("/") and sum(map(word.count, "/-_")) * 8 < len(word) and _is_random(word)


def _is_random(run: str) -> bool:
    has_both_cases = run not in (run.lower(), run.upper())
    return has_both_cases and len(run) < RANDOM_STRETCH * len(_STRETCH.findall(run))
