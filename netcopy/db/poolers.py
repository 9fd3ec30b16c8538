"""Refuses a connection pooler that lends one server session to several clients.

Behind one, advisory locks outlive the bots that took them, so dead bots look alive, and LISTEN and
SET reach the wrong client.
"""

import psycopg

from netcopy.db import external_server
from netcopy.db.rows import Connection
from netcopy.errors import NetcopyError

_ROUNDS = 3
_verified_urls: set[str] = set()


def refuse_shared_sessions(conn: Connection, url: str) -> None:
    """Call it before any statement that would leave state in the session."""
    if url in _verified_urls:
        return
    # A pooler greets its clients with a process id of its own making.
    if _server_pid(conn) != conn.info.backend_pid and _shares_sessions(conn, url):
        raise NetcopyError(
            "NETCOPY_DATABASE_URL (the setting database.url) names a connection pooler in "
            "transaction or statement mode, and netcopy's locks need sessions of their own; "
            "set PgBouncer's pool_mode to session, or connect to PostgreSQL directly"
        )
    _verified_urls.add(url)


def _shares_sessions(conn: Connection, url: str) -> bool:
    """Two clients then meet in the last session that was used, or else each moves among several."""
    with psycopg.connect(autocommit=True, **external_server.options(url)) as other:
        ours = {_server_pid(conn) for _ in range(_ROUNDS)}
        theirs = {_server_pid(other) for _ in range(_ROUNDS)}
    return len(ours) > 1 or len(theirs) > 1 or ours == theirs


def _server_pid(conn: psycopg.Connection[tuple[int, ...]] | Connection) -> int:
    [(pid,)] = conn.execute("SELECT pg_backend_pid()", prepare=False)
    return int(pid)
