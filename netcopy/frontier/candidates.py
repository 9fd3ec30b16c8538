"""Adds discovered URLs to the frontier, which drops those that it has seen."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from msgspec import Struct, field
from msgspec.structs import replace

from netcopy import frontier
from netcopy.db import Connection, Queries, as_json, fetch_column
from netcopy.frontier.tasks import Cause, RedirectChain, Role
from netcopy.parse import urls

_queries = Queries.beside(__file__)

CANDIDATES_PER_CALL = 2000  # each call holds the frontier's lock


class CandidateUrl(Struct, omit_defaults=True):
    """A URL that was found. With a cause it is recorded, but not fetched."""

    key: UUID
    url: str
    origin: str
    host: str
    site: str
    domain: str
    role: Role
    seed_id: int
    depth: int
    spare_url: str | None = None
    links_seen: int = 1
    boost: int = 0
    link_score: float | None = field(default=None, name="promise")  # under --focus
    cluster: str | None = field(default=None, name="family")
    plain_key: UUID | None = None  # of the URL without what may be a session id
    fallback_cluster: str | None = None  # holds instead, if no known page has that plain key
    cause: Cause | None = None
    reason: str | None = None
    sitemap_priority: float | None = None
    listed_period: float | None = None
    listed_change: datetime | None = None
    listed_day_ends: datetime | None = None  # if that is a bare date
    listed_publication: datetime | None = None
    redirect_chain: RedirectChain | None = field(default=None, name="trail")
    force: Literal["respell", "refetch", "unless fetched"] | None = None
    revisit: bool = False  # now, unless its copy is recent

    def merged(self, later: "CandidateUrl") -> "CandidateUrl":
        """One candidate that says what two sightings of a URL said."""
        best, other = (later, self) if later.depth < self.depth else (self, later)
        listed = later if later.is_listed else self
        decisive = other if best.cause == Cause.FOCUS and other.cause is None else best
        return replace(
            best,
            cause=decisive.cause,
            reason=decisive.reason,
            link_score=max(best.link_score, other.link_score, key=lambda score: score or 0),
            spare_url=best.spare_url or other.spare_url,
            revisit=self.revisit or later.revisit,
            links_seen=max(self.links_seen, later.links_seen),
            cluster=other.cluster and best.cluster,
            plain_key=other.plain_key and best.plain_key,
            sitemap_priority=listed.sitemap_priority,
            listed_period=listed.listed_period,
            listed_change=listed.listed_change,
            listed_day_ends=listed.listed_day_ends,
            listed_publication=later.listed_publication or self.listed_publication,
        )

    @property
    def is_listed(self) -> bool:
        return (self.sitemap_priority, self.listed_period, self.listed_change) != (None,) * 3


def enqueue(conn: Connection, candidates: Sequence[CandidateUrl]) -> None:
    # Apart, or a link that is refused for its extension would swallow the same URL's asset.
    _enqueue(conn, [each for each in candidates if each.role != "asset"])
    _enqueue(conn, [each for each in candidates if each.role == "asset"])


def _enqueue(conn: Connection, candidates: Sequence[CandidateUrl]) -> None:
    by_key: dict[UUID, CandidateUrl] = {}
    for each in candidates:
        by_key[each.key] = by_key[each.key].merged(each) if each.key in by_key else each
    distinct = list(by_key.values())
    for start in range(0, len(distinct), CANDIDATES_PER_CALL):
        batch = distinct[start : start + CANDIDATES_PER_CALL]
        taken_over = _to_take_over(conn, batch)
        if not taken_over:
            conn.execute(_queries.enqueue, (as_json(batch),))
            continue
        forced = [replace(c, force="respell") if c.key in taken_over else c for c in batch]
        with frontier.transaction(conn):
            conn.execute(_queries.take_over, (as_json(list(taken_over.values())),))
            conn.execute(_queries.enqueue, (as_json(forced),))


def _to_take_over(conn: Connection, candidates: Sequence[CandidateUrl]) -> dict[UUID, CandidateUrl]:
    """The candidates whose pages are known, but were never crawled in that role."""
    wanted = {each.key: each for each in candidates if each.cause is None}
    arguments = (list(wanted), [each.role for each in wanted.values()])
    return {key: wanted[key] for key in fetch_column(conn, UUID, _queries.to_take_over, arguments)}


def url_columns(url: str) -> dict[str, Any]:
    """The fields of a `CandidateUrl` that follow from its URL."""
    return {
        "key": urls.key(url),
        "url": url,
        "origin": urls.origin(url),
        "host": urls.host(url),
        "site": urls.site(url),
        "domain": urls.domain(url),
    }
