"""Runs a statement that may need candidates from OpenSearch, which SQL cannot call.

Where it would read postings, the statement sends a request as a notice, and ends early. It is run
again with the answers, until it needs no more. So all of the ranking stays in SQL.
"""

import logging
import time
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import msgspec
from psycopg import errors

from netcopy import db
from netcopy.db import Connection, Queries, as_json
from netcopy.errors import NetcopyError
from netcopy.settings import SearchSettings

log = logging.getLogger(__name__)
_queries = Queries.beside(__file__)

T = TypeVar("T")

_REQUEST, _NO_POSTINGS = "NC001", "NC002"  # the SQLSTATEs of remote_retrieval.sql
_TIMEOUT = 5.0
_BACK_OFF = 10.0


class SearchUnavailableError(NetcopyError):
    """PostgreSQL has no postings, and OpenSearch cannot be asked."""


def retrieving(conn: Connection, run: Callable[[], T]) -> T:
    """While OpenSearch is away, PostgreSQL's own postings serve, if they are kept."""
    settings = db.settings_of(conn)
    retriever = _retriever(settings.search) if settings and settings.search.opensearch_url else None
    trouble = retriever and retriever.trouble
    if retriever and not (trouble and retriever.backs_off(conn)):
        from netcopy.opensearch.client import OpenSearchError

        try:
            return retriever.run(conn, run)
        except OpenSearchError as error:
            retriever.note(trouble := str(error))
        except errors.Error as error:
            if error.sqlstate != _NO_POSTINGS:
                raise
    try:
        return run()
    except errors.Error as error:
        if error.sqlstate != _NO_POSTINGS:
            raise
        raise SearchUnavailableError(trouble or error.diag.message_primary) from None


class _Retriever:
    """Safe among threads."""

    def __init__(self, settings: SearchSettings) -> None:
        from netcopy.opensearch import client

        self._client = client.connect(settings, _TIMEOUT)
        self.trouble: str | None = None
        self._retry_at = 0.0

    def run(self, conn: Connection, run: Callable[[], T]) -> T:
        from netcopy.opensearch import retrieval

        requests: dict[str, retrieval.Request] = {}
        answers: dict[str, retrieval.Hits] = {}

        def take(notice: errors.Diagnostic) -> None:
            if notice.sqlstate == _REQUEST:
                request = msgspec.json.decode(notice.message_primary or "", type=retrieval.Request)
                requests[request.key] = request

        conn.add_notice_handler(take)
        try:
            while True:
                conn.execute(_queries.give_answers, (as_json(answers),))
                result = run()
                if not requests:
                    return result
                answers |= retrieval.answer(self._client, list(requests.values()))
                self.trouble = None
                requests.clear()
        finally:
            conn.remove_notice_handler(take)
            if conn.info.transaction_status.name in ("IDLE", "INTRANS"):
                conn.execute(_queries.give_answers, ("",))

    def note(self, trouble: str) -> None:
        if trouble != self.trouble:
            log.warning("%s", trouble)
        self.trouble, self._retry_at = trouble, time.monotonic() + _BACK_OFF

    def backs_off(self, conn: Connection) -> bool:
        """Without postings to fall back on, every search tries."""
        return time.monotonic() < self._retry_at and db.fetch_value(
            conn, bool, _queries.has_postings
        )


_retriever = cache(_Retriever)
