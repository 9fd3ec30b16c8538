"""What turns have reported and the database has yet to take. It outlives a lost connection."""

from collections import deque
from collections.abc import Iterator
from itertools import islice

from netcopy.crawler import frontier
from netcopy.crawler.records import Offer, TurnEnd, Visit
from netcopy.db import Connection
from netcopy.store import Store


class Backlog:
    def __init__(self, store: Store) -> None:
        self.ends: list[TurnEnd] = []
        self._store = store
        self._sources: deque[Iterator[Offer]] = deque()
        self._offers: list[Offer] = []
        self._visits: list[Visit] = []
        self._perhaps_recorded = False

    def add(self, visit: Visit, offers: Iterator[Offer]) -> None:
        self._visits.append(visit)
        self._sources.append(offers)

    @property
    def is_behind(self) -> bool:
        return bool(self._sources)

    def record_some(self, conn: Connection) -> None:
        """One short step, so that leases are renewed while a long sitemap goes in.

        Links go before the pages that hold them, so that a crash between the two loses neither.
        """
        while self._sources and (room := frontier.OFFERS_PER_CALL - len(self._offers)):
            self._offers += islice(self._sources[0], room)
            if len(self._offers) < frontier.OFFERS_PER_CALL:
                self._sources.popleft()
        frontier.enqueue(conn, self._offers)
        self._offers = []
        if self.is_behind:
            return
        if self._visits:
            self._record_visits(conn)
        if self.ends:
            frontier.end_turns(conn, self.ends)
            self.ends = []

    def _record_visits(self, conn: Connection) -> None:
        self._store.sync()
        repeating, self._perhaps_recorded = self._perhaps_recorded, True
        unwanted = frontier.record(conn, self._visits)
        self._visits, self._perhaps_recorded = [], False
        # If the answer to an earlier call was lost, that call may have taken these.
        for path in [] if repeating else unwanted:
            self._store.discard(path)
