"""What the crawler and the frontier's SQL functions say to each other, as JSON."""

import builtins
from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple
from uuid import UUID

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from netcopy.parse.directives import directives
from netcopy.parse.page import Directives

Role = Literal["page", "listing", "probe", "asset"]
State = Literal["queued", "fetched", "redirect", "excluded", "gone", "failed"]


class Cause(StrEnum):
    REMOVED = "removed"
    SCOPE = "scope"
    FILTER = "filter"
    DEPTH = "depth"
    LIMIT = "limit"
    ROBOTS = "robots"
    ADDRESS = "address"
    MEDIA_TYPE = "media type"
    SIZE = "size"
    REPEATING_PATH = "repeating path"
    ENDLESS_SPACE = "endless space"
    SOFT_404 = "soft 404"
    REDIRECT_LOOP = "redirect loop"
    STATUS = "status"
    UNREACHABLE = "unreachable"
    FAULT = "fault"
    FOCUS = "focus"
    RENDERING = "rendering"


class Refusal(NamedTuple):
    cause: Cause
    reason: str


class Cookie(Struct, frozen=True):
    name: str
    value: str
    domain: str  # with a leading dot, subdomains get it too


class Trail(Struct, frozen=True):
    """The redirects so far. Cookies last for one trail, so no page depends on the crawl's order."""

    url: str  # to be asked for as the last redirect wrote it, session parameters and all
    asked: tuple[str, ...] = ()  # each earlier request: its URL and cookies
    cookies: tuple[Cookie, ...] = ()


class Task(Struct):
    """A page that is due, and what is known of it."""

    page_id: int
    url: str
    seed_id: int | None
    role: Role = "page"
    state: State = "queued"
    depth: int = 0
    family: str | None = None
    starts_seed: bool = False  # where it redirects to decides a seed's scope
    spare_url: str | None = None
    trail: Trail | None = None
    attempts: int = 0
    misses: int = 0
    digest: str | None = None  # of its last version, unless that is a deletion
    rendering: str | None = None  # the digest of what a browser made of that
    version_id: int | None = None
    robots_headers: list[tuple[str, str]] | None = None  # of that version
    etag: str | None = None
    last_modified: str | None = None
    fetched_ago: float | None = None
    visits: float = 0
    changes: float = 0
    watched: float = 0
    listed_period: float | None = None

    @property
    def has_good_copy(self) -> bool:
        return self.state == "fetched"

    @property
    def header_directives(self) -> Directives:
        return directives(self.robots_headers or ())


class Turn(Struct):
    """The sole right to a host for a while, and the pages to spend it on."""

    id: int
    origin: str
    network: str
    tasks: list[Task]
    addresses: list[str]
    resolved_ago: float | None
    requested_ago: float | None
    ready_in: float | None
    strain: float
    failures: int
    robots: bytes | None  # None when it must be fetched
    bytes_left: int | None = None


class Loan(Struct):
    """The answer to an errand that asks for a turn. It is empty while the host is in use."""

    turn: Turn | None = None
    wait: float | None = None  # for a pause or a long gap
    trouble: str | None = None


class Claim(Struct):
    started: list[Turn]
    still_running: set[int]
    leased_for: float | None
    next_due_in: float | None
    seeds_revision: int


class TurnEnd(Struct):
    id: int
    addresses: list[str]
    resolved: bool = False
    network: str | None = None  # given when the host has moved
    robots: bytes | None = None  # given when it was fetched
    requested_ago: float | None = None
    ready_in: float = 0
    network_ready_in: float = 0
    gap: float | None = None
    strain: float = 0
    failures: int = 0
    pause: float | None = None
    pause_was_asked: bool = False
    trouble: str | None = None


class Offer(Struct, omit_defaults=True):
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
    promise: float | None = None  # under --focus
    family: str | None = None
    plain_key: UUID | None = None  # of the URL without what may be a session id
    first_family: str | None = None  # holds instead, if no known page has that plain key
    cause: Cause | None = None
    reason: str | None = None
    sitemap_priority: float | None = None
    listed_period: float | None = None
    listed_change: datetime | None = None
    trail: Trail | None = None
    insist: Literal["respell", "refetch", "unless fetched"] | None = None

    def joined(self, later: "Offer") -> "Offer":
        """One offer that says what two sightings of a page said."""
        best, other = (later, self) if later.depth < self.depth else (self, later)
        listed = later if later.is_listed else self
        judged = other if best.cause == Cause.FOCUS and other.cause is None else best
        return replace(
            best,
            cause=judged.cause,
            reason=judged.reason,
            promise=other.promise if (other.promise or 0) > (best.promise or 0) else best.promise,
            spare_url=best.spare_url or other.spare_url,
            links_seen=max(self.links_seen, later.links_seen),
            family=other.family and best.family,
            plain_key=other.plain_key and best.plain_key,
            sitemap_priority=listed.sitemap_priority,
            listed_period=listed.listed_period,
            listed_change=listed.listed_change,
        )

    @property
    def is_listed(self) -> bool:
        return (self.sitemap_priority, self.listed_period, self.listed_change) != (None,) * 3


class Facts(Struct):
    """New values for a page's columns. Those left unset stay as they are."""

    state: State | UnsetType = UNSET
    cause: Cause | UnsetType | None = UNSET
    reason: str | UnsetType | None = UNSET
    http_status: int | UnsetType | None = UNSET
    role: Role | UnsetType = UNSET
    look: int | UnsetType = UNSET
    etag: str | UnsetType | None = UNSET
    last_modified: str | UnsetType | None = UNSET
    visits: float | UnsetType = UNSET
    changes: float | UnsetType = UNSET
    watched: float | UnsetType = UNSET
    change_rate: float | UnsetType = UNSET
    misses: int | UnsetType = UNSET
    redirect_url: str | UnsetType | None = UNSET
    redirect_key: UUID | UnsetType | None = UNSET
    redirect_is_permanent: bool | UnsetType | None = UNSET


class Copy(Struct):
    """A body in the store."""

    url: str
    headers: list[tuple[str, str]]
    media_type: str
    noarchive: bool
    digest: str
    bytes: int
    path: str
    supersedes: int | None = None  # the last version, which may have had the same bytes
    rendering: str | None = None
    rendered: builtins.bytes | None = None


class Topic(Struct):
    """What a classifier made of a page."""

    page_id: int
    category: str
    relevance: float
    links: list[UUID]


class Visit(Struct, omit_defaults=True):
    page_id: int
    facts: Facts
    next_in: float | None  # 0 for another try soon, None for never
    turn_id: int = 0
    confirmed: bool = False  # the stored copy now equals the live page
    copy: Copy | None = None
    fair_copies: int | None = None  # pages that may share its look before the next is barren
    attempts: int = 0
    trail: Trail | None = None
    onward: Offer | None = None
    moves_seed: bool = False
    topic: Topic | None = None
