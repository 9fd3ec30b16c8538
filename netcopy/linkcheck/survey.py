"""One run of the checks: what to ask for, and what is kept of the answers."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from netcopy import db
from netcopy.crawler.scope import CrawlScope, load_scope
from netcopy.db import Connection, Queries, fetch_all, fetch_column, fetch_mapping
from netcopy.fetch import Resolver
from netcopy.fetch.dns_cache import NO_SUCH_HOST
from netcopy.frontier.tasks import Cause
from netcopy.linkcheck.checker import Checker, Failure
from netcopy.parse import urls
from netcopy.parse.media_types import HTML, XHTML, media_type
from netcopy.parse.needs_js import needs_js
from netcopy.parse.references import Reference, read_references
from netcopy.settings import Settings
from netcopy.store import DamagedError, Store
from netcopy.store.renderings import read_rendering
from netcopy.store.versions import read_version

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)

_FEW_ANCHORS = 10  # a page with more is no empty shell, and needs no second parse to tell
_TOO_MANY_UNKNOWN = 3  # domains, with none that is known, for DNS to be believed
_DNS_IS_DOUBTFUL = Failure(Cause.FAULT, "DNS knows none of the outside hosts; is the network down?")


class _Stored(NamedTuple):
    version_id: int
    url: str


class Survey:
    """Checks the pages of one site, or of all."""

    def __init__(
        self,
        conn: Connection,
        settings: Settings,
        site: str | None,
        *,
        external: bool,
        fragments: bool,
        images: bool,
    ) -> None:
        self.assets_elsewhere = 0  # those on other sites, which are left alone unless `external`
        self._conn, self._settings, self._store = conn, settings, Store(settings)
        self._external, self._fragments, self._images = external, fragments, images
        self._arguments = {"site": site, "fragments": fragments, "images": images}
        self._targets: dict[str, bool] = {}

    def run(
        self,
        on_progress: Callable[[str, int, int], None],
        *,
        allow_private: bool = False,
        resolver: Resolver | None = None,
    ) -> None:
        """`on_progress` gets the name of a step, how much of it is done, and how much there is."""
        conn, scope = self._conn, load_scope(self._conn, self._settings.crawler)
        conn.execute(_queries.begin)
        if self._fragments or self._images:
            self._read_pages(on_progress)
        self._choose_targets(scope)
        checker = Checker(
            self._settings, scope, resolver or Resolver(), allow_private=allow_private
        )
        if self._targets:
            self._ask(checker, scope, on_progress)
        with conn.transaction():
            conn.execute(_queries.forget_references, self._arguments)
            conn.execute(_queries.keep_references)
            conn.execute(_queries.end)

    def _read_pages(self, on_progress: Callable[[str, int, int], None]) -> None:
        conn = self._conn
        pages = fetch_all(conn, _Stored, _queries.pages, self._arguments)
        for done, page in enumerate(pages, 1):
            wanted = [
                (page.version_id, page.url, *each, urls.key(each.url))
                for each in self._read(page)
                if (self._fragments if each.fragment else self._images)
                and urls.is_fetchable(each.url)
            ]
            with conn.cursor().copy(_queries.copy_cited) as copy:
                for row in wanted:
                    copy.write_row(row)
            on_progress("Reading pages", done, len(pages))
        conn.execute(_queries.find_targets)
        for page in fetch_all(conn, _Stored, _queries.unread_targets):
            self._read(page)

    def _read(self, page: _Stored) -> list[Reference]:
        """Notes the page's anchors, unless there is no telling what they are."""
        try:
            served = read_version(self._conn, self._store, page.version_id)
            rendering = read_rendering(self._conn, page.version_id)
        except DamagedError as error:
            log.warning("Not checked: %s: %s", page.url, error)
            return []
        if media_type(served.body, served.headers, served.url) not in (HTML, XHTML):
            return []
        forms = [read_references(page.url, *form[1:]) for form in (served, rendering) if form]
        anchors = set().union(*(form.anchors for form in forms))
        if self._fragments and (
            rendering or len(anchors) > _FEW_ANCHORS or not needs_js(served.body, served.headers)
        ):
            self._conn.execute(_queries.add_anchors, (page.version_id, list(anchors)), binary=True)
        return [reference for form in forms for reference in form.found]

    def _choose_targets(self, scope: CrawlScope) -> None:
        """One spelling of each URL. Only a page's own site is sent a login for its assets."""
        assets = fetch_mapping(self._conn, str, bool, _queries.assets)
        self._targets = {url: is_own for url, is_own in assets.items() if is_own or self._external}
        self.assets_elsewhere = len(assets) - len(self._targets)
        if self._external:
            known = set(map(urls.key, self._targets))
            links = fetch_column(self._conn, str, _queries.outside_links, self._arguments)
            self._targets |= {url: False for url in links if urls.key(url) not in known}
        for url in [url for url in self._targets if scope.operators_refusal(url)]:
            del self._targets[url]

    def _ask(
        self, checker: Checker, scope: CrawlScope, on_progress: Callable[[str, int, int], None]
    ) -> None:
        unknown: dict[str, Failure] = {}
        with (
            db.connect(self._settings, start=False) as for_leases,
            closing(checker.check(for_leases, self._targets)) as outcomes,
        ):
            for done, (url, failure) in enumerate(outcomes, 1):
                if failure and failure.reason == NO_SUCH_HOST:
                    unknown[url] = failure
                else:
                    self._record(url, failure)
                on_progress("Checking URLs", done, len(self._targets))
        for url, failure in _believable(unknown, checker.resolved, scope):
            self._record(url, failure)

    def _record(self, url: str, failure: Failure | None) -> None:
        if failure is None:
            self._conn.execute(_queries.record_success, (urls.key(url),))
        else:
            row = failure._asdict() | {"key": urls.key(url), "cause": failure.cause.value}
            self._conn.execute(_queries.record_failure, row)


def _believable(
    unknown: dict[str, Failure], resolved: set[str], scope: CrawlScope
) -> Iterator[tuple[str, Failure]]:
    """A resolver that is cut off may deny every name, those of our own sites too."""
    own = {urls.host(seed.start_url) for seed in scope.seeds.values()}
    knows_others = any(not urls.is_address(name) for name in resolved - own)
    is_cut_off = not knows_others and len(set(map(urls.domain, unknown))) >= _TOO_MANY_UNKNOWN
    for url, failure in unknown.items():
        if urls.host(url) in own:
            yield url, Failure(Cause.FAULT, "DNS does not know its site now")
        else:
            yield url, _DNS_IS_DOUBTFUL if is_cut_off else failure
