"""What a searcher has chosen beside the query, and how many results each other choice has."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_all
from netcopy.errors import InputError
from netcopy.search import sanitize
from netcopy.search.remote import retrieving

_queries = Queries.beside(__file__)

MAX_COUNTED = 500
_MAX_LENGTH = 1000  # search() reads 2,000 characters
_MAX_CHOICES = 12
_MAX_YEARS = 6
_RECENT = {"Past week": 7, "Past month": 31, "Past year": 366}
QUOTES = re.compile('["“”„«»]')
_ALSO_FILTER = re.compile(r'(?i)(?<![^\s"“”„«»])\+(site|filetype|in):')


class Filters(NamedTuple):
    """The fields are named as the parameters of /search."""

    site: tuple[str, ...] = ()
    filetype: tuple[str, ...] = ()
    since: str = ""
    before: str = ""
    sort: str = ""
    collection: str = ""

    @property
    def as_query(self) -> str:
        """It goes before a query, so that an unclosed quotation mark in that cannot absorb it."""
        clauses = [
            *(("+site", each) for each in self.site),
            *(("+filetype", t) for t in self.filetype),
        ]
        clauses += [("+in", self.collection)]
        clauses += [("since", self.since), ("before", self.before), ("sort", self.sort)]
        written = "".join(
            f'{name}:"{QUOTES.sub("", sanitize(value))}" ' for name, value in clauses if value
        )
        if len(written) > _MAX_LENGTH:
            raise InputError("Too many sites are chosen. A domain covers all its subdomains.")
        return written

    def apply_to(self, query: str) -> str:
        """Several `+site:` mean any of them, so a typed one must not join those that are chosen."""

        def narrowing(typed: re.Match[str]) -> str:
            chosen = {"site": self.site, "filetype": self.filetype, "in": self.collection}
            return typed[0].removeprefix("+") if chosen[typed[1].lower()] else typed[0]

        return self.as_query + _ALSO_FILTER.sub(narrowing, sanitize(query))

    def strip_from(self, query: str) -> str:
        """A correction may have changed a site's name too, so the filters are counted off."""
        return query.split('" ', self.as_query.count('" '))[-1]


class Choice(NamedTuple):
    label: str
    filters: Filters  # with it chosen
    results: int


class Facet(NamedTuple):
    name: str
    cleared: Filters  # with none of it chosen
    choices: list[Choice]
    is_capped: bool  # there are more results than were counted


class _Match(NamedTuple):
    cluster_id: int
    site: str
    filetype: str | None
    dated_at: datetime


def count_facets(
    conn: Connection, query: str, chosen: Filters, query_vector: Sequence[float] | None
) -> list[Facet]:
    """Each facet is counted under the other facets' choices, but not its own."""
    vector = None if query_vector is None else list(map(float, query_vector))

    @cache
    def matches(filters: Filters) -> list[_Match]:
        arguments = (filters.apply_to(query), vector, MAX_COUNTED)
        return retrieving(conn, lambda: fetch_all(conn, _Match, _queries.matches, arguments))

    def facet(
        name: str, cleared: Filters, choose: Callable[[Filters, list[_Match]], list[Choice]]
    ) -> Facet:
        found = matches(cleared)
        is_capped = len({each.cluster_id for each in found}) >= MAX_COUNTED
        return Facet(name, cleared, choose(cleared, found), is_capped)

    return [
        facet("Site", chosen._replace(site=()), _sites),
        facet("Type", chosen._replace(filetype=()), _filetypes),
        facet("Date", chosen._replace(since="", before=""), _dates),
    ]


def _sites(base: Filters, found: list[_Match]) -> list[Choice]:
    counts = _most_common(found, lambda each: each.site)
    return [Choice(site, base._replace(site=(site,)), results) for site, results in counts]


def _filetypes(base: Filters, found: list[_Match]) -> list[Choice]:
    counts = _most_common(found, lambda each: each.filetype)
    return [
        Choice(name.upper(), base._replace(filetype=(name,)), results) for name, results in counts
    ]


def _dates(base: Filters, found: list[_Match]) -> list[Choice]:
    choices: list[Choice] = []
    for label, days in _RECENT.items():
        since = (datetime.now(UTC) - timedelta(days=days)).date()
        results = len({each.cluster_id for each in found if each.dated_at.date() >= since})
        if results > (choices[-1].results if choices else 0):
            choices.append(Choice(label, base._replace(since=str(since)), results))
    years = Counter(year for year, _ in {(each.dated_at.year, each.cluster_id) for each in found})
    newest = sorted(years, reverse=True)[:_MAX_YEARS]
    for year in newest:
        choices.append(
            Choice(str(year), base._replace(since=str(year), before=str(year + 1)), years[year])
        )
    if newest and (older := {e.cluster_id for e in found if e.dated_at.year < newest[-1]}):
        choices.append(Choice("Earlier", base._replace(before=str(newest[-1])), len(older)))
    return choices


def _most_common(
    found: list[_Match], value_of: Callable[[_Match], str | None]
) -> list[tuple[str, int]]:
    """Copies count once for each value, as one is shown when a filter rules out the original."""
    counts = Counter(
        value for value, _ in {(value_of(each), each.cluster_id) for each in found} if value
    )
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_MAX_CHOICES]
