"""What the search page shows: results with their sections and suggestions, and the coverage."""

import shlex
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_all, fetch_one
from netcopy.parse import urls
from netcopy.parse.page import place_in_words
from netcopy.reports.search_filters import Filters
from netcopy.search import Result, did_you_mean, sanitize, search

_queries = Queries.beside(__file__)

_MAX_SECTION_LENGTH = 70
_MAX_SITES = 12


class Hit(NamedTuple):
    result: Result
    section: str | None  # the words that its anchor leads to
    has_copy: bool  # False under noarchive
    dated_at: datetime  # when it was published, or else last changed
    selectors: str  # as options of `netcopy add`; empty if the whole page counts
    is_restricted: bool


class Results(NamedTuple):
    hits: list[Hit]
    has_more: bool
    corrected: str | None
    did_you_mean: str | None
    weak: bool

    @property
    def is_restricted(self) -> bool:
        return any(hit.is_restricted for hit in self.hits)


class _Details(NamedTuple):
    has_copy: bool
    section: str | None
    dated_at: datetime | None
    selectors: dict[str, list[str]] | None
    is_restricted: bool


def fetch_page(
    conn: Connection,
    query: str,
    *,
    filters: Filters,
    limit: int,
    skip: int,
    region: str | None,
    exact: bool = False,
    query_vector: Sequence[float] | None = None,
) -> Results:
    found = search(conn, filters.apply_to(query), limit + 1, region, skip, exact, query_vector)
    shown = found[:limit]
    corrected = shown[0].corrected if shown else None
    suggestion = None if skip or corrected else did_you_mean(conn, filters.apply_to(query))
    corrected, suggestion = (each and filters.strip_from(each) for each in (corrected, suggestion))
    weak = bool(shown) and shown[0].weak
    return Results(hits_of(conn, shown), len(found) > limit, corrected, suggestion, weak)


def hits_of(conn: Connection, shown: Sequence[Result]) -> list[Hit]:
    arguments = ([urls.key(each.url) for each in shown], [each.anchor for each in shown])
    details = fetch_all(conn, _Details, _queries.details, arguments)
    return [
        Hit(
            result,
            _section(result, row.section),
            row.has_copy,
            row.dated_at or result.changed_at,
            _as_options(row.selectors or {}),
            row.is_restricted,
        )
        for result, row in zip(shown, details, strict=True)
    ]


def _as_options(selectors: dict[str, list[str]]) -> str:
    given = ((name, each) for name in ("keep", "drop") for each in selectors.get(name, ()))
    return " ".join(f"--{name} {shlex.quote(selector)}" for name, selector in given)


def _section(result: Result, first_line: str | None) -> str | None:
    place = result.anchor and result.filetype != "html" and place_in_words(result.anchor)
    text = place or first_line or result.anchor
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
    collections: list[str]


def get_coverage(conn: Connection) -> Coverage:
    return fetch_one(conn, Coverage, _queries.coverage, (_MAX_SITES,))


class SearchableSite(NamedTuple):
    name: str
    pages: int


def find_sites(conn: Connection, part: str, *, limit: int, skip: int) -> list[SearchableSite]:
    return fetch_all(conn, SearchableSite, _queries.sites, (sanitize(part), limit, skip))
