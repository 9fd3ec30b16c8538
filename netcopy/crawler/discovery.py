"""Link discovery: turns a page's links, assets and sitemap entries into candidate URLs.

What the frontier has been told already is left out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from netcopy.crawler.bounded import BoundedDict, SeenSet
from netcopy.crawler.fetch_result import FetchResult
from netcopy.crawler.focus.controller import apply_link_score
from netcopy.crawler.scope import CrawlScope
from netcopy.crawler.traps import soft_404, url_patterns
from netcopy.crawler.traps.url_clusters import UrlClusters
from netcopy.frontier.candidates import CandidateUrl
from netcopy.frontier.tasks import Role, Task
from netcopy.parse import urls
from netcopy.parse.sitemaps import Entry

# Where listings usually lie, each with the depth at which it queues among the pages.
_RARE_LISTINGS = ("sitemap_index.xml", "sitemap.xml.gz", "ror.xml", "urllist.txt", "urllist.txt.gz")
_USUAL_LISTINGS = {"sitemap.xml": 0} | dict.fromkeys(_RARE_LISTINGS, 2)
_MAX_LISTING_DEPTH = 20  # indexes of indexes and a feed's older pages end here
_MAX_FEED_LINK_DEPTH = 1  # below this, feeds are mostly those of one article's comments
_PRIORITY_STEPS = (4, 16)  # the numbers of links at which band_of() moves a page up


@dataclass(slots=True)
class _LinkStats:
    depth: int
    cluster: str | None  # that of its source, until a page with new content links to it
    facets: str | None
    link_score: float | None
    count: int = 1


class Discovery:
    def __init__(self, scope: CrawlScope, clusters: UrlClusters) -> None:
        self._scope = scope
        self._clusters = clusters
        self._links: BoundedDict[tuple[str, int | None], _LinkStats] = BoundedDict()
        self._auxiliaries = SeenSet()

    def candidates(self, result: FetchResult) -> Iterator[CandidateUrl]:
        """Lazy, as a sitemap may be long. Once exhausted, it has set the visit's fingerprint."""
        task = result.task
        yield from filter(None, (self._entry(task, entry) for entry in result.entries))
        has_changed = task.digest is not None and result.visit.copy is not None
        yield from filter(None, (self._asset(task, url, has_changed) for url in result.assets))
        if task.role == "page":
            yield from filter(None, self._from_page(result))
            yield from filter(None, self._listings(result))

    def _from_page(self, result: FetchResult) -> Iterator[CandidateUrl | None]:
        if result.fingerprints is None:
            return
        task, visit = result.task, result.visit
        found = self._clusters.classify(task, result.fingerprints)
        visit.fields.fingerprint = found.fingerprint
        visit.allowed_duplicates = found.allowed_duplicates
        if result.may_be_missing or found.is_second:
            yield self._probe(task)
        for link in result.links:
            if stats := self._count_link(link, task, found.cluster, result.link_scores.get(link)):
                yield self._link(link, task, stats)

    def _count_link(
        self, link: str, source: Task, cluster: str | None, link_score: float | None
    ) -> _LinkStats | None:
        """Count a link, and return what is known of it if the frontier needs to be told."""
        depth = source.depth + 1
        seen = self._links.get((link, source.seed_id))
        if seen is None:
            facets = self._clusters.of_facets(urls.strip_tracking(link))
            seen = _LinkStats(depth, cluster, facets, link_score)
            self._links[link, source.seed_id] = seen
            return seen
        seen.count += 1
        cleared = seen.cluster is not None and cluster is None
        scores_higher = link_score is not None and link_score > (seen.link_score or 0)
        if scores_higher:
            seen.link_score = link_score
        if depth < seen.depth or cleared or scores_higher or seen.count in _PRIORITY_STEPS:
            seen.depth, seen.cluster = min(depth, seen.depth), cluster and seen.cluster
            return seen
        return None

    def _link(self, url: str, source: Task, seen: _LinkStats) -> CandidateUrl | None:
        candidate = self._page(url, source, seen.depth)
        if candidate is None:
            return None
        candidate.links_seen = seen.count
        apply_link_score(candidate, self._scope, source.seed_id, seen.link_score)
        if self._scope.seeds[candidate.seed_id].options.trap_limits:
            candidate.cluster = seen.facets or seen.cluster
            if token := url_patterns.token(candidate.url):
                candidate.fallback_cluster = candidate.cluster
                candidate.cluster = f"token {token.name}"
                candidate.plain_key = urls.key(token.plain_url)
        return candidate

    def _entry(self, listing: Task, entry: Entry) -> CandidateUrl | None:
        if entry.is_listing:
            return self._auxiliary(entry.url, listing, listing.depth + 1, "listing")
        candidate = self._page(entry.url, listing, depth=1)
        if candidate:
            apply_link_score(candidate, self._scope, listing.seed_id, None)
            # Rounded, since the column refuses what is too near zero for its type.
            candidate.sitemap_priority = entry.priority and round(entry.priority, 4)
            candidate.listed_period = entry.change_period
            candidate.listed_change = entry.modified
            candidate.listed_day_ends = entry.day_ends
            candidate.listed_publication = entry.published
        return candidate

    def _asset(self, source: Task, url: str, has_changed: bool) -> CandidateUrl | None:
        """A page's new version may come with new styles, so its assets are revisited with it."""
        depth = source.depth + 1 if source.role == "asset" else 1
        if not (self._auxiliaries.is_first(url, source.seed_id, depth) or has_changed):
            return None
        if candidate := self._scope.candidate(url, source.seed_id, depth, "asset"):
            candidate.revisit = has_changed
        return candidate

    def _page(self, url: str, source: Task, depth: int) -> CandidateUrl | None:
        """A page on its source's own site is asked for at the origin that is known to work."""
        origin = urls.origin(source.url)
        if url.startswith(f"{origin}/") or urls.site(url) != urls.site(source.url):
            return self._scope.candidate(url, source.seed_id, depth)
        candidate = self._scope.candidate(origin + urls.target(url), source.seed_id, depth)
        if candidate:
            candidate.spare_url = urls.origin(url) + urls.target(candidate.url)
        return candidate

    def _listings(self, result: FetchResult) -> Iterator[CandidateUrl | None]:
        task = result.task
        seed = self._scope.seeds.get(task.seed_id or 0)
        # A seed's listings wait until its redirects have settled which of their URLs are in scope.
        if seed is None or result.declared_listings is None or result.visit.onward:
            return
        if result.visit.fields.state == "redirect" or seed.options.scope == "page":
            return
        origin = urls.origin(task.url)
        if self._auxiliaries.is_first(origin, seed.id):
            for written in result.declared_listings:
                if url := urls.resolve(written, f"{origin}/"):
                    yield self._auxiliary(url, task, 0, "listing")
            for path, depth in _USUAL_LISTINGS.items():
                yield self._auxiliary(f"{origin}/{path}", task, depth, "listing")
            yield self._auxiliary(f"{origin}{seed.folder}sitemap.xml", task, 0, "listing")
        if task.depth <= _MAX_FEED_LINK_DEPTH:
            for url in result.linked_listings:
                yield self._auxiliary(url, task, task.depth + 1, "listing")

    def _probe(self, task: Task) -> CandidateUrl | None:
        """One for each folder at the top of the scope, since each may be another application."""
        seed = self._scope.seeds.get(task.seed_id or 0)
        if seed is None or not seed.options.trap_limits:
            return None
        top, slash, _ = urls.path(task.url).removeprefix(seed.folder).partition("/")
        folder = f"{seed.folder}{top}/" if slash else seed.folder
        url = urls.origin(task.url) + folder + soft_404.PROBE_NAME
        return self._auxiliary(url, task, 0, "probe")

    def _auxiliary(self, url: str, source: Task, depth: int, role: Role) -> CandidateUrl | None:
        """Listings and probes may lie outside the seed's folder, but not on a host out of scope."""
        seed = self._scope.seeds.get(source.seed_id or 0)
        if seed is None or depth > _MAX_LISTING_DEPTH or not urls.is_fetchable(url):
            return None
        if not self._auxiliaries.is_first(url, seed.id):
            return None
        if urls.site(url) != urls.site(source.url) and not self._scope.seed_for(url, seed.id):
            return None
        return self._scope.candidate_under(seed, url, depth, role)
