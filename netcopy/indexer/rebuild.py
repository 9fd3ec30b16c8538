"""Queues every stored page again, on request or when the index is outdated.

Each page's old document stays until its new one replaces it, so search answers throughout.
"""

import logging

from netcopy.db import Connection, Queries, as_json, fetch_value
from netcopy.settings import Settings

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)

# Raise this with every change to what is derived from a page. Indexers then rebuild by themselves.
FORMAT = 3


def start(conn: Connection, settings: Settings) -> None:
    with conn.transaction():
        conn.execute(_queries.lock_all)
        conn.execute(_queries.queue_all)
        conn.execute(_queries.set_build_config, (_build_config(conn, settings),))


def start_if_outdated(conn: Connection, settings: Settings) -> None:
    wanted = _build_config(conn, settings)
    if fetch_value(conn, str | None, _queries.build_config) == wanted:
        return
    with conn.transaction():
        conn.execute(_queries.lock_all)
        stored = fetch_value(conn, str | None, _queries.build_config)
        if stored is None:
            conn.execute(_queries.set_build_config, (wanted,))
        elif stored != wanted:
            log.warning("Rebuilding the index: it was made by another version or other settings")
            start(conn, settings)


def _build_config(conn: Connection, settings: Settings) -> str:
    """All that an index depends on. PostgreSQL's stemmers may change with its major version."""
    major_version = conn.info.server_version // 10000
    return as_json((FORMAT, major_version, settings.ranking, settings.indexer.duplicate_likeness))
