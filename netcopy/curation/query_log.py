"""What people search for, counted by the day. Nothing about the searcher is kept."""

from typing import Literal, NamedTuple, get_args

from netcopy.db import Connection, Queries, fetch_all
from netcopy.search import sanitize

_queries = Queries.beside(__file__)

Kind = Literal["top", "unanswered", "unclicked"]
KINDS: tuple[Kind, ...] = get_args(Kind)
KEPT_DAYS = 90
_MAX_LENGTH = 200


class Search(NamedTuple):
    query: str
    has_results: bool
    weak: bool
    reports_clicks: bool = False
    clicked: bool = False
    collection: str = ""  # the tab


class QueryCount(NamedTuple):
    query: str
    searches: int
    empty: int
    weak: int
    clicks: int


def record(conn: Connection, search: Search) -> None:
    if query := _normalized(search.query):
        cleaned = search._replace(query=query, collection=_normalized(search.collection))
        conn.execute(_queries.record, cleaned._asdict() | {"days": KEPT_DAYS})


def record_click(conn: Connection, query: str) -> None:
    conn.execute(_queries.record_click, (_normalized(query),))


def find(conn: Connection, kind: Kind, days: int, limit: int) -> list[QueryCount]:
    return fetch_all(conn, QueryCount, _queries.find, {"kind": kind, "days": days, "limit": limit})


def clear(conn: Connection) -> None:
    conn.execute(_queries.clear)


def _normalized(query: str) -> str:
    return " ".join(sanitize(query).lower().split())[:_MAX_LENGTH]
