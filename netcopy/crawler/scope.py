"""The crawl scope: which URLs are crawled, and under which seed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

import msgspec

from netcopy.crawler.logout_links import is_logout_url
from netcopy.crawler.seed import ScopeKind, Seed
from netcopy.crawler.traps import url_patterns
from netcopy.db import Connection, Queries, fetch_all
from netcopy.errors import NetcopyError
from netcopy.frontier.candidates import CandidateUrl, url_columns
from netcopy.frontier.tasks import Cause, Refusal, Role
from netcopy.parse import urls
from netcopy.settings import CrawlerSettings

_queries = Queries.beside(__file__)

OUT_OF_SCOPE = Refusal(Cause.SCOPE, "it is outside the scope of every seed")
REMOVED = Refusal(Cause.REMOVED, "it was removed; `netcopy add` brings it back")
NO_ASSETS = Refusal(Cause.FILTER, "no seed that needs it has --assets")
LOGOUT = Refusal(Cause.FILTER, "it looks like a link to log out, and the seed has credentials")
MAX_ASSET_DEPTH = 5  # a page's own assets have the depth 1, and what they import has 2


def check_scope(scope: ScopeKind | None, settings: CrawlerSettings) -> None:
    if scope == "web" and not settings.contact:
        raise NetcopyError(
            "--scope web needs the setting crawler.contact: a mail address, or a page about the "
            "crawl, by which the owners of other sites can reach you"
        )


class Removal(NamedTuple):
    identity: str
    whole_folder: bool
    removed_at: float

    def covers(self, identity: str) -> bool:
        return identity == self.identity or (
            self.whole_folder and identity.startswith(self.identity)
        )

    def binds(self, seed: Seed) -> bool:
        """Not a seed that was added since, nor one that starts inside and was left standing."""
        return self.removed_at > seed.added_at and not (
            self.whole_folder and self.covers(seed.start)
        )


class CrawlScope:
    """All seeds, removals and filters at one moment."""

    def __init__(
        self, settings: CrawlerSettings, seeds: Iterable[Seed], removals: Iterable[Removal] = ()
    ) -> None:
        self.settings = settings
        self.seeds = {seed.id: seed for seed in seeds}
        self._removals = list(removals)
        self._extensions = tuple(
            f".{each.lstrip('.').lower()}" for each in settings.skip_extensions
        )
        self._by_start: dict[str, Seed] = {}
        self._by_prefix: dict[str, Seed] = {}
        self._by_domain: dict[str, Seed] = {}
        self._by_site: dict[str, Seed] = {}
        self._named_sites: set[str] = set()
        for seed in sorted(self.seeds.values(), key=lambda seed: seed.id):
            self._by_start[seed.start] = self._by_start[urls.identity(seed.url)] = seed
            if seed.options.scope != "page":
                self._by_prefix.setdefault(seed.prefix, seed)
            self._by_site.setdefault(urls.site(seed.start_url), seed)
            if seed.options.scope in ("domain", "web"):
                self._by_domain.setdefault(urls.domain(seed.start_url), seed)
            self._named_sites.add(urls.site(seed.url))
            if urls.is_same_server(seed.start_url, seed.url):
                self._named_sites.add(urls.site(seed.start_url))

    def seed_for(self, url: str, via: int | None = None, role: Role = "page") -> Seed | None:
        """The seed with the narrowest scope that covers a URL; `via` is the one that led to it."""
        if role == "asset":
            return self._seed_for_asset(url, via)
        identity = urls.identity(url)
        if seed := self._by_start.get(identity):
            return seed
        source = self.seeds.get(via or 0)
        seed = self._covering_seed(url, identity, source)
        # Many sites serve a folder's front page without its slash too, and it may be restricted.
        named = self._by_prefix.get(identity.partition("?")[0] + "/")
        return named if seed and named and named.options.collections else seed

    def _covering_seed(self, url: str, identity: str, source: Seed | None) -> Seed | None:
        for prefix in _folders_upward(identity):
            if seed := self._by_prefix.get(prefix):
                is_own = source and source.prefix == prefix and source.options.scope != "page"
                return source if is_own else seed
        if self._by_domain and (seed := self._by_domain.get(urls.domain(url))):
            return seed
        return source if source and source.options.scope == "web" else None

    def _seed_for_asset(self, url: str, via: int | None) -> Seed | None:
        """A page's assets belong to its seed wherever they lie, unless another keeps them."""
        seeds = (self.seed_for(url, via), self.seeds.get(via or 0))
        return next((seed for seed in seeds if seed and seed.options.assets), None)

    def as_guest(self, url: str, seed: Seed) -> Seed:
        """The seed, for a request that may leave its scope. Its short delay does not go along."""
        if urls.is_same_server(url, seed.start_url) or self.seed_for(url, seed.id) is seed:
            return seed
        usual = self.settings.delay
        resident = self.seed_for(url) or self.seed_on_site(url)
        delay = resident.delay(usual) if resident else max(seed.delay(usual), usual)
        return replace(seed, options=msgspec.structs.replace(seed.options, delay=delay))

    def seeds_at(self, url: str) -> list[Seed]:
        """Those that were added with this URL, or that its redirects lead to."""
        identity = urls.identity(url)
        return [s for s in self.seeds.values() if identity in (urls.identity(s.url), s.start)]

    def seed_on_site(self, url: str) -> Seed | None:
        return self._by_site.get(urls.site(url))

    def is_named(self, url: str) -> bool:
        """Whether the operator named this site, which lets it have a private address."""
        return urls.site(url) in self._named_sites

    def refusal(self, url: str, seed: Seed, depth: int, role: Role = "page") -> Refusal | None:
        """Why a URL in a seed's scope is not to be fetched, if it is not."""
        identity = urls.identity(url)
        if any(removal.covers(identity) and removal.binds(seed) for removal in self._removals):
            return REMOVED
        if entry := self._blocklist_entry(url):
            return Refusal(Cause.FILTER, f"it matches {entry} in crawler.blocklist")
        if len(url) > (longest := self.settings.max_url_length):
            reason = f"the URL is longer than {longest} characters (crawler.max_url_length)"
            return Refusal(Cause.FILTER, reason)
        if seed.has_credentials_for(url) and is_logout_url(url) and identity not in self._by_start:
            return LOGOUT
        if role == "asset":
            return _asset_refusal(url, seed, depth)
        if role != "page" or identity in self._by_start:
            return None
        if filtered := self._filtered(url, seed):
            return Refusal(Cause.FILTER, filtered)
        if (deepest := seed.options.max_depth) is not None and depth > deepest:
            return Refusal(Cause.DEPTH, f"it is deeper than {deepest} links (--max-depth)")
        may_be_trap = seed.options.trap_limits and not seed.is_folder
        return url_patterns.repetition(url) if may_be_trap else None

    def part_refusal(self, url: str, page_url: str) -> Refusal | None:
        """Why an asset or a frame is not saved with its page. Saving undoes the page's removals."""
        identity, page, holder = urls.identity(url), urls.identity(page_url), self.seed_for(url)
        removals = (r for r in self._removals if r.covers(identity) and not r.covers(page))
        if any(holder is None or removal.binds(holder) for removal in removals):
            return REMOVED
        seed = self.seed_for(page_url) or self.seed_on_site(page_url)
        return _asset_refusal(url, seed, 1) if seed else None

    def operators_refusal(self, url: str) -> Refusal | None:
        """Why not even a link checker may ask for a URL: the blocklist, or its site's --exclude."""
        return self.refusal(url, self.site_policy(url), 1, "asset")

    def site_policy(self, url: str) -> Seed:
        """The seed whose delay and credentials apply to a request outside the crawl."""
        return self.seed_for(url) or self.seed_on_site(url) or Seed(0, url, url)

    def media_refusal(self, media_type: str) -> Refusal | None:
        if any(fnmatchcase(media_type, wanted) for wanted in self.settings.media_types):
            return None
        return Refusal(Cause.MEDIA_TYPE, f"{media_type} is not in crawler.media_types")

    def role_of(self, url: str, media_type: str) -> Role:
        """For a copy that no crawl brought. What the crawler would not index is an asset."""
        from netcopy.parse.assets import is_asset_type  # lxml is slow to import

        refused = self.media_refusal(media_type) or is_asset_type(media_type)
        return "asset" if refused or urls.target(url) == "/robots.txt" else "page"

    def may_be_wanted(self, declared_type: str) -> bool:
        """Whether a body is worth downloading. Without a real type, only its bytes can tell."""
        from netcopy.parse.media_types import may_be_document  # w3lib is slow to import

        return may_be_document(declared_type) or not self.media_refusal(declared_type)

    def candidate(
        self, url: str, via: int | None, depth: int, role: Role = "page"
    ) -> CandidateUrl | None:
        """For a page or asset that was found by way of a seed. None when it is out of scope."""
        url = urls.strip_tracking(url, self.settings.drop_parameters)
        seed = self.seed_for(url, via, role) if urls.is_fetchable(url) else None
        if seed is None:
            return None
        url = url if seed.options.render else urls.without_route(url)
        return self.candidate_under(seed, url, depth, role)

    def candidate_under(
        self, seed: Seed, url: str, depth: int, role: Role = "page"
    ) -> CandidateUrl:
        candidate = CandidateUrl(
            **url_columns(url),
            role=role,
            seed_id=seed.id,
            depth=depth,
            boost=seed.boost(url),
            link_score=0.0 if seed.options.focus and role == "page" else None,
        )
        if refusal := self.refusal(url, seed, depth, role):
            candidate.cause, candidate.reason = refusal
        return candidate

    def _filtered(self, url: str, seed: Seed) -> str | None:
        if excluded := _excluded(url, seed):
            return excluded
        if seed.options.include and not any(seed.matches(url, g) for g in seed.options.include):
            return f"it matches no --include glob ({', '.join(seed.options.include)})"
        if (path := urls.path(url).lower()).endswith(self._extensions):
            return f"its extension .{path.rpartition('.')[2]} is in crawler.skip_extensions"
        if urls.strip_tracking(url, self.settings.drop_parameters) != url:
            return "it has a parameter that is in crawler.drop_parameters"
        return None

    def _blocklist_entry(self, url: str) -> str | None:
        """An entry is a host or domain, the start of a URL, or a glob."""
        for entry in self.settings.blocklist:
            bare = entry.split("://", 1)[-1].removeprefix("www.")
            host, whole = urls.host(url), urls.site(url) + urls.target(url)
            if "*" in bare:
                blocked = fnmatchcase(whole, bare) or fnmatchcase(host, bare.lower())
            elif "/" in bare:
                blocked = (urls.target(url) if bare[0] == "/" else whole).startswith(bare)
            else:
                blocked = bare.lower() == urls.site(url) or f".{host}".endswith(f".{bare.lower()}")
            if blocked:
                return entry
        return None


def load_scope(conn: Connection, settings: CrawlerSettings) -> CrawlScope:
    seeds = [msgspec.convert(row._asdict(), Seed) for row in conn.execute(_queries.seeds)]
    return CrawlScope(settings, seeds, fetch_all(conn, Removal, _queries.removals))


def _excluded(url: str, seed: Seed) -> str | None:
    globs = (glob for glob in seed.options.exclude if seed.matches(url, glob))
    return next((f"it matches --exclude {glob}" for glob in globs), None)


def _asset_refusal(url: str, seed: Seed, depth: int) -> Refusal | None:
    """`--include` and `--max-depth` choose pages, and a chosen page needs all its assets."""
    if excluded := _excluded(url, seed):
        return Refusal(Cause.FILTER, excluded)
    if depth > MAX_ASSET_DEPTH:
        return Refusal(Cause.DEPTH, f"it lies behind {MAX_ASSET_DEPTH} nested style sheets")
    return None


def _folders_upward(identity: str) -> Iterator[str]:
    path = identity.partition("?")[0]
    while "/" in path:
        path = path.rpartition("/")[0]
        yield f"{path}/"
