"""Shortens the waits that hosts were given under a longer delay than now holds."""

from netcopy.crawler import frontier
from netcopy.db import Connection, Queries
from netcopy.parse.robots import Robots
from netcopy.settings import CrawlerSettings

_queries = Queries.beside(__file__)


def ease_gaps(conn: Connection, settings: CrawlerSettings, *, ordered: bool = False) -> None:
    """A host's own Crawl-delay and its strain still hold.

    After `recrawl` its robots.txt is forgotten. Then only an order lets us ask for that early.
    """
    with conn.transaction():
        frontier.lock(conn)
        if not (waiting := conn.execute(_queries.waiting_hosts).fetchall()):
            return
        seeds = frontier.load_selection(conn, settings).seeds
        for host in waiting:
            if host.robots is None and not ordered:
                continue
            delays = [seeds[each].delay(settings.delay) for each in host.seed_ids if each in seeds]
            crawl_delay = Robots(host.robots or b"").crawl_delay or 0
            gap = max(max(delays, default=settings.delay), crawl_delay, host.strain)
            if gap < host.gap:
                conn.execute(_queries.shorten, {"host": host.id, "gap": gap})
                conn.execute(_queries.reschedule, (host.id,))
