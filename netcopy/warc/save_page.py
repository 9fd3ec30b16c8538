"""`netcopy save`: fetches one page and its assets now, and merges them like imported captures."""

import math
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime

import msgspec

from netcopy import db
from netcopy.crawler import interstitial_signs
from netcopy.crawler.on_demand import NotFetchedError, OnDemandFetcher, OutOfTimeError
from netcopy.crawler.on_demand_rendering import render_last
from netcopy.crawler.rendering.locate_browser import find_browser
from netcopy.crawler.response_handler import NOT_AN_ASSET, rendering_digest
from netcopy.crawler.scope import MAX_ASSET_DEPTH
from netcopy.db import Connection, Queries, fetch_column, fetch_value
from netcopy.errors import InputError, NetcopyError
from netcopy.fetch import Response
from netcopy.frontier.leases import HostUnavailableError
from netcopy.frontier.tasks import Task
from netcopy.parse import reader, urls
from netcopy.parse.assets import assets_of, is_asset
from netcopy.parse.headers import without_credentials
from netcopy.parse.media_types import HTML, XHTML, media_type
from netcopy.settings import Settings
from netcopy.store import digest
from netcopy.store.renderings import as_rendered
from netcopy.store.versions import Version
from netcopy.warc.captures import Capture, redirect_state
from netcopy.warc.version_merger import VersionMerger

_queries = Queries.beside(__file__)

MAX_ASSETS = 500
_MAX_WAIT = 60.0  # for a host that a crawler holds, or that is paused


@dataclass
class Saved:
    url: str  # where its redirects ended
    is_new: bool  # a version was made
    assets: int = 0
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
        fetcher = OnDemandFetcher(leases, settings, [urls.without_route(url)], seconds=seconds)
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

    def save(self, url: str, render: bool) -> Saved:
        stored, covering = self._stored(url), self._fetcher.home_scope.seed_for(url)
        render = bool(
            render or (covering and covering.options.render) or (stored and stored.rendering)
        )
        if render:
            find_browser(self._settings.rendering)
        response = self._fetcher.get(self._seed.url, self._seed, _MAX_WAIT, on_redirect=self._moved)
        if render and "#" in url:
            response = replace(response, url=f"{response.url}#{url.partition('#')[2]}")
        capture = self._capture(response)
        shown = Version(response.url, response.body or b"", capture.headers)
        if render and (html := render_last(self._fetcher, self._settings, response).html):
            capture.rendering, shown = html, as_rendered(shown, html)
        stored, skim = self._stored(capture.url), reader.skim(*shown)
        if skim.directives.noarchive:
            raise NotFetchedError("it asks that no copy be shown (noarchive)")
        if interstitial_signs.is_challenge(skim):
            raise NotFetchedError("it is behind a challenge for bots")
        if stored and stored.digest != digest(response.body or b"").hex():
            signs = interstitial_signs.of_page(stored, shown, skim, len(response.body or b""))
            if signs.is_certain:
                raise NotFetchedError(interstitial_signs.of_page_in_words(signs))
        elif stored and capture.rendering:
            capture.is_distinct = rendering_digest(skim) != stored.rendering
        self._merger.add(capture)
        saved = Saved(capture.url, self._merger.finish().versions > 0)
        self._save_assets(saved, assets_of(*shown), capture.at)
        self._merger.finish()
        return saved

    def _save_assets(self, saved: Saved, named: Iterable[str], due_at: datetime) -> None:
        waiting, seen = deque((url, 1) for url in named), {urls.key(saved.url)}
        while waiting:
            url, depth = waiting.popleft()
            if urls.key(url) in seen or depth > MAX_ASSET_DEPTH:
                continue
            seen.add(urls.key(url))
            try:
                if len(seen) > MAX_ASSETS + 1:
                    raise NotFetchedError(f"the page has over {MAX_ASSETS} assets")
                capture = self._asset(url, saved.url)
            except (NotFetchedError, HostUnavailableError, OutOfTimeError) as error:
                saved.missing[url] = str(error) or "the time was up"
                continue
            self._merger.add(replace(capture, due_at=due_at))
            saved.assets += 1
            imported = assets_of(capture.url, capture.body or b"", capture.headers)
            waiting += ((each, depth + 1) for each in imported)

    def _asset(self, url: str, page_url: str) -> Capture:
        response = self._fetcher.get(
            url, self._seed, _MAX_WAIT, role="asset", on_redirect=self._moved
        )
        kind = media_type(body := response.body or b"", response.headers, response.url)
        is_own_file = urls.site(response.url) == urls.site(page_url) and kind not in (HTML, XHTML)
        if not (is_asset(response.url, kind, body) or is_own_file):
            raise NotFetchedError(NOT_AN_ASSET.reason)
        return replace(self._capture(response), role="asset")

    def _moved(self, response: Response, target: str) -> None:
        signs = interstitial_signs.of_redirect(response.url, target, response.status)
        if signs.is_certain:
            raise NotFetchedError(interstitial_signs.of_page_in_words(signs))
        url, target = self._plain(response.url), self._plain(target)
        if urls.key(url) != urls.key(target):
            self._merger.add_state(url, redirect_state(target, response.status, self._now()))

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
