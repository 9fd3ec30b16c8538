"""One host's turn, on a thread of its own: robots.txt, then its due pages, one at a time."""

import logging
from collections.abc import Callable
from functools import lru_cache

from netcopy import fetch
from netcopy.crawler import redirects
from netcopy.crawler.line import Line, TurnOverError
from netcopy.crawler.outcomes import Outcomes
from netcopy.crawler.reading import Finding, Reader
from netcopy.crawler.records import Cause, Refusal, Task, Turn, TurnEnd
from netcopy.crawler.seed import Seed
from netcopy.crawler.selection import NO_ASSETS, OUT_OF_SCOPE, Selection, is_same_server
from netcopy.fetch import FetchError, Request, Response, status_in_words
from netcopy.parse import listings, robots, urls
from netcopy.settings import Settings
from netcopy.store import Store, StoreError

log = logging.getLogger(__name__)

Report = Callable[[Finding | TurnEnd | StoreError], None]

_ROBOTS_REDIRECTS = 5
_DISALLOWED = Refusal(Cause.ROBOTS, "the site's robots.txt disallows it")
_PAGE_TROUBLES = {fetch.Cause.TIMEOUT, fetch.Cause.BROKEN}
_NOT_THE_HOSTS_FAULT = {fetch.Cause.TOO_LARGE, fetch.Cause.PRIVATE_ADDRESS}

_parse_robots = lru_cache(maxsize=64)(robots.Robots)


class HostTurn:
    def __init__(
        self,
        turn: Turn,
        line: Line,
        selection: Callable[[], Selection],  # the newest, so that `remove` takes effect at once
        settings: Settings,
        store: Store,
        report: Report,
    ) -> None:
        self._turn = turn
        self._line = line
        self._newest_selection = selection
        self._settings = settings.crawler
        self._revisit = settings.revisit
        self._store = store
        self._report = report
        self._robots = None if turn.robots is None else _parse_robots(turn.robots)
        self._fetched_robots: bytes | None = None
        self._bytes_left = turn.bytes_left

    @property
    def _selection(self) -> Selection:
        return self._newest_selection()

    @property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._selection, self._revisit)

    @property
    def _reader(self) -> Reader:
        return Reader(self._outcomes, self._selection, self._store)

    def run(self) -> None:
        try:
            for task in self._turn.tasks:
                finding = self._visit(task)
                self._tell(finding)
                if self._line.pace.pause is not None or self._changes_the_plan(finding):
                    break
        except TurnOverError:
            pass
        except StoreError as error:
            self._report(error)
        finally:
            self._report(self._line.hang_up(self._fetched_robots))

    def _tell(self, finding: Finding) -> None:
        finding.visit.turn_id = self._turn.id
        if finding.task.role == "probe" and finding.visit.next_in != 0:
            finding.visit.next_in = None
        self._report(finding)

    def _changes_the_plan(self, finding: Finding) -> bool:
        """Whether the frontier should have its say before the next page."""
        if self._bytes_left is not None and finding.visit.copy:
            self._bytes_left -= finding.visit.copy.bytes
            if self._bytes_left <= 0:
                return True
        return finding.visit.moves_seed or bool(finding.entries)

    def _visit(self, task: Task) -> Finding:
        seed = self._seed_of(task)
        if seed is None:
            unwanted = NO_ASSETS if task.role == "asset" else OUT_OF_SCOPE
            return Finding(task, self._outcomes.refused(task, unwanted))
        if refusal := self._selection.refusal(task.url, seed, task.depth, task.role):
            return Finding(task, self._outcomes.refused(task, refusal))
        try:
            return self._fetch(task, seed)
        except FetchError as error:
            return Finding(task, self._outcomes.unanswered(task, error))
        except (TurnOverError, StoreError):
            raise
        except Exception as error:  # a fault of ours must cost one page, not the host
            log.exception("Could not handle %s", task.url)
            return Finding(task, self._outcomes.faulted(task, error))

    def _seed_of(self, task: Task) -> Seed | None:
        if task.role == "page":
            return self._selection.seed_for(task.url, task.seed_id)
        if task.role == "asset":
            return self._selection.seed_for_asset(task.url, task.seed_id)
        return self._selection.seeds.get(task.seed_id or 0)

    def _fetch(self, task: Task, seed: Seed) -> Finding:
        rules = self._open(task, seed)
        request = self._request(task, seed)
        if rules.allows(request.url):
            response = self._ask(task, request, seed)
            finding = self._reader.read(task, response, seed)
        else:
            finding = Finding(task, self._outcomes.refused(task, _DISALLOWED))
        finding.declared_listings = rules.sitemaps
        return finding

    def _open(self, task: Task, seed: Seed) -> robots.Robots:
        """Find the host and its rules. Without both, nothing else may be asked of it."""
        try:
            if not self._line.located:
                self._line.locate(allow_private=self._selection.is_named(task.url))
            if self._robots is None:
                self._fetched_robots = self._fetch_robots(seed)
                self._robots = _parse_robots(self._fetched_robots)
        except FetchError as error:
            if error.cause == fetch.Cause.PRIVATE_ADDRESS:
                raise
            trouble = f"robots.txt: {error}" if error.cause in _PAGE_TROUBLES else str(error)
            self._line.try_next_address()
            self._line.pace.failed(trouble, weight=3 if error.cause == fetch.Cause.TIMEOUT else 2)
            if self._line.pace.given_up:
                for waiting in self._turn.tasks[self._turn.tasks.index(task) :]:
                    visit = self._outcomes.unanswered(waiting, error, hope=False)
                    self._tell(Finding(waiting, visit))
            raise TurnOverError from None
        return self._robots

    def _fetch_robots(self, seed: Seed) -> bytes:
        """RFC 9309: no file allows everything; one that cannot be had allows nothing yet."""
        first = f"{self._turn.origin}/robots.txt"
        url: str | None = first
        is_named = self._selection.is_named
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
                response = self._line.get(request, self._delay(seed), 0, must=hop > 0)
            except FetchError as error:
                if hop and error.cause == fetch.Cause.PRIVATE_ADDRESS:
                    raise FetchError(fetch.Cause.BROKEN, f"it redirects, but {error}") from None
                raise
            if response.status == 429 or response.status >= 500:
                trouble = f"robots.txt: {status_in_words(response.status)}, so the site must wait"
                self._line.pace.failed(trouble, asked=response.retry_after)
                raise TurnOverError
            if not 300 <= response.status < 400:
                return response.body or b""
            url = response.location and urls.resolve(response.location, url)
        return b""

    def _request(self, task: Task, seed: Seed) -> Request:
        url = task.trail.url if task.trail else task.url
        headers = seed.headers_for(url)
        if cookies := redirects.cookie_header(task.trail):
            headers["Cookie"] = "; ".join(filter(None, (headers.get("Cookie"), cookies)))
        if task.has_good_copy and task.etag:
            headers["If-None-Match"] = task.etag
        if task.has_good_copy and task.last_modified:
            headers["If-Modified-Since"] = task.last_modified
        is_listing = task.role == "listing"
        return Request(
            url,
            headers,
            allow_private=self._selection.is_named(url),
            max_bytes=listings.MAX_BYTES if is_listing else None,
            wants=None if task.role in ("listing", "asset") else self._reader.wants,
        )

    def _ask(self, task: Task, request: Request, seed: Seed) -> Response:
        """Make a page's request, and note what the answer says of the host."""
        pace = self._line.pace
        crawl_delay = (self._robots and self._robots.crawl_delay) or 0
        # A page that fails again tells more of itself than of the server.
        telling = task.attempts == 0
        try:
            response = self._line.get(request, self._delay(seed), crawl_delay, must=False)
        except FetchError as error:
            if error.cause in _PAGE_TROUBLES:
                if telling:
                    pace.struggled()
            elif error.cause not in _NOT_THE_HOSTS_FAULT:
                self._line.try_next_address()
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

    def _delay(self, seed: Seed) -> float:
        return seed.delay(self._settings.delay)
