"""Asks one host for things: learns its robots.txt first, and notes how well it copes."""

from collections.abc import Callable
from functools import lru_cache

from netcopy import fetch
from netcopy.crawler.line import Line, TurnOverError
from netcopy.crawler.records import Cause, Refusal, TurnEnd
from netcopy.crawler.seed import Seed
from netcopy.crawler.selection import is_same_server
from netcopy.fetch import FetchError, Request, Response, status_in_words
from netcopy.parse import robots, urls
from netcopy.settings import CrawlerSettings

DISALLOWED = Refusal(Cause.ROBOTS, "the site's robots.txt disallows it")
NO_CONTACT = (
    "Crawling public hosts without a contact. Set crawler.contact to a mail address "
    "or a page about the crawl, so that their owners can reach you."
)

_ROBOTS_REDIRECTS = 5
_PAGE_TROUBLES = {fetch.Cause.TIMEOUT, fetch.Cause.BROKEN}
_NOT_THE_HOSTS_FAULT = {fetch.Cause.TOO_LARGE, fetch.Cause.PRIVATE_ADDRESS}

_parse_robots = lru_cache(maxsize=64)(robots.Robots)


class Caller:
    def __init__(self, line: Line, settings: CrawlerSettings) -> None:
        self.line = line
        self._usual_delay = settings.delay
        self._origin = line.turn.origin
        self._fetched_robots: bytes | None = None
        self._rules: dict[str, robots.Robots] = {}
        if line.turn.robots is not None:
            self._rules[self._origin] = _parse_robots(line.turn.robots)

    def rules(
        self, url: str, seed: Seed, is_named: Callable[[str], bool], *, must: bool = False
    ) -> robots.Robots:
        """Find the host and its rules. Without both, nothing else may be asked of it.

        The URL may have another port or scheme than the turn's: those share the host's turn.
        """
        origin = urls.origin(url)
        try:
            if not self.line.located:
                self.line.locate(allow_private=is_named(url))
            if origin not in self._rules:
                body = self._fetch_robots(origin, seed, is_named, must=must)
                self._rules[origin] = _parse_robots(body)
                if origin == self._origin:
                    self._fetched_robots = body
        except FetchError as error:
            if error.cause != fetch.Cause.PRIVATE_ADDRESS and origin == self._origin:
                trouble = f"robots.txt: {error}" if error.cause in _PAGE_TROUBLES else str(error)
                self.line.try_next_address()
                self.line.pace.failed(
                    trouble, weight=3 if error.cause == fetch.Cause.TIMEOUT else 2
                )
            raise
        return self._rules[origin]

    def ask(
        self, request: Request, seed: Seed, *, telling: bool = True, must: bool = False
    ) -> Response:
        """Make a request that the rules allow, and note what the answer says of the host."""
        pace = self.line.pace
        try:
            response = self._get(request, seed, must=must)
        except FetchError as error:
            if error.cause in _PAGE_TROUBLES:
                if telling:
                    pace.struggled()
            elif error.cause not in _NOT_THE_HOSTS_FAULT:
                self.line.try_next_address()
                pace.failed(str(error), weight=2)
            raise
        if response.status in (429, 503):
            trouble = f"the server is overloaded ({status_in_words(response.status)})"
            pace.failed(
                trouble, weight=int(telling or not pace.failures), asked=response.retry_after
            )
            pace.struggled()
        elif response.status >= 500 and telling:
            pace.struggled()
        else:
            pace.coped(response.latency)
        return response

    def hang_up(self) -> TurnEnd:
        return self.line.hang_up(self._fetched_robots)

    def _get(self, request: Request, seed: Seed, *, must: bool) -> Response:
        crawl_delay = max((each.crawl_delay or 0 for each in self._rules.values()), default=0)
        return self.line.get(request, seed.delay(self._usual_delay), crawl_delay, must=must)

    def _fetch_robots(
        self, origin: str, seed: Seed, is_named: Callable[[str], bool], *, must: bool
    ) -> bytes:
        """RFC 9309: no file allows everything; one that cannot be had allows nothing yet."""
        first = f"{origin}/robots.txt"
        url: str | None = first
        for hop in range(_ROBOTS_REDIRECTS + 1):
            if url is None:
                break
            request = Request(
                url,
                seed.headers_for(url),
                # A named server may send everything on to its https port.
                allow_private=is_named(url) or (is_named(first) and is_same_server(url, first)),
                max_bytes=robots.MAX_BYTES + 1,  # the extra byte shows the parser that it was cut
                truncate=True,
            )
            try:
                response = self._get(request, seed, must=must or hop > 0)
            except FetchError as error:
                if hop and error.cause == fetch.Cause.PRIVATE_ADDRESS:
                    raise FetchError(fetch.Cause.BROKEN, f"it redirects, but {error}") from None
                raise
            if response.status == 429 or response.status >= 500:
                trouble = f"robots.txt: {status_in_words(response.status)}, so the site must wait"
                self.line.pace.failed(trouble, asked=response.retry_after)
                raise TurnOverError
            if not 300 <= response.status < 400:
                return response.body or b""
            url = response.location and urls.resolve(response.location, url)
        return b""
