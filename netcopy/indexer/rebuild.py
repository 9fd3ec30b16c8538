"""Queues every stored page again, on request or when the index is outdated.

Each page's old document stays until its new one replaces it, so search answers throughout.
"""

import logging

from netcopy.db import Connection, Queries, as_json, fetch_value
from netcopy.indexer import opensearch_feed
from netcopy.settings import Settings

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)

# Raise this with every change to what is derived from a page. Indexers then rebuild by themselves.
FORMAT = 5


def start(conn: Connection, settings: Settings) -> None:
    with conn.transaction():
        conn.execute(_queries.lock_all)
        conn.execute(_queries.queue_all)
        conn.execute(_queries.set_build_config, (_build_config(conn, settings),))


def start_with_opensearch(conn: Connection, settings: Settings) -> None:
    """OpenSearch gets a new index too or, if the settings name none, is no longer used."""
    with conn.transaction():
        start(conn, settings)
        opensearch_feed.prepare_rebuild(conn, settings.search)


def follow_opensearch_settings(conn: Connection, settings: Settings) -> bool:
    """Takes the next step, and returns whether none is left.

    Postings are dropped only once OpenSearch has every page, so search misses none meanwhile.
    """
    state = opensearch_feed.read_state(conn)
    if state.alias and state.drops_postings != settings.search.keep_postings:
        return True
    if state.live_index or not state.alias:
        with conn.transaction():
            conn.execute(_queries.lock_all)
            if not opensearch_feed.read_state(conn).alias:
                start_with_opensearch(conn, settings)
            elif state.live_index and opensearch_feed.follow_keep_postings(conn, settings.search):
                start(conn, settings)
    return False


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
