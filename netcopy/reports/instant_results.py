"""Results as a query is typed: a few pages, each with its sections that match."""

import re
from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_all
from netcopy.parse import urls
from netcopy.reports import search_results
from netcopy.reports.search_filters import QUOTES, Filters
from netcopy.search import Result, search
from netcopy.search.remote import retrieving

_queries = Queries.beside(__file__)

PAGES = 5
_PAGES_WITH_HEADINGS = 3
_HEADINGS = 2  # of each
# Not one that is left out, a filter's value, or the operator OR.
_ENDS_IN_WORD = re.compile(r'(?<![^\s"])(?!OR\Z|-)(?i:intitle:)?[^\s":*]*\w\Z')


class Section(NamedTuple):
    anchor: str | None
    heading: str | None
    snippet: str


class InstantHit(NamedTuple):
    result: Result
    sections: list[Section]  # the first has the result's snippet
    is_restricted: bool


class _Heading(NamedTuple):
    nth: int
    anchor: str
    heading: str


def with_prefix(typed: str) -> str:
    """The last word may be unfinished, unless a space follows it."""
    is_in_phrase = len(QUOTES.findall(typed)) % 2
    return f"{typed}*" if _ENDS_IN_WORD.search(typed) and not is_in_phrase else typed


def find(conn: Connection, typed: str, filters: Filters, region: str | None) -> list[InstantHit]:
    query = filters.apply_to(with_prefix(typed))
    hits = search_results.hits_of(conn, search(conn, query, PAGES, region))
    found = [
        InstantHit(result, [Section(result.anchor, section, result.snippet)], is_restricted)
        for result, section, *_, is_restricted in hits
    ]
    if found:
        keys = [urls.key(each.result.url) for each in found[:_PAGES_WITH_HEADINGS]]
        arguments = (found[0].result.corrected or query, keys, _HEADINGS)
        headings = retrieving(conn, lambda: fetch_all(conn, _Heading, _queries.headings, arguments))
        for nth, anchor, heading in headings:
            sections = found[nth - 1].sections
            if all(anchor != each.anchor for each in sections):
                sections.append(Section(anchor, heading, ""))
    return found
