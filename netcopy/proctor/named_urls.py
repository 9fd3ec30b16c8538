"""The checks of single URLs, whose watches ask for their outages. Such a URL must exist."""

import logging
import time
from typing import Any

from netcopy.db import Connection, Queries, fetch_all
from netcopy.proctor import webhook
from netcopy.proctor.site_check import Check
from netcopy.proctor.watchlist import Site
from netcopy.settings import ProctorSettings, Settings

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)


def take_due(conn: Connection, settings: Settings, wanted: dict[str, Any]) -> list[Site]:
    """Takes the arguments of the bot's own `take_due`, and plans the next checks."""
    rules = {"delay": settings.crawler.delay, "interval": settings.proctor.interval}
    return fetch_all(conn, Site, _queries.take_due, wanted | rules)


def record(conn: Connection, settings: ProctorSettings, named: Site, check: Check) -> None:
    arguments = check.verdict._asdict() | {
        "id": -named.id,
        "health": check.verdict.health.value,
        "ago": time.monotonic() - check.seen_at,
    }
    with conn.transaction():
        if outage := conn.execute(_queries.record, arguments).fetchone():
            event = webhook.event(named, *outage)
            if settings.webhook:
                webhook.queue(conn, event)
    if outage:
        log.warning("%s", event.text)
