"""A page that is due, as the frontier hands it to a crawler, and the reasons to refuse one.

Some fields travel under the names of their columns, which backups have fixed.
"""

from enum import StrEnum
from typing import Literal, NamedTuple

from msgspec import Struct, field

from netcopy.fetch.cookies import Cookie
from netcopy.parse.page import Directives
from netcopy.parse.robots_meta import directives

QUICK_TRIES = 3  # of a URL that fails for now, before it is left for later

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
    INTERSTITIAL = "interstitial"


# The causes that the crawl scope gives. Only a change of seeds or settings lifts them.
RULED_OUT = {Cause.REMOVED, Cause.SCOPE, Cause.FILTER, Cause.DEPTH, Cause.REPEATING_PATH}


class Refusal(NamedTuple):
    cause: Cause
    reason: str


DISALLOWED = Refusal(Cause.ROBOTS, "the site's robots.txt disallows it")


class RedirectChain(Struct, frozen=True):
    """The redirects so far. Cookies last for one chain, so no page depends on the crawl's order."""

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
    cluster: str | None = field(default=None, name="family")
    starts_seed: bool = False  # where it redirects to decides a seed's scope
    spare_url: str | None = None
    redirect_chain: RedirectChain | None = field(default=None, name="trail")
    attempts: int = 0
    misses: int = 0
    digest: str | None = None  # of its last version, unless that is a deletion
    rendering: str | None = None  # the digest of what a browser made of that
    version_id: int | None = None
    robots_headers: list[tuple[str, str]] | None = None  # of that version
    bytes: int | None = None  # likewise
    media_type: str | None = None  # likewise
    fingerprint: int | None = field(default=None, name="look")
    title: str | None = None  # if it has been indexed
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
