"""Renders a page that was fetched on demand."""

import math

from netcopy.crawler.crawl_context import CrawlContext
from netcopy.crawler.focus.controller import FocusController
from netcopy.crawler.on_demand import NotFetchedError, OnDemandFetcher
from netcopy.crawler.rendering.browser_pool import BrowserPool
from netcopy.crawler.rendering.messages import Rendered, RenderError
from netcopy.crawler.rendering.renderer import Renderer
from netcopy.crawler.rendering.resource_cache import ResourceCache
from netcopy.crawler.scope import CrawlScope
from netcopy.crawler.seed import Options, Seed
from netcopy.fetch import Response
from netcopy.frontier.tasks import QUICK_TRIES, Task
from netcopy.politeness.session import LeaseEndedError
from netcopy.settings import Settings
from netcopy.store import Store


def render_last(fetcher: OnDemandFetcher, settings: Settings, response: Response) -> Rendered:
    """Its scripts may ask their own host for anything. Raises NotFetchedError."""
    url, policy = response.url, fetcher.site_policy(response.url)
    options = Options(policy.options.delay, scope="host", assets=True, render=True)
    # Where a redirect has left the site that was named, its scripts get no more trust than any.
    named = url if fetcher.scope.is_named(url) else next(iter(fetcher.scope.seeds.values())).url
    seed = Seed(-1, named, url, options, math.inf, fetcher.credentials(url))
    scope = CrawlScope(settings.crawler, [*fetcher.home_scope.seeds.values(), seed])
    context = CrawlContext(settings, Store(settings), fetcher.broker, scope, FocusController())
    browsers = BrowserPool(settings)
    renderer = Renderer(context, browsers, ResourceCache(), fetcher.current)
    try:
        return renderer.render(Task(0, url, seed.id, attempts=QUICK_TRIES), response, seed)
    except RenderError as error:
        raise NotFetchedError(f"it could not be rendered: {error}") from None
    except LeaseEndedError:
        trouble = fetcher.current.session.throttle.trouble
        raise NotFetchedError(trouble or "its rendering was cut short") from None
    finally:
        renderer.release()
        browsers.close()
