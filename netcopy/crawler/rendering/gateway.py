"""Decides each request that a page's scripts make, and makes those that the crawl's rules allow."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from netcopy import fetch
from netcopy.crawler.caller import DISALLOWED, Caller
from netcopy.crawler.errands.desk import Desk, HostAwayError
from netcopy.crawler.line import TURN_SECONDS, TurnOverError
from netcopy.crawler.records import Task
from netcopy.crawler.rendering import shelf
from netcopy.crawler.rendering.messages import Answer, Wanted
from netcopy.crawler.rendering.shelf import Shelf
from netcopy.crawler.seed import Seed
from netcopy.crawler.selection import OUT_OF_SCOPE, Selection, is_possible
from netcopy.fetch import FetchError, Request, Response, status_in_words
from netcopy.parse import urls
from netcopy.settings import MB, Settings

_PATIENCE = 2 * TURN_SECONDS  # for another host, whose present turn must end first
_MOST_BYTES = 64 * MB  # for one page
_SLOW_SERVER_TIMEOUTS = 3  # all of a page's answers together may take this many time-outs

# They would ask for less than the whole body, or say that a browser is calling.
_UNSENT = ("if-", "range", "sec-", "upgrade-insecure-requests")
# They describe bytes that are gone, or send the browser on errands of its own.
_WITHHELD = {
    "alt-svc", "connection", "content-disposition", "content-encoding", "content-length", "link",
    "nel", "report-to", "reporting-endpoints", "strict-transport-security", "transfer-encoding",
    "www-authenticate", "cross-origin-opener-policy",
}  # fmt: skip
_REFUSALS = {fetch.Cause.PRIVATE_ADDRESS, fetch.Cause.TOO_LARGE}


class _RefusedError(Exception):
    pass


@dataclass(frozen=True)
class Means:
    """What all the gateways of one crawler share."""

    settings: Settings
    selection: Callable[[], Selection]
    desk: Desk
    shelf: Shelf


def for_browser(response: Response) -> Answer:
    headers = [(name, value) for name, value in response.headers if name.lower() not in _WITHHELD]
    return Answer(response.status, headers, response.body or b"")


class Gateway:
    """For one rendering of one page, on the thread of that page's turn."""

    def __init__(self, means: Means, caller: Caller, task: Task, seed: Seed) -> None:
        self.refused: dict[str, str] = {}  # each URL, and why
        self.troubles: dict[str, str] = {}  # likewise, where another try may do better
        self._means = means
        self._caller = caller
        self._task = task
        self._seed = seed
        # A revisit must see what has changed since the last.
        self._since = time.monotonic() - (task.fetched_ago or shelf.LONGEST)
        self._known: dict[str, Answer] = {}
        self._requests = 0
        self._bytes = 0
        self._server_seconds = 0.0

    def fetch(self, wanted: Wanted) -> Answer | None:
        """Raises TurnOverError when the crawler stops, or has lost its lease."""
        url = wanted.url
        try:
            self._check(wanted)
            if wanted.method == "OPTIONS":
                return _preflight(wanted.headers)
            answer = self._known.get(url) or self._from_shelf(wanted) or self._from_host(wanted)
        except _RefusedError as refusal:
            self._note(self.refused, url, str(refusal))
        except FetchError as error:
            self._note(self.refused if error.cause in _REFUSALS else self.troubles, url, str(error))
        except HostAwayError as error:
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
        if len(notes) < self._means.settings.rendering.max_requests:
            notes[url] = why

    def _check(self, wanted: Wanted) -> None:
        """As for assets: `--include` and `--max-depth` choose pages, not what a page needs."""
        selection = self._means.selection()
        covering = is_possible(wanted.url) and selection.seed_for(wanted.url, self._seed.id)
        if not covering:
            raise _RefusedError(OUT_OF_SCOPE.reason)
        if refusal := selection.refusal(wanted.url, covering, 1, "asset"):
            raise _RefusedError(refusal.reason)
        if wanted.method not in ("GET", "OPTIONS"):
            raise _RefusedError(f"netcopy sends no {wanted.method[:20]} requests")

    def _shelf_key(self, url: str) -> tuple[int, str, str]:
        """Credentials and the guard go by the page that asks."""
        return self._seed.id, urls.origin(self._task.url), url

    def _from_shelf(self, wanted: Wanted) -> Answer | None:
        kept = self._means.shelf.get(self._shelf_key(wanted.url), self._since)
        if isinstance(kept, str):
            raise _RefusedError(kept)
        return kept

    def _from_host(self, wanted: Wanted) -> Answer:
        self._spend_request()
        if urls.host(wanted.url) == urls.host(self._task.url):
            response = self._ask(self._caller, wanted)
        else:
            response = self._ask_elsewhere(wanted)
        answer = for_browser(response)
        self._bytes += len(answer.body)
        if answer.status in (200, 203, 301, 308, 404, 410):
            seconds = shelf.lifetime(answer, is_code=wanted.is_code)
            self._means.shelf.put(self._shelf_key(wanted.url), answer, seconds)
        return answer

    def _spend_request(self) -> None:
        settings = self._means.settings
        self._requests += 1
        if self._requests > (most := settings.rendering.max_requests):
            raise _RefusedError(f"the page has made {most} requests (rendering.max_requests)")
        if self._bytes > _MOST_BYTES:
            raise _RefusedError(f"the page has loaded {_MOST_BYTES // MB} MB")
        if self._server_seconds > _SLOW_SERVER_TIMEOUTS * settings.crawler.timeout:
            raise HostAwayError("the page's requests have taken too long", 0)

    def _ask_elsewhere(self, wanted: Wanted) -> Response:
        desk = self._means.desk
        while True:
            asked_at = time.monotonic()
            try:
                caller = desk.borrow(urls.origin(wanted.url), _PATIENCE)
            except HostAwayError:
                self._server_seconds += time.monotonic() - asked_at
                raise
            try:
                return self._ask(caller, wanted)
            except TurnOverError:
                if caller.line.located:  # or else it has only learned which network it lies in
                    raise
            finally:
                desk.give_back(caller)

    def _ask(self, caller: Caller, wanted: Wanted) -> Response:
        url, selection, pace = wanted.url, self._means.selection(), caller.line.pace
        covering = selection.seed_for(url, self._seed.id) or self._seed
        # A stranger's page must reach neither a private network nor the seed's login.
        is_trusted = selection.is_named(self._task.url)
        headers = {n: v for n, v in wanted.headers.items() if not n.lower().startswith(_UNSENT)}
        if urls.origin(self._task.url) == urls.origin(url):
            headers = _with_secrets(headers, self._seed.headers_for(url))

        def is_named(url: str) -> bool:
            return is_trusted and selection.is_named(url)

        spent = caller.line.busy_seconds
        try:
            if pace.pause is None:
                if not caller.rules(url, covering, is_named, must=True).allows(url):
                    self._means.shelf.put(self._shelf_key(url), DISALLOWED.reason, shelf.LONGEST)
                    raise _RefusedError(DISALLOWED.reason)
                request = Request(url, headers, allow_private=is_named(url))
                return caller.ask(request, covering, must=True)
        except TurnOverError:
            if pace.pause is None:
                raise
        finally:
            self._server_seconds += caller.line.busy_seconds - spent
        raise HostAwayError(pace.trouble or "its host is paused", pace.pause)


def _with_secrets(headers: Mapping[str, str], secrets: Mapping[str, str]) -> dict[str, str]:
    own = {name.title(): value for name, value in headers.items()}
    cookie = "; ".join(filter(None, (secrets.get("Cookie"), own.get("Cookie"))))
    return {**own, **secrets, **({"Cookie": cookie} if cookie else {})}


def _preflight(headers: Mapping[str, str]) -> Answer:
    """Only a GET can follow, and the server's answer to that must still allow the page's origin."""
    asked = {name.lower(): value for name, value in headers.items()}
    allowed = [
        ("Access-Control-Allow-Origin", asked.get("origin", "*")),
        ("Access-Control-Allow-Headers", asked.get("access-control-request-headers", "")),
        ("Access-Control-Allow-Credentials", "true"),
    ]
    return Answer(204, allowed)
