"""Single requests, from any thread, that read only the status and headers."""

import threading
import time
import uuid

from msgspec.structs import replace

from netcopy.db import Connection
from netcopy.fetch import Cause, Client, FetchError, Request, Resolver, proxy
from netcopy.frontier.heartbeat import LeaseHeartbeat
from netcopy.frontier.leases import HostUnavailableError
from netcopy.parse import urls
from netcopy.politeness import cached_robots
from netcopy.politeness.session import FetchContext, HostSession, LeaseEndedError
from netcopy.proctor.verdicts import Answer
from netcopy.proctor.watchlist import Site
from netcopy.settings import Settings

_MAX_WAIT = 120.0
_MAX_REDIRECTS = 5


class NotProbedError(Exception):
    """The proctor is stopping, or the site's next free moment is too far off."""


class Prober:
    def __init__(self, settings: Settings, resolver: Resolver) -> None:
        crawler = replace(settings.crawler, timeout=settings.proctor.timeout)
        self._settings = replace(settings, crawler=crawler)
        self._resolver = resolver
        self._holder = uuid.uuid4()  # outlasts a connection, so that its leases are freed at once
        self._heartbeat: LeaseHeartbeat | None = None
        self._stopping = threading.Event()
        self._clients: set[Client] = set()

    @property
    def heartbeat(self) -> LeaseHeartbeat:
        assert self._heartbeat
        return self._heartbeat

    def use(self, conn: Connection | None) -> None:
        """The checks share this connection. Each statement is a transaction of its own."""
        if self._heartbeat:
            self._heartbeat.close()
            self._heartbeat.conn.close()
        if conn:
            context = FetchContext.of(self._settings, self._resolver)
            self._heartbeat = LeaseHeartbeat(conn, context, self._holder)

    def probe_site(self, site: Site, extra_wait: float = 0) -> Answer:
        """Follows redirects on the same server, since they may end at an error page."""
        answer, asked = self._probe_under_lease(site, extra_wait), {site.url}
        while (target := answer.redirects_to) and urls.is_same_server(target, site.url):
            if target in asked or len(asked) > _MAX_REDIRECTS or not self._may_ask(target):
                break
            asked.add(target)
            answer = self._probe_under_lease(site._replace(url=target), site.host_gap)
        if len(asked) > 1 and not answer.is_up:
            return answer._replace(detail=f"{answer.detail}, after a redirect")
        return answer

    def _may_ask(self, url: str) -> bool:
        return urls.is_fetchable(url) and cached_robots.allows(self.heartbeat.conn, url)

    def _probe_under_lease(self, site: Site, extra_wait: float) -> Answer:
        """So that it keeps the same gaps as the crawlers."""
        heartbeat, give_up_at = self.heartbeat, time.monotonic() + _MAX_WAIT + extra_wait
        answer = None
        try:
            if not self.uses_proxy(site):  # not under the lease, which holds up a whole network
                self._resolver.addresses(urls.host(site.url))
        except FetchError as error:
            answer = Answer.from_error(error)
        while answer is None:
            origin, left = urls.origin(site.url), give_up_at - time.monotonic()
            try:
                session = heartbeat.broker.acquire(origin, left, site.host_gap, uptime_check=True)
            except (HostUnavailableError, LeaseEndedError):
                raise heartbeat.error or NotProbedError() from None
            try:
                answer = _probe(session, site)
            finally:
                heartbeat.broker.release(session.close())
            if heartbeat.error:
                raise heartbeat.error
        return answer

    def probe_url(self, url: str, *, allow_private: bool) -> Answer:
        """For a reference, which is no crawled site and must answer however busy the crawl is."""
        with Client(self._settings.crawler, self._resolver) as client:
            self._clients.add(client)
            try:
                self.sleep(0)
                return Answer.of(client.get(_headers_only(url, allow_private)))
            except FetchError as error:
                if error.cause == Cause.ABORTED:
                    raise NotProbedError from None
                return Answer.from_error(error)
            finally:
                self._clients.discard(client)

    def uses_proxy(self, site: Site) -> bool:
        return bool(self._settings.crawler.proxy) and not proxy.is_bypassed(site.url)

    def sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise NotProbedError

    def stop(self) -> None:
        self._stopping.set()
        if self._heartbeat:
            self._heartbeat.broker.abort()
        for client in self._clients.copy():
            client.abort()


def _probe(session: HostSession, site: Site) -> Answer | None:
    """None if the lease ended first, as when the host turns out to lie in another network."""
    try:
        session.locate(allow_private=site.may_be_private)
        request = _headers_only(site.url, site.may_be_private)
        response = session.get(request, site.delay, site.host_gap, must=True)
        answer = Answer.of(response, must_exist=site.is_named_url)
    except FetchError as error:
        return Answer.from_error(error)
    except LeaseEndedError:
        return None
    if answer.retry_after:
        session.throttle.on_retry_after("the server asked for a pause", answer.retry_after)
    return answer


def _headers_only(url: str, allow_private: bool) -> Request:
    return Request(url, allow_private=allow_private, wants=lambda _: False)
