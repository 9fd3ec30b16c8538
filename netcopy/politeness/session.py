"""Requests to one leased host: each waits for its gaps, and checks that the lease still holds."""

import math
import threading
import time
from dataclasses import dataclass, replace
from typing import Self

from netcopy.fetch import Cause, Client, FetchError, Request, Resolver, Response
from netcopy.ip.addresses import is_public
from netcopy.ip.geoip import Networks
from netcopy.parse import urls
from netcopy.politeness.backoff import HostThrottle
from netcopy.politeness.host_state import HostLease, LeaseReport
from netcopy.politeness.rate_limiter import Permit, RateLimiter
from netcopy.settings import CrawlerSettings, Settings

TIME_SLICE = 10.0  # seconds for which one lease starts requests, so that others get the host too
_ADDRESS_LIFETIME = 600.0


class LeaseEndedError(Exception):
    """No more requests may be made under this lease. Pages that were not reached stay queued."""


@dataclass(frozen=True)
class FetchContext:
    """What all the sessions of one process share."""

    settings: CrawlerSettings
    resolver: Resolver
    networks: Networks
    rate_limiter: RateLimiter
    stopping: threading.Event

    @classmethod
    def of(cls, settings: Settings, resolver: Resolver | None = None) -> Self:
        crawler = settings.crawler
        Client(crawler).close()  # a bad proxy or CA file is an error now, not at the first request
        networks = Networks(crawler.asn_database, settings.home)
        return cls(crawler, resolver or Resolver(), networks, RateLimiter(), threading.Event())


def shared_gaps(settings: CrawlerSettings, delay: float) -> tuple[float, float]:
    """The gaps of an address and of a network. A delay below the usual lowers them too."""
    cap = delay if delay < max(settings.delay, 1) else math.inf
    return min(settings.address_gap, cap), min(settings.network_gap, cap)


class HostSession:
    def __init__(self, lease: HostLease, context: FetchContext, leased_until: float) -> None:
        self.lease = lease
        self.leased_until = leased_until  # on our own clock; each renewal moves it
        self.throttle = HostThrottle(lease)
        self.client = Client(context.settings, context.resolver)
        self.located = False
        self.busy_seconds = 0.0  # spent in requests, rather than between them
        self._context = context
        self._settings = context.settings
        self._host = urls.host(f"{lease.origin}/")
        self._slice_ends_at = time.monotonic() + TIME_SLICE
        self._report = LeaseReport(lease.id, lease.addresses)
        self._permit: Permit | None = None

    @property
    def needs_network(self) -> bool:
        """An uptime check that waits for its answer must not keep others from the whole network."""
        has_asked = self._permit is not None and self._permit.gaps_end_at < time.monotonic()
        return not (self.lease.uptime_check and has_asked)

    def locate(self, *, allow_private: bool) -> None:
        """Pin the host to an address. If that lies in another network, the lease ends."""
        report, age = self._report, self.lease.resolved_ago
        if age is None or age > _ADDRESS_LIFETIME:
            try:
                found = self._context.resolver.addresses(self._host)
            except FetchError:
                # A proxy may know names that we do not.
                if not self.client.uses_proxy(f"{self.lease.origin}/"):
                    raise
                found = []
            usable = [each for each in found if allow_private or is_public(each)] or found
            report.addresses = sorted(usable, key=lambda each: [each] != report.addresses[:1])
            report.resolved = True
        if report.addresses:
            network = self._context.networks.name(report.addresses[0])
            if network != self.lease.network:
                report.network = network
                raise LeaseEndedError
        self.located = True

    def get(self, request: Request, delay: float, crawl_delay: float, *, must: bool) -> Response:
        """Make a request when its time has come. Unless it `must`, only within the time slice."""
        wait = self.throttle.wait_for(max(delay, crawl_delay))
        if not must and time.monotonic() + max(wait, 0) > self._slice_ends_at:
            raise LeaseEndedError
        self._sleep(wait)
        address = self._report.addresses[0] if self._report.addresses else self.lease.origin
        keys = (f"address {address}", f"network {self.lease.network}")
        gaps = dict(zip(keys, shared_gaps(self._settings, delay), strict=True))
        self._permit = permit = self._context.rate_limiter.acquire(gaps, self._sleep)

        def confirm() -> None:
            """Connecting may have been slow, or the whole process have been frozen meanwhile."""
            if permit.has_lapsed:
                self._context.rate_limiter.renew(permit, self._sleep)
            self._sleep(0)

        try:
            self._sleep(0)
            return self._send(replace(request, before_sending=confirm, on_sent=permit.sent))
        finally:
            permit.answered()

    def begin_local_work(self) -> None:
        """For a folder, which needs no gap. Raises LeaseEndedError when a request would."""
        self.throttle.gap = 0
        if time.monotonic() > self._slice_ends_at:
            raise LeaseEndedError
        self._sleep(0)

    def try_next_address(self) -> None:
        self._report.addresses = self._report.addresses[1:] + self._report.addresses[:1]

    def close(self, robots: bytes | None = None) -> LeaseReport:
        self.client.close()
        throttle, report, now = self.throttle, self._report, time.monotonic()
        if throttle.gap is not None:
            report.gap = max(throttle.gap, throttle.backoff)
            throttle.wait_for(throttle.gap)
        report.ready_in = max(throttle.ready_at - now, 0)
        report.requested_ago = None if throttle.answered_at is None else now - throttle.answered_at
        if self._permit:
            report.network_ready_in = self._context.rate_limiter.wait_for(self._permit.gaps)
        report.keeps_backoff = self.lease.uptime_check and throttle.pause is None
        report.backoff, report.failures = throttle.backoff, throttle.failures
        report.pause, report.pause_was_asked = throttle.pause, throttle.pause_was_asked
        report.trouble, report.robots = throttle.trouble, robots
        return report

    def _send(self, request: Request) -> Response:
        is_pinned = urls.host(request.url) == self._host and not self.lease.uptime_check
        pinned = next(iter(self._report.addresses), None) if is_pinned else None
        cap = self._settings.site_bytes_per_second
        started, owed = time.monotonic(), 0.0
        try:
            response = self.client.get(replace(request, address=pinned, bytes_per_second=cap))
            if cap:
                owed = response.wire_bytes / cap - (time.monotonic() - started)
            return response
        except FetchError as error:
            if error.cause == Cause.ABORTED:
                raise LeaseEndedError from None
            raise
        finally:
            self.busy_seconds += time.monotonic() - started
            self.throttle.on_request_end(owed=owed)

    def _sleep(self, seconds: float) -> None:
        stopping = self._context.stopping
        if (seconds > 0 and stopping.wait(seconds)) or stopping.is_set():
            raise LeaseEndedError
        if time.monotonic() >= self.leased_until:
            raise LeaseEndedError
