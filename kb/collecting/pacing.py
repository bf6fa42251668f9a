"""How fast a link takes submissions: from each visitor, and from all of them together."""

import time
from collections import deque
from ipaddress import IPv6Address, IPv6Network, ip_address

from kb.errors import TooFastError
from kb.store.collection_links import StoredLink, Submission

_MINUTE = 60
_VISITORS_AT_FULL_PACE = 10


class Pace:
    """A pace knows who submitted in the last minute. It is in memory, so no address is stored."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, str, str]] = deque()

    def check(self, link: StoredLink, visitor: str, earlier: list[Submission]) -> None:
        """Raise `TooFastError` if this visitor, or the whole link, has had its share.

        The link's limit counts what is stored, so it holds across restarts and several services.
        """
        while self._recent and time.time() - self._recent[0][0] >= _MINUTE:
            self._recent.popleft()
        own = link.token_hash, _network(visitor)
        _check_times([each[0] for each in self._recent if each[1:] == own], link.per_minute)
        _check_times([each.received for each in earlier], _VISITORS_AT_FULL_PACE * link.per_minute)

    def record(self, token_hash: str, visitor: str) -> None:
        """Count a submission that was stored through the link with this token."""
        self._recent.append((time.time(), token_hash, _network(visitor)))


def _check_times(times: list[float], per_minute: int) -> None:
    if len(times) >= per_minute and 0 <= (age := time.time() - times[-per_minute]) < _MINUTE:
        raise TooFastError(int(_MINUTE + 1 - age))


def _network(visitor: str) -> str:
    """Return one name for all of a visitor's addresses. With IPv6, each has a whole /64."""
    try:
        address = ip_address(visitor)
    except ValueError:
        return visitor
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return visitor
