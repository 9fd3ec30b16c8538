"""The indexer's loop: a batch of pages if any wait, then whatever maintenance is due."""

import logging
import time
from typing import NamedTuple

import psycopg

from netcopy.daemon import Daemon, WorkResult
from netcopy.db import Connection, Queries, fetch_column, fetch_one, fetch_value
from netcopy.indexer import (
    arrays,
    change_detection,
    compaction,
    last_titles,
    rebuild,
    work_queue,
    writer,
)
from netcopy.indexer.analysis import boilerplate, lexicon
from netcopy.indexer.analysis.boilerplate import Sample
from netcopy.indexer.analyzer import Analyzer
from netcopy.indexer.expansion import associations
from netcopy.indexer.links import link_graph
from netcopy.indexer.ocr import OcrRunner
from netcopy.indexer.opensearch_feed import Feeder
from netcopy.indexer.postings import merging
from netcopy.indexer.work_queue import Job
from netcopy.settings import Settings
from netcopy.store import Store, StoreError

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)

_REJECTED_DATA = (psycopg.DataError, psycopg.errors.ProgramLimitExceeded, UnicodeError)
_MAX_RANKING_SHARE = 0.05  # of an indexer's time, while pages keep coming
_MIN_RANKING_GAP = 2.0  # seconds


class _Pending(NamedTuple):
    pages: bool
    ranking: bool
    merging: bool
    rank_in: float  # seconds


class Indexer:
    name = "indexer"
    channel = "ready_to_parse"

    def __init__(self, settings: Settings, daemon: Daemon) -> None:
        self._settings = settings
        self._daemon = daemon
        self._store = Store(settings)
        self._ocr = OcrRunner(settings.indexer, self._store, daemon)
        self._feeder = Feeder(settings.search) if settings.search.opensearch_url else None
        self._analyzer: Analyzer | None = None
        self._generation: int | None = None
        self._previous_bot_id = 0
        self._has_applied_settings = False

    def prepare(self, conn: Connection) -> None:
        arrays.register(conn)
        conn.execute(_queries.tune_session)
        # If we are back from a lost connection, the pages that we held were not to blame.
        work_queue.release(conn, self._previous_bot_id)
        self._previous_bot_id = self._daemon.bot_id
        rebuild.start_if_outdated(conn, self._settings)
        self._ocr.prepare(conn)
        self._analyzer = None

    def work(self, conn: Connection) -> WorkResult:
        """OpenSearch comes first, so that it keeps up. While it is away, indexing goes on."""
        if self._feeder is None:
            return self._work(conn)
        # Only once, or indexers with different settings would undo each other's work for ever.
        if not self._has_applied_settings:
            self._has_applied_settings = rebuild.follow_opensearch_settings(conn, self._settings)
        if self._feeder.step(conn):
            return WorkResult()
        result = self._work(conn)
        if result.done and self._feeder.is_waiting(conn):
            return WorkResult(0.1)
        return WorkResult(min(result.seconds, self._feeder.rest), result.done)

    def _work(self, conn: Connection) -> WorkResult:
        work_queue.queue_expired(conn)
        has_scans = self._ocr.step(conn)
        indexed = self._index_batch(conn)
        pending = fetch_one(conn, _Pending, _queries.pending, {"final": self._daemon.once})
        final = self._daemon.once and not pending.pages
        rank = pending.ranking and (final or pending.rank_in <= 0)
        if indexed or rank or pending.merging or final:
            if not fetch_value(conn, bool, _queries.try_lock_maintenance):
                return WorkResult(0 if indexed else 0.1)
            if rank:
                self._rank(conn, final=final)
            merged = merging.step(conn)
            conn.execute(_queries.unlock_maintenance)
            if indexed or rank or merged:
                return WorkResult()
        if pending.pages:  # another indexer holds them, and they are ours if it dies
            return WorkResult(0.1 if self._daemon.once else 1)
        if has_scans:
            return WorkResult(1)
        return WorkResult(pending.rank_in if pending.ranking else 60, done=final)

    def finish(self, conn: Connection | None) -> None:
        if conn:
            work_queue.release(conn, self._daemon.bot_id)

    def _index_batch(self, conn: Connection) -> bool:
        sample = boilerplate.next_sample(conn)
        among = sample.page_ids if sample else None
        jobs = work_queue.claim(conn, self._daemon.bot_id, self._settings.indexer, among)
        if not jobs:
            return sample is not None
        if self._analyzer is None or jobs[0].generation != self._generation:
            self._analyzer = Analyzer(conn, self._store, self._settings)
            self._generation = jobs[0].generation
        try:
            self._index(conn, self._analyzer, jobs, sample)
        except StoreError:
            self.finish(conn)
            raise
        except _REJECTED_DATA as error:
            log.warning("A batch was refused, and will be tried in parts: %s", error)
            work_queue.release(conn, self._daemon.bot_id, failed=True)
            self._analyzer = None
        return True

    def _index(
        self, conn: Connection, analyzer: Analyzer, jobs: list[Job], sample: Sample | None
    ) -> None:
        documents = analyzer.analyze(list({job.page_id: job for job in jobs}.values()), sample)
        analyzed = {each.job.page_id for each in documents}
        jobs = [job for job in jobs if job.page_id in analyzed or job.version_id is None]
        readable = [each.job.page_id for each in documents if each.verdict != "failed"]
        major_share = self._settings.revisit.major_change
        # An imported page may be gone or removed before its changes were ever classified.
        leaving = [job.page_id for job in jobs if job.version_id is None]
        change_detection.classify_versions(conn, self._store, readable + leaving, major_share)
        last_titles.keep(conn, self._store, leaving)
        with conn.transaction():
            writer.lock(conn)
            # Words that we rely on may have been deleted meanwhile, or a rebuild have begun.
            if fetch_value(conn, int, _queries.generation) != self._generation:
                return
            if page_ids := work_queue.complete(conn, self._daemon.bot_id, jobs):
                writer.replace_pages(conn, self._settings, page_ids, documents)
            work_queue.release(conn, self._daemon.bot_id)  # those that were left out

    def _rank(self, conn: Connection, *, final: bool) -> None:
        """Update all that depends on many pages. With `final`, nothing is put off for later."""
        started = time.monotonic()
        requests = fetch_column(conn, int, _queries.ranking_requests)
        work_queue.queue_reselected(conn)
        boilerplate.update_templates(conn, final=final)
        settled = fetch_value(conn, bool, _queries.is_settled, {"final": final})
        if final and not settled:
            return  # pages have been queued again, and the ranking after them is the last
        link_graph.analyze(conn, self._settings.ranking)
        associations.update(conn, settled=settled)
        lexicon.collect_garbage(conn)
        if settled:
            merging.merge_if_small(conn)
            compaction.compact_if_due(conn)
        gap = max((time.monotonic() - started) / _MAX_RANKING_SHARE, _MIN_RANKING_GAP)
        conn.execute(_queries.finish_ranking, (requests, gap, settled))
