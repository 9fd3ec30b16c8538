"""Polite requests outside the queue, by one thread, which leases each host as it comes to it."""

import logging
from collections.abc import Callable

from netcopy.errors import NetcopyError
from netcopy.fetch import Request, Response
from netcopy.frontier.heartbeat import LeaseHeartbeat
from netcopy.frontier.leases import POLL
from netcopy.frontier.tasks import DISALLOWED, QUICK_TRIES
from netcopy.ip.addresses import is_public
from netcopy.parse import urls
from netcopy.politeness.fetcher import NO_CONTACT, PoliteFetcher, SitePolicy
from netcopy.politeness.session import LeaseEndedError

log = logging.getLogger(__name__)


class DisallowedError(NetcopyError):
    """By robots.txt."""


class OutOfTimeError(Exception):
    pass


class LeasedFetcher:
    def __init__(self, heartbeat: LeaseHeartbeat, *, warns: bool = True) -> None:
        self.requests = 0  # answered or not, and without those for robots.txt
        self.current: PoliteFetcher | None = None  # while the last host's lease is held
        self._heartbeat, self._context = heartbeat, heartbeat.broker.context
        self._warns = warns and not self._context.settings.contact

    def ask(
        self, request: Request, policy: SitePolicy, is_named: Callable[[str], bool], max_wait: float
    ) -> Response:
        """Raises FetchError, DisallowedError, HostUnavailableError or OutOfTimeError."""
        url, tries = request.url, 0
        while True:
            try:
                fetcher = self._fetcher_for(urls.origin(url), max_wait)
                if not fetcher.robots(url, policy, is_named).allows(url):
                    raise DisallowedError(DISALLOWED.reason)
                self.requests += 1
                response = fetcher.fetch(request, policy, is_retry=tries > 0)
            except LeaseEndedError:
                self.release()
                if self._context.stopping.wait(2 * POLL):  # lets another process lease it
                    raise self._heartbeat.error or OutOfTimeError() from None
                continue
            tries += 1
            if response.status not in (429, 503) or tries == QUICK_TRIES:
                return response

    def release(self) -> None:
        fetcher, self.current = self.current, None
        if fetcher:
            self._heartbeat.broker.release(fetcher.close())

    def _fetcher_for(self, origin: str, max_wait: float) -> PoliteFetcher:
        session = self.current and self.current.session
        if session and (session.lease.origin != origin or session.throttle.pause is not None):
            self.release()
        if self.current is None:
            session = self._heartbeat.broker.acquire(origin, max_wait)
            self.current = PoliteFetcher(session, self._context.settings)
        if self._warns and any(map(is_public, self.current.session.lease.addresses)):
            self._warns = False
            log.warning(NO_CONTACT)
        return self.current
