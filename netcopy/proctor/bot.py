"""The proctor's main thread: starts the checks that are due, and records those that have ended."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime

import psycopg

from netcopy import db
from netcopy.daemon import Daemon, WorkResult
from netcopy.db import Connection, Queries, fetch_column, fetch_value
from netcopy.fetch import Resolver
from netcopy.politeness.session import shared_gaps
from netcopy.proctor import named_urls, outages, watchlist
from netcopy.proctor.prober import NotProbedError, Prober
from netcopy.proctor.references import References
from netcopy.proctor.site_check import Check, check
from netcopy.proctor.watchlist import Site
from netcopy.proctor.webhook import WebhookSender
from netcopy.settings import Settings

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)

_WATCHLIST_SECONDS = 60.0
_WEBHOOK_POLL = 0.05


class Proctor:
    name = "proctor"
    channel = "watch"

    def __init__(self, settings: Settings, daemon: Daemon, resolver: Resolver | None = None):
        self._settings = settings
        self._daemon = daemon
        # Each try is to meet DNS as it is now.
        self._prober = Prober(settings, resolver or Resolver(lifetime=15, failure_lifetime=1))
        self._references = References(settings, self._prober)
        self._threads = ThreadPoolExecutor(settings.proctor.concurrent_sites + 1, "check")
        self._webhook = WebhookSender(settings, self._threads)
        self._running: dict[Future[Check], Site] = {}
        self._skipped: set[int] = set()
        self._started_at: datetime | None = None
        self._revision = -1
        self._refresh_at = 0.0

    def prepare(self, conn: Connection) -> None:
        if self._started_at is None:
            conn.execute(_queries.bring_forward, {"interval": self._settings.proctor.interval})
            self._started_at = fetch_value(conn, datetime, "SELECT now()")
        self._connect_checks()

    def work(self, conn: Connection) -> WorkResult:
        if self._prober.heartbeat.error or self._prober.heartbeat.conn.closed:
            self._connect_checks()
        self._follow_seeds(conn)
        self._record(conn)
        self._start_checks(conn)
        if self._webhook.deliver(conn):
            return WorkResult(_WEBHOOK_POLL)
        if len(self._running) == self._settings.proctor.concurrent_sites:
            return WorkResult(_WATCHLIST_SECONDS)
        due_in = fetch_value(
            conn, float, _queries.next_due_in, {"label": self._settings.crawler.label}
        )
        return WorkResult(due_in, done=not self._running)

    def finish(self, conn: Connection | None) -> None:
        self._prober.stop()
        self._threads.shutdown()
        self._prober.use(None)
        if conn:
            self._record(conn)

    def _connect_checks(self) -> None:
        self._prober.use(db.connect(self._settings, start=False, name="netcopy proctor"))

    def _follow_seeds(self, conn: Connection) -> None:
        revision = fetch_value(conn, int, _queries.revision)
        if revision != self._revision or time.monotonic() >= self._refresh_at:
            watchlist.refresh(conn, self._settings)
            self._revision = revision
            wait = min(self._settings.proctor.interval, _WATCHLIST_SECONDS)
            self._refresh_at = time.monotonic() + wait

    def _start_checks(self, conn: Connection) -> None:
        free = self._settings.proctor.concurrent_sites - len(self._running)
        arguments = {
            "label": self._settings.crawler.label,
            "running": [site.id for site in self._running.values()],
            "skipped": list(self._skipped),
            "unchecked_since": self._started_at if self._daemon.once else None,
        }
        with conn.transaction():
            named = named_urls.take_due(conn, self._settings, arguments | {"free": free})
            due = fetch_column(
                conn, int, _queries.take_due, arguments | {"free": free - len(named)}
            )
            sites = watchlist.load(conn, self._settings, due)
            for site in sites:
                address_gap, _ = shared_gaps(self._settings.crawler, site.delay)
                interval = self._settings.proctor.interval
                plan = {**site._asdict(), "address_gap": address_gap, "interval": interval}
                conn.execute(_queries.plan_next, plan)
        once = self._daemon.once
        for site in (*named, *sites):
            # A check can outlast the interval, and is not to be doubled by another proctor's.
            if fetch_value(conn, bool, _queries.claim, (site.id,)) or once:
                future = self._threads.submit(
                    check, site, self._settings, self._prober, self._references, once=once
                )
                self._running[future] = site
                future.add_done_callback(lambda _: self._daemon.wake())

    def _record(self, conn: Connection) -> None:
        for future in [each for each in self._running if each.done()]:
            site, error = self._running[future], future.exception()
            if not isinstance(error, NotProbedError | psycopg.OperationalError):
                record = named_urls.record if site.is_named_url else outages.record
                record(conn, self._settings.proctor, site, future.result())
            elif self._daemon.stopping or not isinstance(error, NotProbedError):
                conn.execute(_queries.make_due_again, {"id": site.id})
            elif self._daemon.once:
                self._skipped.add(site.id)
                log.warning("Not checked: %s may not be asked again so soon", site.name)
            del self._running[future]
            conn.execute(_queries.release, (site.id,))
