"""Decides from `Host` and `Origin` whether a request could come from a stranger's page."""

from sourcebook_indexer.base.errors import quoted
from sourcebook_service.settings.addresses import (
    address_of,
    is_listed,
    is_local,
    normal_origin,
    split_authority,
)
from sourcebook_service.settings.live import LiveConfig
from sourcebook_service.settings.model import Settings


def shares_with(settings: Settings, origin: str) -> bool:
    """Whether a page at `origin` may read replies through CORS."""
    normal = normal_origin(origin)
    return normal not in ("", "*") and not {normal, "*"}.isdisjoint(settings.allowed_origins)


def objection(live: LiveConfig, settings: Settings, local_address: str, host: str, origin: str | None) -> str:
    """Why a request that arrived at `local_address` is refused, or "" if it is not."""
    loopback = live.loopback
    if loopback is None and (address := address_of(local_address)):
        loopback = address.is_loopback
        if not loopback and live.acts_for_callers(settings) and not settings.api_keys:
            return (
                "The gateway and the Ask endpoint are not offered beyond loopback without a key. Set apiKeys."
            )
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
