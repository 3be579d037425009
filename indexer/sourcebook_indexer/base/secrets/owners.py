"""Weighs what the text around a literal says of it.

No syntax is parsed. In any language a literal goes by the label before it, the call that it is passed to,
its column's heading, the line that opens its block, or a remark beside it.
"""

import re
from enum import IntEnum
from itertools import pairwise

from sourcebook_indexer.base.secrets import names
from sourcebook_indexer.base.secrets.values import is_random


class Evidence(IntEnum):
    NONE = 0
    HINT = 1  # a secret is spoken of nearby, or the name is as vague as `key`
    SECRET = 2  # it stands where one does, as after `api_key =`
    PASSWORD = 3  # it stands where one that a person chose does


# Patterns for text in lower case.
_PASSWORD = r"pass(?:w(?:or)?[dt]|phrase|code)?|pwd|(?:\b|_|db|root|bind)pw|psk|secure_?string|community"
_LOGS_IN = r"log.?[io]n|sign.?in|connect|auth(?:ent|\b|\d)|cred(?:ential|s\b)|(?:add|create)_?user|wifi|pdo\b"
_SERVICE = r"smtp|imap|ftp|ldap|ssh|mysql|sequelize|keystore|bcrypt|\.bind\(|_pw_|\.p(?:fx|12)\b|\badmin\W"
_STRONG = (
    rf"(?:{_PASSWORD})(?:\b|_)|pass(?:w|ph)|secret|token|cred(?:ential|s)|bearer|authorization|pepper|(?:\b|_)pat\b"
    r"|(?:api|access|account|private|signing|encryption|master|licen[cs]e|hmac|jwt|app|auth).?key"
)
_SIGNS = r"(?:(?:\b|_|create)(?:sign|hmac\w*)(?:\.\w+)?|jwt\W+\w+|signedstring|cookiestore|fernet)\("
_KEYED = r"crypt|keyspec|signwith|cookieparser|cipher(?:iv)?|client|api|sdk|\.init(?:ialize)?"
_TAKES_A_KEY = rf"(?:{_KEYED})(?:\.new|::new)?(?:\(| :?=)|licen[cs]e"
_VAGUE = r"key|auth(?:[^o]|oriz|$)|cookie|salt|otp|appid"
TELLING = "|".join([_STRONG, _VAGUE, _LOGS_IN, _SERVICE, _SIGNS, _TAKES_A_KEY])
"""Part of every name that counts. A text without it needs no closer look."""

_CHOSEN_BY_PEOPLE = (
    rf"(?:{_PASSWORD}|credentials|secret_key|(?:jwt|session|app|cookie|signing|shared|hook|token)_secret)"
    r"(?:_prod\w*|_dev|_plain\w*)?$"
)
_NAME = re.compile(r"""([A-Za-z_][\w.-]*+(?: (?i:keys?)\b)?)(["'\]]*+\s*+(?:=>|:?=|:(?![a-z:])))?""")
_ASSIGNS = re.compile(r"(?:.*(?:[=:]|=>|\|\||\?\?|\b(?:or|is|to|was)\b|unwrap_or\w*))?\W*")
_OTHER_SENSE = re.compile(
    r"""
    [Pp]ass_?(?![\w.-]|["'\]]*(?:\s*=|[:>])) | PASS: | pwd`   # a verb, a test's verdict, a command
    | [Kk]ey (?: \ +$ | .*["']\w.*["'].*["'] )             # "the key 5D2B…", `key="Theme" value="…"`
    | (?i:key|cookie), | [\w.]+,.*[^"']$                      # only the argument before
    | (?i:(?!.*(?:sess|auth|sid|secret|key|token|pass)) [\w-]*cookie)  # a cookie that signs nobody in
    """,
    re.VERBOSE,
)
_STATEMENT_ENDS = re.compile(r"""/\w|["']\],|\(.*\)[,;]|.*\),\s*+[^"'`]|\s+(?://|#)|.*[`)a-z]\. |.*::\s*=$""")
_LINE_GOES_ON = re.compile(r"""(?:[=:(\[+\\]|\w>|: [|>]-?|["']{3}|[=:] *`|<<\S+)\s*$""")
_REMARK_AFTER = re.compile(r"""["'`][\s;,)]*(?:#|//|/\*|--|[=!]==?|key=|name=|for\w+:|\.equals\()([^,;]*)""")
_REMARK_ABOVE = re.compile(r"\s*(?:#|//|/?\*|--)(?:\s*+\S++){1,7}\s*$")


def evidence_for(value: str, before: str, after: str, earlier: str) -> Evidence:
    """`before` and `after` are the rest of the value's line, and `earlier` is the text over it."""
    lines = reversed(earlier.split("\n"))
    above = [line[-200:] for line in lines if line.strip(" \t\r`~{") and not line.startswith("```")]
    if before.lstrip().startswith("|"):
        label = _of_label(f"{_column_heading(before, above)}=", value) or _of_label(before, value)
    else:
        label = _of_label(before, value)
    if label is None:
        label = _of_line_above(before, above, value)
    # In a list of words, the one before is no label.
    if re.search(r"""["']\s*[,|]\s*["']$""", before) and re.match(r"""["']\s*[,|]\s*["']""", after):
        label = min(label, Evidence.SECRET)
    own_label = re.search(r"""([A-Za-z][\w.-]*)["'\s]*(?:=>|:?=|:)\W*$""", before[-60:])
    if own_label and names.is_public(own_label[1]):
        return label
    is_hinted = _is_api_parameter(value, before) or _is_remarked_on(value, after, above)
    hint = Evidence.HINT if is_hinted else Evidence.NONE
    return max(label, hint, _of_position(before, after, above), _of_block(value, _opener(before, above)))


def _of_name(name: str, value: str) -> Evidence:
    spelling = "_".join(names.words_of(name))
    if re.search(r"^public|sig(?:nature)?$", spelling) or not re.search(TELLING, spelling):
        return Evidence.NONE
    is_noise = name.isalnum() and is_random(name, 0.3)
    if is_noise or not (
        names.is_secret(name, value) or re.search("(?:secure_string|license|^appid)$", spelling)
    ):
        return Evidence.NONE
    if re.search(_CHOSEN_BY_PEOPLE, spelling):
        return Evidence.PASSWORD
    return Evidence.SECRET if re.search(_STRONG, spelling) else Evidence.HINT


def _of_label(text: str, value: str) -> Evidence | None:
    """Reads back from the end of `text` to a secret's name. None if the text labels nothing at all."""
    other_label = None
    for found in reversed([*_NAME.finditer(text)]):
        name, sign = found.groups()
        if other_label and re.search("[,;]", text[found.end(1) : other_label.start()]):
            break
        if text.startswith(",", found.end(1)):
            name = name.rpartition(".")[2]
        is_folder = not sign and re.search(r"\w/$", text[: found.start()])
        if not is_folder and (evidence := _of_name(name, value)):
            return min(evidence, _most_across(name, text[found.end(1) :]))
        if sign and not names.is_linking(name):
            other_label = other_label or found
            if names.is_public(name):
                break
    return Evidence.NONE if other_label else None


def _most_across(name: str, gap: str) -> Evidence:
    """The most that a name says of a literal, with `gap` between them."""
    if _OTHER_SENSE.match(name + gap) or _STATEMENT_ENDS.match(gap):
        return Evidence.NONE
    syntax = re.sub(r"[A-Za-z_][\w.]*", lambda word: "" if names.is_linking(word[0]) else word[0], gap)
    if _ASSIGNS.fullmatch(syntax):
        return Evidence.PASSWORD
    # A sentence about a token may well name a commit, but seldom in quotes.
    return Evidence.HINT if gap.endswith(('"', "'", "`")) else Evidence.NONE


def _of_line_above(before: str, above: list[str], value: str) -> Evidence:
    """A literal with no label of its own continues the line over it, or the one that opens its block."""
    words = re.findall(r"[A-Za-z][\w:.]*", before)
    if not all(map(names.is_linking, words)):
        return Evidence.NONE
    for line in (*above[:1], _opener(before, above)):
        goes_on = _LINE_GOES_ON.search(line) or (words and not line.rstrip().endswith((";", ")", "}")))
        if goes_on and (evidence := _of_label(re.sub(r"\(\)|<<\S+", "", line) + "=", value)):
            return evidence
    return Evidence.NONE


def _of_position(before: str, after: str, above: list[str]) -> Evidence:
    """For a literal that is passed by its position, or that follows an account's name."""
    if re.search(r"""(?i)\b(?:admin|root)["'`*]*(?:, *["']| / [`*]*|:)$|admin["']: ["']$""", before):
        return Evidence.SECRET
    text = "\n".join([*reversed(above[:8]), before]).lower()
    if not re.search(r"""[(\[,]\s*[a-z@]?["'`]$""", text[-100:]):
        return Evidence.NONE
    depth = position = 0
    for mark in reversed([*re.finditer(r"[()\[\]{},]", text)]):
        position += mark[0] == "," and depth == 0
        depth += (mark[0] in ")]}") - (mark[0] in "([{")
        if depth < 0:
            head = text[: mark.end()].rpartition("\n")[2][-80:]
            return _of_call(head, text[mark.end() :], position, is_last="," not in after.partition(")")[0])
    return Evidence.NONE


def _of_call(head: str, arguments: str, position: int, *, is_last: bool) -> Evidence:
    """As in `login(user, password)` and `connect(host, user, password)`."""
    callee = re.search(rf"({_LOGS_IN}|password|mysqli|sequelize)(?:ion|icat\w+|s|::new|\.new)?[ =]*\($", head)
    if callee and (position == 2 or (is_last and position > (callee[1] == "connect"))):
        return Evidence.PASSWORD
    if re.search(f"{_LOGS_IN}|{_SIGNS}|passw", head) or re.search(_SERVICE, head + arguments[-80:]):
        return Evidence.SECRET
    return Evidence.HINT if re.search(_TAKES_A_KEY, head) else Evidence.NONE


def _of_block(value: str, opener: str) -> Evidence:
    """All the entries of a block such as `tokens:` are secrets, whatever their own labels."""
    name = re.search(r"""([\w.-]++)["' ]*[:=][\s{]*$""", opener[-60:])
    is_secret = name and names.holds_secrets(name[1]) and _of_name(name[1], value) >= Evidence.SECRET
    return Evidence.SECRET if is_secret else Evidence.NONE


def _is_api_parameter(value: str, before: str) -> bool:
    """A page's address is full of ids, but what is long and random in an API's is a key or a signature."""
    address = re.search(r"(?<!\S)\S*[?&][\w.-]+=$", before.lower())
    is_api = address and re.search(r"\bapi|apis?\.|/v\d|hook|(?:sig|signature|code|appid)=$", address[0])
    return bool(is_api) and len(value) >= 20


def _is_remarked_on(value: str, after: str, above: list[str]) -> bool:
    """Whether a comment or a comparison names a secret."""
    remarks = [*_REMARK_AFTER.findall(after)[:1], *filter(_REMARK_ABOVE.match, above[:1])]
    found = [name for remark in remarks for name, _ in _NAME.findall(remark)]
    return any(_of_name(name, value) >= Evidence.SECRET for name in found)


def _opener(before: str, above: list[str]) -> str:
    """The nearest line that is indented less."""
    depth = len(before) - len(before.lstrip(" \t-"))
    return next((line for line in above if line[:depth].strip(" \t-")), "")


def _column_heading(before: str, above: list[str]) -> str:
    headings = (line for rule, line in pairwise(above) if "-" in rule and not rule.strip(" :|-\r"))
    return "".join(next(headings, "").split("|")[before.count("|") :][:1])
