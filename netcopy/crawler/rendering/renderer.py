"""Renders a served page in a browser, and returns the HTML that a visitor would see."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from netcopy.crawler.crawl_context import CrawlContext
from netcopy.crawler.rendering.browser_pool import BrowserPool
from netcopy.crawler.rendering.interceptor import RequestInterceptor, for_browser
from netcopy.crawler.rendering.locate_browser import NoBrowserError
from netcopy.crawler.rendering.messages import (
    BrowserResponse,
    Rendered,
    RenderError,
    UnfinishedError,
)
from netcopy.crawler.rendering.resource_cache import ResourceCache
from netcopy.crawler.seed import Seed
from netcopy.fetch import Response
from netcopy.frontier.tasks import QUICK_TRIES, Task
from netcopy.parse.charset import decode_with_encoding
from netcopy.parse.media_types import HTML, XHTML, media_type
from netcopy.parse.needs_js import needs_js
from netcopy.politeness.fetcher import PoliteFetcher
from netcopy.politeness.session import LeaseEndedError

if TYPE_CHECKING:
    from netcopy.crawler.rendering.chromium import Chromium

_BUSY_REST = 0.5
_MAX_URL_SHOWN = 200


@dataclass
class Renderer:
    """For one lease. It keeps its browser until that ends."""

    context: CrawlContext
    browsers: BrowserPool
    cache: ResourceCache
    fetcher: PoliteFetcher
    _browser: "Chromium | None" = None

    def reserve(self) -> "Chromium":
        """Ends the lease rather than wait, since the page in the browser may need this host."""
        try:
            self._browser = self._browser or self.browsers.take()
        except NoBrowserError as error:
            raise self._pause(error) from None
        if self._browser is None:
            self.fetcher.session.throttle.postpone(_BUSY_REST)
            raise LeaseEndedError
        return self._browser

    def release(self) -> None:
        if self._browser:
            self.browsers.release(self._browser)

    def render(self, task: Task, response: Response, seed: Seed) -> Rendered:
        """Raises RenderError when that would cost a rendered copy, or leave only an empty shell."""
        body = response.body or b""
        if media_type(body, response.headers) not in (HTML, XHTML):
            return Rendered()
        interceptor = RequestInterceptor(self.context, self.cache, self.fetcher, task, seed)
        try:
            snapshot = self.reserve().render(
                response.url, _with_detected_type(response), interceptor.fetch
            )
        except NoBrowserError as error:
            raise self._pause(error) from None
        except RenderError as error:
            if (task.has_good_copy and task.rendering) or needs_js(body, response.headers):
                raise
            return Rendered(remark=f"it is read as served, since {error}")
        # In the end a page is taken as it is, or a broken advertisement would freeze it.
        if interceptor.troubles and task.attempts <= (QUICK_TRIES if task.has_good_copy else 0):
            raise UnfinishedError(_missing_resources_note(interceptor.troubles))
        unmet = interceptor.troubles | interceptor.refused
        return Rendered(
            snapshot.html, snapshot.moved_to, _missing_resources_note(unmet) if unmet else None
        )

    def _pause(self, error: NoBrowserError) -> LeaseEndedError:
        """The pages stay queued, for this crawler once it is fixed, or for another."""
        self.fetcher.session.throttle.give_up(str(error))
        return LeaseEndedError()


def _with_detected_type(response: Response) -> BrowserResponse:
    """With the type and charset that netcopy takes it to have, so that the browser agrees."""
    status, headers, body = for_browser(response)
    encoding = decode_with_encoding(body, headers).encoding
    declared = ("Content-Type", f"{media_type(body, headers)}; charset={encoding}")
    others = [header for header in headers if header[0].lower() != "content-type"]
    return BrowserResponse(status, [*others, declared], body)


def _missing_resources_note(unmet: dict[str, str]) -> str:
    url, why = next(iter(unmet.items()))
    others = f", and {len(unmet) - 1} more" if len(unmet) > 1 else ""
    return f"the browser had to do without {url[:_MAX_URL_SHOWN]} ({why}){others}"
