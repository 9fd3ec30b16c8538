"""The sites that are watched, and how each is asked."""

from typing import NamedTuple

from netcopy.db import Connection, Queries
from netcopy.fetch import is_public
from netcopy.parse import urls
from netcopy.settings import Settings

_queries = Queries.beside(__file__)


class Site(NamedTuple):
    id: int
    name: str
    url: str
    may_be_private: bool
    host_id: int
    network_id: int
    addresses: list[str]
    host_gap: float
    address_gap: float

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
    crawler = settings.crawler
    arguments = {"ids": ids, "delay": crawler.delay, "address_gap": crawler.address_gap}
    return [Site(*row) for row in conn.execute(_queries.sites, arguments)]


def peers(conn: Connection, settings: Settings, site: Site, most: int) -> list[Site]:
    """Other watched sites that could vouch for our way to a private one.

    Public ones say nothing of a VPN or an intranet's resolver, so they are the last resort.
    """
    likeliest = conn.execute(_queries.likeliest_up, (site.id, settings.crawler.label))
    others = load(conn, settings, [row.site_id for row in likeliest])
    return ([other for other in others if not other.is_public] or others)[:most]
