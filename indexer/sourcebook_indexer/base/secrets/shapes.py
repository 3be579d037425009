"""The one table of the secrets that their form gives away: tokens, parts of addresses, and private keys."""

import re
from collections.abc import Iterator

from sourcebook_indexer.base.secrets.values import Span, is_placeholder, is_random

_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{20,}",
    r"gl(?:pat|dt|rt|ptt|cbt|oas|soat|agent|ft|imt)-[\w-]{16,}(?:\.\w{2}\.\w{9})?",  # GitLab
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b|LTAI[A-Za-z0-9]{16,20}\b",  # AWS, Alibaba
    r"sk-[A-Za-z0-9]{32,}|sk-(?:proj|svcacct|admin|ant-[a-z]+\d\d|or-v1|lf)-[\w-]{20,}",  # OpenAI, Anthropic
    r"(?:xox[abcdeprs]|xapp)-[\w-]{16,}",  # Slack
    r"whsec_[A-Za-z0-9+/]{24,}",  # Stripe's webhooks
    r"AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|ya29\.[\w.-]{30,}|1//0[\w-]{40,}",  # Google
    # Hugging Face, Groq, Replicate, npm, Shopify, Supabase, Notion, Grafana, Resend, RubyGems and others
    r"(?:hf|gsk|r8|npm|shp(?:at|ca|pa|ss)|sbp|sb_secret|ntn|secret|gl(?:c|sa)|rubygems|sntry[su]|lsv2_(?:pt|sk)"
    r"|do[opr]_v1|pcsk|nfp|figd|pscale_[a-z]+|re_[A-Za-z0-9]{8})_[A-Za-z0-9]{16}[\w-]*",
    # xAI, Perplexity, NVIDIA, Tavily, Postman, New Relic, Pulumi, Brevo, Square, Tailscale
    r"(?:xai|pplx|nvapi|tvly|PMAK|NRAK|pul|xkeysib|sq0(?:atp|csp)|tskey-[a-z]+)-[\w-]{16,}",
    r"pypi-Ag[\w-]{50,}|dckr_pat_[\w-]{20,}|ATATT3[\w=-]{40,}",  # PyPI, Docker Hub, Atlassian
    r"(?:hv[bs]|dp\.(?:pt|st|sa))\.[\w.-]{24,}",  # Vault, Doppler
    r"(?:key-|SK|dapi)[a-f0-9]{32}\b",  # Mailgun, Twilio, Databricks
    r"SG\.[\w-]{16,}\.[\w-]{30,}",  # SendGrid
    r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    r"(?:sk\.)?eyJ[\w-]{10,600}\.(?:eyJ[\w-]{10,}\.)?[\w-]{20,}",  # JSON Web Token, Mapbox
    # A whole private key in base64, as Kubernetes keeps one: PKCS #8, RSA, EC, OpenSSH.
    r"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFU|FQyBQUklWQVRF|PUEVOU1NI)[A-Za-z0-9+/=]{64,}",
)
# These start like any word, so each has a cue from further in, which RE2 can look for.
_UNPREFIXED = {
    # Stripe and its like
    r"_(?:live|test|prod|pat|sk|api)_[A-Za-z0-9]{9}": r"(?!pk)[a-z]+_(?:live|test|prod|pat|sk|api)"
    r"_[A-Za-z0-9]{16}\w*",
    r"-us\d": r"[a-f0-9]{32}-us\d\d?\b",  # Mailchimp
    r"\d:AA": r"\d{8,10}:AA[\w-]{30,}",  # Telegram
    r"\.[C-HX-Z][\w-]{5}\.[\w-]{9}": r"[MNO][TDjz][A-Za-z0-9]{21,26}\.[\w-]{6}\.[\w-]{27,}",  # Discord
}
# A prefix counts only at the start of a word, which in a string may follow `\n`.
_TOKEN = rf"(?:\\[nt]|%3[AD]|\b|_)({'|'.join([*_TOKENS, *_UNPREFIXED.values()])})"

_WEBHOOKS = (
    r"hooks\.slack\.com/\w+/(?:T\w+/B\w+/)?|discord(?:app)?\.com/api/(?:v\d+/)?webhooks/(?:\d+/)?"
    r"|webhook\.office\.com/|hc-ping\.com/|hooks\.zapier\.com/hooks/catch/|api\.telegram\.org/bot"
    r"|infura\.io/(?:ws/)?v3/|alchemy(?:api\.io|\.com)/v2/"
    # Notification addresses, as Apprise and Shoutrrr write them, and a broadcast's stream key.
    r"|\b(?:discord|slack|(?:ms)?teams|telegram|tgram|pushover|pover|gotifys?)://|rtmps?://[^\s/]+/\w+/"
)
_HASH = r"\$\$?(?:2[abxy]|apr1|argon2\w{1,2}|[156y]|scrypt|pbkdf2[\w-]{0,10})\$"
# What stands in these places is secret whatever its spelling. Each has a cue, which RE2 can look for.
_PLACES = {
    # A URL's password, which people write with `@`, `/` and `#` unescaped. A port and a path are not one,
    # nor is an image's tag before its digest.
    r"://[^\s:/]*:[^\s@]*@": r"://[^\s:/]*+:(?!(?:\d{1,5}|\$\{\w*PORT\})/[^\s@]*[=/][^\s@]*@|\d{1,5}/@)"
    r"""((?:(?!://|["'`][,;)\]}>])\S)+)@(?!sha\d+:)""",
    # A token in the place of the user, as in a Sentry DSN or a git remote.
    r"://[^\s:/@]+(?::(?:x-oauth-basic)?)?@": r"(?:https?|wss?|nats|rediss?)://([^\s:/@?#]++)"
    r"(?::(?:x-oauth-basic)?)?@",
    r"@(?:tcp6?|unix)?\(|\w@/": r"""(?<![^\s"'`=])[\w.-]++:(?!//)(\S{1,200})@(?:(?:tcp6?|unix)?\(|/)""",
    "USERPWD": r"""USERPWD\W{1,6}[^\s:"']*+:([^\s"']+)""",
    r"jdbc:oracle:": r"jdbc:oracle:\w+:[^\s/@:]++/(\S{1,200})@",
    r"(?:[Bb]earer|Basic) +[\w+/-]*[\dA-Z=]": r"\b(?:[Bb]earer|Basic)[ \t]++(?![A-Z]?[a-z]{1,14}[.,]?(?!\S))"
    r"([\w.~+/=-]{6,})",
    "(?i:identified (?:with \\w+ )?by|with password) ['\"]": r"(?i:\b(?:identified (?:with \w+ )?by"
    r"""|with password)) ['"]([^'"]+)['"]""",
    "IDENTIFIED BY ": r"""IDENTIFIED BY ([^\s;'"]+)""",
    _WEBHOOKS: rf"""(?:{_WEBHOOKS})([^\s"'`<>)\\]+)""",
    _HASH: rf"(?<![\w$])({_HASH}[\w./$=,+-]{{14,}})",
}
KEY_HEADER = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
CUE = "|".join([re.sub(r"\{\d\d[,\d]*\}", "{7,}", "|".join(_TOKENS)), *_UNPREFIXED, KEY_HEADER, *_PLACES])
"""With shorter lengths, since RE2 needs a state for each character that it counts."""

_TOKEN_PATTERN = re.compile(_TOKEN, re.ASCII)
_PLACE_PATTERNS = [re.compile(pattern, re.ASCII) for pattern in _PLACES.values()]

# A line of a key, also inside a string, where the `n` of `\n` is no part of it and `/` may be escaped.
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/](?:[A-Za-z0-9+/=]|\\/){39,}+")
_KEY_TAIL = re.compile(r"(?<!\\)(?:[A-Za-z0-9+/=]|\\/){4,}+(?![(.])")
# A ruled line, a filler, or a long name in camel case.
_NOT_A_KEY_LINE = re.compile(r"[/=+]+|[Xx]+|[a-z]*+(?:[A-Z][a-z]++\d*+)++")
_ROOM_FOR_KEY_HEADERS, _ROOM_BETWEEN_KEY_LINES = 300, 120


def token_spans(text: str) -> Iterator[Span]:
    for found in _TOKEN_PATTERN.finditer(text):
        # The prefix is most of the evidence, so the rest need only be unlike a name.
        if is_random(found[1], share=0.1, least=2) and not is_placeholder(found[1]):
            yield found.span(1)


def place_spans(text: str) -> Iterator[Span]:
    for pattern in _PLACE_PATTERNS:
        yield from (found.span(1) for found in pattern.finditer(text))


def private_key_spans(text: str) -> Iterator[Span]:
    """The base64 lines after a header, however they are quoted. Code that only names a header has none."""
    for header in re.finditer(KEY_HEADER, text):
        next_marker = text.find("-----", header.end())
        end = len(text) if next_marker < 0 else next_marker
        position, room = header.end(), _ROOM_FOR_KEY_HEADERS
        for line in _KEY_LINE.finditer(text, position, end):
            if line.start() - position > room or _NOT_A_KEY_LINE.fullmatch(line[0]):
                break
            position, room = line.end(), _ROOM_BETWEEN_KEY_LINES
            yield line.span()
        if position > header.end() and end - position <= room and text.startswith("-----END", end):
            yield from (piece.span() for piece in _KEY_TAIL.finditer(text, position, end))
