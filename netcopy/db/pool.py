"""Connections that many threads share, and that outlive a restart of the database."""

import contextlib
import select
from collections.abc import Callable, Iterator
from typing import Any

import psycopg
from psycopg_pool import ConnectionPool

from netcopy.db.connection import connect
from netcopy.db.rows import Connection
from netcopy.errors import NetcopyError
from netcopy.settings import Settings

_MAX_WAIT = 30.0

# None of this needs a role of our own. A superuser also steps down to a built-in one.
_READ_ONLY = """
    SELECT set_config('default_transaction_read_only', 'on', false) AS read_only,
           set_config('statement_timeout', %s, false) AS timeout,
           CASE WHEN current_setting('is_superuser') = 'on'
                THEN set_config('role', 'pg_read_all_data', false) END AS role
"""


class Pool:
    """With `read_seconds`, its connections can only read, and for so long a statement.

    `on_borrow` must run a statement, which also shows whether the connection still works.
    """

    def __init__(
        self,
        settings: Settings,
        size: int,
        *,
        read_seconds: float | None = None,
        on_borrow: Callable[[Connection], None] = ConnectionPool.check_connection,
    ) -> None:
        self._on_borrow = on_borrow
        self._settings = settings
        self._read_seconds = read_seconds
        self._was_lost = False
        open_one = self._open

        class Prepared(psycopg.Connection[Any]):
            @classmethod
            def connect(cls, *_: Any, **__: Any) -> Any:
                return open_one()

        # It gives up soon, since a pool that backs off would be slow to see the database return.
        self._pool: ConnectionPool[Any] = ConnectionPool(
            connection_class=Prepared,
            min_size=0,
            max_size=size,
            timeout=_MAX_WAIT,
            reconnect_timeout=2,
            open=True,
        )

    @contextlib.contextmanager
    def borrow(self, within: float | None = None) -> Iterator[Connection]:
        """Raises OperationalError while the database is away, or says nothing `within` seconds."""
        try:
            conn = self._take(within)
        except psycopg.errors.ConnectionException:
            conn = self._take(within)
        try:
            yield conn
        finally:
            self._pool.putconn(conn)

    def close(self) -> None:
        self._pool.close()

    def _take(self, within: float | None) -> Connection:
        if self._was_lost or not self._pool.get_stats()["pool_size"]:
            self._open().close()
            self._pool.check()
            self._was_lost = False
        conn: Connection = self._pool.getconn()
        try:
            if within:
                _ping(conn, within)
            self._on_borrow(conn)
        except psycopg.Error as error:
            self._was_lost = True
            self._pool.putconn(conn)
            raise psycopg.errors.ConnectionException(str(error)) from None
        return conn

    def _open(self) -> Connection:
        try:
            conn = connect(self._settings, start=False, name="netcopy web")
        except (psycopg.OperationalError, NetcopyError) as error:
            self._was_lost = True
            raise psycopg.OperationalError(str(error)) from None
        conn.prepare_threshold = None  # a plan for tiny tables would outlast them
        if self._read_seconds:
            conn.execute(_READ_ONLY, (str(round(self._read_seconds * 1000)),))
        return conn


def _ping(conn: Connection, seconds: float) -> None:
    """A frozen server's machine still acknowledges, so no TCP time-out would end the wait."""
    conn.pgconn.send_query(b"")
    waiting = select.poll()
    waiting.register(conn.fileno(), select.POLLIN)
    if not waiting.poll(1000 * seconds):
        conn.close()
        raise psycopg.OperationalError("the server does not answer")
    while conn.pgconn.get_result():
        pass
