"""Finds the secrets inside one text: a command, a URL, a connection string, a header or an embedded file."""

import re
from collections.abc import Iterator

from sourcebook_service.config.redaction.names import is_harmless_value, is_secret_name

Span = tuple[int, int]

_QUOTED = r"""\\"(?s:.*?)(?:\\"|\Z)|"(?:[^"\\]|\\(?s:.))*+"?|'[^']*+'?"""
_SHELL_WORD = re.compile(
    rf"""(?:{_QUOTED}|\$\([^)]*+\)?)?+(?:"[^"\s]*+"|'[^'\s]*+'|\\.|["'](?=\w)|[^\s"'\\])*+"""
)
_GAP = re.compile(r"""(?:["'],\s*|\s)(?:\s|\\\n|(?<=\s)#(?:\s.*|$)|(?<=\n)[ \t]*#.*)*+""", re.MULTILINE)
_FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][\w.-]*+")
_ASSIGNMENT = re.compile(r"""(?<![\w.-])([\w.-]++)(?:\\?["'])?\]?[ \t]*+(=>|:=|=|:(?!//))[ \t]*+""")
_REST = {
    "parameter": re.compile(r"""[^\s&"']*"""),
    "property": re.compile(r"""\{(?:[^}]|\}\})*+\}?|[^;\n]*"""),
    "line": re.compile(r"[^\n]*"),
    "quoted": re.compile(r"""(?:["'](?=\w)|[^\n"'])*"""),
    "group": re.compile(r"\[[^]]*+\]?|\{[^}]*+\}?|[|>][-+]?[ \t]*(?:\n[ \t]+.*)*"),
}
_NAMED_LINE = re.compile(r"^[ \t]*+([\w.-]++)[ \t]++(\S++)[ \t]*+$|<([\w.-]++)>([^<]++)</", re.MULTILINE)
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token|digest|api-?key)[ \t]+")

_SECRET_GROUP = [
    # A URL's password, which people write with `@`, `/` and `#` unescaped. A port and a path are not one.
    r"""://[^\s:/]*+:(?!(?:\d{1,5}|\$\{\w*PORT\})(?:[/?,;][^\s@]*[=/]|/)[^\s@]*@)((?:(?!://)\S)+)@""",
    # A token in the place of the user, as in a Sentry DSN or a git remote.
    r"""(?:https?|wss?|nats|rediss?)://([^\s:/@?#]++)(?::(?:x-oauth-basic)?)?@""",
    r"""(?<![^\s"'=])[\w.-]++:(?!//)([^\s:]{1,200})@(?:tcp6?\(|unix\(|\(|/|(?!sha\d)[\w.-]++[:/])""",
    r"""jdbc:oracle:\w+:[^\s/@:]++/(\S{1,200})@""",
    r"""(?i:\b(?:bearer|basic))[ \t]++(?![A-Za-z][a-z-]*\b(?![\w+/=.-]*\w))([\w.~+/=-]{6,})""",
    r"""(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com|hc-ping\.com)/([^\s"']+)""",
    r"""/bot(\d+:[\w-]+)""",
    r"""(?<![\w-])(sk-(?=[\w+/=-]{0,200}[\dA-Z])[\w+/=-]{6,})""",
    r"""(\$\$?(?:2[abxy]|apr1|argon2\w{1,2}|[156y]|scrypt|pbkdf2[\w-]{0,10})\$[^\s"']{8,})""",
    r"""(?i:\b(?:identified[ ]by|with[ ]password))[ ]'([^']+)'""",
]
_SECRET_GROUPS = [re.compile(pattern) for pattern in _SECRET_GROUP]
_URL = re.compile(r"""(?:https?|wss?)://[^\s/]++(/[^\s"']*+)""")
_LONG_WORD = re.compile(r"[\w+=-]{20,}", re.ASCII)

_PASSWORD_FLAGS = {
    "-p": re.compile(r"\b(?:mysql\w*|mariadb[\w-]*|mongo\w*|sshpass|(?:docker|podman|registry|az) login)\b"),
    "-P": re.compile(r"\b(?:sqlcmd|mosquitto_\w+|ipmitool)\b"),
    "-a": re.compile(r"\b(?:redis|valkey)-cli\b"),
    "-w": re.compile(r"\bldap\w+"),
    "-b": re.compile(r"\bcurl\b"),
}
_USER_FLAGS = frozenset(["-u", "-U", "--user", "--proxy-user"])
COMMAND_CHARACTERS = 300
"""How far back from a short flag its program is looked for."""


def secret_spans(text: str) -> Iterator[Span]:
    """In no order, and they may overlap."""
    yield from _after_flags(text)
    yield from _assigned(text)
    for pattern in _SECRET_GROUPS:
        yield from (found.span(1) for found in pattern.finditer(text))
    if "\n" in text or "</" in text:
        for found in _NAMED_LINE.finditer(text):
            name, value = (1, 2) if found[1] else (3, 4)
            if is_secret_name(found[name]) and not found[value].startswith(("-", "\\", "#")):
                yield found.span(value)
    yield from (found.span() for found in _LONG_WORD.finditer(text) if looks_random(found[0], 24))
    for url in _URL.finditer(text):
        for found in _LONG_WORD.finditer(text, *url.span(1)):
            if looks_random(found[0], 20) or re.fullmatch("[0-9a-f]{32}", found[0]):
                yield found.span()


def looks_random(word: str, length: int) -> bool:
    """Whether it has an unbroken run in which digits and both cases alternate as no name's do."""
    for run in re.findall(rf"[A-Za-z0-9]{{{length},}}", word):
        stretches = re.findall(r"[A-Z]?[a-z]+|[A-Z]|[0-9]+", run)
        if run not in (run.lower(), run.upper()) and not run.isalpha() and len(stretches) * 2.8 > len(run):
            return True
    return False


def secret_start(flag: str, value: str, command: str) -> int | None:
    """Where the secret starts in the argument that follows `flag`, if there is one. `command` precedes it."""
    if re.fullmatch(r"--\w.*|-[A-Za-z]{1,4}|[|&;<>]+", value):
        return None
    if flag in _USER_FLAGS:
        user, colon, password = value.partition(":")
        return (
            len(user) + 1
            if colon and not password.isdecimal() and "docker" not in command or colon and "curl" in command
            else None
        )
    if flag in _PASSWORD_FLAGS:
        is_port = re.fullmatch(r"(?:[\d.]+|\$\{\w+\})(?::\d+)+(?:/\w+)?", value)
        return 0 if _PASSWORD_FLAGS[flag].search(command) and not is_port else None
    return 0 if is_secret_name(flag) and not is_harmless_value(flag, value) else None


def attached_password(argument: str, command: str) -> bool:
    """Whether `argument` is MySQL's `-pSECRET`."""
    return argument.startswith("-p") and len(argument) > 2 and bool(_PASSWORD_FLAGS["-p"].search(command))


def _after_flags(text: str) -> Iterator[Span]:
    covered = 0
    for flag in _FLAG.finditer(text):
        name = flag[0]
        if flag.start() < covered or not (
            name[:2] in _PASSWORD_FLAGS or name in _USER_FLAGS or is_secret_name(name)
        ):
            continue
        command = text[max(flag.start() - COMMAND_CHARACTERS, 0) : flag.start()]
        if attached_password(name, command):
            yield _word_at(text, flag.start() + 2)
        position = flag.end()
        while gap := _GAP.match(text, position) or (
            name in _USER_FLAGS and re.compile("=").match(text, position)
        ):
            start, end = _word_at(text, gap.end())
            value = text[start:end]
            # vLLM takes several keys after one flag.
            if position > flag.end() and not re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])\w[\w-]{7,}", value):
                break
            if (offset := secret_start(name, value, command)) is None:
                break
            yield start + offset, end
            covered = position = max(end, gap.end()) + (start > gap.end())
            if not name.endswith(("api-key", "keys", "tokens")):
                break


def _word_at(text: str, start: int, pattern: re.Pattern[str] = _SHELL_WORD) -> Span:
    """The span of a value, inside its quotes."""
    found = pattern.match(text, start)
    word = found[0] if found else ""
    for quote in ('\\"', '"', "'"):
        if (
            word.startswith(quote)
            and (close := word.rfind(quote)) > 0
            and not word[close + len(quote) :].strip(",;]})")
        ):
            return start + len(quote), start + close
    return start, start + len(word)


def _assigned(text: str) -> Iterator[Span]:
    covered = 0
    for found in _ASSIGNMENT.finditer(text):
        if found.start() < covered or not is_secret_name(found[1]) and not _is_url_code(text, found):
            continue
        start, end = _word_at(text, found.end(), _value_pattern(text, found))
        if scheme := _SCHEME.match(text, start, end):
            start = scheme.end()
        if not is_harmless_value(found[1], text[start:end]) and not _is_address(text, found):
            yield start, end
            covered = end


def _is_url_code(text: str, found: re.Match[str]) -> bool:
    """Azure Functions take their key as `?code=`."""
    return found[1] == "code" and text[found.start() - 1 : found.start()] in ("?", "&")


def _is_address(text: str, found: re.Match[str]) -> bool:
    """`//auth:8080`, `acme/token-service:1.2` and `./keys:/keys` name a host, an image and a volume."""
    if not found[0].endswith(":") or found[0][-2] in "\"'":
        return False
    before = text[found.start() - 1 : found.start()]
    return before in ("/", "@") or bool(
        re.compile(r"(?:\d{2,5}|latest)(?![^\s/,])|/\w").match(text, found.end())
    )


def _value_pattern(text: str, found: re.Match[str]) -> re.Pattern[str]:
    """How far an assigned value runs, which depends on what kind of text it stands in."""
    name, sign = found.groups()
    before = text[max(found.start() - 40, 0) : found.start()]
    if text.startswith(('"', "'", '\\"'), found.end()):
        return _SHELL_WORD
    if before.endswith(("?", "&")):
        return _REST["parameter"]
    if before.rstrip(" ").endswith(";") and sign == "=":
        return _REST["property"]
    if text.startswith(("[", "{", "|", ">"), found.end()) and not found[0].endswith("="):
        return _REST["group"]
    if before.endswith(('"', "'")):
        return _REST["quoted"]
    starts_line = not before.rpartition("\n")[2].strip()
    return _REST["line"] if sign == ":" or (starts_line and name[0] != "-") else _SHELL_WORD
