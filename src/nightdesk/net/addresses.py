"""Decides which address, if any, a page may be fetched from."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

Resolver = Callable[[str], Awaitable[list[str]]]

_CARRIES_IPV4 = (ip_network("64:ff9b::/96"), ip_network("::ffff:0:0/96"))
_PUBLIC_IPV6 = ip_network("2000::/3")
_LOCAL_DOMAINS = ("localhost", "localdomain", "local", "internal", "intranet", "lan", "corp", "home", "arpa")


async def look_up(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


async def addresses_of(host: str, resolve: Resolver) -> list[str]:
    """The IP addresses of a host: IPv4 first, as more networks can reach it."""
    try:
        return [str(ip_address(host))]
    except ValueError:
        return sorted(await resolve(host), key=lambda address: ":" in address)


def is_public(written: str) -> bool:
    """Whether an IP address is on the open internet. An IPv6 address that wraps an IPv4 one is judged by that."""
    address = ip_address(written)
    if isinstance(address, IPv6Address):
        if any(address in network for network in _CARRIES_IPV4):
            address = IPv4Address(int(address) & 0xFFFFFFFF)
        elif address not in _PUBLIC_IPV6 or address.sixtofour or address.teredo:
            return False
    return address.is_global and not address.is_multicast


def is_local_name(host: str) -> bool:
    """Whether a name can only be one inside a network, such as `wiki` or `build.internal`."""
    before, _, domain = host.rstrip(".").rpartition(".")
    return not before or domain in _LOCAL_DOMAINS or domain[:1].isdigit()


def is_allowed(url: httpx.URL, allow_hosts: Iterable[str]) -> bool:
    """Whether the user has listed this host, as `host`, `host:port` or a URL."""
    host = f"[{url.host}]" if ":" in url.host else url.host
    port = url.port or (443 if url.scheme == "https" else 80)
    listed = {entry.lower().split("://")[-1].rstrip("/") for entry in allow_hosts}
    return not listed.isdisjoint({url.host, host, f"{host}:{port}"})
