"""The crawler's main thread: starts turns, and records what they find."""

import logging
import queue
import resource
import threading
import time
import uuid
from contextlib import suppress
from datetime import datetime

from psycopg.errors import Diagnostic

from netcopy.crawler import easing, frontier, rejudging
from netcopy.crawler.backlog import Backlog
from netcopy.crawler.caller import NO_CONTACT, Caller
from netcopy.crawler.discovery import Discovery
from netcopy.crawler.errands.desk import Desk
from netcopy.crawler.families import Families
from netcopy.crawler.focus.steering import Steering
from netcopy.crawler.line import Exchange, Line, renew
from netcopy.crawler.reading import Finding
from netcopy.crawler.records import Claim, Turn, TurnEnd
from netcopy.crawler.rendering.browsers import Browsers
from netcopy.crawler.rendering.gateway import Means
from netcopy.crawler.rendering.renderer import Renderer
from netcopy.crawler.rendering.shelf import Shelf
from netcopy.crawler.selection import Selection
from netcopy.crawler.turn import HostTurn
from netcopy.daemon import Daemon, Rest
from netcopy.db import Connection
from netcopy.fetch import Resolver, is_public
from netcopy.settings import MB, Settings
from netcopy.store import DiskFullError, Store, StoreAwayError, StoreError

log = logging.getLogger(__name__)

_TICK = 0.5  # findings wait this long for company, unless a turn ends
_SHORTEST_REST = 0.02
_GRACE_ON_STOP = 2.0
_TURNS_PER_CLAIM = 100
_FILES_PER_TURN = 4


class Crawler:
    name = "crawler"
    channel = "to_be_crawled"

    def __init__(self, settings: Settings, daemon: Daemon, resolver: Resolver | None = None):
        self._settings = settings
        self._daemon = daemon
        self._me = uuid.uuid4()
        self._store = Store(settings)
        self._exchange = Exchange.of(settings, resolver)
        self._most_turns = _make_room_for(settings.crawler.concurrent_hosts)
        self._selection = Selection(settings.crawler, ())
        self._families = Families()
        self._steering = Steering()
        self._desk = Desk(self._exchange, self._me, daemon.wake, self._report)
        self._browsers = Browsers(settings)
        self._means = Means(settings, lambda: self._selection, self._desk, Shelf())
        self._discovery = Discovery(self._selection, self._families)
        self._revision = -1
        self._started_at: datetime | None = None
        self._lines: dict[int, Line] = {}
        self._reports: queue.SimpleQueue[Finding | TurnEnd | StoreError] = queue.SimpleQueue()
        self._backlog = Backlog(self._store)
        self._store_error: StoreError | None = None
        self._said: set[str] = set()

    def prepare(self, conn: Connection) -> None:
        conn.add_notice_handler(self._pass_on)
        self._started_at = self._started_at or conn.execute("SELECT now()").fetchall()[0][0]
        frontier.show_label(conn, self._daemon.bot_id, self._settings.crawler.label)
        rejudging.follow_settings(conn, self._settings.crawler)
        easing.ease_gaps(conn, self._settings.crawler)

    def work(self, conn: Connection) -> Rest:
        self._record(conn)
        self._desk.lend(conn, self._lines)
        self._browsers.close_idle()
        trouble = self._trouble_with_store() or self._lack_of_room()
        free = min(self._most_turns - len(self._lines), _TURNS_PER_CLAIM)
        claim = self._claim(conn, 0 if trouble or self._backlog.is_behind else free)
        if trouble:
            raise trouble.with_traceback(None)
        if self._backlog.is_behind:
            return Rest()
        until_due = claim.next_due_in if claim.next_due_in is not None and free else float("inf")
        if self._lines:
            return Rest(min(max(until_due, _SHORTEST_REST), _TICK))
        self._exchange.gates.forget_open_gates()
        label = self._settings.crawler.label
        done = self._daemon.once and not frontier.has_due_work(conn, label, self._started_at)
        # Another crawler's lease may run out, and nobody announces that.
        return Rest(min(max(until_due, _SHORTEST_REST), 1 if self._daemon.once else 5), done)

    def finish(self, conn: Connection | None) -> None:
        self._exchange.stopping.set()
        if not self._wait_for_turns(_GRACE_ON_STOP):
            for line in self._lines.values():
                line.client.abort()
            self._wait_for_turns(_GRACE_ON_STOP)
        self._browsers.close()
        if conn:
            self._record(conn)
            while self._backlog.is_behind:
                self._claim(conn, 0)
                self._record(conn)
            self._claim(conn, 0)

    def _claim(self, conn: Connection, wanted: int) -> Claim:
        asked_at = time.monotonic()
        revisits_until = self._started_at if self._daemon.once else None
        running = [*self._lines, *(end.id for end in self._backlog.ends)]
        settings = self._settings.crawler
        claim = frontier.claim(conn, settings, self._me, running, wanted, revisits_until)
        leased_until = renew(self._lines, claim, asked_at)
        if claim.seeds_revision != self._revision:
            selection = frontier.load_selection(conn, settings)
            self._steering.load(conn, selection.seeds.values())
            self._selection = selection
            self._discovery = Discovery(self._selection, self._families)
            self._revision = claim.seeds_revision
        for turn in claim.started:
            self._start(turn, leased_until)
        return claim

    def _start(self, turn: Turn, leased_until: float) -> None:
        if not self._settings.crawler.contact and any(map(is_public, turn.addresses)):
            self._say_once(NO_CONTACT)
        line = self._lines[turn.id] = Line(turn, self._exchange, leased_until)
        caller = Caller(line, self._settings.crawler)
        work = HostTurn(
            caller,
            Renderer(self._means, self._browsers, caller),
            lambda: self._selection,
            self._settings,
            self._store,
            self._steering,
            self._report,
        )
        threading.Thread(target=work.run, name=turn.origin, daemon=True).start()

    def _report(self, report: Finding | TurnEnd | StoreError) -> None:
        self._reports.put(report)
        if not isinstance(report, Finding):
            self._daemon.wake()

    def _take(self, report: Finding | TurnEnd | StoreError) -> None:
        if isinstance(report, Finding):
            self._backlog.add(report.visit, self._discovery.offers(report))
            if report.visit.topic:
                self._steering.count(report.task.seed_id, report.visit.topic)
        elif isinstance(report, TurnEnd):
            self._backlog.ends.append(report)
            del self._lines[report.id]
        else:
            self._store_error = report

    def _record(self, conn: Connection) -> None:
        if not self._backlog.is_behind:
            for _ in range(self._reports.qsize()):
                self._take(self._reports.get())
        self._backlog.record_some(conn)
        if not self._backlog.is_behind:
            self._steering.distil(conn)

    def _wait_for_turns(self, seconds: float) -> bool:
        give_up_at = time.monotonic() + seconds
        try:
            while self._lines:
                self._take(self._reports.get(timeout=max(give_up_at - time.monotonic(), 0)))
        except queue.Empty:
            return False
        return True

    def _trouble_with_store(self) -> StoreError | None:
        """A store that was away is asked first, so that no site is asked for pages in vain."""
        error = self._store_error
        if not isinstance(error, StoreAwayError):
            self._store_error = None
        elif not self._lines:  # asking may take longer than a lease
            with suppress(StoreError):
                self._store.identify()
                self._store_error = None
        return error

    def _lack_of_room(self) -> StoreError | None:
        free, least = self._store.free_bytes(), self._settings.store.min_free_bytes
        if free >= least:
            return None
        return DiskFullError(
            f"the disk of {self._settings.home} is nearly full: under {least // MB} MB are free "
            "(store.min_free_bytes)"
        )

    def _pass_on(self, notice: Diagnostic) -> None:
        self._say_once(notice.message_primary or "")

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.warning("%s", message)


def _make_room_for(turns: int) -> int:
    """Raise the limit on open files as far as the turns need. Returns how many then fit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = _FILES_PER_TURN * turns + 100
    if soft != resource.RLIM_INFINITY and soft < needed:
        soft = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
        return max((soft - 100) // _FILES_PER_TURN, 1)
    return turns
