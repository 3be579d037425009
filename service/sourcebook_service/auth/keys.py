"""Finds which of `apiKeys` a request presents, as a header or as a sign-in cookie."""

import base64
import hashlib
import hmac
import re
import time
from collections.abc import Iterator, Mapping, Sequence

COOKIE = "sourcebook_key"
COOKIE_SECONDS = 30 * 24 * 3600

_COOKIE_VALUE = re.compile(rf"(?:^|;)\s*{COOKIE}=([0-9]{{1,12}})\.([0-9a-f]{{64}})".encode())


class Keys:
    """Holds digests, so that a comparison takes the same time whatever the length of a key."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._digests = [_digest(key.encode()) for key in keys]

    def find(self, candidate: bytes) -> bytes | None:
        """The digest that stands for `candidate`, if that is a key."""
        digest, matched = _digest(candidate), False
        for known in self._digests:
            matched |= hmac.compare_digest(known, digest)
        return digest if matched else None

    def presented(self, headers: Mapping[bytes, bytes]) -> bytes | None:
        for candidate in _candidates(headers):
            if digest := self.find(candidate):
                return digest
        for expiry, signature in _COOKIE_VALUE.findall(headers.get(b"cookie", b""))[:4]:
            for digest in self._digests:
                if hmac.compare_digest(_signature(digest, expiry), signature) and int(expiry) > time.time():
                    return digest
        return None


def cookie_value(digest: bytes) -> str:
    """Good on every replica that has the key, until it expires or the key is removed."""
    expiry = b"%d" % (time.time() + COOKIE_SECONDS)
    return (expiry + b"." + _signature(digest, expiry)).decode()


def _candidates(headers: Mapping[bytes, bytes]) -> Iterator[bytes]:
    scheme, _, credentials = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() == b"bearer":
        yield credentials.strip()
    if key := headers.get(b"x-api-key"):
        yield key.strip()
    if scheme.lower() == b"basic":
        try:
            yield base64.b64decode(credentials).partition(b":")[2]
        except ValueError:
            return


def _digest(key: bytes) -> bytes:
    return hashlib.blake2s(key).digest()


def _signature(digest: bytes, expiry: bytes) -> bytes:
    return hashlib.blake2s(expiry, key=digest).hexdigest().encode()
