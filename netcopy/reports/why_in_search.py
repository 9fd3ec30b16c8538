"""Explains why a URL is in search or is not, for `netcopy why` and /admin/why."""

import shlex
from datetime import datetime
from typing import NamedTuple

from netcopy.crawler.scope import CrawlScope, load_scope
from netcopy.db import Connection, Queries, fetch_optional
from netcopy.frontier.spellings import known_spelling
from netcopy.parse import urls
from netcopy.politeness import cached_robots
from netcopy.settings import Settings
from netcopy.store import DamagedError, Store
from netcopy.store.versions import read_version

_queries = Queries.beside(__file__)


class Answer(NamedTuple):
    url: str
    state: str  # as in the view `pages`; or `listing`, `asset`, or `unknown` when it has no row
    in_search: bool
    reason: str


class _PageRow(NamedTuple):
    url: str
    role: str
    redirect_url: str | None
    state: str
    reason: str  # empty if there is none
    depth: int
    fetched_at: datetime | None
    next_visit_at: datetime | None
    version_id: int | None
    seed_id: int | None
    only_imported: bool
    paused_until: datetime | None  # of its host, if that is paused now
    interstitial: str | None  # in words
    crawler_runs: bool
    indexer_runs: bool


class _Inlink(NamedTuple):
    url: str
    follow: bool
    seed_id: int | None


def why(conn: Connection, settings: Settings, url: str) -> list[Answer]:
    """The answer for a URL, then one for each hop of its redirects."""
    scope = load_scope(conn, settings.crawler)
    hop: str | None = known_spelling(conn, settings, url)
    answers, seen = [], set()
    while hop and (key := urls.key(hop)) not in seen:
        seen.add(key)
        page = fetch_optional(conn, _PageRow, _queries.page, (key,))
        if page is None:
            reason = _explain_unknown(conn, scope, hop)
            if seed := scope.seed_for(hop):
                start = fetch_optional(conn, _PageRow, _queries.page, (urls.key(seed.start_url),))
                reason += _render_hint(conn, settings, scope, start, "Its seed")
            answers.append(Answer(hop, "unknown", False, reason))
            break
        state = {"page": page.state, "asset": "asset"}.get(page.role, "listing")
        reason = _explain_known(page) + _render_hint(conn, settings, scope, page, "It")
        answers.append(Answer(page.url, state, state == "indexed", reason))
        hop = page.redirect_url if page.state == "redirect" else None
    return answers


def _render_hint(
    conn: Connection, settings: Settings, scope: CrawlScope, page: _PageRow | None, subject: str
) -> str:
    """Suggests --render if the page is empty without JavaScript."""
    if not (page and page.role == "page" and page.version_id and page.seed_id):
        return ""
    seed = scope.seeds.get(page.seed_id)
    if not seed or seed.options.render:
        return ""
    from netcopy.parse.needs_js import needs_js  # lxml is slow to import

    try:
        _, body, headers = read_version(conn, Store(settings), page.version_id)
    except DamagedError:
        return ""
    if not needs_js(body, headers):
        return ""
    return (
        f". {subject} is an empty shell that a script fills in; to read it as a browser does, "
        f"run: netcopy add {shlex.quote(seed.url)} --render"
    )


def _explain_known(page: _PageRow) -> str:
    if page.role in ("listing", "probe"):
        if page.state == "fetched":
            read = "it is a sitemap or feed, and was read for the URLs that it lists"
            read = "it is a folder that is scanned for files" if urls.is_file(page.url) else read
            return f"{read}; {page.reason}" if page.reason else read
        if urls.is_file(page.url):
            return page.reason or "it is a folder that waits to be scanned"
        purpose = "a sitemap or feed" if page.role == "listing" else "a test for soft 404s"
        return f"it is asked for only as {purpose}" + (f": {page.reason}" if page.reason else "")
    reason = _explain_state(page)
    if page.role == "asset":
        reason = f"it is an asset, which is kept to show pages but never indexed; {reason}"
    if page.interstitial and page.interstitial not in reason:
        reason += f". Now {page.interstitial}"
    if page.paused_until:
        return f"{reason}. Its host is paused until {_time(page.paused_until)}"
    if page.next_visit_at and page.state != "queued":
        return f"{reason}. The next visit is due at {_time(page.next_visit_at)}"
    return reason


def _explain_state(page: _PageRow) -> str:
    match "stored" if (page.role, page.state) == ("asset", "fetched") else page.state:
        case "indexed" | "stored":
            assert page.fetched_at
            if page.only_imported:
                reason = (
                    f"it was captured at {_time(page.fetched_at)}, "
                    "and came from a WARC file or `netcopy recover`"
                )
            else:
                reason = f"it was fetched at {_time(page.fetched_at)}, at depth {page.depth}"
            reason += f"; {page.reason}" if page.reason else ""
        case "fetched":
            reason = "it is stored and waits for the indexer"
            reason += "" if page.indexer_runs else ", which is not running (`netcopy up` starts it)"
        case "queued":
            reason = "it waits to be fetched" + (f" ({page.reason})" if page.reason else "")
            if not page.crawler_runs:
                reason += "; no crawler is running (`netcopy up` starts one)"
        case "duplicate":
            reason = f"it {page.reason}, which is shown in its place"
        case "gone":
            reason = f"it was deleted from the site ({page.reason}); its stored copies are kept"
        case _:
            reason = page.reason
    return reason


def _explain_unknown(conn: Connection, scope: CrawlScope, url: str) -> str:
    link = fetch_optional(conn, _Inlink, _queries.best_inlink, (urls.key(url),))
    to_add = f"To crawl it, run: netcopy add {shlex.quote(url)}"
    seed = scope.seed_for(url, link.seed_id if link else None)
    if urls.is_file(url):
        if seed is None:
            return "it is in no folder that was added; `netcopy add FOLDER` adds one"
        return "the last scan found no such file. Hidden files and netcopy's own home are left out"
    if seed is None and not any(s.options.scope == "web" for s in scope.seeds.values()):
        found = f", though {link.url} links to it" if link else ""
        return f"it is outside the scope of every seed{found}. {to_add}"
    if conn.execute(_queries.is_trapper, (urls.site(url),)).rowcount:
        return "an editor marked its site as a trapper"
    if seed and (refusal := scope.refusal(url, seed, depth=0)):
        return refusal.reason
    if not cached_robots.allows(conn, url):
        return "the site's robots.txt disallows it"
    if link and not link.follow:
        return f"only nofollow links lead to it, such as one on {link.url}. {to_add}"
    return f"it is in scope, but no link or sitemap fetched so far leads to it. {to_add}"


def _time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S %Z}"
