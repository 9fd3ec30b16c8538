"""Asks for URLs, politely and many hosts at once, and reads only the status of each."""

from collections import Counter, defaultdict
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import NamedTuple
from uuid import uuid4

from netcopy import fetch
from netcopy.crawler import redirects
from netcopy.crawler.logout_links import is_logout_url
from netcopy.crawler.scope import CrawlScope
from netcopy.db import Connection
from netcopy.fetch import FetchError, Request, Resolver, Response, proxy, status_in_words
from netcopy.frontier.heartbeat import LeaseHeartbeat
from netcopy.frontier.leased_fetcher import DisallowedError, LeasedFetcher
from netcopy.frontier.leases import HostUnavailableError
from netcopy.frontier.tasks import Cause, Refusal, Task
from netcopy.parse import urls
from netcopy.politeness.fetcher import PAGE_ERRORS
from netcopy.politeness.session import FetchContext
from netcopy.settings import Settings

_HOSTS_AT_ONCE = 16
_MAX_WAIT = 60.0  # for a host's turn
_MAX_SILENCES = 3  # in a row, after which a host is left alone
_OUR_OWN_TROUBLE = (fetch.Cause.PROXY, fetch.Cause.TLS_SETUP)


class Failure(NamedTuple):
    cause: Cause  # FAULT if nothing was learned of the URL
    reason: str
    http_status: int | None = None


class Checker:
    def __init__(
        self, settings: Settings, scope: CrawlScope, resolver: Resolver, *, allow_private: bool
    ) -> None:
        self.resolved: set[str] = set()  # the names that DNS knew
        self._context = FetchContext.of(settings, resolver)
        self._scope, self._allow_private = scope, allow_private
        self._given_up: dict[str, Failure] = {}  # by origin
        self._silences: Counter[str] = Counter()

    def check(
        self, conn: Connection, targets: Mapping[str, bool]
    ) -> Generator[tuple[str, Failure | None]]:
        """Each URL with its outcome, as they come. Those that map to True get their site's login.

        The connection is for the leases alone.
        """
        by_host: defaultdict[str, list[str]] = defaultdict(list)
        for url in targets:
            by_host[urls.host(url)].append(url)
        outcomes: SimpleQueue[tuple[str, Failure | None] | BaseException] = SimpleQueue()
        heartbeat = LeaseHeartbeat(conn, self._context, uuid4())

        def check_host(of_host: list[str]) -> None:
            fetcher = LeasedFetcher(heartbeat, warns=False)
            try:
                for url in sorted(of_host):
                    outcomes.put((url, self._follow(fetcher, url, logs_in=targets[url])))
            except BaseException as error:
                outcomes.put(error)
            finally:
                fetcher.release()

        threads = ThreadPoolExecutor(_HOSTS_AT_ONCE, "link check")
        try:
            for of_host in sorted(by_host.values(), key=len, reverse=True):
                threads.submit(check_host, of_host)
            for _ in targets:
                if isinstance(outcome := outcomes.get(), BaseException):
                    raise outcome
                yield outcome
        finally:
            heartbeat.broker.abort()
            threads.shutdown(cancel_futures=True)
            heartbeat.close()

    def _follow(self, fetcher: LeasedFetcher, url: str, *, logs_in: bool) -> Failure | None:
        task = Task(0, url, 0, "page")
        while True:
            is_home = urls.site(task.url) == urls.site(url) and not is_logout_url(task.url)
            response = self._ask(fetcher, task, logs_in=logs_in and is_home)
            if isinstance(response, Failure):
                return response
            status, words = response.status, status_in_words(response.status)
            if status < 300 or (status == 300 and not response.location):
                return None
            if status >= 400:
                return Failure(Cause.STATUS, words, status)
            if not response.location:
                return Failure(Cause.STATUS, f"{words} without a usable Location", status)
            target = urls.resolve(response.location, response.url)
            if not (target and urls.is_fetchable(target)):  # an app's own scheme, say
                return Failure(Cause.FAULT, "it redirects to no address that netcopy can ask for")
            chain = redirects.extend(task, response, target, self._scope.settings.max_redirects)
            if isinstance(chain, Refusal):
                return Failure(*chain, status)
            task = Task(0, target, 0, "page", redirect_chain=chain)

    def _ask(self, fetcher: LeasedFetcher, task: Task, *, logs_in: bool) -> Response | Failure:
        url, origin, requests = task.url, urls.origin(task.url), fetcher.requests
        if refusal := self._scope.operators_refusal(url):
            return Failure(Cause.FAULT, refusal.reason)
        if origin in self._given_up:
            return self._given_up[origin]
        policy = self._scope.site_policy(url)
        headers = policy.headers_for(url) if logs_in else {}
        headers = redirects.with_cookies(headers, task.redirect_chain)
        request = Request(url, headers, allow_private=self._is_named(url), wants=lambda _: False)
        try:
            self._resolve(url)
            response = fetcher.ask(request, policy, self._is_named, _MAX_WAIT)
        except DisallowedError as error:
            return Failure(Cause.ROBOTS, str(error))
        except HostUnavailableError as error:
            return self._given_up.setdefault(origin, Failure(Cause.FAULT, str(error)))
        except FetchError as error:
            if fetcher.requests == requests or error.cause not in PAGE_ERRORS:
                return self._given_up.setdefault(origin, _failure(error))
            self._silences[origin] += 1
            if self._silences[origin] >= _MAX_SILENCES:
                self._given_up[origin] = Failure(Cause.FAULT, "its server has stopped answering")
            return _failure(error)
        del self._silences[origin]
        if response.status == 429:
            self._given_up[origin] = Failure(Cause.FAULT, "its server asked for fewer requests")
        return response

    def _resolve(self, url: str) -> None:
        """Before the lease, which a host that is paused for its unknown name would not give."""
        if not self._scope.settings.proxy or proxy.is_bypassed(url):
            self._context.resolver.addresses(urls.host(url))
            self.resolved.add(urls.host(url))

    def _is_named(self, url: str) -> bool:
        return self._allow_private or self._scope.is_named(url)


def _failure(error: FetchError) -> Failure:
    if error.cause == fetch.Cause.PRIVATE_ADDRESS:
        return Failure(Cause.ADDRESS, f"{error}; --allow-private checks it")
    return Failure(
        Cause.FAULT if error.cause in _OUR_OWN_TROUBLE else Cause.UNREACHABLE, str(error)
    )
