"""Judges from its name whether a key, a variable, a flag or a header holds a secret.

One telling word makes a name secret, unless its neighbours show that it means something else.
"""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_TELLING = re.compile(
    r"\w*(?:password|passwd|passphrase|passcode|secret|token|credential)s?|(?:password|secret)key\w*"
    r"|(?:api|access|app|account|auth|private|priv|master|license|encryption|signing|ssh|shared|client)?keys?"
    r"|(?:db|require|user|admin|root|store|key|smtp|ssh|bind)?pass|(?:db|bind|root)?pwd?|(?:master|basic|o)?auth"
    r"|creds?|authorization|bearer|cookies?|psk|pat|pin|jwt|salt|pepper|otp|totp|mnemonic|sig|signature|hmac"
)
_ONLY_AT_THE_END = frozenset(
    "pass pw pwd auth oauth bearer cookie cookies pat pin jwt salt otp totp sig signature hmac keys tokens".split()
)
_DESCRIBING = frozenset(
    """age alg algorithm alias arn attempts audience bits budget cache claim command count cmd days dir directory
    duration enable enabled encoding endpoint env expiration expire expires expiry field file filename files
    format header hours interval issuer length len lifetime limit limits location max method min minutes mode ms
    name names param path pattern per policy prefix provider ref refs regex required rotation scope scopes seconds
    size source stdin store strategy threshold timeout ttl type types uri url usage var version window""".split()
)
_COUNTED = """max min num n new total input output prompt completion context batched draft stop special eos bos eot
    pad unk sep cls mask image reasoning thinking budget per speculative start end"""
_HARMLESS_BEFORE = {
    "token": frozenset(_COUNTED.split()),
    "key": frozenset(
        """public pub sort cache primary foreign partition routing idempotency hash group index row object label
        topology tag hot short shortcut lookup unique dedup message time id name field meta""".split()
    ),
    "pass": frozenset("proxy fastcgi uwsgi grpc first second single two multi render low high".split()),
    "pin": frozenset("gpio cpu version".split()),
}
_SWITCHES = frozenset("no use enable disable require allow skip ask show hide has".split())


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[-200:])]


@lru_cache(4096)
def is_secret_name(name: str) -> bool:
    words = words_of(name)
    if name in ("PWD", "OLDPWD") or not words or (words[0] in _SWITCHES and len(words) > 1):
        return False
    if words[-1] in _DESCRIBING:
        return False
    if words[-1] in ("id", "ids"):
        # Vault's `secret_id` is a password, and a cloud's access key id is half of one.
        return "secret" in words or "access" in words and "key" in words
    return any(_tells(words, index) for index in range(len(words))) or words[-1] == "dockerconfigjson"


def _tells(words: list[str], index: int) -> bool:
    word = words[index]
    if not _TELLING.fullmatch(word) or "per" in words[index:]:
        return False
    if word in _ONLY_AT_THE_END and index < len(words) - 1:
        return index > 0 and words[index - 1] in ("api", "access", "auth", "db")
    if word in ("maxtokens", "maxtoken") or (word == "tokens" and words[0] in ("max", "min", "num")):
        return False
    return index == 0 or words[index - 1] not in _HARMLESS_BEFORE.get(
        word.removesuffix("s") if word != "pass" else word, ()
    )


def holds_secrets(name: str) -> bool:
    """Whether everything in a mapping of this name is secret: `credentials`, but not `token-service` or `auth`."""
    last = "".join(words_of(name)[-1:])
    is_section = last.endswith("auth") or last in (
        "authorization",
        "jwt",
        "cookie",
        "otp",
        "totp",
        "hmac",
        "pin",
    )
    return is_secret_name(name) and bool(_TELLING.fullmatch(last)) and not is_section


def is_keyed_by_secrets(name: str) -> bool:
    """Whether a mapping of this name may lead from a credential to its owner."""
    return "".join(words_of(name)[-1:]).endswith(("keys", "tokens", "passwords"))


def is_harmless_value(name: str, value: str) -> bool:
    """Values that say how a secret is used, or that there is none."""
    last = "".join(words_of(name)[-1:])
    if value.lower() in ("", "true", "false", "none", "null"):
        return True
    if last in ("token", "tokens"):
        return bool(re.fullmatch(r"-?\d{1,5}" if last == "token" else r"-?\d{1,8}", value))
    modes = "basic bearer digest oauth oauth2 oidc ldap jwt token apikey password required optional disabled off on"
    return last in ("auth", "authorization") and value.lower() in modes.split()
