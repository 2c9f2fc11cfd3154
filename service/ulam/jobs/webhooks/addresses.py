"""Which addresses a webhook may reach. A user chooses its URL, but the server makes the call."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

import httpx

from ulam.errors import Invalid

Networks = Sequence[IPv4Network | IPv6Network]
_NAT64 = IPv6Network("64:ff9b::/96")
# Python before 3.11.10 takes these for public, and the last is a cloud's own service for its hosts.
_ALSO_PRIVATE = IPv4Network("192.0.0.0/24"), IPv4Network("168.63.129.16/32")


def parsed(url: str) -> httpx.URL:
    try:
        found = httpx.URL(url.strip())
        if found.scheme in ("http", "https") and found.host and 0 < (found.port or 80) < 2**16:
            return found
    except (httpx.InvalidURL, ValueError):
        pass
    raise Invalid("url: it must be an address such as https://example.com/hook.")


def checked_addresses(url: httpx.URL, allowed: Networks) -> list[str]:
    """Connect to these, and never to the name, which may resolve otherwise a moment later.

    Raises `OSError` if the name does not resolve.
    """
    try:
        found = socket.getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    except UnicodeError as error:
        raise Invalid("url: its host is not a name that can be looked up.") from error
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    for address in map(_unwrapped, addresses):
        if not (_is_public(address) or any(address in network for network in allowed)):
            raise Invalid(
                "url: it leads to a private or local address. The server's operator can allow "
                "that with ULAM_WEBHOOK_NETWORKS."
            )
    return addresses


def _unwrapped(text: str) -> IPv4Address | IPv6Address:
    """An IPv6 address can stand for an IPv4 one."""
    address = ip_address(text)
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    special = (
        address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False)
    )
    return address.is_global and not special and not any(address in n for n in _ALSO_PRIVATE)
