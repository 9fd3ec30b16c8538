"""Best-first search of the live web."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from netcopy.crawler import traps
from netcopy.crawler.errands.courier import Courier, NotFetchedError, OutOfTimeError
from netcopy.crawler.errands.desk import HostAwayError
from netcopy.crawler.focus import features
from netcopy.crawler.live.agenda import Agenda, Lead
from netcopy.crawler.live.query import Match, Query
from netcopy.fetch import Response
from netcopy.parse import reader
from netcopy.parse.page import Page, UnreadableError
from netcopy.store.versions import Version

_PATIENCE = 2.0  # for one host, before the others get their chance
_START = 2.0  # above any link's promise
_LINK_TEXT_SHARE = 0.5  # of a link's promise; the rest is inherited from its page
_MEMORY = 0.5  # of the promise that led to a page, what it passes on if it does not match itself
_SNIPPET_LENGTH = 200
_MOST_SNIPPET_BLOCKS = 500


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
    def __init__(self, courier: Courier, query: Query, tell: Callable[[str], None]) -> None:
        self.pages = 0
        self.spent: Literal["pages", "seconds"] | None = None  # the budget that ended it
        self._courier = courier
        self._query = query
        self._tell = tell
        self._agenda = Agenda()
        self._found: dict[int, _Found] = {}  # by their words, so that a copy is no second hit

    def run(self, most_pages: int, seconds: float) -> Iterator[Hit]:
        """Each hit as it arrives, with its rank among those so far."""
        stop_at, tried = time.monotonic() + seconds, 0
        for seed in self._courier.selection.seeds.values():
            self._agenda.add(Lead(seed.url, seed.id, _START))
        # With no page left to spend, no resting host is worth waiting for.
        while lead := self._agenda.next(stop_at if tried < most_pages else 0, self._courier.rest):
            if tried == most_pages or time.monotonic() >= stop_at:
                self.spent = "pages" if tried == most_pages else "seconds"
                return
            seed, requests = self._courier.selection.seeds[lead.seed_id], self._courier.requests
            try:
                response = self._courier.get(lead.url, seed, _PATIENCE, self._agenda.take)
                if found := self._read(lead, response):
                    score = self._query.score(found.match)
                    better = sum(self._query.score(f.match) > score for f in self._found.values())
                    yield Hit(better + 1, *found[:3], round(score, 3))
            except OutOfTimeError:
                self.spent = "seconds"
                return
            except HostAwayError as error:
                self._agenda.put_off(lead, error.seconds)
                if time.monotonic() + error.seconds >= stop_at:
                    self._tell(f"{lead.url}: {error}")
                continue
            except (NotFetchedError, UnreadableError) as error:
                if lead.promise == _START:
                    self._tell(f"{lead.url}: {error}")
            tried += self._courier.requests > requests  # what robots.txt forbids costs nothing

    def ranking(self) -> list[Hit]:
        scored = [(self._query.score(found.match), found) for found in self._found.values()]
        scored.sort(key=lambda pair: (-pair[0], pair[1].url))
        return [
            Hit(rank, *found[:3], round(score, 3)) for rank, (score, found) in enumerate(scored, 1)
        ]

    def _read(self, lead: Lead, response: Response) -> _Found | None:
        source = Version(response.url, response.body or b"", response.headers)
        page, skim = reader.read(*source), reader.skim(*source)
        self.pages += 1
        counts = features.page_terms(page)
        match = self._query.match(page.title, counts)
        remembered = 0 if lead.promise == _START else _MEMORY * lead.promise
        inherited = max(self._query.score(match), remembered)
        self._follow(lead, page, [*skim.links, *filter(None, [skim.refresh])], inherited)

        wording = hash(frozenset(counts.items()))
        is_error = traps.says_missing(response.url, skim) and traps.is_short(skim)
        if not match.in_text or page.directives.noindex or is_error or wording in self._found:
            return None
        snippet = "" if page.directives.nosnippet else self._snippet(page)
        self._found[wording] = _Found(response.url, page.title, snippet, match)
        return self._found[wording]

    def _follow(self, source: Lead, page: Page, links: Sequence[str], inherited: float) -> None:
        query, texts = self._query, {link.url: link.texts for link in page.links}
        query.learn(text for each in texts.values() for text in each)
        for link in links:
            by_text = query.coverage(query.found_in(features.terms(texts.get(link, ()))))
            promise = (1 - _LINK_TEXT_SHARE) * inherited + _LINK_TEXT_SHARE * by_text
            if self._agenda.is_news(link, promise):
                offer = self._courier.selection.offer(link, source.seed_id, depth=1)
                if offer and offer.cause is None:
                    self._agenda.add(Lead(offer.url, offer.seed_id, promise))

    def _snippet(self, page: Page) -> str:
        """From the first word of the query, in the passage that covers most of it."""
        query = self._query
        blocks = (b for b in page.blocks if not (b.navigation or b.heading))
        texts = [block.text for block in blocks if block.text != page.title]
        best = max(
            texts[:_MOST_SNIPPET_BLOCKS],
            key=lambda text: query.coverage(query.found_in(features.terms([text]))),
            default="",
        ).split()
        first = next((n for n, w in enumerate(best) if query.found_in(features.terms([w]))), 0)
        start = max(first - 8, 0)
        text = "… " * bool(start) + " ".join(best[start:])
        return text if len(text) <= _SNIPPET_LENGTH else f"{text[:_SNIPPET_LENGTH]}…"
