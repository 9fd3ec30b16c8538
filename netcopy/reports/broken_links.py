"""Links that are broken, or could not be checked."""

from typing import Literal, NamedTuple

from netcopy.db import Connection, Queries, fetch_all
from netcopy.search import sanitize

_queries = Queries.beside(__file__)

Verdict = Literal["broken", "unchecked"]


class BrokenLink(NamedTuple):
    source: str
    target: str
    text: str
    http_status: int | None
    reason: str


def find(
    conn: Connection,
    site: str | None = None,
    verdict: Verdict = "broken",
    *,
    external: bool = True,
    fragments: bool = True,
    images: bool = True,
    limit: int | None = None,
    skip: int = 0,
) -> list[BrokenLink]:
    """What the crawl has found, and the last checks of the kinds named, by page."""
    kinds = {"external": external, "fragments": fragments, "images": images}
    arguments = {"site": site and sanitize(site), "verdict": verdict, "limit": limit, "skip": skip}
    return fetch_all(conn, BrokenLink, _queries.find, arguments | kinds)
