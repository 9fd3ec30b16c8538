"""Decides each request that a page's scripts make, and makes those that the crawl's rules allow."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from netcopy import fetch
from netcopy.crawler.crawl_context import CrawlContext
from netcopy.crawler.rendering import resource_cache
from netcopy.crawler.rendering.messages import BrowserRequest, BrowserResponse
from netcopy.crawler.rendering.resource_cache import ResourceCache
from netcopy.crawler.scope import OUT_OF_SCOPE
from netcopy.crawler.seed import Seed
from netcopy.fetch import FetchError, Request, Response, status_in_words
from netcopy.frontier.leases import HostUnavailableError
from netcopy.frontier.tasks import DISALLOWED, Task
from netcopy.parse import urls
from netcopy.politeness.fetcher import PoliteFetcher
from netcopy.politeness.session import TIME_SLICE, LeaseEndedError
from netcopy.settings import MB

_MAX_WAIT = 2 * TIME_SLICE  # for another host, whose present lease must end first
_MAX_BYTES = 64 * MB  # for one page
_SLOW_SERVER_TIMEOUTS = 3  # all of a page's answers together may take this many time-outs

# They would ask for less than the whole body, or say that a browser is calling.
_UNSENT = ("if-", "range", "sec-", "upgrade-insecure-requests")
# They describe bytes that are gone, or send the browser to make requests of its own.
_WITHHELD = {
    "alt-svc", "connection", "content-disposition", "content-encoding", "content-length", "link",
    "nel", "report-to", "reporting-endpoints", "strict-transport-security", "transfer-encoding",
    "www-authenticate", "cross-origin-opener-policy",
}  # fmt: skip
_REFUSALS = {fetch.Cause.PRIVATE_ADDRESS, fetch.Cause.TOO_LARGE}


class _RefusedError(Exception):
    pass


def for_browser(response: Response) -> BrowserResponse:
    headers = [(name, value) for name, value in response.headers if name.lower() not in _WITHHELD]
    return BrowserResponse(response.status, headers, response.body or b"")


@dataclass
class RequestInterceptor:
    """For one rendering of one page, on the thread of that page's host."""

    context: CrawlContext
    cache: ResourceCache
    fetcher: PoliteFetcher
    task: Task
    seed: Seed
    refused: dict[str, str] = field(default_factory=dict)  # each URL, and why
    troubles: dict[str, str] = field(default_factory=dict)  # likewise, where a retry may do better
    _known: dict[str, BrowserResponse] = field(default_factory=dict)
    _started_at: float = field(default_factory=time.monotonic)
    _requests: int = 0
    _bytes: int = 0
    _server_seconds: float = 0

    def fetch(self, wanted: BrowserRequest) -> BrowserResponse | None:
        """Raises LeaseEndedError when the crawler stops, or has lost its lease."""
        url = wanted.url
        try:
            self._check(wanted)
            if wanted.method == "OPTIONS":
                return _preflight(wanted.headers)
            answer = self._known.get(url) or self._from_cache(wanted) or self._from_host(wanted)
        except _RefusedError as refusal:
            self._note(self.refused, url, str(refusal))
        except FetchError as error:
            self._note(self.refused if error.cause in _REFUSALS else self.troubles, url, str(error))
        except HostUnavailableError as error:
            self._note(self.troubles, url, str(error))
        else:
            if answer.status == 429 or answer.status >= 500:
                self._note(self.troubles, url, status_in_words(answer.status))
            elif answer.status < 300:  # a page that polls is told the same again
                self._known[url] = answer
                self.troubles.pop(url, None)
            return answer
        return None

    def _note(self, notes: dict[str, str], url: str, why: str) -> None:
        if len(notes) < self.context.settings.rendering.max_requests:
            notes[url] = why

    def _check(self, wanted: BrowserRequest) -> None:
        """As for assets: `--include` and `--max-depth` choose pages, not what a page needs."""
        scope = self.context.scope
        covering = urls.is_fetchable(wanted.url) and self._seed_for(wanted)
        if not covering:
            raise _RefusedError(OUT_OF_SCOPE.reason)
        if refusal := scope.refusal(wanted.url, covering, 1, "asset"):
            raise _RefusedError(refusal.reason)
        if wanted.method not in ("GET", "OPTIONS"):
            raise _RefusedError(f"netcopy sends no {wanted.method[:20]} requests")

    def _seed_for(self, wanted: BrowserRequest) -> Seed | None:
        """Under --assets, a page's scripts and style sheets belong to it wherever they lie."""
        is_own = wanted.is_code and self.seed.options.assets
        return self.context.scope.seed_for(wanted.url, self.seed.id) or (
            self.seed if is_own else None
        )

    def _cache_key(self, url: str) -> tuple[int, str, str]:
        """Credentials and the guard go by the page that asks."""
        return self.seed.id, urls.origin(self.task.url), url

    def _from_cache(self, wanted: BrowserRequest) -> BrowserResponse | None:
        # A revisit must see what has changed since the last.
        since = self._started_at - (self.task.fetched_ago or resource_cache.MAX_LIFETIME)
        kept = self.cache.get(self._cache_key(wanted.url), since)
        if isinstance(kept, str):
            raise _RefusedError(kept)
        return kept

    def _from_host(self, wanted: BrowserRequest) -> BrowserResponse:
        self._spend_request()
        if urls.host(wanted.url) == urls.host(self.task.url):
            response = self._ask(self.fetcher, wanted)
        else:
            response = self._ask_elsewhere(wanted)
        answer = for_browser(response)
        self._bytes += len(answer.body)
        if answer.status in (200, 203, 301, 308, 404, 410):
            seconds = resource_cache.lifetime(answer, is_code=wanted.is_code)
            self.cache.put(self._cache_key(wanted.url), answer, seconds)
        return answer

    def _spend_request(self) -> None:
        settings = self.context.settings
        self._requests += 1
        if self._requests > (most := settings.rendering.max_requests):
            raise _RefusedError(f"the page has made {most} requests (rendering.max_requests)")
        if self._bytes > _MAX_BYTES:
            raise _RefusedError(f"the page has loaded {_MAX_BYTES // MB} MB")
        if self._server_seconds > _SLOW_SERVER_TIMEOUTS * settings.crawler.timeout:
            raise HostUnavailableError("the page's requests have taken too long", 0)

    def _ask_elsewhere(self, wanted: BrowserRequest) -> Response:
        broker = self.context.broker
        while True:
            asked_at = time.monotonic()
            try:
                session = broker.acquire(urls.origin(wanted.url), _MAX_WAIT)
            except HostUnavailableError:
                self._server_seconds += time.monotonic() - asked_at
                raise
            fetcher = PoliteFetcher(session, self.context.settings.crawler)
            try:
                return self._ask(fetcher, wanted)
            except LeaseEndedError:
                if session.located:  # or else it has only learned which network it lies in
                    raise
            finally:
                broker.release(fetcher.close())

    def _ask(self, fetcher: PoliteFetcher, wanted: BrowserRequest) -> Response:
        url, scope, throttle = wanted.url, self.context.scope, fetcher.session.throttle
        covering = scope.seed_for(url, self.seed.id) or scope.as_guest(url, self.seed)
        # A stranger's page must reach neither a private network nor the seed's login.
        is_trusted = scope.is_named(self.task.url)
        headers = {n: v for n, v in wanted.headers.items() if not n.lower().startswith(_UNSENT)}
        if urls.origin(self.task.url) == urls.origin(url):
            headers = _with_secrets(headers, self.seed.headers_for(url))

        def is_named(url: str) -> bool:
            return is_trusted and scope.is_named(url)

        spent = fetcher.session.busy_seconds
        try:
            if throttle.pause is None:
                if not fetcher.robots(url, covering, is_named, must=True).allows(url):
                    self.cache.put(self._cache_key(url), DISALLOWED.reason)
                    raise _RefusedError(DISALLOWED.reason)
                request = Request(url, headers, allow_private=is_named(url))
                return fetcher.fetch(request, covering, must=True)
        except LeaseEndedError:
            if throttle.pause is None:
                raise
        finally:
            self._server_seconds += fetcher.session.busy_seconds - spent
        raise HostUnavailableError(throttle.trouble or "its host is paused", throttle.pause)


def _with_secrets(headers: Mapping[str, str], secrets: Mapping[str, str]) -> dict[str, str]:
    own = {name.title(): value for name, value in headers.items()}
    cookie = "; ".join(filter(None, (secrets.get("Cookie"), own.get("Cookie"))))
    return {**own, **secrets, **({"Cookie": cookie} if cookie else {})}


def _preflight(headers: Mapping[str, str]) -> BrowserResponse:
    """Only a GET can follow, and the server's answer to that must still allow the page's origin."""
    asked = {name.lower(): value for name, value in headers.items()}
    allowed = [
        ("Access-Control-Allow-Origin", asked.get("origin", "*")),
        ("Access-Control-Allow-Headers", asked.get("access-control-request-headers", "")),
        ("Access-Control-Allow-Credentials", "true"),
    ]
    return BrowserResponse(204, allowed)
