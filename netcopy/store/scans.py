"""What OCR made of a version's scanned pages. It is derived, and kept in the database."""

from typing import NamedTuple

from netcopy.db import Connection, Queries

_queries = Queries.beside(__file__)


class Scans(NamedTuple):
    """By page number. A page that still waits for OCR is in neither."""

    texts: dict[int, str]
    errors: dict[int, str]


def read_scans(conn: Connection, version_id: int) -> Scans:
    scans = Scans({}, {})
    for number, text, error in conn.execute(_queries.recognized, (version_id,)):
        (scans.errors if error else scans.texts)[number] = error or text
    return scans
