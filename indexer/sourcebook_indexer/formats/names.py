"""Tells when a heading, term or table cell is the name of an option, setting or function."""

import re

MAX_CHARACTERS = 200

_FLAG = re.compile(r"(?<![\w<\[=-])--?[A-Za-z0-9?][\w.-]*")
_NEGATABLE = re.compile(r"--\[no-\]([\w-]+)")
_FLAGS_ONLY = re.compile(r"--?\w[\w.-]*+(?:[ =]?[<\[{].*|[ =][\w.:=|-]++|(?:,| /| \||) -.*)?")
_NAME = re.compile(
    r"([$@]?[A-Za-z_](?:[\w$/-]|\.\w|::\w)*+)"
    r"(\(.*\).*| \([\w ]++\)|<.*>(?:\(.*\))?|\??(?:: | ?= ?)\S.*)?"
)
_SPELT_LIKE_CODE = re.compile(r"_|\w\.\w\w|::|^[a-z]+[A-Z]|^[a-z0-9]+(?:-[a-z0-9]+)+$|^[A-Z][a-z]+[A-Z][a-z]")

_VALUE = re.compile(r"true|false|null|none|v\d+(?:\.\w+)+", re.I)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def defined_names(source: str, plain: str) -> list[str]:
    """The names that `plain` consists of, if any. `source` shows whether they were marked as code."""
    if len(plain) > MAX_CHARACTERS or _VALUE.fullmatch(plain.partition(",")[0]):
        return []
    if _FLAGS_ONLY.fullmatch(plain.replace("--[no-]", "--")):
        return flags_in(plain)
    whole = _NAME.fullmatch(plain)
    matches = [whole] if whole else [_NAME.fullmatch(part) for part in re.split(r", | / ", plain)]
    names = [match[1] for match in matches if match and _is_code(match, source)]
    if len(names) == len(matches):
        return names
    is_command = f"`{plain}`" in source and re.fullmatch(r"[\w.-]+(?: [\w.-]+){1,3}", plain)
    return [plain] if is_command else []


def flags_in(usage: str) -> list[str]:
    usage = _NEGATABLE.sub(r"--\1, --no-\1", usage)
    return [flag.rstrip(".") for flag in _FLAG.findall(usage)]


def _is_code(name: re.Match[str], source: str) -> bool:
    is_call = (name[2] or "").startswith("(")
    return is_call or f"`{name[1]}" in source or (not name[2] and bool(_SPELT_LIKE_CODE.search(name[1])))
