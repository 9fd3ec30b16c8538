"""Pins: pages that come first for a query."""

from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_all, fetch_value
from netcopy.errors import InputError, NetcopyError
from netcopy.parse import urls
from netcopy.search import sanitize

_queries = Queries.beside(__file__)

MAX_QUERY_LENGTH = 200
MAX_PINS = 10  # of one query


class Pin(NamedTuple):
    query: str
    url: str
    in_search: bool


def key_of(conn: Connection, query: str) -> str:
    if len(query) > MAX_QUERY_LENGTH:
        raise InputError(f"a pinned query can have {MAX_QUERY_LENGTH} characters at most")
    if not (key := fetch_value(conn, str | None, _queries.key, (sanitize(query),))):
        raise InputError("a pin needs a query with a word in it")
    return key


def add(conn: Connection, query: str, url: str) -> Pin:
    """It goes after the query's other pins. The page need not have been crawled yet."""
    key, page_key = key_of(conn, query), urls.key(url)
    with conn.transaction():
        conn.execute(_queries.add, (key, page_key, " ".join(sanitize(query).split()), url))
        if len(pinned := find(conn, key)) > MAX_PINS:
            raise NetcopyError(f"a query can have {MAX_PINS} pins at most")
        if not (added := [pin for pin in pinned if urls.key(pin.url) == page_key]):
            raise NetcopyError("no page that you may see has that URL")
    return added[0]


def remove(conn: Connection, query: str, url: str | None = None) -> int:
    """Without a URL, all the query's pins. Returns how many there were."""
    arguments = {"key": key_of(conn, query), "page": url and urls.key(url)}
    return conn.execute(_queries.remove, arguments).rowcount


def find(conn: Connection, key: str | None = None) -> list[Pin]:
    return fetch_all(conn, Pin, _queries.find, {"key": key})
