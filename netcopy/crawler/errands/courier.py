"""Fetches pages one after another for a command, and stores nothing."""

import logging
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Self

import msgspec

from netcopy.crawler import frontier, redirects
from netcopy.crawler.caller import DISALLOWED, NO_CONTACT, Caller
from netcopy.crawler.errands.desk import POLL
from netcopy.crawler.errands.pulse import Pulse
from netcopy.crawler.line import Exchange, TurnOverError
from netcopy.crawler.outcomes import QUICK_TRIES
from netcopy.crawler.records import Refusal, Task
from netcopy.crawler.seed import Options, Scope, Seed
from netcopy.crawler.selection import Selection, check_scope, is_possible
from netcopy.db import Connection
from netcopy.errors import NetcopyError
from netcopy.fetch import FetchError, Request, Resolver, Response, is_public, status_in_words
from netcopy.parse import reader, urls
from netcopy.settings import Settings

log = logging.getLogger(__name__)

_UNDECLARED = {"", "application/octet-stream"}


class NotFetchedError(NetcopyError):
    """One URL gave no page."""


class OutOfTimeError(Exception):
    pass


class Courier:
    """Its starts are seeds that exist only in memory. They set the scope, and name the sites."""

    def __init__(
        self,
        conn: Connection,
        settings: Settings,
        starts: Iterable[str],
        *,
        scope: Scope = "folder",
        delay: float | None = None,
        seconds: float = math.inf,
        resolver: Resolver | None = None,
    ) -> None:
        self.requests = 0  # for pages, answered or not
        self._settings = settings.crawler
        check_scope(scope, self._settings)
        self._home = frontier.load_selection(conn, self._settings)
        self._delay = delay
        seeds = (Seed(n, url, url, Options(scope=scope)) for n, url in enumerate(starts, 1))
        self.selection = Selection(self._settings, seeds)
        self._warned = bool(self._settings.contact)
        self._exchange = Exchange.of(settings, resolver)
        self._caller: Caller | None = None
        self._pulse = Pulse(conn, self._exchange, time.monotonic() + seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._give_back()
        self._pulse.close()

    def get(
        self, url: str, seed: Seed, patience: float, is_new: Callable[[str], bool] = bool
    ) -> Response:
        """The readable page at which a URL's redirects end, if they lead to one that `is_new`.

        Raises NotFetchedError, HostAwayError (after `patience` seconds) or OutOfTimeError.
        """
        task, is_start = Task(0, url, seed.id), url == seed.url
        while True:
            self._check(task.url, seed)
            response = self._ask(task, patience)
            target = response.location and urls.resolve(response.location, response.url)
            if not (300 <= response.status < 400 and target):
                return self._readable(response)
            trail = redirects.extend(task, response, target, self._settings.max_redirects)
            if isinstance(trail, Refusal):
                raise NotFetchedError(trail.reason)
            if is_start and urls.domain(target) == urls.domain(url):
                seed = replace(seed, start_url=target)
                seeds = self.selection.seeds | {seed.id: seed}
                self.selection = Selection(self._settings, seeds.values())
            elif not self.selection.seed_for(target, seed.id):
                raise NotFetchedError(f"it redirects to {target}, which is out of scope")
            if urls.key(target) != urls.key(task.url) and not is_new(target):
                raise NotFetchedError(f"it redirects to {target}, which has been read")
            task = Task(0, target, seed.id, trail=trail)

    def rest(self, seconds: float) -> None:
        """Sleep without keeping anybody from a host."""
        self._give_back()
        time.sleep(seconds)

    def _check(self, url: str, seed: Seed) -> None:
        if not is_possible(url):
            raise NotFetchedError("the URL is too long")
        if refusal := self.selection.refusal(url, seed, depth=0):
            raise NotFetchedError(refusal.reason)

    def _readable(self, response: Response) -> Response:
        if response.status not in (200, 203):
            raise NotFetchedError(status_in_words(response.status))
        media_type = reader.media_type(response.body or b"", response.headers)
        if refusal := self.selection.media_refusal(media_type):
            raise NotFetchedError(refusal.reason)
        return response

    def _ask(self, task: Task, patience: float) -> Response:
        url, is_named, tries = task.url, self.selection.is_named, 0
        manners = self._manners(url)
        headers = redirects.with_cookies(manners.headers_for(url), task.trail)
        request = Request(url, headers, allow_private=is_named(url), wants=self._wants)
        while True:
            try:
                caller = self._caller_for(urls.origin(url), patience)
                if not caller.rules(url, manners, is_named).allows(url):
                    raise NotFetchedError(DISALLOWED.reason)
                self.requests += 1
                response = caller.ask(request, manners, telling=not tries)
            except FetchError as error:
                raise NotFetchedError(str(error)) from None
            except TurnOverError:
                self._give_back()
                if self._exchange.stopping.wait(2 * POLL):  # another errand's chance
                    raise self._pulse.error or OutOfTimeError() from None
                continue
            tries += 1
            if response.status not in (429, 503) or tries == QUICK_TRIES:
                return response

    def _wants(self, media_type: str) -> bool:
        return media_type in _UNDECLARED or not self.selection.media_refusal(media_type)

    def _manners(self, url: str) -> Seed:
        """The delay and the credentials of the home's own seed on that site, if it has one."""
        own = self._home.seed_for(url) or self._home.seed_on_site(url) or Seed(0, url, url)
        if self._delay is None:
            return own
        return replace(own, options=msgspec.structs.replace(own.options, delay=self._delay))

    def _caller_for(self, origin: str, patience: float) -> Caller:
        line = self._caller and self._caller.line
        if line and (line.turn.origin != origin or line.pace.pause is not None):
            self._give_back()
        self._caller = self._caller or self._pulse.desk.borrow(origin, patience)
        if not self._warned and any(map(is_public, self._caller.line.turn.addresses)):
            self._warned = True
            log.warning(NO_CONTACT)
        return self._caller

    def _give_back(self) -> None:
        caller, self._caller = self._caller, None
        if caller:
            self._pulse.desk.give_back(caller)
