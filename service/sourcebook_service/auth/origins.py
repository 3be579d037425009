"""Decides whether a request could come from a stranger's page, or from another machine through a proxy."""

import re

from starlette.types import Scope

from sourcebook_indexer.base.errors import quoted
from sourcebook_service.settings.addresses import (
    address_of,
    host_pattern,
    is_listed,
    is_local,
    normal_origin,
    split_authority,
)
from sourcebook_service.settings.live import LiveConfig
from sourcebook_service.settings.model import Settings

_CALLER_HEADERS = frozenset(
    b"x-forwarded-for x-forwarded-host x-real-ip cf-connecting-ip true-client-ip forwarded".split()
)
_FORWARDED_PARTY = re.compile(r"(?i)\b(?:for|host)=([^;,]*)")


def is_forwarded_from_afar(scope: Scope) -> bool:
    """Whether a proxy passed the request on, and does not say that it came from this machine."""
    parties: list[str] = []
    is_proxied = False
    for name, value in scope["headers"]:
        if name in _CALLER_HEADERS:
            text = value.decode("latin-1")
            parties += _FORWARDED_PARTY.findall(text) if name == b"forwarded" else text.split(",")
        # A bare `proxy_pass` in nginx adds no header, but asks HTTP/1.0 to close, which clients need not.
        elif name == b"via" or (value == b"close" and scope["http_version"] == "1.0"):
            is_proxied = True
    if not parties:
        return is_proxied
    return not all(is_local(host_pattern(party.strip(' "'))) for party in parties)


def shares_with(settings: Settings, origin: str) -> bool:
    """Whether a page at `origin` may read replies through CORS."""
    normal = normal_origin(origin)
    return normal not in ("", "*") and not {normal, "*"}.isdisjoint(settings.allowed_origins)


def objection(live: LiveConfig, settings: Settings, local_address: str, host: str, origin: str | None) -> str:
    """Why a request that arrived at `local_address` is refused, or "" if it is not."""
    loopback = live.loopback
    if loopback is None and (address := address_of(local_address)):
        loopback = address.is_loopback
        if not loopback and live.remedy:
            return f"This request arrived beyond loopback, so {live.remedy}"
    name, _ = split_authority(host)
    if loopback and host and not (is_local(name) or is_listed(name, settings.allowed_hosts)):
        return f"The host {quoted(host)} is not allowed. Add its name to allowedHosts."
    if origin is None or shares_with(settings, origin) or _is_own_page(settings, host, origin):
        return ""
    return (
        f"The origin {quoted(origin)} is not allowed. "
        "Add it to allowedOrigins, or its exact name to allowedHosts if that is this server's public name."
    )


def _is_own_page(settings: Settings, host: str, origin: str) -> bool:
    scheme, _, authority = normal_origin(origin).partition("://")
    if scheme not in ("http", "https"):
        return False
    name, port = split_authority(authority)
    # A proxy may drop the port from `Host`, or replace it all with the address that it forwards to.
    if name in settings.allowed_hosts and not is_local(name):
        return True
    host_name, host_port = split_authority(normal_origin(f"{scheme}://{host}").partition("://")[2])
    if is_local(name):
        return is_local(host_name) and port == host_port
    # A page that rebinds its DNS name to this server matches `Host` too, but has no certificate and no key.
    trusted = (
        address_of(name) or scheme == "https" or settings.api_keys or is_listed(name, settings.allowed_hosts)
    )
    return bool(trusted) and (name, port) == (host_name, host_port)
