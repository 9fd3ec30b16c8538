"""Handles a response: saves the page, and extracts its links, assets or sitemap entries."""

import logging
import re
import threading
from dataclasses import replace

from netcopy.crawler import interstitial_signs, logout_links, redirects
from netcopy.crawler.crawl_context import CrawlContext
from netcopy.crawler.fetch_result import FetchResult
from netcopy.crawler.interstitial_signs import Signs
from netcopy.crawler.outcomes import Outcomes
from netcopy.crawler.rendering.messages import Rendered, RenderError, UnfinishedError
from netcopy.crawler.rendering.renderer import Renderer
from netcopy.crawler.scope import CrawlScope
from netcopy.crawler.seed import Seed
from netcopy.crawler.traps import fingerprint, soft_404
from netcopy.fetch import Response
from netcopy.frontier.tasks import Cause, Refusal
from netcopy.frontier.visits import Copy, PageFields, Visit
from netcopy.parse import filetypes, media_types, reader, urls
from netcopy.parse.assets import assets_of, is_asset, is_asset_type
from netcopy.parse.headers import without_credentials
from netcopy.parse.media_types import HTML, XHTML
from netcopy.parse.page import Skim
from netcopy.parse.robots_meta import directives
from netcopy.parse.sitemaps import parse_sitemap
from netcopy.settings import MB
from netcopy.store import digest, renderings
from netcopy.store.versions import Version

log = logging.getLogger(__name__)

_REDIRECTS = {301, 302, 303, 307, 308}
_MAYBE_LISTING = re.compile(r".*[/+]xml|application/(x-)?gzip")
_LISTING_NAME = re.compile(r"/(urllist|sitemap[\w-]*)\.txt$")
_FILE_NAME = re.compile(r"\.(xml|gz|txt|rss|atom|rdf)$")
_SAYS_MISSING = Refusal(Cause.SOFT_404, "a soft 404: it says that the page was not found")
_CHALLENGE = Refusal(Cause.INTERSTITIAL, "it is behind a challenge for bots")
NOT_AN_ASSET = Refusal(Cause.MEDIA_TYPE, "the answer was not a style sheet, image or font")
# A page that says more than this, or waits longer, is there to be read before it refreshes.
_STUB_CHARACTERS = 1000
_STUB_SECONDS = 5
# Threads that queue here sleep. Queueing for the interpreter, hundreds would wake to ask for it.
# Large pages have a queue of their own, as one may take seconds.
_skimming, _skimming_large = threading.Lock(), threading.Lock()


def is_worth_downloading(scope: CrawlScope, media_type: str, *, json: bool = False) -> bool:
    if json and media_type.endswith(("/json", "+json")):
        return True
    return scope.may_be_wanted(media_type) or bool(_MAYBE_LISTING.fullmatch(media_type))


class ResponseHandler:
    """For one response. What it finds besides the visit goes into `result`."""

    def __init__(self, context: CrawlContext, result: FetchResult, seed: Seed, response: Response):
        self._context = context
        self._result = result
        self._task = result.task
        self._stored = result.compared_with or (result.task if result.task.has_good_copy else None)
        self._seed = seed
        self._response = response
        self._body = response.body or b""
        self._media_type = media_types.media_type(self._body, response.headers, response.url)
        self._outcomes = Outcomes(result.task, context.scope, context.settings.revisit)

    def handle(self, renderer: Renderer) -> Visit:
        task, response, outcomes = self._task, self._response, self._outcomes
        if response.status == 304 and task.has_good_copy:
            if task.role == "listing":
                return outcomes.listed(response)
            if directives(response.headers) != task.header_directives and task.attempts == 0:
                return outcomes.retry(PageFields(etag=None, last_modified=None), attempts=1)
            return outcomes.confirmed(response, changed=False)
        if response.status in _REDIRECTS and task.role != "probe":
            target = response.location and urls.resolve(response.location, response.url)
            return self._redirected(target)
        if response.status not in (200, 203):
            if self._stored and task.role == "page":
                self._result.signs = interstitial_signs.of_error(response)
            return outcomes.answered_with_error(response.status)
        return self._asset() if task.role == "asset" else self._by_media_type(renderer)

    def _redirected(self, target: str | None) -> Visit:
        task, status, scope = self._task, self._response.status, self._context.scope
        visit = self._outcomes.redirected(self._response, target)
        if target and self._stored and visit.fields.state == "redirect":
            self._result.signs = interstitial_signs.of_redirect(self._stored.url, target, status)
            chain = redirects.extend(task, self._response, target, scope.settings.max_redirects)
            self._result.redirect = None if isinstance(chain, Refusal) else chain
        return visit

    def _by_media_type(self, renderer: Renderer) -> Visit:
        task, outcomes, media_type = self._task, self._outcomes, self._media_type
        refusal = outcomes.scope.media_refusal(media_type)
        may_be_listing = task.role == "listing" or (
            task.role == "page" and (refusal or _LISTING_NAME.search(urls.path(task.url)))
        )
        if may_be_listing and (listing := parse_sitemap(self._response.url, self._body)):
            if listing.cut_short:
                message = "%s breaks off, or is too large; its first %d entries are used"
                log.warning(message, task.url, len(listing.entries))
            self._result.entries = listing.entries
            return outcomes.listed(self._response, listing)
        if task.role == "listing":
            if task.state == "queued" and media_type == HTML and not _FILE_NAME.search(task.url):
                # What a listing named as another of its kind is a page after all.
                return outcomes.retry(PageFields(role="page"))
            refusal = Refusal(Cause.MEDIA_TYPE, "it is not a sitemap, feed or URL list")
            if task.has_good_copy:  # an interstitial may stand in for it
                return outcomes.failed(refusal, self._response.status)
        if refusal is None:
            return self._render(renderer) if self._seed.options.render else self._page(Rendered())
        if (stored := self._stored) and stored.media_type not in (None, media_type):
            self._result.signs = interstitial_signs.of_other_type(
                stored, self._response, media_type
            )
        is_new_link = task.role == "page" and task.depth > 0 and task.digest is None
        if is_new_link and self._seed.options.assets and is_asset_type(media_type):
            # A link got here first, but the page that shows it may have named it too.
            return outcomes.retry(PageFields(role="asset"))
        return outcomes.refused(refusal, self._response.status)

    def _asset(self) -> Visit:
        task, response, scope = self._task, self._response, self._outcomes.scope
        if not is_asset(task.url, self._media_type, self._body):
            covering = scope.seed_for(task.url, task.seed_id)
            refusal = covering and scope.refusal(task.url, covering, task.depth)
            is_page = covering and not (refusal or scope.media_refusal(self._media_type))
            if is_page and (task.digest is None or task.media_type == self._media_type):
                # A stray <img> must not keep a page out of search.
                return self._outcomes.retry(PageFields(role="page"))
            # An <object> may name a document, but no page gets to copy other servers' data.
            is_own = covering or urls.site(task.url) == urls.site(self._seed.start_url)
            if self._media_type in (HTML, XHTML) or not is_own:
                return self._outcomes.failed(NOT_AN_ASSET, response.status)
        self._result.assets = assets_of(response.url, self._body, response.headers)
        return self._confirm(directives(response.headers).noarchive, rendering=None)

    def _render(self, renderer: Renderer) -> Visit:
        try:
            return self._page(renderer.render(self._task, self._response, self._seed))
        except RenderError as error:
            transient = isinstance(error, UnfinishedError) and not self._task.has_good_copy
            refusal = Refusal(Cause.RENDERING, f"it could not be rendered: {error}")
            return self._outcomes.failed(refusal, self._response.status, transient=transient)

    def _page(self, rendered: Rendered) -> Visit:
        task, response, result, seed = self._task, self._response, self._result, self._seed
        served = Version(response.url, self._body, response.headers)
        shown = renderings.as_rendered(served, rendered.html) if rendered.html else served
        with _skimming if len(shown.body) < MB else _skimming_large:
            skim = reader.skim(*shown)
            fingerprints = fingerprint.of_page(task.url, shown.body, skim)
        skim.refresh = skim.refresh or rendered.moved_to
        if task.role == "probe":
            visit = self._outcomes.confirmed(response, changed=True)
            visit.fields.fingerprint = fingerprints.fingerprint
            return visit
        if only_redirects(skim, task.url):
            return self._redirected(skim.refresh)
        signs = self._signs(shown, skim, fingerprints.fingerprint)
        if result.compared_with:
            result.signs = signs
            return self._outcomes.confirmed(response, changed=False)
        if not task.has_good_copy and interstitial_signs.is_challenge(skim):
            return self._outcomes.failed(_CHALLENGE, response.status)
        may_be_trap = seed.options.trap_limits and task.depth > 0
        result.may_be_missing = may_be_trap and soft_404.says_missing(task.url, skim)
        if result.may_be_missing and soft_404.is_short(skim):
            return self._outcomes.missing(_SAYS_MISSING, response.status)

        noarchive = skim.directives.noarchive
        visit = self._confirm(noarchive, rendering_digest(skim) if rendered.html else None)
        visit.fields.reason = rendered.remark
        if visit.copy and rendered.html:
            visit.copy.rendered = renderings.compress(rendered.html)
        links = logout_links.links_to_follow(shown, skim, seed)
        result.links = [*links, skim.refresh] if skim.refresh else links
        result.signs = signs if visit.copy else None
        result.linked_listings, result.fingerprints = skim.listings, fingerprints
        if seed.options.assets and not noarchive:
            result.assets = assets_of(*shown)
        if scorer := self._context.focus.scorer_for(seed):
            visit.topic, result.link_scores = scorer.score(task, shown, result.links)
        return visit

    def _signs(self, shown: Version, skim: Skim, look: int) -> Signs | None:
        """For a stored page with new text, and for any answer that was asked for to compare."""
        if (stored := self._stored) is None or filetypes.is_document(self._media_type):
            return None
        if skim.text:
            is_changed = look != stored.fingerprint
        else:
            is_changed = bool(stored.rendering) or digest(self._body).hex() != stored.digest
        if not (is_changed or self._result.compared_with):
            return None
        signs = interstitial_signs.of_page(stored, shown, skim, len(self._body))
        return signs if is_changed else replace(signs, is_changed=False, is_certain=False)

    def _confirm(self, noarchive: bool, rendering: str | None) -> Visit:
        """Saves the body if it, its rendering or its robots headers have changed."""
        task, response, checksum = self._task, self._response, digest(self._body)
        now = (checksum.hex(), rendering, directives(response.headers))
        changed = now != (task.digest, task.rendering, task.header_directives)
        visit = self._outcomes.confirmed(response, changed=changed)
        if changed:
            visit.copy = Copy(
                url=task.url,
                headers=without_credentials(response.headers),
                media_type=self._media_type,
                noarchive=noarchive,
                digest=checksum.hex(),
                bytes=len(self._body),
                path=self._context.store.save(task.url, self._body, checksum, response.headers),
                supersedes=task.version_id,
                rendering=rendering,
            )
        return visit


def rendering_digest(skim: Skim) -> str:
    """Of what a page says, since scripts vary the markup at random."""
    said = (skim.title, skim.text, skim.links, skim.directives)
    return digest(repr(said).encode(errors="replace")).hex()


def only_redirects(skim: Skim, url: str) -> bool:
    return (
        skim.refresh is not None
        and skim.refresh_delay <= _STUB_SECONDS
        and len(skim.text) <= _STUB_CHARACTERS
        and urls.key(skim.refresh) != urls.key(url)
    )
