"""Finds the secrets that a program is given, in a command that is one text or a list of arguments."""

import re
from collections.abc import Iterator, Sequence

from sourcebook_indexer.base.secrets.names import is_secret, is_secret_name
from sourcebook_indexer.base.secrets.values import Span

PROGRAM_CHARACTERS = 300
"""How far back from a short flag its program is looked for."""

QUOTES = ('\\"', '"', "'")
SHELL_WORD = re.compile(
    r"""
    (?: \\".*?(?:\\"|\Z) | "(?:[^"\\]|\\.)*"? | '[^']*+'? | \$\([^)]{0,500}+\)? )?
    # Further on, a quote that stands alone closes whatever encloses the word.
    (?: "[^"\s]*+" | '[^'\s]*+' | \\[^\n] | ["'](?=\w) | [^\s"'\\] )*
    """,
    re.VERBOSE | re.DOTALL,
)
_FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][\w.-]*+")
_GAP = re.compile(r"""(?:["'],|\s)(?:\s++|\\\n|(?<=\s)#(?:[ \t].{0,500})?$){0,50}""", re.MULTILINE)
_NEXT_FLAG = re.compile(r"--\w.*|-[A-Za-z]{1,4}|[|&;<>]+", re.DOTALL)
_ANOTHER_KEY = re.compile(r"(?=\D*\d)(?=.*[A-Za-z])\w[\w-]{7,}")
_PORT_MAPPING = re.compile(r"(?:[\d.]+|\$\{\w+\})(?::\d+)+(?:/\w+)?")
_USER_FLAGS = ("-u", "-U", "--user", "--proxy-user")
_PASSWORD_FLAGS = {
    "-p": re.compile(r"\b(?:mysql\w*|mariadb[\w-]*|mongo\w*|sshpass|7z\w?|\w+ login)\b"),
    "-P": re.compile(r"\b(?:sqlcmd|mosquitto_\w+|ipmitool|(?:un)?zip)\b"),
    "-k": re.compile(r"\bopenssl (?:enc|aes)\b"),
    "-a": re.compile(r"\b(?:redis|valkey)-cli\b"),
    "-w": re.compile(r"\bldap\w+"),
    "-b": re.compile(r"\bcurl\b"),
}
# Programs that take a password by its position, or from a pipe.
_BY_POSITION = [
    re.compile(pattern)
    for pattern in (
        r"""\b(?:echo|printf) (?:-n |["']%s["'] )?["']?(?:\w+:(?=.{1,200}chpasswd))?([^|\n]{1,200}?)["']? ?"""
        r"\|[^|\n]{0,200}(?:-stdin|chpasswd|sudo -S)",
        r"\bhtpasswd -(?=\w*b)(?:\w*n\w* |\w+ \S++ )\S++ (\S+)",
        r"\b(?:mc alias set(?: \S++){3}|rabbitmqctl (?:add_user|change_password) \S++) (\S+)",
        r"""\b(?:net user|wpa_passphrase) \S++ ["']?([^\s"']+)""",
        r"""\bnet use .{1,200}?/user:\S++ ["']?([^\s"'/]\S*?)["']?(?!\S)""",
        r"\bsqlplus(?: -\w+)* \w++/(\S+)@",
        r"\b(?:vault login|ngrok (?:config add-)?authtoken) ([^\s-]\S*)",
        r"(?<!\S)(?:-U ?|--user=)[\w.\\/@]{1,100}+%(\S+)",
    )
]
CUE = (
    r"\b(?:mysql|mariadb|mongo|sshpass|7z|login -|sqlcmd|mosquitto_|ipmitool|zip -|openssl |ldap|curl "
    r"|htpasswd|smbclient|mc alias|rabbitmqctl|vault login|chpasswd|sudo -S|net use|sqlplus|wpa_pass)"
    r"|-cli |-stdin|authtoken|-(?:token|secret|password|key) "
)
"""What RE2 looks for, to pick the lines of a file that may hold such a command."""


def value_at(text: str, start: int, extent: re.Pattern[str] = SHELL_WORD) -> Span:
    """The span of the value that begins at `start`, inside its quotes if it has any."""
    found = extent.match(text, start)
    word = found[0] if found else ""
    for quote in QUOTES:
        close = re.match(
            rf"{re.escape(quote)}(.*?)(?<!\\){re.escape(quote)}(?:[,;&)\]}}]|$)", word, re.DOTALL
        )
        if close:
            return start + close.start(1), start + close.end(1)
    return start, start + len(word)


def spans_in_command(text: str) -> Iterator[Span]:
    for pattern in _BY_POSITION:
        yield from (found.span(1) for found in pattern.finditer(text))
    secret = 0, 0
    for flag in _FLAG.finditer(text):
        name = flag[0]
        may_matter = name[:2] in _PASSWORD_FLAGS or name in _USER_FLAGS or is_secret_name(name)
        if may_matter and not secret[0] <= flag.start() < secret[1]:
            for secret in _after(text, flag):
                yield secret


def _after(text: str, flag: re.Match[str]) -> Iterator[Span]:
    name, position = flag[0], flag.end()
    before = text[max(flag.start() - PROGRAM_CHARACTERS, 0) : flag.start()]
    if _has_attached_password(name, before):
        yield value_at(text, flag.start() + 2)
    if name in _USER_FLAGS and text.startswith("=", position):
        yield from _secret_part(text, value_at(text, position + 1), name, before)
    expected = True
    while gap := _GAP.match(text, position):
        start, end = value_at(text, gap.end())
        if not (expected or _ANOTHER_KEY.fullmatch(text, start, end)):
            return
        yield from _secret_part(text, (start, end), name, before)
        # `#abc` is a password to some programs, and to others a comment that the password follows.
        expected = text.startswith("#", gap.end())
        position = text.find("\n", end) if expected else end + (start > gap.end())
        # vLLM takes several keys after one flag.
        if position < 0 or not (expected or name.endswith(("api-key", "keys", "tokens"))):
            return


def _secret_part(text: str, span: Span, flag: str, before: str) -> Iterator[Span]:
    start, end = span
    if (offset := _secret_start(flag, text[start:end], before)) is not None:
        yield start + offset, end


def spans_in_arguments(arguments: Sequence[str]) -> Iterator[list[Span]]:
    """For each argument in turn. A pair such as `["X-Api-Key", "abc"]` counts as a flag and its value."""
    before = flag = ""
    for argument in arguments:
        start = 2 if _has_attached_password(argument, before) else None
        if start is None and flag:
            start = _secret_start(flag, argument, before)
        yield [] if start is None else [(start, len(argument))]
        is_flag = _FLAG.fullmatch(argument) or (len(arguments) == 2 and re.fullmatch(r"[\w-]+", argument))
        flag = argument if is_flag else ""
        before = f"{before} {argument}"[-PROGRAM_CHARACTERS:]


def _secret_start(flag: str, value: str, before: str) -> int | None:
    if _NEXT_FLAG.fullmatch(value):
        return None
    if flag in _USER_FLAGS:
        user, colon, password = value.partition(":")
        is_group = password == user or password.isdecimal() or password.startswith(("$(", "${GID"))
        return len(user) + 1 if colon and ("curl" in before or not is_group) else None
    if flag in _PASSWORD_FLAGS:
        return 0 if _PASSWORD_FLAGS[flag].search(before) and not _PORT_MAPPING.fullmatch(value) else None
    return 0 if is_secret(flag, value) else None


def _has_attached_password(argument: str, before: str) -> bool:
    """MySQL's `-pSECRET`."""
    return argument.startswith("-p") and len(argument) > 2 and bool(_PASSWORD_FLAGS["-p"].search(before))
