"""Crawls one leased host on a thread of its own: robots.txt, then its due pages, one by one."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from netcopy import fetch
from netcopy.crawler import form_login, interstitial_signs
from netcopy.crawler.crawl_context import CrawlContext
from netcopy.crawler.fetch_result import FetchResult
from netcopy.crawler.interstitial_guard import InterstitialGuard
from netcopy.crawler.interstitial_signs import Kind, Signs
from netcopy.crawler.outcomes import Outcomes
from netcopy.crawler.page_request import is_rendered, request_for
from netcopy.crawler.rendering.renderer import Renderer
from netcopy.crawler.response_handler import ResponseHandler
from netcopy.crawler.scope import NO_ASSETS, OUT_OF_SCOPE
from netcopy.crawler.seed import Seed
from netcopy.crawler.session_cookies import RenewedCookies, SessionCookies
from netcopy.fetch import FetchError, Response
from netcopy.frontier.leases import Assignment
from netcopy.frontier.tasks import DISALLOWED, Cause, Refusal, Task
from netcopy.frontier.visits import Visit
from netcopy.parse import urls
from netcopy.parse.robots import Robots
from netcopy.politeness.fetcher import PoliteFetcher
from netcopy.politeness.host_state import LeaseReport
from netcopy.politeness.session import LeaseEndedError
from netcopy.store import StoreError

log = logging.getLogger(__name__)

Report = FetchResult | LeaseReport | RenewedCookies | StoreError

_MAX_CONTROL_WAIT = 120.0
_FOCUSED_PAGES = 8  # for each lease, as their links may outrank the rest of its pages


@dataclass
class HostWorker:
    context: CrawlContext
    assignment: Assignment
    fetcher: PoliteFetcher
    renderer: Renderer
    report: Callable[[Report], None]
    _bytes_saved: int = 0
    _focused_pages: int = 0

    def __post_init__(self) -> None:
        self._cookies = SessionCookies(self.report)
        self._guard = InterstitialGuard(
            self.assignment.controls, self._ask_control, self._accept, self._reject
        )
        self._is_open = False  # it is known to have no interstitial

    def run(self) -> None:
        try:
            with suppress(LeaseEndedError):
                self._crawl()
            self._guard.settle()
        except LeaseEndedError:
            pass
        except StoreError as error:
            self.report(error)
        finally:
            self._close()

    def _crawl(self) -> None:
        if self.assignment.had_interstitial:
            self._guard.check_again()
            self._is_open = not self._guard.found
        for task in self.assignment.tasks:
            if self._guard.found or self.fetcher.session.throttle.pause is not None:
                break
            self._guard.take(result := self._fetch(task))
            if self._needs_replanning(result):
                break

    def _close(self) -> None:
        with suppress(StoreError):
            for result in self._guard.held:
                if result.signs and result.signs.is_certain:
                    self._reject(result, result.signs)
                else:
                    self._discard(result)  # it stays due
        self.renderer.release()
        if found := self._guard.found:
            trouble = interstitial_signs.of_site_in_words(found)
            log.warning("%s: %s", self.assignment.origin, trouble)
            self.fetcher.session.throttle.give_up(trouble)
        report = self.fetcher.close()
        report.interstitial = found.kind if found else "" if self._is_open else None
        self.report(report)

    def _fetch(self, task: Task, compared_with: Task | None = None) -> FetchResult:
        result = FetchResult(task, compared_with)
        result.visit = self._visit(result)
        if result.redirect and task.role != "asset":
            result.signs = self._follow(result)
        if result.signs and result.signs.is_permanent and not result.signs.is_known:
            result.signs = None  # it has moved
        return result

    def _ask_control(self, task: Task) -> FetchResult | None:
        """In full, since a 304 would not show that its copy is the interstitial."""
        if not self._may_ask():
            return None
        return self._fetch(replace(task, etag=None, last_modified=None), compared_with=task)

    def _may_ask(self) -> bool:
        """Past the time slice and a short pause too, since the held pages wait for the answer."""
        throttle = self.fetcher.session.throttle
        if throttle.pause is not None:
            if throttle.pause_was_asked or throttle.given_up:
                raise LeaseEndedError
            throttle.postpone(throttle.pause)
        return throttle.wait_for(throttle.gap or 0) <= _MAX_CONTROL_WAIT

    def _follow(self, start: FetchResult) -> Signs | None:
        """What a stored page's new redirect ends in, as far as it stays on this origin."""
        stored, signs, chain = start.task, start.signs, start.redirect
        while signs and chain and urls.origin(chain.url) == self.assignment.origin:
            if urls.key(chain.url) == urls.key(stored.url):
                return None  # it only set a cookie
            if not self._may_ask():
                break
            task = Task(
                0, chain.url, stored.seed_id, redirect_chain=chain, media_type=stored.media_type
            )
            hop = FetchResult(task, compared_with=stored)
            hop.visit = self._visit(hop)
            status, chain = hop.visit.fields.http_status or 0, hop.redirect
            if hop.signs and chain:
                signs = hop.signs if hop.signs.is_known and not signs.is_certain else signs
            elif hop.signs and status >= 400:
                return signs.certainly(hop.signs.kind)
            elif hop.signs:
                return interstitial_signs.of_redirect_to(signs, hop.signs)
            elif status >= 500 or status == 429 or hop.visit.fields.cause == Cause.UNREACHABLE:
                return signs if signs.is_certain else signs.certainly(Kind.MAINTENANCE)
        return signs

    def _accept(self, result: FetchResult) -> None:
        self._report_visit(result, result.visit)

    def _reject(self, result: FetchResult, signs: Signs) -> None:
        self._discard(result)
        refusal = Refusal(Cause.INTERSTITIAL, interstitial_signs.of_page_in_words(signs))
        status = result.visit.fields.http_status or None
        self._report_visit(
            FetchResult(result.task), self._outcomes(result.task).failed(refusal, status)
        )

    def _discard(self, result: FetchResult) -> None:
        if result.visit.copy:
            self.context.store.discard(result.visit.copy.path)

    def _outcomes(self, task: Task) -> Outcomes:
        return Outcomes(task, self.context.scope, self.context.settings.revisit)

    def _report_visit(self, result: FetchResult, visit: Visit) -> None:
        result.visit, visit.lease_id = visit, self.assignment.id
        if result.task.role == "probe" and visit.next_in != 0:
            visit.next_in = None
        self.report(result)

    def _needs_replanning(self, result: FetchResult) -> bool:
        """Whether the frontier should choose the next pages afresh."""
        visit, bytes_left = result.visit, self.assignment.bytes_left
        self._bytes_saved += visit.copy.bytes if visit.copy else 0
        self._focused_pages += visit.topic is not None
        is_full = visit.copy and bytes_left is not None and self._bytes_saved >= bytes_left
        is_stale = self._focused_pages >= _FOCUSED_PAGES
        return is_full or is_stale or visit.moves_seed or bool(result.entries)

    def _visit(self, result: FetchResult) -> Visit:
        task, scope, must = result.task, self.context.scope, result.compared_with is not None
        outcomes, seed = self._outcomes(task), scope.seeds.get(task.seed_id or 0)
        # A listing, a probe or the target of a redirect may lie outside its seed's folder.
        if task.role in ("page", "asset") and task.page_id:
            seed = scope.seed_for(task.url, task.seed_id, task.role)
        if seed is None:
            return outcomes.refused(NO_ASSETS if task.role == "asset" else OUT_OF_SCOPE)
        if refusal := scope.refusal(task.url, seed, task.depth, task.role):
            return outcomes.refused(refusal)
        try:
            seed = self._cookies.apply_to(seed)
            seed = scope.as_guest(task.url, seed) if task.role == "asset" else seed
            robots, request = self._robots(task, seed), request_for(task, seed, scope)
            if robots.allows(request.url):
                if is_rendered(task, seed):
                    self.renderer.reserve()
                response = self._get(task, seed, request, must=must)
                seed = self._cookies.apply_to(seed)
                visit = ResponseHandler(self.context, result, seed, response).handle(self.renderer)
            else:
                visit = outcomes.refused(DISALLOWED)
            result.declared_listings = robots.sitemaps
            if visit.confirmed and (task.role, task.depth) == ("page", 0) and not must:
                note = outcomes.foreign_sitemaps_note(robots.sitemaps)
                visit.fields.reason = visit.fields.reason or note
            return visit
        except FetchError as error:
            return outcomes.unanswered(error)
        except (LeaseEndedError, StoreError):
            raise
        except Exception as error:  # a bug of ours must cost one page, not the host
            log.exception("Could not handle %s", task.url)
            result.fingerprints = None
            reason = f"netcopy could not handle it ({type(error).__name__}); the log has more"
            return outcomes.failed(Refusal(Cause.FAULT, reason), None)

    def _get(self, task: Task, seed: Seed, request: fetch.Request, *, must: bool) -> Response:
        """With a login form, it signs in when there is no session, or that has ended."""

        def send(request: fetch.Request, seed: Seed, must: bool) -> Response:
            response = self.fetcher.fetch(request, seed, is_retry=task.attempts > 0, must=must)
            self._cookies.update(seed, response)
            return response

        form = seed.login_form
        if not (form and seed.has_credentials_for(request.url)):
            return send(request, seed, must)
        if "Cookie" in seed.secret_headers:
            response = send(request, seed, must)
            if not form_login.has_ended(form, response):
                return response
        try:
            cookies = form_login.sign_in(
                seed, form, partial(self.fetcher.fetch, policy=seed, must=True)
            )
        except form_login.SignInError as error:
            # More tries could lock the account, so the whole host waits.
            trouble = f"signing in at {form.url} failed: {error}"
            log.warning("%s", trouble)
            self.fetcher.session.throttle.give_up(trouble)
            raise LeaseEndedError from None
        seed = self._cookies.renew(seed, cookies)
        return send(request_for(task, seed, self.context.scope), seed, True)

    def _robots(self, task: Task, seed: Seed) -> Robots:
        try:
            return self.fetcher.robots(task.url, seed, self.context.scope.is_named)
        except FetchError as error:
            if error.cause == fetch.Cause.PRIVATE_ADDRESS:
                raise
            if self.fetcher.session.throttle.given_up:
                tasks = self.assignment.tasks
                for waiting in tasks[tasks.index(task) :] if task in tasks else ():
                    visit = self._outcomes(waiting).unanswered(error, transient=False)
                    self._report_visit(FetchResult(waiting), visit)
            raise LeaseEndedError from None
