"""The gaps between requests to one IP address, and to one network.

A network is leased to one process at a time, so these gaps can be kept in its memory.
"""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

# Gaps must hold as the server sees them. Until it has answered, it is taken to see a request this
# long after we began to connect, or after we sent it.
_SEEN_AFTER_START = 1.0
_SEEN_AFTER_SENDING = 0.1
_POLL = 0.05


@dataclass
class Permit:
    """Leave to make one request."""

    gaps: Mapping[str, float]  # the seconds that must follow it, by address or network
    seen_by: float

    def sent(self) -> None:
        self.seen_by = time.monotonic() + _SEEN_AFTER_SENDING

    def answered(self) -> None:
        self.seen_by = min(self.seen_by, time.monotonic())

    @property
    def has_lapsed(self) -> bool:
        """If the request were sent now, others might already have been let follow it."""
        return time.monotonic() + _SEEN_AFTER_SENDING > self.seen_by

    @property
    def gaps_end_at(self) -> float:
        return self.seen_by + max(self.gaps.values())


class RateLimiter:
    """Spaces the requests of all threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: dict[str, Permit] = {}

    def acquire(self, gaps: Mapping[str, float], sleep: Callable[[float], None]) -> Permit:
        """Wait until all these gaps have passed. `sleep` may raise, to give up."""
        self.renew(permit := Permit(gaps, 0), sleep)
        return permit

    def renew(self, permit: Permit, sleep: Callable[[float], None]) -> None:
        while True:
            with self._lock:
                if (wait := self.wait_for(permit.gaps, other_than=permit)) <= 0:
                    permit.seen_by = time.monotonic() + _SEEN_AFTER_START
                    self._last.update(dict.fromkeys(permit.gaps, permit))
                    return
            sleep(min(wait, _POLL))

    def wait_for(self, gaps: Mapping[str, float], other_than: Permit | None = None) -> float:
        now = time.monotonic()
        wait = 0.0
        for key, gap in gaps.items():
            last = self._last.get(key)
            if last and last is not other_than and (gap := max(gap, last.gaps[key])):
                wait = max(wait, last.seen_by + gap - now)
        return wait

    def evict_expired(self) -> None:
        with self._lock:
            long_ago = time.monotonic() - 60
            self._last = {k: last for k, last in self._last.items() if last.gaps_end_at > long_ago}
