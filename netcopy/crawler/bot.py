"""The crawler's main thread: leases due hosts, and records what their workers find."""

import logging
import queue
import resource
import threading
import time
from contextlib import suppress
from datetime import datetime

from psycopg.errors import Diagnostic

from netcopy.crawler.crawl_context import CrawlContext
from netcopy.crawler.discovery import Discovery
from netcopy.crawler.fetch_result import FetchResult
from netcopy.crawler.focus.controller import FocusController
from netcopy.crawler.folders.worker import FolderWorker
from netcopy.crawler.host_worker import HostWorker, Report
from netcopy.crawler.rendering.browser_pool import BrowserPool
from netcopy.crawler.rendering.renderer import Renderer
from netcopy.crawler.rendering.resource_cache import ResourceCache
from netcopy.crawler.scope import CrawlScope, load_scope
from netcopy.crawler.seeds import reconcile, reschedule
from netcopy.crawler.seeds.membership import PageReassigner
from netcopy.crawler.session_cookies import RenewedCookies
from netcopy.crawler.traps.url_clusters import UrlClusters
from netcopy.crawler.write_buffer import WriteBuffer
from netcopy.daemon import Daemon, WorkResult
from netcopy.db import Connection, Queries, fetch_value
from netcopy.fetch import Resolver
from netcopy.frontier.leases import Assignment, LeaseBroker, Renewal
from netcopy.ip.addresses import is_public
from netcopy.parse import urls
from netcopy.politeness.fetcher import NO_CONTACT, PoliteFetcher
from netcopy.politeness.host_state import LeaseReport
from netcopy.politeness.session import FetchContext
from netcopy.settings import MB, Settings
from netcopy.store import DiskFullError, Store, StoreError, StoreUnavailableError

log = logging.getLogger(__name__)
_queries = Queries.beside(__file__)

_FLUSH_INTERVAL = 0.5  # results are written in batches this often, and when a lease ends
_MIN_REST = 0.02
_GRACE_ON_STOP = 2.0
_LEASES_PER_SYNC = 100
_FILES_PER_HOST = 4


class Crawler:
    name = "crawler"
    channel = "to_be_crawled"

    def __init__(self, settings: Settings, daemon: Daemon, resolver: Resolver | None = None):
        self._settings = settings
        self._daemon = daemon
        self._store = Store(settings)
        self._broker = LeaseBroker(FetchContext.of(settings, resolver), daemon.wake, self._report)
        self._max_hosts = _raise_file_limit(settings.crawler.concurrent_hosts)
        scope, self._clusters = CrawlScope(settings.crawler, ()), UrlClusters()
        self._context = CrawlContext(settings, self._store, self._broker, scope, FocusController())
        self._discovery = Discovery(scope, self._clusters)
        self._browsers = BrowserPool(settings)
        self._reassigner = PageReassigner()
        self._resources = ResourceCache()
        self._revision = -1
        self._started_at: datetime | None = None
        self._reports: queue.SimpleQueue[Report] = queue.SimpleQueue()
        self._buffer = WriteBuffer(self._store, self._broker)
        self._store_error: StoreError | None = None
        self._warnings: set[str] = set()

    def prepare(self, conn: Connection) -> None:
        conn.add_notice_handler(self._log_notice)
        if self._started_at is None:
            self._started_at = fetch_value(conn, datetime, "SELECT now()")
            conn.execute(_queries.scan_folders)
        conn.execute(_queries.show_label, (self._settings.crawler.label, self._daemon.bot_id))
        reconcile.follow_settings(conn, self._store, self._settings.crawler)
        reschedule.shorten_waits(conn, self._settings.crawler)

    def work(self, conn: Connection) -> WorkResult:
        self._record(conn)
        self._browsers.close_idle()
        trouble = self._check_store() or self._check_disk()
        free = min(self._max_hosts - self._busy_hosts, _LEASES_PER_SYNC)
        renewal = self._sync(conn, 0 if trouble or self._buffer.is_behind else free)
        if trouble:
            raise trouble.with_traceback(None)
        if self._buffer.is_behind:
            return WorkResult()
        due_in = renewal.next_due_in if renewal.next_due_in is not None and free else float("inf")
        due_in = max(due_in, _MIN_REST)
        if self._busy_hosts:
            return WorkResult(min(due_in, _FLUSH_INTERVAL))
        if not self._daemon.once:
            return WorkResult(min(due_in, 5))  # another's lease may run out, which nobody announces
        arguments = {"label": self._settings.crawler.label, "revisits_until": self._started_at}
        has_work = fetch_value(conn, bool, _queries.has_due_work, arguments)
        return WorkResult(min(due_in, 1), done=not has_work)

    def finish(self, conn: Connection | None) -> None:
        self._broker.context.stopping.set()
        if not self._wait_for_workers(_GRACE_ON_STOP):
            self._broker.abort()
            self._wait_for_workers(_GRACE_ON_STOP)
        self._browsers.close()
        if conn:
            self._record(conn)
            while self._buffer.is_behind:
                self._sync(conn, 0)
                self._record(conn)
            self._sync(conn, 0)

    @property
    def _busy_hosts(self) -> int:
        return len(self._broker.sessions) - len(self._buffer.lease_reports)

    def _sync(self, conn: Connection, due_hosts: int) -> Renewal:
        revisits_until = self._started_at if self._daemon.once else None
        renewal = self._broker.sync(conn, due_hosts, revisits_until)
        if renewal.seeds_revision != self._revision:
            scope = load_scope(conn, self._settings.crawler)
            self._context.focus.load(conn, scope.seeds.values())
            self._context.scope, self._discovery = scope, Discovery(scope, self._clusters)
            self._revision = renewal.seeds_revision
        for assignment in renewal.assignments:
            self._start(assignment)
        return renewal

    def _start(self, assignment: Assignment) -> None:
        if assignment.origin == urls.FILE_ORIGIN:
            session = self._broker.open(assignment)
            folders = FolderWorker(self._context, assignment, session, self._report)
            threading.Thread(target=folders.run, name="folders", daemon=True).start()
            return
        if not self._settings.crawler.contact and any(map(is_public, assignment.addresses)):
            self._warn_once(NO_CONTACT)
        fetcher = PoliteFetcher(self._broker.open(assignment), self._settings.crawler)
        renderer = Renderer(self._context, self._browsers, self._resources, fetcher)
        worker = HostWorker(self._context, assignment, fetcher, renderer, self._report)
        threading.Thread(target=worker.run, name=assignment.origin, daemon=True).start()

    def _report(self, report: Report) -> None:
        self._reports.put(report)
        if not isinstance(report, FetchResult | RenewedCookies):
            self._daemon.wake()

    def _take(self, report: Report) -> None:
        if isinstance(report, FetchResult):
            self._buffer.add(report.visit, self._discovery.candidates(report))
            if report.visit.topic:
                self._context.focus.count(report.task.seed_id, report.visit.topic)
        elif isinstance(report, LeaseReport):
            self._buffer.lease_reports.append(report)
        elif isinstance(report, RenewedCookies):
            self._buffer.cookies.append(report)
        else:
            self._store_error = report

    def _record(self, conn: Connection) -> None:
        if not self._buffer.is_behind:
            for _ in range(self._reports.qsize()):
                self._take(self._reports.get())
        self._buffer.record_some(conn)
        if not self._buffer.is_behind:
            self._context.focus.distil(conn)
            self._reassigner.follow(conn, self._context.scope)

    def _wait_for_workers(self, seconds: float) -> bool:
        give_up_at = time.monotonic() + seconds
        try:
            while self._busy_hosts:
                self._take(self._reports.get(timeout=max(give_up_at - time.monotonic(), 0)))
        except queue.Empty:
            return False
        return True

    def _check_store(self) -> StoreError | None:
        """A store that was away is asked first, so that no site is asked for pages in vain."""
        error = self._store_error
        if not isinstance(error, StoreUnavailableError):
            self._store_error = None
        elif not self._busy_hosts:  # asking may take longer than a lease
            with suppress(StoreError):
                self._store.identify()
                self._store_error = None
        return error

    def _check_disk(self) -> StoreError | None:
        free, least = self._store.free_bytes(), self._settings.store.min_free_bytes
        if free >= least:
            return None
        return DiskFullError(
            f"the disk of {self._settings.home} is nearly full: under {least // MB} MB are free "
            "(store.min_free_bytes)"
        )

    def _log_notice(self, notice: Diagnostic) -> None:
        self._warn_once(notice.message_primary or "")

    def _warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            log.warning("%s", message)


def _raise_file_limit(hosts: int) -> int:
    """Raise the limit on open files as far as so many hosts need. Returns how many then fit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = _FILES_PER_HOST * hosts + 100
    if soft != resource.RLIM_INFINITY and soft < needed:
        soft = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
        return max((soft - 100) // _FILES_PER_HOST, 1)
    return hosts
