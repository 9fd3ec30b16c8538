"""Keeps recorded files from being deleted for a while. The bots go on working."""

import contextlib
from collections.abc import Iterator

from netcopy.db import Connection


@contextlib.contextmanager
def no_deletions(conn: Connection) -> Iterator[None]:
    conn.execute("SELECT pg_advisory_lock_shared(deletion_lock())")
    try:
        yield
    finally:
        if not conn.broken:
            conn.execute("SELECT pg_advisory_unlock_shared(deletion_lock())")
