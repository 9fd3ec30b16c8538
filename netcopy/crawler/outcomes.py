"""What a status or an error means for a page, and when to retry. No error replaces a good copy."""

import logging
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from netcopy import fetch
from netcopy.crawler import redirects, revisit
from netcopy.crawler.scope import CrawlScope
from netcopy.fetch import FetchError, Response, status_in_words
from netcopy.frontier.tasks import QUICK_TRIES, RULED_OUT, Cause, Refusal, Role, Task
from netcopy.frontier.visits import PageFields, Visit
from netcopy.parse import urls
from netcopy.parse.sitemaps import Sitemap
from netcopy.settings import DAY, RevisitSettings

log = logging.getLogger(__name__)

_FIRST_LATER_TRY = 600.0
_TRANSIENT_STATUSES = {408, 425, 429}
_FEEDS = ("rss", "atom")


@dataclass
class Outcomes:
    """Each method gives the visit to record for one outcome of a task."""

    task: Task
    scope: CrawlScope
    settings: RevisitSettings

    def retry(self, fields: PageFields, **details: Any) -> Visit:
        """Fetch it again at once, with these changes."""
        return Visit(self.task.page_id, fields, next_in=0, **details)

    def refused(self, refusal: Refusal, status: int | None = None) -> Visit:
        """The operator's rules hold until they are changed, and robots.txt for a day."""
        fields = PageFields(state="excluded", cause=refusal.cause, reason=refusal.reason)
        if status:
            fields.http_status = status
        if refusal.cause in RULED_OUT:
            return Visit(self.task.page_id, fields, next_in=None)
        again_in = DAY if refusal.cause == Cause.ROBOTS else self.settings.longest
        return Visit(self.task.page_id, fields, again_in)

    def confirmed(self, response: Response, *, changed: bool) -> Visit:
        """The server sent the page, or said that our copy is current."""
        history = revisit.History(self.task.visits, self.task.changes, self.task.watched)
        if self.task.has_good_copy and self.task.fetched_ago is not None:
            history = history.after(self.task.fetched_ago, changed)
        rate = revisit.change_rate(history, self.task.listed_period, self.settings)
        fields = PageFields(
            state="fetched",
            cause=None,
            reason=None,
            http_status=200 if response.status == 304 else response.status,
            visits=history.visits,
            changes=history.changes,
            watched=history.watched,
            change_rate=rate,
            misses=0,
            redirect_url=None,
            redirect_key=None,
            redirect_is_permanent=None,
        )
        if response.status != 304:
            fields.etag = response.header("etag")
            fields.last_modified = response.header("last-modified")
        next_in = revisit.interval(rate, self.settings)
        return Visit(self.task.page_id, fields, next_in, confirmed=True)

    def listed(self, response: Response, listing: Sitemap | None = None) -> Visit:
        """A listing announces new pages, so it is read as often as anything."""
        visit = self.confirmed(response, changed=False)
        visit.fields.role = "listing"
        visit.fields.reason = self._foreign_urls_note(listing) if listing else UNSET
        now = datetime.now(UTC)
        if listing and any(entry.may_change_unannounced(now) for entry in listing.entries):
            visit.fields.etag = visit.fields.last_modified = None
        return replace(visit, next_in=self.settings.shortest)

    def foreign_sitemaps_note(self, declared: Sequence[str]) -> str | None:
        """For a seed's start, as a preview's robots.txt often names the live site's sitemap."""
        resolved = (urls.resolve(each, f"{urls.origin(self.task.url)}/") for each in declared)
        if not (foreign := self._foreign(filter(None, resolved))):
            return None
        return (
            "its robots.txt names a sitemap on another host, which is out of scope; "
            f"to read it, run: netcopy add {shlex.quote(foreign[0])}"
        )

    def _foreign_urls_note(self, listing: Sitemap) -> str | None:
        """A preview's sitemap often lists the live site. A feed may well list many other sites."""
        sample = [entry.url for entry in listing.entries[:100]]
        foreign = self._foreign(sample)
        roots = [root for root, _ in Counter(f"{urls.origin(u)}/" for u in foreign).most_common(3)]
        if 2 * len(foreign) <= len(sample) or (len(roots) > 1 and listing.format in _FEEDS):
            return None
        note = (
            f"it lists URLs of {'other hosts' if roots[1:] else 'another host'}, "
            f"{', '.join(roots)}, which are out of scope; "
            f"to crawl them, run: netcopy add {shlex.join(roots)}"
        )
        log.warning("%s: %s", self.task.url, note)
        return note

    def _foreign(self, found: Iterable[str]) -> list[str]:
        site = urls.site(self.task.url)
        elsewhere = (url for url in found if urls.is_fetchable(url) and urls.site(url) != site)
        return [url for url in elsewhere if not self.scope.seed_for(url, self.task.seed_id)]

    def redirected(self, response: Response, target: str | None) -> Visit:
        """A 3xx, or a page that only refreshes to another."""
        status = response.status
        if target is None or not urls.is_fetchable(target):
            reason = f"{status_in_words(status)} without a usable Location"
            return self.failed(Refusal(Cause.STATUS, reason), status)
        chain = redirects.extend(self.task, response, target, self.scope.settings.max_redirects)
        if isinstance(chain, Refusal):
            return self.failed(chain, status)
        return redirects.follow(self.task, chain, status, self.scope, self.settings)

    def answered_with_error(self, status: int) -> Visit:
        refusal = Refusal(Cause.STATUS, status_in_words(status))
        if status in (404, 410):
            return self.missing(refusal, status)
        if status in (401, 403):
            hint = "; if it needs a login, see `netcopy add --help`"
            refusal = refusal._replace(reason=refusal.reason + hint)
        transient = status >= 500 or status in _TRANSIENT_STATUSES
        return self.failed(refusal, status, transient=transient)

    def missing(self, refusal: Refusal, status: int) -> Visit:
        """A page leaves the index on a 410 or a second 404, since one 404 is often a deployment."""
        if self.task.has_good_copy and status != 410 and self.task.misses <= 0:
            visit = self.failed(refusal, status)
            visit.fields.misses = 1
            return replace(visit, next_in=0 if self.task.misses else self.settings.shortest)
        if self.task.role in ("page", "asset") and (self.task.digest or self.task.state == "gone"):
            fields = PageFields("gone", *refusal, http_status=status, etag=None, last_modified=None)
            return Visit(self.task.page_id, fields, self.settings.longest)
        if refusal.cause == Cause.SOFT_404:
            return self.refused(refusal, status)
        visit = self.failed(refusal, status)
        return visit if visit.onward else replace(visit, next_in=self.settings.longest)

    def unanswered(self, error: FetchError, *, transient: bool = True) -> Visit:
        if error.cause == fetch.Cause.PRIVATE_ADDRESS:
            reason = f"{error}; to allow it, run: netcopy add {urls.origin(self.task.url)}/"
            return self.refused(Refusal(Cause.ADDRESS, reason))
        if error.cause == fetch.Cause.TOO_LARGE:
            return self.failed(Refusal(Cause.SIZE, str(error)), 200)
        transient &= error.cause != fetch.Cause.TIMEOUT  # it has had its share of the time slice
        return self.failed(Refusal(Cause.UNREACHABLE, str(error)), None, transient=transient)

    def failed(self, refusal: Refusal, status: int | None, *, transient: bool = False) -> Visit:
        """A transient error is retried at once a few times, then with exponential back-off."""
        fields = PageFields(cause=refusal.cause, reason=refusal.reason, http_status=status)
        attempts = min(self.task.attempts + 1, 100)
        if transient and attempts < QUICK_TRIES:
            return self.retry(fields, attempts=attempts, redirect_chain=self.task.redirect_chain)
        if self.task.has_good_copy:
            fields.reason = f"the last good copy is kept; the last visit failed: {refusal.reason}"
            if self.task.role == "listing":  # a 304 would leave that reason standing
                fields.etag = fields.last_modified = None
        elif self.task.spare_url not in (None, self.task.url) and (visit := self._respelled()):
            return visit
        elif self.task.state != "gone":
            fields.state = "failed"
        attempts = max(attempts, QUICK_TRIES)
        wait = _FIRST_LATER_TRY * 4 ** min(attempts - QUICK_TRIES, 10)
        return Visit(self.task.page_id, fields, min(wait, self.settings.longest), attempts=attempts)

    def _respelled(self) -> Visit | None:
        """Some pages exist only over https, say, or only with `www.`. The spare is tried once."""
        task = self.task
        role: Role = "asset" if task.role == "asset" else "page"
        candidate = self.scope.candidate(task.spare_url or task.url, task.seed_id, task.depth, role)
        if candidate is None or candidate.cause:
            return None
        return self.retry(PageFields(), onward=replace(candidate, force="respell"))
