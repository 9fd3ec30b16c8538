"""Reading a version that the database names, wherever its bytes lie."""

from typing import NamedTuple

from netcopy.db import Connection
from netcopy.store.store import Store

_FIND = "SELECT url, headers, path, digest FROM version WHERE id = %s"


class Version(NamedTuple):
    url: str
    body: bytes
    headers: list[tuple[str, str]]


def read_version(conn: Connection, store: Store, version_id: int) -> Version:
    """Raises DamagedError when the bytes are missing, or are not those that were saved."""
    row = conn.execute(_FIND, (version_id,)).fetchall()[0]
    headers = [(name, value) for name, value in row.headers]
    return Version(row.url, store.read(row.path, row.digest), headers)
