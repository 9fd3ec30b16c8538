"""What the proctor has found."""

from datetime import datetime
from typing import NamedTuple

from netcopy.db import Connection, Queries

_queries = Queries.beside(__file__)


class SiteUptime(NamedTuple):
    site: str
    health: str | None
    checked_at: datetime | None
    uptime: float | None
    outages: int
    latency: float | None
    detail: str | None


def uptime(conn: Connection) -> list[SiteUptime]:
    """Every watched site, those in trouble first."""
    return [SiteUptime(*row) for row in conn.execute(_queries.uptime)]


def sites_down(conn: Connection) -> list[str]:
    return [row[0] for row in conn.execute(_queries.sites_down)]
