"""Single requests, from any thread, that keep the same gaps as the crawlers'."""

import contextlib
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from netcopy.db import Connection, Queries
from netcopy.fetch import Cause, Client, FetchError, Networks, Request, Resolver
from netcopy.parse import urls
from netcopy.proctor.roster import Site
from netcopy.proctor.verdicts import Answer
from netcopy.settings import DAY, Settings

_queries = Queries.beside(__file__)

_PATIENCE = 120.0
_POLL = 0.25


class NotAskedError(Exception):
    """The proctor is stopping, or the site's next free moment is too far off."""


class Asker:
    def __init__(self, settings: Settings, resolver: Resolver) -> None:
        self._settings = replace(settings.crawler, timeout=settings.proctor.timeout)
        self._resolver = resolver
        self._conn: Connection | None = None
        self._stopping = threading.Event()
        self._clients: set[Client] = set()
        self._networks = Networks(settings.crawler.asn_database, settings.home)
        self._queues: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)
        Client(self._settings).close()  # a bad proxy or CA file is an error now, not in a check

    @property
    def conn(self) -> Connection:
        """Shared by the checks, each of whose statements is a transaction of its own."""
        assert self._conn
        return self._conn

    def use(self, conn: Connection | None) -> None:
        old, self._conn = self._conn, conn
        if old:
            old.close()

    def ask_site(self, site: Site, more_patience: float = 0) -> Answer:
        with contextlib.suppress(FetchError):  # now, since a booking leaves no time for DNS
            addresses = self._resolver.addresses(urls.host(site.url))
            site = site if site.addresses else self._placed(site, addresses)
        closed_until = self._book(site, _PATIENCE + more_patience)
        answer = None
        try:
            answer = self.ask_url(site.url, allow_private=site.may_be_private)
            return answer
        finally:
            pause = min(answer.retry_after or 0, 7 * DAY) if answer else 0
            gaps = (site.host_id, site.host_gap, site.address_gap)
            self.conn.execute(_queries.end_request, (*gaps, closed_until, pause))

    def ask_url(self, url: str, *, allow_private: bool) -> Answer:
        """Only the status and headers are read."""
        with Client(self._settings, self._resolver) as client:
            self._clients.add(client)
            try:
                self.sleep(0)
                request = Request(url, allow_private=allow_private, wants=lambda _: False)
                return Answer.of(client.get(request))
            except FetchError as error:
                if error.cause == Cause.ABORTED:
                    raise NotAskedError from None
                return Answer.instead_of(error)
            finally:
                self._clients.discard(client)

    def sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise NotAskedError

    def stop(self) -> None:
        self._stopping.set()
        for client in self._clients.copy():
            client.abort()

    def _placed(self, site: Site, addresses: Sequence[str]) -> Site:
        """A host that no crawler has reached may yet lie in a network that one is at work in."""
        arguments = (site.host_id, list(addresses), self._networks.name(addresses[0]))
        [(network_id,)] = self.conn.execute(_queries.place_host, arguments).fetchall()
        return site._replace(network_id=network_id)

    def _book(self, site: Site, patience: float) -> datetime:
        """Checks queue for their network, and step aside while it is their host that they await."""
        while True:
            with self._queues[site.network_id]:
                self.sleep(0)
                give_up_at = time.monotonic() + patience
                while True:
                    wait, closed_until = self._try_booking(site)
                    if closed_until:
                        return closed_until
                    if time.monotonic() + wait > give_up_at:
                        raise NotAskedError
                    if wait > _POLL:
                        break
                    self.sleep(wait)
            self.sleep(_POLL)  # a booking that is in the way often ends early
            patience = give_up_at - time.monotonic()

    def _try_booking(self, site: Site) -> tuple[float, datetime | None]:
        arguments = (site.host_id, site.host_gap, site.address_gap, self._settings.timeout)
        wait, closed_until = self.conn.execute(_queries.book_request, arguments).fetchall()[0]
        return wait, closed_until
