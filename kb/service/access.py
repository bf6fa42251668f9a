"""Who may ask what."""

import re
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address

from kb.errors import InputError

_HOST = re.compile(r"(?:\[(?P<ip>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d*)?")


@dataclass(frozen=True, kw_only=True)
class Access:
    host: str = "127.0.0.1"  # the address to listen on
    token: str | None = field(default=None, repr=False)
    host_names: tuple[str, ...] = ()  # other names that callers reach the service by
    writes: bool = False
    cypher: bool = False

    def __post_init__(self) -> None:
        if self.token is None:
            if not _is_loopback(self.host) or not all(map(_is_loopback, self.host_names)):
                raise InputError("Serving beyond this machine needs a token. Set KB_TOKEN.")
            if self.writes:
                raise InputError("--allow-writes needs a token. Set KB_TOKEN.")
        elif not re.fullmatch(r"[!-~]+", self.token):
            raise InputError("A token is one or more ASCII characters, without spaces.")

    def knows_host(self, header: str) -> bool:
        """A web page can point a name of its own at this machine, but not an IP address."""
        if not (found := _HOST.fullmatch(header.lower())):
            return False
        name = found["ip"] or found["name"]
        if _is_loopback(name) or name in map(str.lower, (self.host, *self.host_names)):
            return True
        return _address(name) is not None and not _is_loopback(self.host)


def _is_loopback(host: str) -> bool:
    if host in ("localhost", "127.0.0.1"):  # nearly every request
        return True
    address = _address(host)
    return address is not None and address.is_loopback


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
