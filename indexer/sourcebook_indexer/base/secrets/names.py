"""Judges from its name whether a key, a variable, a flag or a header holds a secret.

One telling word makes a name secret, unless its neighbours show that it means something else.
"""

import re
from functools import lru_cache


def any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_TELLING = re.compile(
    r"\w*(?:password|passwd|passphrase|passcode|secret|token|credential|key)s?|(?:password|secret)key\w*"
    r"|(?:db|require|user|admin|root|store|key|smtp|ssh|bind|pg)?pass|(?:db|bind|root|user|admin)?pwd?|(?:master|basic|o)?auth"
    r"|creds?|authorization|bearer|cookies?|psk|pat|pin|jwt|salt|pepper|t?otp|mnemonic|sig|signature|hmac|sk"
    r"|dockerconfigjson|hft|passwort|pincode"
)
_TELLING_END = re.compile(
    r"(?:pin code|otp seed|auth user info|auth users|otlp headers|plex claim|secure json data)$"
)
"""Phrases that name a secret although no word of them does."""
_MERE_WORDS = any_of("monkey donkey turkey hockey jockey whiskey hotkey hotkeys pubkey publickey vkey valkey")
_TOPICS = any_of("auth oauth basicauth authorization bearer cookie jwt otp totp hmac pin signature")
"""As a last word these name a secret, or else the section about one."""
_ONLY_LAST = _TOPICS | any_of("cookies salt sig sk")
_NOT_FIRST = any_of("pass pw pwd pat keys tokens")
_DESCRIBING = any_of("""
    age alg algorithm alias arn attempts audience backend backends bits budget by cache claim class converter
    cost count days delimiter deserializer dir directory duration enable enabled encoder encoding endpoint env
    expiration expire expires expiry field file filename files format func hashers header hours interval
    issuer label len length lifespan lifetime limit limits link location manager max method min minutes mode
    ms name names param path pattern period policy prefix provider ref refs regex required rotation rounds
    scope scopes seconds separator serializer size source stdin store strategy subject threshold through
    timeout ttl type types uri url usage validators var version window
""")
_SPECIAL_TOKENS = any_of("max min num stop special eos bos eot pad unk sep cls mask")
_HARMLESS_AFTER = {
    "token": _SPECIAL_TOKENS,
    "tokens": _SPECIAL_TOKENS
    | any_of("n new total input output prompt completion context batched draft image reasoning budget"),
    "pass": any_of("proxy fastcgi uwsgi grpc first second single two multi render low high"),
    "pin": any_of("gpio cpu version"),
    "secret": any_of("existing"),
} | dict.fromkeys(
    ("key", "keys"),
    any_of("""
        public pub sort cache primary foreign partition routing idempotency group index row object label
        topology tag hot shortcut lookup unique dedup message time id name field meta
        blob socket websocket verifier publishable
    """),
)
_LINKING = any_of("""
    value values default val data string str text bytes byte from return new cdata session token bearer
""")
_PUBLIC = any_of("""
    id ids uuid guid sha md commit rev revision ref digest checksum sum hash fingerprint thumbprint etag
    integrity nonce iv image tag version public pub publishable user username serial href src class
""")
_SWITCHES = any_of("no enable disable allow skip ask show hide")
_NO_SECRET = any_of("true false none null")
_AUTH_MODES = any_of(
    "basic bearer digest oauth oauth2 oidc ldap jwt token apikey password required optional disabled off on"
)
_FILE_DURATION_OR_SHORTCUT = re.compile(
    r"[\w~.]*(?:/[\w.-]+)*\.(?:pem|key|crt|json|p12|pfx|jks)|/run/secrets/[\w.-]+"
    r"|(?:\d{1,4}(?:ms|[smhd])){1,3}|(?i:(?:ctrl|cmd|alt|shift)[+-])+\w{1,9}"
)
_BOARD_PIN = re.compile(r"(?:GPIO|[AD])?\d\d?")
_TAIL = re.compile(r"(?:[-_](?i:by|for)[-_]|(?<=[a-z])(?:By|For)[A-Z]).*|(?i:[-_]?map)$")
_UNTELLING_KEY = re.compile(r"(?i)(?!.*(?:pub|verif|vkey|blob|socket)).*key")
_OPAQUE = re.compile(r"(?=\D*\d)[A-Za-z0-9+/]{32,}={0,2}")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[-200:])] or [""]


@lru_cache(4096)
def is_secret_name(name: str) -> bool:
    words = words_of(name)
    if name.startswith("-") and words[0] in _SWITCHES:
        return False
    if _ends_tellingly(name):
        return True
    if words[-1] in _DESCRIBING:
        return words[-2:] in (["auth", "header"], ["authorization", "header"])
    if words[-1] in ("id", "ids"):
        # Vault's `secret_id` is a password, and a cloud's access key id is half of one.
        return "secret" in words or {"access", "key"} <= set(words)
    return any(_tells(words, index) for index in range(len(words)))


def _ends_tellingly(name: str) -> bool:
    return bool(_TELLING_END.search(" ".join(words_of(name))))


def _tells(words: list[str], index: int) -> bool:
    word, is_last = words[index], index == len(words) - 1
    if not _TELLING.fullmatch(word) or word in _MERE_WORDS or "per" in words[index:]:
        return False
    if not is_last and (word in _ONLY_LAST or (word in _NOT_FIRST and index == 0)):
        return False
    if word.endswith("tokens") and words[0].startswith(("max", "min", "num")):
        return False
    return index == 0 or words[index - 1] not in _HARMLESS_AFTER.get(word, ())


def is_secret(name: str, value: str) -> bool:
    """Whether `value` is a secret where it goes by `name`. Some values only say how a secret is used."""
    if words_of(name)[-1].endswith("community"):
        # SNMP's password, unless it is a link to a forum.
        return bool(re.fullmatch(r"[^\s/]+", value)) and value.lower() not in _NO_SECRET
    if not is_secret_name(name):
        # A `primary_key` or a `routing_key` is usually a column or a topic, but is a credential to some.
        return bool(_UNTELLING_KEY.fullmatch(name) and _OPAQUE.fullmatch(value))
    words = words_of(name)
    # `PWD` is the shell's folder, and ODBC's password.
    if not value or value.lower() in _NO_SECRET or (name == "PWD" and re.match(r"[/$~.]|\w:\\", value)):
        return False
    if words[-1] in ("auth", "authorization", "header"):
        return not (value.lower() in _AUTH_MODES or re.fullmatch(r"Authorization|X(?:-[A-Za-z]+)+", value))
    if words[-1] == "pin" and _BOARD_PIN.fullmatch(value):
        return False
    if re.fullmatch(r"-?\d{1,5}(?:\.\d+)?", value):
        return {"token", "tokens"}.isdisjoint(words)
    return "pass" in name.lower() or not _FILE_DURATION_OR_SHORTCUT.fullmatch(value)


def is_public(name: str) -> bool:
    """Whether a value of this name looks random and is no secret."""
    return words_of(name)[-1] in _PUBLIC


def is_linking(name: str) -> bool:
    """Whether it only passes a name on to a literal, as in `token = String::from(b"…")` or `value: …`."""
    return len(name) == 1 or words_of(name)[-1] in _LINKING


def is_vague(name: str) -> bool:
    """Whether a value of this name is as likely to be a field's or a file's name as a secret."""
    return name.lower() in ("key", "keys", "secrets", "auth", "sig", "signature")


def holds_secrets(name: str) -> bool:
    """Whether all of a mapping of this name is secret: `credentials`, but not `token-service` or `auth`."""
    if _ends_tellingly(name):
        return True
    subject = _subject(name)
    return is_secret_name(subject) and subject not in _TOPICS and is_secret_name(_TAIL.sub("", name))


def is_keyed_by_secrets(name: str) -> bool:
    """Whether a mapping of this name may lead from a credential to its owner."""
    return _subject(name).endswith(("keys", "tokens", "passwords"))


def _subject(name: str) -> str:
    """The word that says what a mapping holds: `tokens` in `apiTokens`, `tokens_by_user` and `tokensMap`."""
    return words_of(_TAIL.sub("", name))[-1]
