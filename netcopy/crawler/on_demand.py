"""Fetches pages for `live`, `focus train` and `save`: politely, but outside the queue."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from uuid import uuid4

import msgspec

from netcopy.crawler import redirects
from netcopy.crawler.logout_links import is_logout_url
from netcopy.crawler.scope import LOGOUT, CrawlScope, check_scope, load_scope
from netcopy.crawler.seed import Options, ScopeKind, Seed
from netcopy.db import Connection
from netcopy.errors import NetcopyError
from netcopy.fetch import FetchError, Request, Response, status_in_words
from netcopy.frontier.heartbeat import LeaseHeartbeat
from netcopy.frontier.leased_fetcher import DisallowedError, LeasedFetcher
from netcopy.frontier.tasks import Refusal, Role, Task
from netcopy.parse import media_types, urls
from netcopy.politeness.fetcher import PoliteFetcher
from netcopy.politeness.session import FetchContext
from netcopy.settings import Settings


class NotFetchedError(NetcopyError):
    """One URL gave no page."""


class OnDemandFetcher(AbstractContextManager["OnDemandFetcher"]):
    """Its start URLs become seeds that exist only in memory, and set its scope.

    One that `roams` follows redirects to any site, and keeps credentials for those of its starts.
    """

    def __init__(
        self,
        conn: Connection,
        settings: Settings,
        starts: Iterable[str],
        scope: ScopeKind = "folder",
        delay: float | None = None,
        seconds: float = math.inf,
        *,
        roams: bool = False,
    ) -> None:
        self._settings = settings.crawler
        check_scope(scope, self._settings)
        self.home_scope = load_scope(conn, self._settings)
        self._delay, self._roams = delay, roams
        seeds = (Seed(n, url, url, Options(scope=scope)) for n, url in enumerate(starts, 1))
        self.scope = CrawlScope(self._settings, seeds)
        context, stop_at = FetchContext.of(settings), time.monotonic() + seconds
        self._heartbeat = LeaseHeartbeat(conn, context, uuid4(), stop_at)
        self._fetcher = LeasedFetcher(self._heartbeat)
        self.broker = self._heartbeat.broker

    def __exit__(self, *_: object) -> None:
        self._fetcher.release()
        self._heartbeat.close()

    def get(
        self,
        url: str,
        seed: Seed,
        max_wait: float,
        is_new: Callable[[str], bool] = bool,
        *,
        role: Role = "page",
        on_redirect: Callable[[Response, str], None] | None = None,
    ) -> Response:
        """The readable page at which a URL's redirects end, if they lead to one that `is_new`.

        An asset may have any type. Raises NotFetchedError, HostUnavailableError (after `max_wait`)
        or OutOfTimeError.
        """
        task, is_start = Task(0, url, seed.id, role), url == seed.url
        while True:
            self._check(task.url, seed, role)
            response = self._ask(task, max_wait)
            target = response.location and urls.resolve(response.location, response.url)
            if not (300 <= response.status < 400 and target):
                return self._readable(response, role)
            chain = redirects.extend(task, response, target, self._settings.max_redirects)
            if isinstance(chain, Refusal):
                raise NotFetchedError(chain.reason)
            if on_redirect:
                on_redirect(response, target)
            if is_start and urls.domain(target) == urls.domain(url):
                seed = replace(seed, start_url=target)
                seeds = self.scope.seeds | {seed.id: seed}
                self.scope = CrawlScope(self._settings, seeds.values())
            elif not (self._roams or self.scope.seed_for(target, seed.id)):
                raise NotFetchedError(f"it redirects to {target}, which is out of scope")
            if urls.key(target) != urls.key(task.url) and not is_new(target):
                raise NotFetchedError(f"it redirects to {target}, which has been read")
            task = Task(0, target, seed.id, role, redirect_chain=chain)

    @property
    def current(self) -> PoliteFetcher:
        """That of the host which was last asked, while its lease is held."""
        assert self._fetcher.current
        return self._fetcher.current

    @property
    def requests(self) -> int:
        return self._fetcher.requests

    def sleep(self, seconds: float) -> None:
        """Sleep without holding a lease."""
        self._fetcher.release()
        time.sleep(seconds)

    def _check(self, url: str, seed: Seed, role: Role) -> None:
        if not urls.is_fetchable(url):
            raise NotFetchedError("the URL is too long")
        if refusal := self.scope.refusal(url, seed, 0, role):
            raise NotFetchedError(refusal.reason)
        if is_logout_url(url) and url != seed.url and self.credentials(url):
            raise NotFetchedError(LOGOUT.reason)

    def _readable(self, response: Response, role: Role) -> Response:
        if response.status not in (200, 203):
            raise NotFetchedError(status_in_words(response.status))
        media_type = media_types.media_type(response.body or b"", response.headers, response.url)
        if role == "page" and (refusal := self.scope.media_refusal(media_type)):
            raise NotFetchedError(refusal.reason)
        return response

    def _ask(self, task: Task, max_wait: float) -> Response:
        def is_named(url: str) -> bool:
            return self.scope.is_named(url) or (is_asset and self.home_scope.is_named(url))

        url, is_asset = task.url, task.role == "asset"
        headers = redirects.with_cookies(self.credentials(url), task.redirect_chain)
        wants = None if is_asset else self.scope.may_be_wanted
        request = Request(url, headers, allow_private=is_named(url), wants=wants)
        try:
            return self._fetcher.ask(request, self.site_policy(url), is_named, max_wait)
        except (FetchError, DisallowedError) as error:
            raise NotFetchedError(str(error)) from None

    def credentials(self, url: str) -> dict[str, str]:
        """A stranger's image or redirect must not make a request with another site's login."""
        is_led_to = self._roams and not self.scope.is_named(url)
        return {} if is_led_to else self.site_policy(url).headers_for(url)

    def site_policy(self, url: str) -> Seed:
        """The delay and the credentials of the home's own seed on that site, if it has one."""
        own = self.home_scope.site_policy(url)
        if self._delay is None:
            return own
        return replace(own, options=msgspec.structs.replace(own.options, delay=self._delay))
