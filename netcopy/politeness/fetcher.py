"""Crawls one leased host: reads its robots.txt first, and backs off when it struggles."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Protocol

from netcopy.fetch import Cause, FetchError, Request, Response, status_in_words
from netcopy.parse import urls
from netcopy.parse.robots import Robots
from netcopy.politeness.host_state import LeaseReport
from netcopy.politeness.robots_txt import fetch_robots_txt
from netcopy.politeness.session import HostSession
from netcopy.settings import CrawlerSettings

NO_CONTACT = (
    "Crawling public hosts without a contact. Set crawler.contact to a mail address "
    "or a page about the crawl, so that their owners can reach you."
)

PAGE_ERRORS = {Cause.TIMEOUT, Cause.BROKEN}  # one URL may cause them, on a healthy host
_NOT_THE_HOSTS_FAULT = {Cause.TOO_LARGE, Cause.PRIVATE_ADDRESS}

_parse_robots = lru_cache(maxsize=64)(Robots)


class SitePolicy(Protocol):
    """What the operator has set for a site. A seed is one."""

    def delay(self, usual: float) -> float: ...
    def headers_for(self, url: str) -> dict[str, str]: ...


class PoliteFetcher:
    def __init__(self, session: HostSession, settings: CrawlerSettings) -> None:
        self.session = session
        self._usual_delay = settings.delay
        self._origin = session.lease.origin
        self._fetched_robots: bytes | None = None
        self._rules: dict[str, Robots] = {}
        if session.lease.robots is not None:
            self._rules[self._origin] = _parse_robots(session.lease.robots)

    def robots(
        self, url: str, policy: SitePolicy, is_named: Callable[[str], bool], *, must: bool = False
    ) -> Robots:
        """Resolve the host and get its rules. Without both, nothing else may be asked of it.

        The URL may have another port or scheme than the lease's origin: those share the lease.
        """

        def get(request: Request, hop: int) -> Response:
            request = replace(request, headers=policy.headers_for(request.url))
            return self._get(request, policy, must=must or hop > 0)

        origin, session = urls.origin(url), self.session
        try:
            if not session.located:
                session.locate(allow_private=is_named(url))
            if origin not in self._rules:
                body = fetch_robots_txt(origin, get, session.throttle, is_named)
                self._rules[origin] = _parse_robots(body)
                if origin == self._origin:
                    self._fetched_robots = body
        except FetchError as error:
            if error.cause != Cause.PRIVATE_ADDRESS and origin == self._origin:
                trouble = f"robots.txt: {error}" if error.cause in PAGE_ERRORS else str(error)
                weight = 3 if error.cause == Cause.TIMEOUT else 2
                session.try_next_address()
                session.throttle.on_failure(trouble, weight=weight)
            raise
        return self._rules[origin]

    def fetch(
        self, request: Request, policy: SitePolicy, *, is_retry: bool = False, must: bool = False
    ) -> Response:
        """Make a request that the rules allow, and adjust the back-off to the outcome.

        A retry that fails says more about its page than about the server.
        """
        throttle = self.session.throttle
        try:
            response = self._get(request, policy, must=must)
        except FetchError as error:
            if error.cause in PAGE_ERRORS:
                if not is_retry:
                    throttle.back_off()
            elif error.cause not in _NOT_THE_HOSTS_FAULT:
                self.session.try_next_address()
                throttle.on_failure(str(error), weight=2)
            raise
        if response.status in (429, 503):
            trouble = f"the server is overloaded ({status_in_words(response.status)})"
            weight = 0 if is_retry and throttle.failures else 1
            throttle.on_failure(trouble, weight=weight, retry_after=response.retry_after)
            throttle.back_off()
        elif response.status < 500:
            throttle.on_success(response.latency)
        elif not is_retry:
            throttle.back_off()
        return response

    def close(self) -> LeaseReport:
        return self.session.close(self._fetched_robots)

    def _get(self, request: Request, policy: SitePolicy, *, must: bool) -> Response:
        crawl_delay = max((each.crawl_delay or 0 for each in self._rules.values()), default=0)
        return self.session.get(request, policy.delay(self._usual_delay), crawl_delay, must=must)
