"""The notifier's loop: compare what is queued, then send what is due, each message on a thread."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from msgspec.structs import asdict

from netcopy.daemon import Daemon, WorkResult
from netcopy.db import Connection, Queries, fetch_all, fetch_column, fetch_value
from netcopy.notifier.messages import Event, LinkTo, compose
from netcopy.settings import Settings
from netcopy.store import Store

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)

_MAX_AT_ONCE = 8
_LINKS_SECONDS = 300.0  # between looks for broken links, which read all of a site's links
_PRUNE_SECONDS = 3600.0


class _Recipient(NamedTuple):
    id: int
    url: str
    shown: str


class _Attempt(NamedTuple):
    recipient: _Recipient
    event_ids: list[int]


class Notifier:
    name = "notifier"
    channel = "ready_to_notify"

    def __init__(self, settings: Settings, daemon: Daemon, link_to: LinkTo) -> None:
        self.sent = 0
        self._settings, self._daemon, self._link_to = settings.notifier, daemon, link_to
        self._store = Store(settings)
        self._threads = ThreadPoolExecutor(_MAX_AT_ONCE, "send")
        self._sending: dict[Future[str | None], _Attempt] = {}
        self._failed: set[int] = set()  # in a run that must end, a recipient gets one try
        self._has_swept = False
        self._prune_at = 0.0

    def prepare(self, conn: Connection) -> None:
        conn.execute(_queries.tune_session)

    def work(self, conn: Connection) -> WorkResult:
        once = self._daemon.once
        self._record(conn)
        has_more = self._compare(conn)
        self._tidy(conn)
        if not (once and has_more):
            self._start_sending(conn)
        if has_more:
            return WorkResult()
        is_waiting = fetch_value(conn, bool, _queries.is_waiting)
        return WorkResult(1 if is_waiting else 60, done=not self._sending)

    def finish(self, conn: Connection | None) -> None:
        self._threads.shutdown()
        if conn:
            self._record(conn)

    def _compare(self, conn: Connection) -> bool:
        if not fetch_value(conn, bool, _queries.has_jobs):
            return False
        from netcopy.notifier import comparison  # most homes have no watch, and need no parser

        return comparison.compare_some(conn, self._store)

    def _tidy(self, conn: Connection) -> None:
        is_last = self._daemon.once and not self._has_swept
        conn.execute(_queries.notice_broken_links, (0 if is_last else _LINKS_SECONDS,))
        self._has_swept |= is_last
        if time.monotonic() >= self._prune_at:
            conn.execute(_queries.prune, asdict(self._settings))
            self._prune_at = time.monotonic() + _PRUNE_SECONDS

    def _start_sending(self, conn: Connection) -> None:
        busy = [attempt.recipient.id for attempt in self._sending.values()]
        arguments = {"once": self._daemon.once, "skipped": [*busy, *self._failed]}
        for recipient in fetch_all(
            conn, _Recipient, _queries.due, asdict(self._settings) | arguments
        ):
            if len(self._sending) == _MAX_AT_ONCE:
                break
            if fetch_value(conn, bool, _queries.claim, (recipient.id,)):
                self._send(conn, recipient)

    def _send(self, conn: Connection, recipient: _Recipient) -> None:
        from netcopy.notifier import channels

        # Under the claim, so these are not what another notifier has just sent.
        if not (ids := fetch_column(conn, int, _queries.begin_attempt, {"id": recipient.id})):
            conn.execute(_queries.release, (recipient.id,))
            return
        write = partial(compose, fetch_all(conn, Event, _queries.events, (ids,)), self._link_to)
        future = self._threads.submit(channels.send, recipient.url, write, self._settings.timeout)
        self._sending[future] = _Attempt(recipient, ids)
        future.add_done_callback(lambda _: self._daemon.wake())

    def _record(self, conn: Connection) -> None:
        for future in [each for each in self._sending if each.done()]:
            (recipient, ids), error = self._sending[future], future.exception()
            if trouble := f"sending raised {type(error).__name__}" if error else future.result():
                log.warning("Not sent to %s: %s", recipient.shown, trouble)
                conn.execute(_queries.record_failure, (trouble, recipient.id))
                self._failed |= {recipient.id} if self._daemon.once else set()
            else:
                conn.execute(_queries.record_success, {"id": recipient.id, "events": ids})
                self.sent += 1
            del self._sending[future]
            conn.execute(_queries.release, (recipient.id,))
