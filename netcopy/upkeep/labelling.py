"""Labels the loose files that have no label, without which `recover` cannot place them."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from psycopg.rows import class_row

from netcopy.db import Connection, Queries
from netcopy.store import DamagedError, Store, labels
from netcopy.store.locks import pause_deletions

_queries = Queries.beside(__file__)


class _LooseVersion(NamedTuple):
    path: str
    url: str
    fetched_at: datetime
    headers: list[list[str]]
    digest: bytes


def count_unlabelled(conn: Connection, store: Store) -> int:
    return sum(1 for _ in _unlabelled(conn, store))


def add_labels(conn: Connection, store: Store) -> tuple[int, int]:
    """How many files were labelled, and for how many the store cannot keep a label."""
    kept = [
        store.write_label(v.path, labels.encode(v.url, v.fetched_at, v.headers, v.digest))
        for v in _unlabelled(conn, store)
    ]
    return kept.count(True), kept.count(False)


def _unlabelled(conn: Connection, store: Store) -> Iterator[_LooseVersion]:
    """Damaged files are left out: `check` reports those as such."""
    with (
        pause_deletions(conn),
        conn.cursor("loose", row_factory=class_row(_LooseVersion), withhold=True) as versions,
    ):
        for version in versions.execute(_queries.loose_versions):
            with suppress(DamagedError):
                path, digest = version.path, version.digest
                if store.stamp(path) and not labels.decode(store.read_label(path), digest):
                    store.read(path, digest)
                    yield version
