"""Limits how often each client may do something: a token bucket that holds a minute's worth."""

import ipaddress
import math
import threading
import time
from collections.abc import Hashable

from cachetools import TTLCache
from fastapi import HTTPException

_MINUTE = 60
_MAX_CLIENTS = 100_000


class RateLimit:
    """Thread-safe. A rate of 0 means no limit."""

    def __init__(self, per_minute: int, what: str) -> None:
        self._interval = _MINUTE / per_minute if per_minute else 0
        self._what = what
        self._full_at: TTLCache[Hashable, float] = TTLCache(_MAX_CLIENTS, _MINUTE)
        self._lock = threading.Lock()

    def take(self, client: str, kind: Hashable = None) -> None:
        """Raises the HTTP error 429 if the client's bucket for this kind of request is empty."""
        key = (_subscriber(client), kind)
        with self._lock:
            self._full_at[key] = self._full_at_after_one_more(key)

    def check(self, client: str, kind: Hashable = None) -> None:
        """Raises as `take` would, but takes nothing."""
        with self._lock:
            self._full_at_after_one_more((_subscriber(client), kind))

    def _full_at_after_one_more(self, key: Hashable) -> float:
        now = time.monotonic()
        full_at = max(self._full_at.get(key, now), now) + self._interval
        if (wait := math.ceil(round(full_at - now - _MINUTE, 3))) > 0:
            message = f"Too many {self._what} came from your address. Try again in {wait} s."
            raise HTTPException(429, message, {"Retry-After": str(wait)})
        return full_at


def _subscriber(client: str) -> Hashable:
    """One machine has a whole /64 of IPv6 to choose from."""
    return ipaddress.ip_network(f"{client}/64", strict=False) if ":" in client else client
