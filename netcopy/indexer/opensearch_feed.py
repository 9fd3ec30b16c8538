"""Feeds OpenSearch from the queue `ready_to_feed`, and puts a new index behind the alias.

A job names only a page, and what is sent is the page as it is by then. So a job can be done twice,
or late, and leaves the queue only once every index has taken it.
"""

import logging
import time
from typing import Any, NamedTuple

from netcopy.db import Connection, Queries, fetch_all, fetch_mapping, fetch_one, fetch_value
from netcopy.opensearch import client, documents, schema
from netcopy.opensearch.client import IndexLostError, OpenSearchError, failures
from netcopy.settings import SearchSettings

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)

_BATCH_JOBS = 500
_BATCH_BYTES = 10 * 2**20  # within the 5 to 15 MiB that OpenSearch's docs advise
_TIMEOUT = 20.0
_MAX_BACK_OFF = 60.0
_MAX_BACK_OFF_ONCE = 2.0  # a run that must end gives up after the third failure in a row
_IDLE_CHECK = 60.0  # how often an idle indexer asks whether the index is still there
_OUTDATED = 409  # a later state of the page has been sent


class State(NamedTuple):
    alias: str | None
    live_index: str | None
    next_index: str | None
    next_exists: bool
    drops_postings: bool
    trouble: str | None


def read_state(conn: Connection) -> State:
    return fetch_one(conn, State, _queries.state)


def prepare_rebuild(conn: Connection, settings: SearchSettings) -> None:
    """In the transaction that queues every page. Without a URL, this turns OpenSearch off."""
    conn.execute(_queries.wait_for_feeder)
    if settings.opensearch_url:
        conn.execute(_queries.begin_index, {"rebuilds": True})
    else:
        conn.execute(_queries.turn_off)


def follow_keep_postings(conn: Connection, settings: SearchSettings) -> bool:
    """Returns whether that changed, so that every page must be indexed again."""
    drops = not settings.keep_postings
    return conn.execute(_queries.set_drops_postings, {"drops": drops}).rowcount > 0


class Feeder:
    def __init__(self, settings: SearchSettings) -> None:
        self._client = client.connect(settings, _TIMEOUT)
        self._shards = settings.opensearch_shards
        self._back_off = 0.0
        self._due_at = self._checked_at = -_IDLE_CHECK

    @property
    def rest(self) -> float:
        """How long it can wait, if nothing is queued meanwhile."""
        return max(self._due_at - time.monotonic(), 0) if self._back_off else _IDLE_CHECK

    def is_waiting(self, conn: Connection) -> bool:
        """Whether a run that is about to end has work left that OpenSearch is likely to take."""
        return self._back_off <= _MAX_BACK_OFF_ONCE and fetch_value(conn, bool, _queries.has_work)

    def step(self, conn: Connection) -> bool:
        """Sends one batch. False if there is no more to do now, or another indexer does it."""
        if time.monotonic() < self._due_at or not fetch_value(conn, bool, _queries.try_lock):
            return False
        state, trouble = read_state(conn), None
        try:
            with failures():
                has_more = bool(state.alias) and self._advance(conn, state)
            self._back_off = 0
        except OpenSearchError as error:
            has_more, trouble = False, str(error)
            self._back_off = min(2 * self._back_off or 1, _MAX_BACK_OFF)
            self._due_at = time.monotonic() + self._back_off
            if self._back_off == 1:
                log.warning("%s; the pages wait for it", trouble)
        if trouble != state.trouble:
            conn.execute(_queries.set_trouble, (trouble,))
        conn.execute(_queries.unlock)
        return has_more

    def _advance(self, conn: Connection, state: State) -> bool:
        if state.next_index and not state.next_exists:
            if not self._exists(state.next_index):
                body = schema.definition(state.next_index, self._shards)
                self._client.indices.create(index=state.next_index, body=body)
            conn.execute(_queries.fill_next)
        indexes = [each for each in (state.live_index, state.next_index) if each]
        is_complete = state.next_index and fetch_value(conn, bool, _queries.is_next_complete)
        jobs = fetch_mapping(conn, int, int, _queries.jobs, (_BATCH_JOBS,))
        is_last = len(jobs) < _BATCH_JOBS
        try:
            if jobs:
                self._send(conn, indexes, jobs, refresh=is_last)
            elif state.trouble or time.monotonic() > self._checked_at + _IDLE_CHECK:
                self._client.indices.get_settings(index=indexes)
                if state.live_index and not self._has_alias(state):
                    self._client.indices.put_alias(index=state.live_index, name=state.alias)
                self._checked_at = time.monotonic()
        except Exception as error:
            if not _is_loss(error):
                raise
            self._replace_lost(conn, state)
            return True
        if is_complete and is_last:
            self._go_live(conn, state)
            return True
        return bool(jobs)

    def _send(
        self, conn: Connection, indexes: list[str], jobs: dict[int, int], *, refresh: bool
    ) -> None:
        """The client sends again what gets 429. Whatever else fails stays queued."""
        from opensearchpy.helpers import streaming_bulk

        rows = fetch_all(conn, documents.Row, _queries.pages, ([*{*jobs.values()}],), binary=True)
        results = streaming_bulk(
            self._client,
            (
                action | {"_index": schema.write_alias(i)}
                for action in map(_action, rows)
                for i in indexes
            ),
            chunk_size=2 * _BATCH_JOBS,
            max_chunk_bytes=_BATCH_BYTES,
            max_retries=2,
            initial_backoff=1,
            raise_on_error=False,
            yield_ok=False,
            require_alias=True,
        )
        items = (item for _, result in results for item in result.values())
        failed = {
            int(i["_id"]): i["error"] for i in items if "error" in i and i["status"] != _OUTDATED
        }
        if refresh and not failed:
            self._client.indices.refresh(index=indexes)
        conn.execute(
            _queries.complete, ([job for job, page in jobs.items() if page not in failed],)
        )
        if failed:
            raise client.refusal(next(iter(failed.values())))

    def _go_live(self, conn: Connection, state: State) -> None:
        indices, own = self._client.indices, f"{state.alias}-*"
        others = [name for name in indices.get_settings(index=own) if name != state.next_index]
        moves = [{"add": {"index": state.next_index, "alias": state.alias}}]
        if self._has_alias(state):
            moves.insert(0, {"remove": {"index": own, "alias": state.alias}})
        indices.refresh(index=state.next_index)
        indices.update_aliases(body={"actions": moves})
        conn.execute(_queries.go_live)
        for name in others:
            indices.delete(index=name)

    def _replace_lost(self, conn: Connection, state: State) -> None:
        lost = [i for i in (state.live_index, state.next_index) if i and not self._exists(i)]
        if not lost:
            raise OpenSearchError("OpenSearch has no index of that name just now")
        log.warning("OpenSearch has lost the index %s, so a new one is filled", lost[0])
        with conn.transaction():
            if state.live_index in lost:
                conn.execute(_queries.forget_live)
            if state.next_index in (None, *lost):
                conn.execute(_queries.begin_index, {"rebuilds": False})

    def _has_alias(self, state: State) -> bool:
        return bool(self._client.indices.exists_alias(index=f"{state.alias}-*", name=state.alias))

    def _exists(self, index: str) -> bool:
        """Without `index`, the security plugin would want rights on every index."""
        return bool(self._client.indices.exists_alias(index=index, name=schema.write_alias(index)))


def _is_loss(error: Exception) -> bool:
    return isinstance(error, IndexLostError) or getattr(error, "status_code", None) == 404


def _action(row: documents.Row) -> dict[str, Any]:
    """With the time as its version, what a stalled indexer sends late replaces nothing."""
    action = {"_id": row.page, "_version": row.read_at, "_version_type": "external_gte"}
    return action | ({"_source": documents.source(row)} if row.fields else {"_op_type": "delete"})
