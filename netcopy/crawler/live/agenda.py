"""The URLs that a live crawl may fetch next, best first."""

import heapq
import itertools
import time
from collections.abc import Callable
from typing import NamedTuple
from uuid import UUID

from netcopy.parse import urls

_MOST_LEADS = 100_000


class Lead(NamedTuple):
    url: str
    seed_id: int
    promise: float


class Agenda:
    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Lead]] = []
        self._order = itertools.count()
        self._promises: dict[str, float] = {}
        self._taken: set[UUID] = set()
        self._on_the_way: set[UUID] = set()  # the latest lead, and where it has redirected
        self._resting: dict[str, tuple[float, list[Lead]]] = {}  # by origin

    def is_news(self, url: str, promise: float) -> bool:
        return promise > self._promises.get(url, -1)

    def add(self, lead: Lead) -> None:
        self._promises[lead.url] = lead.promise
        heapq.heappush(self._heap, (-lead.promise, next(self._order), lead))
        if len(self._heap) > _MOST_LEADS:
            self._heap = heapq.nsmallest(_MOST_LEADS // 2, self._heap)
            self._promises = {lead.url: lead.promise for *_, lead in self._heap}

    def take(self, url: str) -> bool:
        """False if the page was taken before, in any spelling."""
        if (key := urls.key(url)) in self._taken:
            return False
        self._taken.add(key)
        self._on_the_way.add(key)
        return True

    def put_off(self, lead: Lead, seconds: float) -> None:
        """The latest lead's host is away. Other hosts go on meanwhile."""
        self._taken -= self._on_the_way
        self._resting[urls.origin(lead.url)] = (time.monotonic() + seconds, [lead])

    def next(self, stop_at: float, sleep: Callable[[float], None]) -> Lead | None:
        """Waits for a resting host if no other has a lead, unless that would be in vain."""
        self._on_the_way.clear()
        while True:
            now = time.monotonic()
            for origin in [each for each, (until, _) in self._resting.items() if until <= now]:
                for lead in self._resting.pop(origin)[1]:
                    self.add(lead)
            while self._heap:
                *_, lead = heapq.heappop(self._heap)
                if resting := self._resting.get(urls.origin(lead.url)):
                    resting[1].append(lead)
                elif self.take(lead.url):
                    return lead
            soonest = min((until for until, _ in self._resting.values()), default=stop_at)
            if soonest >= stop_at:
                return None
            sleep(max(soonest - time.monotonic(), 0))
