"""The archiver's loop: each round archives the queued pages of the first site that it can lock."""

import logging
import time
from datetime import datetime
from typing import NamedTuple

from netcopy.archiver import chain_writer, retention
from netcopy.daemon import Daemon, WorkResult
from netcopy.db import Connection, Queries, fetch_mapping, fetch_one, fetch_value
from netcopy.settings import HOUR, Settings
from netcopy.store import DamagedError, Store
from netcopy.store.garbage_collection import collect_garbage, collect_garbage_at_exit
from netcopy.store.locks import section_lock

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)

_ROUND_SECONDS = 1.0


class _Page(NamedTuple):
    url: str
    version_id: int | None
    now: datetime
    queue_ids: list[int]


class Archiver:
    name = "archiver"
    channel = "ready_to_archive"

    def __init__(self, settings: Settings, daemon: Daemon) -> None:
        self.failures = 0
        self._settings = settings.archiver
        self._store = Store(settings)
        self._expire_at = 0.0

    def prepare(self, conn: Connection) -> None:
        conn.execute(_queries.tune_session)

    def work(self, conn: Connection) -> WorkResult:
        collect_garbage(conn, self._store)
        self._queue_expired(conn)
        queued = fetch_mapping(conn, int, list[int], _queries.queued_pages)
        for site_id, pages in queued.items():
            with section_lock(conn, site_id) as acquired:
                if acquired:
                    deadline = time.monotonic() + _ROUND_SECONDS
                    for page_id in pages:
                        self._archive(conn, page_id)
                        if time.monotonic() > deadline:
                            break
                    return WorkResult()
        return WorkResult(0.1) if queued else WorkResult(60, done=True)

    def finish(self, conn: Connection | None) -> None:
        collect_garbage_at_exit(conn, self._store)

    def _queue_expired(self, conn: Connection) -> None:
        rule = {"versions": self._settings.keep_versions, "seconds": self._settings.keep_for}
        if set(rule.values()) != {None} and time.monotonic() >= self._expire_at:
            conn.execute(_queries.queue_expired, rule)
            self._expire_at = time.monotonic() + HOUR

    def _archive(self, conn: Connection, page_id: int) -> None:
        # Queue entries are read first, so that one which is added during the work is not lost.
        page = fetch_one(conn, _Page, _queries.page, {"page": page_id})
        versions = chain_writer.page_versions(conn, page_id)
        plan = retention.make_plan(versions, page.version_id, self._settings, page.now)
        if plan.dropped and fetch_value(conn, bool, _queries.awaits_indexer, (page_id,)):
            conn.execute(_queries.wait_for_indexer, (page.queue_ids,))
            return
        try:
            if plan.dropped or plan.chains:
                chain_writer.apply_plan(conn, self._store, page_id, plan)
        except DamagedError as error:
            log.warning("Not archived: %s: %s; see `netcopy check`", page.url, error)
            self.failures += 1
            conn.execute(_queries.postpone, (page.queue_ids,))
        else:
            conn.execute(_queries.dequeue, (page.queue_ids,))
