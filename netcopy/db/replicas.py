"""Spreads searches over hot standbys, and passes over one that is down or behind."""

import contextlib
import logging
import random
import threading
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

import psycopg
from msgspec.structs import replace
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from netcopy.db import external_server
from netcopy.db.connection import connect
from netcopy.db.pool import Pool
from netcopy.db.queries import Queries
from netcopy.db.rows import Connection, fetch_one, fetch_value
from netcopy.errors import NetcopyError
from netcopy.settings import Settings

log = logging.getLogger(__name__)
_queries = Queries.beside(__file__)

_ANSWER_SECONDS = 2
_BACK_OFF = 10.0


class Position(NamedTuple):
    """Where the primary is."""

    lsn: str
    seeds_revision: int
    store_id: str | None
    started_at: datetime | None  # with None, a standby that has been promoted is fit too
    now: datetime


def settings_of_replicas(settings: Settings) -> list[Settings]:
    """For each, the settings of a home whose database it is."""
    chosen = []
    for url in settings.search.replica_urls:
        try:
            external_server.options(url)
        except NetcopyError:
            raise NetcopyError(
                "invalid setting search.replica_urls: write each as "
                "postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
            ) from None
        timeout = conninfo_to_dict(url).get("connect_timeout", _ANSWER_SECONDS)
        database = replace(settings.database, url=make_conninfo(url, connect_timeout=timeout))
        chosen.append(replace(settings, database=database))
    return chosen


def read_position(primary: Connection) -> Position:
    return fetch_one(primary, Position, _queries.position)


def why_unfit(replica: Connection, primary: Position, max_lag: float) -> str | None:
    return fetch_value(
        replica, str | None, _queries.why_unfit, primary._asdict() | {"lag": max_lag}
    )


def connect_for_search(settings: Settings) -> Connection:
    """For a command that searches once: a fit replica, or else the primary."""
    replicas = settings_of_replicas(settings)
    try:
        primary = connect(settings)
    except NetcopyError:
        if replica := _first_fit(replicas, None):
            return replica
        raise
    if replicas and (replica := _first_fit(replicas, read_position(primary))):
        primary.close()
        return replica
    return primary


def _first_fit(replicas: list[Settings], position: Position | None) -> Connection | None:
    for settings in random.sample(replicas, len(replicas)):
        with contextlib.suppress(psycopg.Error, NetcopyError), contextlib.ExitStack() as unless_fit:
            conn = unless_fit.enter_context(connect(settings, start=False))
            if not (position and why_unfit(conn, position, settings.search.max_replica_lag)):
                unless_fit.pop_all()
                return conn
    return None


def describe(primary: Connection, settings: Settings) -> Iterator[str]:
    """A note on each replica that searches pass over now."""
    for number, replica in enumerate(settings_of_replicas(settings), 1):
        try:
            with connect(replica, start=False) as conn:
                cause = why_unfit(conn, read_position(primary), settings.search.max_replica_lag)
        except (psycopg.Error, NetcopyError) as error:
            cause = external_server.without_password(str(error), replica.database.url)
        if cause:
            yield f"searches pass over replica {number}: {' '.join(cause.split())}"


class _Replica:
    def __init__(self, number: int, pool: Pool) -> None:
        self.number, self.pool = number, pool
        self.borrowers = 0
        self.retry_at = 0.0


class SearchPool:
    """Lends a connection to the least busy replica that is fit, or else to the primary."""

    def __init__(self, settings: Settings, primary: Pool, make_pool: Callable[[Settings], Pool]):
        self._primary, self._max_lag = primary, settings.search.max_replica_lag
        pools = map(make_pool, settings_of_replicas(settings))
        self._replicas = [_Replica(number, pool) for number, pool in enumerate(pools, 1)]
        self._lock = threading.Lock()
        self._primary_retry_at = 0.0
        self._last_position: Position | None = None

    @contextlib.contextmanager
    def borrow(self) -> Iterator[Connection]:
        position = self._position() if self._replicas else None
        for replica in self._by_load():
            with contextlib.ExitStack() as stack:
                stack.enter_context(self._counted(replica))
                try:
                    conn = stack.enter_context(replica.pool.borrow(within=_ANSWER_SECONDS))
                    if position and why_unfit(conn, position, self._max_lag):
                        continue
                except psycopg.Error:
                    log.warning("Replica %d does not answer, and is passed over", replica.number)
                    replica.retry_at = time.monotonic() + _BACK_OFF
                    continue
                yield conn
                return
        with self._primary.borrow() as conn:
            yield conn

    def close(self) -> None:
        for replica in self._replicas:
            replica.pool.close()

    def _position(self) -> Position | None:
        """While the primary is away, the last one seen: a replica may lack a restriction still."""
        if time.monotonic() < self._primary_retry_at:
            return self._last_position
        asked_at = time.monotonic()
        try:
            with self._primary.borrow() as conn:
                position = read_position(conn)
        except psycopg.OperationalError:
            if time.monotonic() - asked_at > _ANSWER_SECONDS:
                self._primary_retry_at = time.monotonic() + _BACK_OFF
            return self._last_position
        self._last_position = position._replace(started_at=None)
        return position

    def _by_load(self) -> list[_Replica]:
        due = [each for each in self._replicas if each.retry_at <= time.monotonic()]
        return sorted(random.sample(due, len(due)), key=lambda each: each.borrowers)

    @contextlib.contextmanager
    def _counted(self, replica: _Replica) -> Iterator[None]:
        with self._lock:
            replica.borrowers += 1
        try:
            yield
        finally:
            with self._lock:
                replica.borrowers -= 1
