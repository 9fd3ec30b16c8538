"""What the search page shows: results with their sections and suggestions, and the coverage."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_all, fetch_one
from netcopy.errors import InputError
from netcopy.parse import urls
from netcopy.search import Result, did_you_mean, sanitize, search

_queries = Queries.beside(__file__)

_MAX_SECTION_LENGTH = 70
_MAX_SITES = 12
_MAX_FILTER_LENGTH = 1000  # search() reads 2,000 characters
_QUOTES = re.compile('["“”„«»]')


class Hit(NamedTuple):
    result: Result
    section: str | None  # the words that its anchor leads to
    has_copy: bool  # False under noarchive


class Results(NamedTuple):
    hits: list[Hit]
    has_more: bool
    corrected: str | None
    did_you_mean: str | None
    weak: bool


class _Details(NamedTuple):
    has_copy: bool
    section: str | None


def site_filter(sites: Sequence[str]) -> str:
    """It goes before a query, so that an unclosed quotation mark in that cannot absorb it."""
    written = "".join(f'+site:"{_QUOTES.sub("", sanitize(site))}" ' for site in sites if site)
    if len(written) > _MAX_FILTER_LENGTH:
        raise InputError("Too many sites are chosen. A domain covers all its subdomains.")
    return written


def fetch_page(
    conn: Connection,
    query: str,
    *,
    sites: Sequence[str],
    limit: int,
    skip: int,
    region: str | None,
    exact: bool = False,
    query_vector: Sequence[float] | None = None,
) -> Results:
    on_site = site_filter(sites)
    found = search(conn, on_site + query, limit + 1, region, skip, exact, query_vector)
    shown = found[:limit]
    arguments = ([urls.key(each.url) for each in shown], [each.anchor for each in shown])
    details = fetch_all(conn, _Details, _queries.details, arguments)
    hits = [
        Hit(result, _truncate(row.section or result.anchor), row.has_copy)
        for result, row in zip(shown, details, strict=True)
    ]
    corrected = shown[0].corrected if shown else None
    suggestion = None if skip or corrected else did_you_mean(conn, on_site + query)
    # A correction may have changed a site's name too, so the filters are counted off.
    filters = on_site.count('" ')
    corrected, suggestion = (
        each and each.split('" ', filters)[-1] for each in (corrected, suggestion)
    )
    weak = bool(shown) and shown[0].weak
    return Results(hits, len(found) > limit, corrected, suggestion, weak)


def _truncate(text: str | None) -> str | None:
    if text and len(text) > _MAX_SECTION_LENGTH:
        return text[:_MAX_SECTION_LENGTH].rsplit(" ", 1)[0] + " …"
    return text


class Coverage(NamedTuple):
    """How much there is to search, and whether a crawl is adding to it."""

    pages: int
    site_count: int
    has_seeds: bool
    has_work: bool  # new pages wait to be fetched or indexed
    is_working: bool  # and a bot is running to do it
    sites: list[str]  # the largest


def get_coverage(conn: Connection) -> Coverage:
    return fetch_one(conn, Coverage, _queries.coverage, (_MAX_SITES,))


class SearchableSite(NamedTuple):
    name: str
    pages: int


def find_sites(conn: Connection, part: str, *, limit: int, skip: int) -> list[SearchableSite]:
    return fetch_all(conn, SearchableSite, _queries.sites, (sanitize(part), limit, skip))
