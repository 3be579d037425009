"""Host names and origins, in the form in which browsers send them."""

import ipaddress
import re
from collections.abc import Iterable
from functools import lru_cache

_AUTHORITY = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_.-]+)(?::([0-9]{1,5}))?")
_DEFAULT_PORTS = {"http": "80", "https": "443"}


def split_authority(authority: str) -> tuple[str, str]:
    """The name and the port of a `Host` header; both are empty if it is malformed."""
    found = _AUTHORITY.fullmatch(authority.lower())
    return (found[1].removesuffix("."), found[2] or "") if found else ("", "")


def host_pattern(entry: str) -> str:
    """An `allowedHosts` entry without its port, or "" if it is no name."""
    if entry == "*":
        return entry
    if entry.count(":") > 1 and not entry.startswith("["):
        entry = f"[{entry}]"
    name, _ = split_authority(entry.removeprefix("*."))
    return f"*.{name}" if name and entry.startswith("*.") else name


def normal_origin(origin: str) -> str:
    """An origin as a browser spells it, or "" if it is none."""
    if origin == "*":
        return origin
    scheme, _, authority = origin.lower().removesuffix("/").partition("://")
    name, port = split_authority(authority)
    if not name or not re.fullmatch(r"[a-z][a-z0-9+.-]*", scheme):
        return ""
    return f"{scheme}://{name}" if port in ("", _DEFAULT_PORTS.get(scheme)) else f"{scheme}://{name}:{port}"


def is_listed(name: str, patterns: Iterable[str]) -> bool:
    return any(name.endswith(pattern[1:]) if pattern[0] == "*" else name == pattern for pattern in patterns)


@lru_cache(256)
def address_of(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_local(name: str) -> bool:
    """Whether a name can only mean this machine. Browsers never look `*.localhost` up."""
    if address := address_of(name):
        return address.is_loopback
    return name == "localhost" or name.endswith(".localhost")
