"""What the routes share for the life of the server: store, pools, model, GeoIP and limits."""

from contextlib import suppress
from functools import partial
from typing import Annotated

import psycopg
from fastapi import BackgroundTasks, Depends, Request

from netcopy.access.visibility import act_for_viewer
from netcopy.curation import query_log
from netcopy.db.pool import Pool
from netcopy.db.replicas import SearchPool
from netcopy.embedder.query_encoder import QueryEncoder
from netcopy.ip.client_ip import client_address, in_networks, networks, parse_address
from netcopy.ip.geoip import GeoIP
from netcopy.reports.reading import PageReader
from netcopy.settings import Settings
from netcopy.store import Store
from netcopy.web.proxy_sign_in import ProxySignIn
from netcopy.web.rate_limits import RateLimit

_WRITE_CONNECTIONS = 3


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.reader = PageReader(self.store)
        self.query_encoder = QueryEncoder(settings.home)
        self._regions = GeoIP(settings)
        networks(settings.tracker.trusted_proxies, "tracker.trusted_proxies")  # to fail at start-up
        web = settings.web
        self.proxy_sign_in = ProxySignIn(web)
        self._proxies = web.trusted_proxies + settings.tracker.trusted_proxies
        self._unlimited = networks(web.unlimited_clients, "web.unlimited_clients")
        self.searches = RateLimit(web.searches_per_minute, "searches")
        self.wrong_secrets = RateLimit(web.wrong_secrets_per_minute, "wrong secrets")
        reading = partial(
            Pool, size=web.connections, read_seconds=web.timeout, on_borrow=act_for_viewer
        )
        self.read_pool = reading(settings)
        # Not for stored copies or sessions: a replica may name a file that has moved since.
        self.search_pool = SearchPool(settings, self.read_pool, reading)
        self.write_pool = Pool(settings, _WRITE_CONNECTIONS, on_borrow=act_for_viewer)

    def client_of(self, request: Request) -> str:
        peer = request.client.host if request.client else ""
        forwarded_for = ",".join(request.headers.getlist("x-forwarded-for"))
        return client_address(peer, forwarded_for, self._proxies)

    def is_unlimited(self, client: str) -> bool:
        address = parse_address(client)
        return address is not None and in_networks(address, self._unlimited)

    def region_of(self, request: Request) -> str | None:
        return self._regions.region_of(self.client_of(request))

    def log_search(self, tasks: BackgroundTasks, search: query_log.Search) -> None:
        """After the answer has gone, and at no risk to it."""

        def record() -> None:
            with suppress(psycopg.Error), self.write_pool.borrow() as conn:
                query_log.record(conn, search)

        if self.settings.search.log_queries:
            tasks.add_task(record)

    def close(self) -> None:
        self.search_pool.close()
        self.read_pool.close()
        self.write_pool.close()


async def _get_services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


AppServices = Annotated[Services, Depends(_get_services)]
