"""Tells the operator's webhook of outages and recoveries: in order, and with retries."""

import logging
from concurrent.futures import Executor, Future
from datetime import datetime
from typing import Any, Literal

import msgspec
import requests
from requests.adapters import HTTPAdapter

from netcopy.db import Connection, Queries, as_json
from netcopy.errors import NetcopyError
from netcopy.fetch import status_in_words, tls, user_agent
from netcopy.parse import urls
from netcopy.proctor.watchlist import Site
from netcopy.settings import Settings

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)


class Event(msgspec.Struct):
    event: Literal["down", "up"]
    site: str
    url: str
    cause: str
    started_at: datetime
    ended_at: datetime | None
    text: str  # what chat services show


def event(site: Site, started_at: datetime, ended_at: datetime | None, cause: str) -> Event:
    facts = (
        urls.site(site.url) if site.is_named_url else site.name,
        site.url,
        cause,
        started_at,
        ended_at,
    )
    if ended_at is None:
        return Event("down", *facts, f"{site.name} is down: {cause}")
    lasted = str(ended_at - started_at).partition(".")[0]
    return Event("up", *facts, f"{site.name} is up again, after {lasted}")


def queue(conn: Connection, event: Event) -> None:
    conn.execute(_queries.queue, (as_json(event),))


class WebhookSender:
    """Sends one alert at a time, on a thread, so that a slow webhook holds up no check."""

    def __init__(self, settings: Settings, threads: Executor) -> None:
        self._settings = settings
        self._threads = threads
        self._in_flight: tuple[int, Future[str | None]] | None = None
        if settings.proctor.webhook and urls.resolve(settings.proctor.webhook) is None:
            raise NetcopyError("invalid setting proctor.webhook: it is not an http or https URL")

    def deliver(self, conn: Connection) -> bool:
        """Call often. Returns whether an alert is on its way."""
        if self._in_flight:
            alert_id, delivery = self._in_flight
            if not delivery.done():
                return True
            if trouble := delivery.result():
                log.warning("proctor.webhook failed: %s", trouble)
                conn.execute(_queries.postpone, {"alert": alert_id, "trouble": trouble})
            else:
                conn.execute(_queries.forget, (alert_id,))
            self._in_flight = None
        if self._settings.proctor.webhook:
            for alert in conn.execute(_queries.take, (3 * self._settings.proctor.timeout,)):
                self._in_flight = alert.id, self._threads.submit(self._post, alert.event)
        return self._in_flight is not None

    def _post(self, event: object) -> str | None:
        """What went wrong, if anything, without the URL, which is often the secret."""
        crawler, proctor = self._settings.crawler, self._settings.proctor
        try:
            with (
                _session(crawler.ca_file) as session,
                session.post(
                    proctor.webhook,
                    json=event,
                    headers={"User-Agent": user_agent(crawler.contact)},
                    timeout=proctor.timeout,
                    allow_redirects=False,
                    stream=True,
                ) as response,
            ):
                status = response.status_code
        except requests.Timeout:
            return "no answer in time"
        except requests.exceptions.SSLError:
            return "TLS failed"
        except (OSError, ValueError):
            return "cannot connect"
        return status_in_words(status) if status >= 300 else None


def _session(ca_file: str) -> requests.Session:
    """One that trusts the same authorities as the crawler."""

    class Adapter(HTTPAdapter):
        def init_poolmanager(self, *arguments: Any, **options: Any) -> None:
            super().init_poolmanager(*arguments, **options, ssl_context=tls.context(ca_file))

    session = requests.Session()
    session.mount("https://", Adapter())
    return session
