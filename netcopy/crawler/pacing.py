"""The gaps between requests. A network has one holder, so its gaps can be kept in memory."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from netcopy.crawler.records import Turn
from netcopy.settings import DAY, HOUR

# Gaps must hold as the server sees them. Until it has answered, it is taken to see a request this
# long after we set out to connect, or after we sent it.
_SEEN_AFTER_START = 1.0
_SEEN_AFTER_SENDING = 0.1
_POLL = 0.05

_SLOW_ANSWER = 0.5
_MOST_STRAIN = 10.0
_QUICK_PAUSES = (0.5, 1.0, 2.0, 4.0)
_FIRST_LONG_PAUSE = 300.0


@dataclass
class Passage:
    """One request's way through the gates."""

    gaps: Mapping[str, float]
    seen_by: float

    def sent(self) -> None:
        self.seen_by = time.monotonic() + _SEEN_AFTER_SENDING

    def answered(self) -> None:
        self.seen_by = min(self.seen_by, time.monotonic())


class Gates:
    """Spaces the requests of all threads to each address and network."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: dict[str, Passage] = {}

    def enter(self, gaps: Mapping[str, float], sleep: Callable[[float], None]) -> Passage:
        """Wait until every named gate is open. `sleep` may raise, to give up."""
        while True:
            with self._lock:
                if (wait := self.closed_for(gaps)) <= 0:
                    passage = Passage(gaps, time.monotonic() + _SEEN_AFTER_START)
                    self._last.update(dict.fromkeys(gaps, passage))
                    return passage
            sleep(min(wait, _POLL))

    def closed_for(self, gaps: Mapping[str, float]) -> float:
        now = time.monotonic()
        wait = 0.0
        for gate, gap in gaps.items():
            if (last := self._last.get(gate)) and (gap := max(gap, last.gaps[gate])):
                wait = max(wait, last.seen_by + gap - now)
        return wait

    def forget_open_gates(self) -> None:
        with self._lock:
            long_ago = time.monotonic() - 60
            self._last = {
                gate: last
                for gate, last in self._last.items()
                if last.seen_by + last.gaps[gate] > long_ago
            }


class HostPace:
    """One host's gap, counted from the end of an answer, and how well the host is coping."""

    def __init__(self, turn: Turn) -> None:
        now = time.monotonic()
        self.answered_at = None if turn.requested_ago is None else now - turn.requested_ago
        self.ready_at = now + (turn.ready_in or 0)
        self.gap: float | None = None
        self.strain = turn.strain
        self.failures = turn.failures
        self.pause: float | None = None
        self.pause_was_asked = False
        self.trouble: str | None = None

    def wait_for(self, gap: float) -> float:
        """Seconds until a request that must keep this gap may start."""
        self.gap = min(gap, 30 * DAY)
        if self.answered_at is not None:
            self.ready_at = max(self.ready_at, self.answered_at + max(self.gap, self.strain))
        return self.ready_at - time.monotonic()

    def exchanged(self, *, owed: float = 0) -> None:
        """An exchange has ended. `owed` is the rest that a bandwidth cap still asks for."""
        self.answered_at = time.monotonic()
        self.ready_at = self.answered_at + max(self.gap or 0, owed)

    def coped(self, latency: float) -> None:
        """A slow server is left idle for as long as it took to answer."""
        self.failures = 0
        eased = self.strain / 2 if self.strain > 0.1 else 0
        self.strain = min(max(eased, latency if latency > _SLOW_ANSWER else 0), _MOST_STRAIN)

    def struggled(self) -> None:
        self.strain = min(max(2 * self.strain, 0.25), _MOST_STRAIN)

    def failed(self, trouble: str, *, weight: int = 1, asked: float | None = None) -> None:
        """Pause the whole host: briefly at first, then for long, or for as long as it asked."""
        self.failures += weight
        beyond = self.failures - len(_QUICK_PAUSES)
        if beyond <= 0:
            self.pause = _QUICK_PAUSES[self.failures - 1]
        else:
            self.pause = min(_FIRST_LONG_PAUSE * 2 ** min(beyond - 1, 10), 6 * HOUR)
        if asked is not None:
            self.pause_was_asked = asked >= self.pause or beyond <= 0
            self.pause = min(asked, 7 * DAY) if self.pause_was_asked else self.pause
        self.trouble = trouble

    def give_up(self, trouble: str) -> None:
        """Pause for long at once."""
        self.failed(trouble, weight=len(_QUICK_PAUSES) + 1)

    def rest(self, seconds: float) -> None:
        self.ready_at = max(self.ready_at, time.monotonic() + seconds)

    @property
    def given_up(self) -> bool:
        """Whether the quick tries are spent."""
        return self.failures > len(_QUICK_PAUSES)
