"""Boosts of paths. A seed's boost is one of its options."""

from typing import NamedTuple

from netcopy.crawler.seed import boost_factor
from netcopy.db import Connection, Queries, fetch_all
from netcopy.errors import InputError
from netcopy.parse import urls

_queries = Queries.beside(__file__)

_MAX_URL_LENGTH = 2000  # what an index entry can hold


class Boost(NamedTuple):
    url: str
    factor: float


def set_factor(conn: Connection, url: str, given: float | None) -> Boost | None:
    """None removes it. A factor of 1 stays, since it exempts a path from a wider boost."""
    if len(url) > _MAX_URL_LENGTH:
        raise InputError(f"a boosted URL can have {_MAX_URL_LENGTH:,} characters at most")
    place = (urls.site(url), urls.target(url))
    if given is None:
        return next(iter(fetch_all(conn, Boost, _queries.remove, place)), None)
    conn.execute(_queries.save, (*place, url, factor := boost_factor(given)))
    return Boost(url, factor)


def find(conn: Connection) -> list[Boost]:
    return fetch_all(conn, Boost, _queries.find)
