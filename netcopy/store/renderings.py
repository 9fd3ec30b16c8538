"""What a browser made of a version. It is kept in the database, and goes when its version does."""

from collections.abc import Sequence

import zstandard

from netcopy.db import Connection
from netcopy.store.errors import DamagedError
from netcopy.store.store import Store
from netcopy.store.versions import Version, read_version

_FIND = """
    SELECT url, headers, html FROM rendering JOIN version ON id = version_id WHERE version_id = %s
"""
_AMONG = "SELECT version_id FROM rendering WHERE version_id = ANY (%s::bigint[])"
_LEVEL = 12


def compress(html: bytes) -> bytes:
    return zstandard.ZstdCompressor(_LEVEL, write_checksum=True).compress(html)


def as_rendered(served: Version, html: bytes) -> Version:
    headers = [each for each in served.headers if each[0].lower() != "content-type"]
    return Version(served.url, html, [*headers, ("Content-Type", "text/html; charset=utf-8")])


def rendered_among(conn: Connection, version_ids: Sequence[int]) -> set[int]:
    return {row.version_id for row in conn.execute(_AMONG, (version_ids,))}


def read_rendering(conn: Connection, version_id: int) -> Version | None:
    """None if the version was not rendered. Raises DamagedError."""
    if (row := conn.execute(_FIND, (version_id,), binary=True).fetchone()) is None:
        return None
    try:
        html = zstandard.ZstdDecompressor().decompress(row.html)
    except (zstandard.ZstdError, MemoryError):
        raise DamagedError("its rendered page has changed since it was saved") from None
    return as_rendered(Version(row.url, b"", [(name, value) for name, value in row.headers]), html)


def read_shown(conn: Connection, store: Store, version_id: int) -> Version:
    """A version as a reader saw it: rendered if it was, and else as served."""
    return read_rendering(conn, version_id) or read_version(conn, store, version_id)
