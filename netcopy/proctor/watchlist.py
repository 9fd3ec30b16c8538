"""The sites that are watched, and how each is asked."""

from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_all, fetch_column
from netcopy.ip.addresses import is_public
from netcopy.parse import urls
from netcopy.settings import Settings

_queries = Queries.beside(__file__)


class Site(NamedTuple):
    id: int
    name: str
    url: str
    may_be_private: bool
    network_id: int
    addresses: list[str]
    host_gap: float
    delay: float

    @property
    def is_named_url(self) -> bool:
        """See named_urls.py."""
        return self.id < 0

    @property
    def is_public(self) -> bool:
        """A name that has never resolved may be anything, so it does not count as public."""
        return any(map(is_public, self.addresses or [urls.host(self.url)]))


def refresh(conn: Connection, settings: Settings) -> None:
    """Follow the seeds and the crawl: watch new sites, and let go of those that were removed."""
    with conn.transaction():
        conn.execute(_queries.lock)
        conn.execute(_queries.refresh, {"interval": settings.proctor.interval})


def load(conn: Connection, settings: Settings, ids: list[int]) -> list[Site]:
    return fetch_all(conn, Site, _queries.sites, {"ids": ids, "delay": settings.crawler.delay})


def peers(conn: Connection, settings: Settings, site: Site, most: int) -> list[Site]:
    """Other watched sites that could vouch for our way to a private one.

    Public ones say nothing of a VPN or an intranet's resolver, so they are the last resort.
    """
    likeliest = fetch_column(conn, int, _queries.likeliest_up, (site.id, settings.crawler.label))
    others = [each for each in load(conn, settings, likeliest) if each.name != urls.site(site.url)]
    return ([other for other in others if not other.is_public] or others)[:most]
