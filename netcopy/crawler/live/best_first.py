"""Best-first search of the live web."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from netcopy.crawler.focus import features
from netcopy.crawler.live.priority_queue import QueuedUrl, UrlQueue
from netcopy.crawler.live.query_match import Match, Query
from netcopy.crawler.logout_links import links_to_follow
from netcopy.crawler.on_demand import NotFetchedError, OnDemandFetcher
from netcopy.crawler.traps import soft_404
from netcopy.fetch import Response
from netcopy.frontier.leased_fetcher import OutOfTimeError
from netcopy.frontier.leases import HostUnavailableError
from netcopy.parse import reader
from netcopy.parse.page import Page, UnreadableError
from netcopy.store.versions import Version

_MAX_WAIT = 2.0  # for one host, before the others get their chance
_START = 2.0  # above any link's score
_LINK_TEXT_SHARE = 0.5  # of a link's score; the rest is inherited from its page
_DECAY = 0.5  # of the score that led to a page, what it passes on if it does not match itself
_SNIPPET_LENGTH = 200
_MAX_SNIPPET_BLOCKS = 500


class Hit(NamedTuple):
    rank: int
    url: str
    title: str
    snippet: str
    score: float


class _Found(NamedTuple):
    url: str
    title: str
    snippet: str
    match: Match


class LiveCrawl:
    def __init__(
        self, fetcher: OnDemandFetcher, query: Query, notify: Callable[[str], None]
    ) -> None:
        self.pages = 0
        self.spent: Literal["pages", "seconds"] | None = None  # the budget that ended it
        self._fetcher = fetcher
        self._query = query
        self._notify = notify
        self._queue = UrlQueue()
        self._found: dict[int, _Found] = {}  # by their words, so that a copy is no second hit

    def run(self, most_pages: int, seconds: float) -> Iterator[Hit]:
        """Each hit as it arrives, with its rank among those so far."""
        stop_at, tried = time.monotonic() + seconds, 0
        for seed in self._fetcher.scope.seeds.values():
            self._queue.add(QueuedUrl(seed.url, seed.id, _START))
        # With no page left to spend, no paused host is worth waiting for.
        while queued := self._queue.next(stop_at if tried < most_pages else 0, self._fetcher.sleep):
            if tried == most_pages or time.monotonic() >= stop_at:
                self.spent = "pages" if tried == most_pages else "seconds"
                return
            seed, requests = self._fetcher.scope.seeds[queued.seed_id], self._fetcher.requests
            try:
                response = self._fetcher.get(queued.url, seed, _MAX_WAIT, self._queue.take)
                if found := self._read(queued, response):
                    *earlier, score = self._scores()
                    better = sum(other > score for other in earlier)
                    yield Hit(better + 1, *found[:3], round(score, 3))
            except OutOfTimeError:
                self.spent = "seconds"
                return
            except HostUnavailableError as error:
                self._queue.postpone(queued, error.seconds)
                if time.monotonic() + error.seconds >= stop_at:
                    self._notify(f"{queued.url}: {error}")
                continue
            except (NotFetchedError, UnreadableError) as error:
                if queued.link_score == _START:
                    self._notify(f"{queued.url}: {error}")
            tried += self._fetcher.requests > requests  # what robots.txt forbids costs nothing

    def ranking(self) -> list[Hit]:
        scored = list(zip(self._scores(), self._found.values(), strict=True))
        scored.sort(key=lambda pair: (-pair[0], pair[1].url))
        return [
            Hit(rank, *found[:3], round(score, 3)) for rank, (score, found) in enumerate(scored, 1)
        ]

    def _scores(self) -> list[float]:
        return self._query.scores([found.match for found in self._found.values()])

    def _read(self, queued: QueuedUrl, response: Response) -> _Found | None:
        source = Version(response.url, response.body or b"", response.headers)
        page, skim = reader.read(*source), reader.skim(*source)
        self.pages += 1
        counts = features.page_terms(page)
        match = self._query.match(page.title, counts)
        remembered = 0 if queued.link_score == _START else _DECAY * queued.link_score
        inherited = max(*self._query.scores([match]), remembered)
        links = links_to_follow(source, skim, self._fetcher.site_policy(response.url))
        self._follow(queued, page, [*links, *filter(None, [skim.refresh])], inherited)

        checksum = hash(frozenset(counts.items()))
        is_error = soft_404.says_missing(response.url, skim) and soft_404.is_short(skim)
        if not match.in_text or page.directives.noindex or is_error or checksum in self._found:
            return None
        snippet = "" if page.directives.nosnippet else self._snippet(page)
        self._found[checksum] = _Found(response.url, page.title, snippet, match)
        return self._found[checksum]

    def _follow(
        self, source: QueuedUrl, page: Page, links: Sequence[str], inherited: float
    ) -> None:
        query, texts = self._query, {link.url: link.texts for link in page.links}
        query.learn(text for each in texts.values() for text in each)
        for link in links:
            by_text = query.coverage(query.found_in(features.terms(texts.get(link, ()))))
            link_score = (1 - _LINK_TEXT_SHARE) * inherited + _LINK_TEXT_SHARE * by_text
            if self._queue.is_better(link, link_score):
                candidate = self._fetcher.scope.candidate(link, source.seed_id, depth=1)
                if candidate and candidate.cause is None:
                    self._queue.add(QueuedUrl(candidate.url, candidate.seed_id, link_score))

    def _snippet(self, page: Page) -> str:
        """From the first word of the query, in the passage that covers most of it."""
        query = self._query
        blocks = (b for b in page.blocks if not (b.navigation or b.heading or b.nosnippet))
        texts = [block.text for block in blocks if block.text != page.title]
        best = max(
            texts[:_MAX_SNIPPET_BLOCKS],
            key=lambda text: query.coverage(query.found_in(features.terms([text]))),
            default="",
        ).split()
        first = next((n for n, w in enumerate(best) if query.found_in(features.terms([w]))), 0)
        start = max(first - 8, 0)
        text = "… " * bool(start) + " ".join(best[start:])
        return text if len(text) <= _SNIPPET_LENGTH else f"{text[:_SNIPPET_LENGTH]}…"
