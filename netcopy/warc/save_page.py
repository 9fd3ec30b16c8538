"""`netcopy save`: fetches one page and its assets now, and merges them like imported captures."""

import math
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime

import msgspec

from netcopy import db, frontier
from netcopy.crawler import interstitial_signs
from netcopy.crawler.on_demand import NotFetchedError, OnDemandFetcher
from netcopy.crawler.on_demand_rendering import render_last
from netcopy.crawler.rendering.locate_browser import find_browser
from netcopy.crawler.response_handler import NOT_AN_ASSET, only_redirects, rendering_digest
from netcopy.crawler.scope import MAX_ASSET_DEPTH
from netcopy.db import Connection, Queries, fetch_column, fetch_value
from netcopy.errors import InputError, NetcopyError
from netcopy.fetch import Response
from netcopy.frontier.leased_fetcher import OutOfTimeError
from netcopy.frontier.leases import HostUnavailableError
from netcopy.frontier.tasks import Role, Task
from netcopy.parse import filetypes, reader, urls
from netcopy.parse.assets import assets_of, frames_of, is_asset
from netcopy.parse.headers import without_credentials
from netcopy.parse.media_types import HTML, XHTML, media_type
from netcopy.parse.needs_js import needs_js
from netcopy.parse.page import Skim
from netcopy.settings import Settings
from netcopy.store import digest
from netcopy.store.renderings import as_rendered
from netcopy.store.versions import Version
from netcopy.warc.captures import Capture, redirect_state
from netcopy.warc.extensions import PageState
from netcopy.warc.version_merger import VersionMerger

_queries = Queries.beside(__file__)

MAX_ASSETS = 500
_MAX_WAIT = 60.0  # for a host that a crawler holds, or that is paused


@dataclass
class Saved:
    url: str  # where its redirects ended
    is_new: bool  # a version was made
    is_shell: bool = False  # it is empty until its scripts have run
    assets: int = 0  # and frames
    missing: dict[str, str] = field(default_factory=dict)  # the assets not kept, and why


def save_page(
    settings: Settings, url: str, *, render: bool = False, seconds: float = math.inf
) -> Saved:
    """Needs no seed and no bot. When the time is up, the assets so far are kept."""
    if urls.is_file(url):
        raise InputError("only a web page can be saved; `netcopy add` takes a folder")
    url = urls.strip_tracking(url, settings.crawler.drop_parameters)
    with ExitStack() as stack:
        # The fetcher renews its leases from a thread, and so has a connection of its own.
        conn, leases = (stack.enter_context(db.connect(settings, start=False)) for _ in range(2))
        starts = [urls.without_route(url)]
        fetcher = OnDemandFetcher(leases, settings, starts, seconds=seconds, roams=True)
        saver = _Saver(conn, settings, stack.enter_context(fetcher))
        try:
            return saver.save(url, render)
        except OutOfTimeError:
            raise NetcopyError(f"{url} was not saved: it took over {seconds:g} s") from None
        except (NotFetchedError, HostUnavailableError) as error:
            raise NetcopyError(f"{url} was not saved: {error}") from None


class _Saver:
    def __init__(self, conn: Connection, settings: Settings, fetcher: OnDemandFetcher) -> None:
        self._conn, self._settings, self._fetcher = conn, settings, fetcher
        (self._seed,) = fetcher.scope.seeds.values()
        self._merger = VersionMerger(conn, settings)
        self._moves: dict[str, PageState] = {}  # these are kept only with the copy they lead to

    def save(self, url: str, render: bool) -> Saved:
        capture, shown = self._page(url, render)
        self._keep(capture)
        saved = Saved(capture.url, self._merger.finish().versions > 0)
        kind = media_type(shown.body, shown.headers, shown.url)
        if self._fetcher.scope.role_of(capture.url, kind) == "page":
            with frontier.transaction(self._conn):
                self._conn.execute(_queries.make_page, (capture.key,))
        saved.is_shell = not capture.rendering and needs_js(shown.body, shown.headers)
        self._save_parts(saved, shown, capture.at)
        self._merger.finish()
        return saved

    def _page(self, url: str, render: bool) -> tuple[Capture, Version]:
        """The page at which its redirects and refreshes end, and how a browser shows that."""
        for _ in range(self._settings.crawler.max_redirects + 1):
            capture, shown, skim = self._visit(url, render)
            if not (skim.refresh and only_redirects(skim, capture.url)):
                self._check(capture, shown, skim)
                return capture, shown
            self._moved(capture.url, url := skim.refresh, 301)
        raise NotFetchedError("it refreshes to other pages without end")

    def _visit(self, url: str, render: bool) -> tuple[Capture, Version, Skim]:
        render = render or self._is_rendered(url)
        if render:
            find_browser(self._settings.rendering)
        response = self._get(urls.without_route(url), "page")
        if render and "#" in url:
            response = replace(response, url=f"{response.url}#{url.partition('#')[2]}")
        capture, moved_to = self._capture(response), None
        shown = Version(response.url, response.body or b"", capture.headers)
        if render and media_type(shown.body, shown.headers) in (HTML, XHTML):
            rendered = render_last(self._fetcher, self._settings, response)
            capture.rendering, moved_to = rendered.html or None, rendered.moved_to
            shown = as_rendered(shown, rendered.html) if rendered.html else shown
        skim = reader.skim(*shown)
        skim.refresh = skim.refresh or moved_to
        return capture, shown, skim

    def _is_rendered(self, url: str) -> bool:
        stored, covering = self._stored(url), self._fetcher.home_scope.seed_for(url)
        return bool((covering and covering.options.render) or (stored and stored.rendering))

    def _check(self, capture: Capture, shown: Version, skim: Skim) -> None:
        stored, body = self._stored(capture.url), capture.body or b""
        if skim.directives.noarchive:
            raise NotFetchedError("it asks that no copy be shown (noarchive)")
        if interstitial_signs.is_challenge(skim):
            raise NotFetchedError("it is behind a challenge for bots")
        if stored and stored.digest != digest(body).hex():
            signs = interstitial_signs.of_page(stored, shown, skim, len(body))
            if signs.is_certain:
                raise NotFetchedError(interstitial_signs.of_page_in_words(signs))
        elif stored and capture.rendering:
            capture.is_distinct = rendering_digest(skim) != stored.rendering

    def _save_parts(self, saved: Saved, page: Version, due_at: datetime) -> None:
        waiting, seen = deque(_parts_of(page, 1)), {urls.key(saved.url)}
        while waiting:
            url, depth, is_frame = waiting.popleft()
            if urls.key(url) in seen or depth > MAX_ASSET_DEPTH:
                continue
            seen.add(urls.key(url))
            self._moves.clear()
            try:
                if len(seen) > MAX_ASSETS + 1:
                    raise NotFetchedError(f"the page has over {MAX_ASSETS} assets")
                self._check_part(url, saved.url, is_frame)
                capture, shown = self._page(url, False) if is_frame else self._asset(url, saved.url)
                self._check_part(capture.url, saved.url, is_frame)
            except (NotFetchedError, HostUnavailableError, OutOfTimeError) as error:
                saved.missing[url] = str(error) or "the time was up"
                continue
            self._keep(replace(capture, due_at=due_at))
            saved.assets += 1
            waiting += _parts_of(shown, depth + 1)

    def _check_part(self, url: str, page_url: str, is_frame: bool) -> None:
        if refusal := self._fetcher.home_scope.part_refusal(self._plain(url), page_url):
            raise NotFetchedError(refusal.reason)
        if is_frame and urls.site(url) != urls.site(page_url):
            raise NotFetchedError("it is a frame from another site")

    def _asset(self, url: str, page_url: str) -> tuple[Capture, Version]:
        """As in a crawl, a document in an <object> is a page, and a page stays one."""
        response = self._get(url, "asset")
        kind = media_type(body := response.body or b"", response.headers, response.url)
        capture = replace(self._capture(response), role="asset")
        if not is_asset(response.url, kind, body):
            if urls.site(response.url) != urls.site(page_url) or kind in (HTML, XHTML):
                raise NotFetchedError(NOT_AN_ASSET.reason)
            if stored := self._stored(capture.url):
                capture.role = stored.role
            elif filetypes.is_document(kind):
                capture.role = self._fetcher.scope.role_of(capture.url, kind)
        return capture, Version(capture.url, body, capture.headers)

    def _get(self, url: str, role: Role) -> Response:
        def on_redirect(response: Response, target: str) -> None:
            self._moved(response.url, target, response.status)

        return self._fetcher.get(url, self._seed, _MAX_WAIT, role=role, on_redirect=on_redirect)

    def _moved(self, url: str, target: str, status: int) -> None:
        signs = interstitial_signs.of_redirect(url, target, status)
        if signs.is_certain:
            raise NotFetchedError(interstitial_signs.of_page_in_words(signs))
        url, target = self._plain(url), self._plain(target)
        if urls.key(url) != urls.key(target):
            self._moves[url] = redirect_state(target, status, self._now())

    def _keep(self, capture: Capture) -> None:
        for url, state in self._moves.items():
            self._merger.add_state(url, state)
        self._merger.add(capture)

    def _capture(self, response: Response) -> Capture:
        headers = without_credentials(response.headers)
        return Capture(self._plain(response.url), self._now(), 200, headers, response.body or b"")

    def _plain(self, url: str) -> str:
        return urls.strip_tracking(url, self._settings.crawler.drop_parameters)

    def _now(self) -> datetime:
        """By the clock that dates the crawlers' versions."""
        return fetch_value(self._conn, datetime, "SELECT clock_timestamp()")

    def _stored(self, url: str) -> Task | None:
        found = fetch_column(self._conn, dict, _queries.stored, (urls.key(url),))
        return msgspec.convert(found[0], Task) if found else None


def _parts_of(shown: Version, depth: int) -> list[tuple[str, int, bool]]:
    """Each asset and frame: its URL, its depth, and whether it is a frame."""
    assets = [(url, depth, False) for url in assets_of(*shown)]
    return assets + [(url, depth, True) for url in frames_of(*shown)]
