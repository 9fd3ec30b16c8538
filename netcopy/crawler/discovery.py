"""Turns findings into offers, leaving out what the frontier has heard already."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from msgspec import UNSET

from netcopy.crawler import traps
from netcopy.crawler.reading import Finding
from netcopy.crawler.records import Offer, Role, Task
from netcopy.crawler.selection import Selection
from netcopy.parse import urls
from netcopy.parse.listings import Entry

# Where listings usually lie, each with the depth at which it queues among the pages.
_USUAL_LISTINGS = {
    "/sitemap.xml": 0,
    "/sitemap_index.xml": 2,
    "/sitemap.xml.gz": 2,
    "/ror.xml": 2,
    "/urllist.txt": 2,
    "/urllist.txt.gz": 2,
}
_DEEPEST_LISTING = 20  # indexes of indexes and a feed's older pages end here
_DEEPEST_FEED_LINK = 1  # below this, feeds are mostly those of one article's comments
_TELLING_COUNTS = (4, 16)  # the numbers of links at which band_of() moves a page up
_FRONT_PAGE = re.compile(r"/(index\.\w+)?$")
_REMEMBERED = 40_000

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class _Recent(dict[Key, Value]):
    """A cache that forgets its older half when full. Forgetting costs a repeated offer, no more."""

    def __setitem__(self, key: Key, value: Value) -> None:
        if len(self) >= _REMEMBERED:
            for old in list(self)[: _REMEMBERED // 2]:
                del self[old]
        super().__setitem__(key, value)


@dataclass(slots=True)
class _Sighting:
    depth: int
    vouched: bool  # found on a page that says something of its own
    count: int = 1


@dataclass(slots=True)
class _Look:
    first_page: int
    inner_pages: int = 0


class Discovery:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._links: _Recent[tuple[str, int | None], _Sighting] = _Recent()
        self._looks: _Recent[tuple[str, int], _Look] = _Recent()
        self._asides: _Recent[str, bool] = _Recent()

    def offers(self, finding: Finding) -> list[Offer]:
        task = finding.task
        found = [self._entry(task, entry) for entry in finding.entries]
        if task.role == "page":
            found += self._from_page(finding)
            found += self._listings(finding)
        return [offer for offer in found if offer]

    def _from_page(self, finding: Finding) -> Iterator[Offer | None]:
        task, fingerprint = finding.task, finding.visit.facts.look
        if fingerprint is UNSET:
            return
        key = (urls.site(task.url), fingerprint)
        if (look := self._looks.get(key)) is None:
            look = self._looks[key] = _Look(task.page_id)
        look.inner_pages += not _FRONT_PAGE.search(task.url) and not task.has_good_copy
        if finding.may_be_missing or look.inner_pages == 2:
            yield self._probe(task)
        family = None if look.first_page == task.page_id else f"look {fingerprint}"
        for link in finding.links:
            if sighting := self._news(link, task, vouched=family is None):
                yield self._link(link, task, sighting, family)

    def _news(self, link: str, source: Task, *, vouched: bool) -> _Sighting | None:
        """Count a link, and return what is known of it if the frontier should hear that."""
        depth = source.depth + 1
        seen = self._links.get((link, source.seed_id))
        if seen is None:
            seen = self._links[link, source.seed_id] = _Sighting(depth, vouched)
            return seen
        seen.count += 1
        if depth < seen.depth or vouched > seen.vouched or seen.count in _TELLING_COUNTS:
            seen.depth, seen.vouched = min(depth, seen.depth), vouched or seen.vouched
            return seen
        return None

    def _link(self, url: str, source: Task, seen: _Sighting, family: str | None) -> Offer | None:
        offer = self._page(url, source, seen.depth)
        if offer:
            offer.links_seen = seen.count
            if self._selection.seeds[offer.seed_id].options.trap_limits:
                offer.family = traps.token_family(offer.url) or (None if seen.vouched else family)
        return offer

    def _entry(self, listing: Task, entry: Entry) -> Offer | None:
        if entry.is_listing:
            return self._aside(entry.url, listing, listing.depth + 1, "listing")
        offer = self._page(entry.url, listing, depth=1)
        if offer:
            offer.sitemap_priority = entry.priority
            offer.listed_period = entry.change_period
            offer.listed_change = entry.modified
        return offer

    def _page(self, url: str, source: Task, depth: int) -> Offer | None:
        """A page on its source's own site is asked for at the origin that is known to work."""
        origin = urls.origin(source.url)
        if url.startswith(f"{origin}/") or urls.site(url) != urls.site(source.url):
            return self._selection.offer(url, source.seed_id, depth)
        offer = self._selection.offer(origin + urls.target(url), source.seed_id, depth)
        if offer:
            offer.spare_url = urls.origin(url) + urls.target(offer.url)
        return offer

    def _listings(self, finding: Finding) -> Iterator[Offer | None]:
        task = finding.task
        seed = self._selection.seeds.get(task.seed_id or 0)
        # A seed's listings wait until its redirects have settled which of their URLs are in scope.
        if seed is None or finding.declared_listings is None or finding.visit.onward:
            return
        if finding.visit.facts.state == "redirect":
            return
        origin = urls.origin(task.url)
        if self._is_first(f"{origin} {seed.id}"):
            for written in finding.declared_listings:
                if url := urls.resolve(written, f"{origin}/"):
                    yield self._aside(url, task, 0, "listing")
            for path, depth in _USUAL_LISTINGS.items():
                yield self._aside(origin + path, task, depth, "listing")
            yield self._aside(f"{origin}{seed.folder}sitemap.xml", task, 0, "listing")
        if task.depth <= _DEEPEST_FEED_LINK:
            for url in finding.linked_listings:
                yield self._aside(url, task, task.depth + 1, "listing")

    def _probe(self, task: Task) -> Offer | None:
        """One for each folder at the top of the scope, since each may be another application."""
        seed = self._selection.seeds.get(task.seed_id or 0)
        if seed is None or not seed.options.trap_limits:
            return None
        top, slash, _ = urls.path(task.url).removeprefix(seed.folder).partition("/")
        folder = f"{seed.folder}{top}/" if slash else seed.folder
        return self._aside(urls.origin(task.url) + folder + traps.PROBE_NAME, task, 0, "probe")

    def _aside(self, url: str, source: Task, depth: int, role: Role) -> Offer | None:
        """Listings and probes may lie outside the seed's folder, but not on a host out of scope."""
        seed = self._selection.seeds.get(source.seed_id or 0)
        if seed is None or depth > _DEEPEST_LISTING or not self._is_first(url):
            return None
        if urls.site(url) != urls.site(source.url) and not self._selection.seed_for(url, seed.id):
            return None
        return self._selection.offer_under(seed, url, depth, role)

    def _is_first(self, key: str) -> bool:
        first = key not in self._asides
        self._asides[key] = True
        return first
