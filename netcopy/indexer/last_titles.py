"""Keeps the titles of pages that leave the index, for their timelines and the lists of changes."""

from collections.abc import Sequence

from netcopy.db import Connection, Queries, fetch_column
from netcopy.parse import reader
from netcopy.parse.page import UnreadableError
from netcopy.store import DamagedError, Store
from netcopy.store.renderings import read_shown

_queries = Queries.beside(__file__)


def keep(conn: Connection, store: Store, page_ids: Sequence[int]) -> None:
    """An imported page may be gone before it was ever indexed. Its last copy is then read."""
    if not page_ids:
        return
    conn.execute(_queries.copy_from_index, (page_ids,))
    for version_id in fetch_column(conn, int, _queries.untitled, (page_ids,)):
        try:
            title = reader.read(*read_shown(conn, store, version_id)).title
        except (UnreadableError, DamagedError):
            title = ""
        conn.execute(_queries.set_title, (title, version_id))
