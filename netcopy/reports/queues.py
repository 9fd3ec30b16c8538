"""How far the crawl and the index have got."""

from msgspec import Struct

from netcopy.db import Connection, Queries

_queries = Queries.beside(__file__)


class Progress(Struct):
    fetched: int
    indexed: int
    to_crawl: int
    to_index: int
    seconds_of_gaps: float  # what politeness alone adds up to on the slowest host


def progress(conn: Connection) -> Progress:
    return Progress(**conn.execute(_queries.progress).fetchall()[0]._asdict())
