"""Which URLs may be requested, and the addresses to connect to for them."""

import asyncio
import re
import socket
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network
from urllib.parse import quote, urlsplit

from engine.sources import limits
from engine.sources.failures import Final, NoSuchHost, Refused

KNOWN_HOST = "example.com"
"""Looked up, never requested, to tell a name that does not exist from a dead network."""

_PORTS = {"http": 80, "https": 443}
_KEPT_AS_WRITTEN = "%/?:@!$&'()*+,;=[]~"
_HOST_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_NUMBER = re.compile(r"\d+|0x[0-9a-f]*")
_PRIVATE_SUFFIXES = (".localhost", ".local", ".localdomain", ".internal", ".lan", ".home.arpa")
_IPV6_INTERNET = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python releases differ on whether these are global. Two of them tunnel to any IPv4 address.
_SPECIAL = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16")))


@dataclass(frozen=True, slots=True)
class Location:
    """A URL in one plain spelling, so that the check and both clients read the same host."""

    scheme: str
    host: str
    port: int
    path: str
    query: str

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == _PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{host}{port}"

    @property
    def url(self) -> str:
        return self.origin + self.path + (f"?{self.query}" if self.query else "")

    @property
    def site(self) -> str:
        return self.host.removeprefix("www.")


def locate(url: str) -> Location:
    if len(url) > limits.URL_CHARACTERS:
        raise Refused(f"refused: the URL is longer than {limits.URL_CHARACTERS:,} characters")
    try:
        parts = urlsplit(url.strip())
        if parts.scheme not in _PORTS:
            raise Refused("refused: only http and https are fetched")
        if "@" in parts.netloc:
            raise Refused("refused: the URL holds a user name or password")
        return Location(
            parts.scheme,
            _plain_host(parts.hostname or ""),
            _PORTS[parts.scheme] if parts.port is None else parts.port,
            quote(parts.path, _KEPT_AS_WRITTEN, errors="surrogateescape") or "/",
            quote(parts.query, _KEPT_AS_WRITTEN, errors="surrogateescape"),
        )
    except (ValueError, OSError) as error:
        raise Refused("refused: not a valid URL") from error


def _plain_host(host: str) -> str:
    if ":" in host and "%" not in host:
        return str(IPv6Address(host))
    if not host.isascii():
        # The standard library's older IDNA turns straße.de into another name.
        from yarl import URL

        host = URL.build(host=host).raw_host or ""
    host = host.removesuffix(".")
    if len(host) > 253 or not _HOST_NAME.fullmatch(host):
        raise ValueError(host)
    if _NUMBER.fullmatch(host.rpartition(".")[2]):
        # 2130706433, 0x7f.1 and 0177.0.0.1 all spell 127.0.0.1.
        return socket.inet_ntoa(socket.inet_aton(host))
    return host


def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if ip in _NAT64:
        # On a network with only IPv6, this is how every IPv4 site is reached.
        return is_public(str(ip_address(ip.packed[-4:])))
    if ip.version == 6 and ip not in _IPV6_INTERNET:
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in _SPECIAL)


def is_loopback(addresses: tuple[str, ...]) -> bool:
    return all(ip_address(address).is_loopback for address in addresses)


async def look_up(host: str) -> tuple[str, ...]:
    """The only place that asks a name server."""
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return tuple(dict.fromkeys(str(entry[4][0]) for entry in found))


async def checked_addresses(host: str, allow_private: bool) -> tuple[str, ...]:
    """The addresses that a client may connect to. It must not look the name up again."""
    if is_address(host):
        addresses: tuple[str, ...] = (host,)
    elif _is_private_name(host) and not allow_private:
        raise _private(host)
    else:
        addresses = await _resolve(host)
    for address in addresses:
        if not allow_private and not is_public(address):
            raise _private(address)
    return addresses


def _is_private_name(host: str) -> bool:
    return "." not in host or host.endswith(_PRIVATE_SUFFIXES)


def _private(host: str) -> Refused:
    return Refused(f"refused: {host} is a private address (allow_private = true allows it)")


async def _resolve(host: str) -> tuple[str, ...]:
    if host.endswith(".onion"):
        raise Final("the host can only be reached through Tor")
    if addresses := await _addresses_if_any(host):
        return addresses
    # Some systems say "no such name" of every name while the network is down.
    if _is_private_name(host) or not await _addresses_if_any(KNOWN_HOST):
        raise Final(f"{host} could not be looked up from this network")
    # The network may have come back between those two questions.
    if addresses := await _addresses_if_any(host):
        return addresses
    raise NoSuchHost(f"the host {host} does not exist")


async def _addresses_if_any(host: str) -> tuple[str, ...]:
    try:
        return await look_up(host)
    except OSError as error:
        if isinstance(error, socket.gaierror) and error.errno == socket.EAI_NONAME:
            return ()
        raise Final(f"the name look-up failed: {error.strerror or error}") from error
