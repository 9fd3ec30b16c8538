"""The request for a page: a conditional GET, where a 304 would tell us enough."""

import re
from functools import partial

from netcopy.crawler import redirects
from netcopy.crawler.response_handler import is_worth_downloading
from netcopy.crawler.scope import CrawlScope
from netcopy.crawler.seed import Seed
from netcopy.fetch import Request
from netcopy.frontier.tasks import Task
from netcopy.parse import sitemaps
from netcopy.parse.page import Directives

_CODING_SUFFIX = re.compile(r'--?(gzip|deflate|br|zstd)(?="?$)')


def request_for(task: Task, seed: Seed, scope: CrawlScope) -> Request:
    url = task.redirect_chain.url if task.redirect_chain else task.url
    headers = redirects.with_cookies(seed.headers_for(url), task.redirect_chain)
    # The same bytes may render otherwise now, or be wanted without their rendering.
    is_as_served = not (task.rendering or is_rendered(task, seed))
    # Nor would a 304 tell us that a robots header has been lifted.
    if task.has_good_copy and is_as_served and task.header_directives == Directives():
        etags = task.etag and _etags(task.etag)
        validators = {"If-None-Match": etags, "If-Modified-Since": task.last_modified}
        headers |= {name: value for name, value in validators.items() if value}
    # An error in JSON, in place of a stored page, may say that a login is needed.
    wants = partial(is_worth_downloading, scope, json=task.media_type is not None)
    return Request(
        url,
        headers,
        allow_private=scope.is_named(url),
        max_bytes=sitemaps.MAX_BYTES if task.role == "listing" else None,
        wants=None if task.role in ("listing", "asset") else wants,
    )


def is_rendered(task: Task, seed: Seed) -> bool:
    return seed.options.render and task.role in ("page", "probe")


def _etags(etag: str) -> str:
    """Apache adds the content coding to an ETag, and then knows it only without."""
    return ", ".join(dict.fromkeys((_CODING_SUFFIX.sub("", etag), etag)))
