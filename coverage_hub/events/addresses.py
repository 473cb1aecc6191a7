"""Which addresses a hook may reach."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

_IPV6_UNICAST = IPv6Network("2000::/3")
_CARRYING_IPV4 = (IPv6Network("::ffff:0:0/96"), IPv6Network("64:ff9b::/96"))  # Mapped addresses, and NAT64.
# Some or all releases of Python call these global: protocol assignments, Azure's host agent, 6to4 and documentation.
_NOT_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "168.63.129.16/32", "2002::/16", "3fff::/20")))


def may_reach(host: str, address: str, allowed: Collection[str | IPv4Network | IPv6Network]) -> bool:
    """`address` is what `host` resolved to. `allowed` holds the administrator's host names and networks."""
    target = _unwrapped(ip_address(address))
    is_listed = any(each == host.rstrip(".") if isinstance(each, str) else target in each for each in allowed)
    return is_listed or _is_public(target)


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    return IPv4Address(address.packed[-4:]) if any(address in each for each in _CARRYING_IPV4) else address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    is_unicast = address in _IPV6_UNICAST if address.version == 6 else not address.is_multicast
    return is_unicast and address.is_global and not any(address in each for each in _NOT_PUBLIC)
