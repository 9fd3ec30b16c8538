"""Brings the known pages in line with the seeds and settings, after either has changed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from netcopy import frontier
from netcopy.crawler.scope import NO_ASSETS, OUT_OF_SCOPE, REMOVED, CrawlScope, load_scope
from netcopy.crawler.seed import Seed
from netcopy.crawler.seeds.adoption import adopt_recovered
from netcopy.crawler.stored_links import enqueue_stored_assets
from netcopy.db import Connection, Queries, as_json, fetch_all, fetch_value
from netcopy.frontier import quotas
from netcopy.frontier.candidates import CandidateUrl, enqueue
from netcopy.frontier.tasks import RULED_OUT, Cause, Refusal, Role, State
from netcopy.parse import urls
from netcopy.settings import CrawlerSettings
from netcopy.store import Store

_queries = Queries.beside(__file__)

_TRAPPED = {Cause.ENDLESS_SPACE, Cause.SOFT_404}
# Only another request can tell whether these still hold under new settings.
_LEARNED_BY_ASKING = {Cause.MEDIA_TYPE, Cause.SIZE, Cause.REDIRECT_LOOP}
_FILTERS = (
    "blocklist",
    "drop_parameters",
    "max_page_bytes",
    "max_redirects",
    "max_url_length",
    "media_types",
    "skip_extensions",
)


class _Page(NamedTuple):
    id: int
    url: str
    role: Role
    seed_id: int | None
    depth: int
    state: State
    cause: Cause | None
    boost: int
    imported: bool
    media_type: str | None
    has_quota: bool | None
    under_trap_limit: bool | None


def follow_settings(conn: Connection, store: Store, settings: CrawlerSettings) -> None:
    """Check every page again if the filters or limits are not those of the last run."""
    filters = [getattr(settings, name) for name in _FILTERS]
    chosen = quotas.limits(settings) + as_json(filters)
    digest = hashlib.sha256(chosen.encode()).hexdigest()
    scope = load_scope(conn, settings)
    adopt_recovered(conn, scope)  # a seed's redirects may have led to them since it was added
    if fetch_value(conn, str | None, _queries.settings_digest) != digest:
        reconcile_pages(conn, scope)
        enqueue_stored_assets(conn, store, scope, scope.seeds)
        conn.execute(_queries.set_settings_digest, (digest,))


def reconcile_pages(
    conn: Connection, scope: CrawlScope, seeds: Iterable[int] = (), sites: Sequence[str] = ()
) -> int:
    """Of these seeds and sites, or else of all. Returns how many stored pages left search."""
    arguments = {
        "limits": quotas.limits(scope.settings),
        "everything": not sites,
        "seeds": list(seeds),
        "sites": list(sites),
        "after": 0,
    }
    taken_out = 0
    while pages := fetch_all(conn, _Page, _queries.pages, arguments):
        taken_out += _reconcile_batch(conn, scope, pages, ask_again=not sites)
        arguments["after"] = pages[-1].id
    return taken_out


def _reconcile_batch(
    conn: Connection, scope: CrawlScope, pages: Sequence[_Page], *, ask_again: bool
) -> int:
    refused: defaultdict[Refusal, list[int]] = defaultdict(list)
    moved: list[tuple[int, int, int]] = []
    trusted, due, seedless, taken_out = [], [], [], 0
    respelled: list[CandidateUrl | None] = []
    for page in pages:
        seed, refusal = _classify(scope, page)
        if refusal and page.imported:
            seedless.append(page.id)
            continue
        if seed and (seed.id, seed.boost(page.url)) != (page.seed_id, page.boost):
            moved.append((page.id, seed.id, seed.boost(page.url)))
        if seed and not seed.options.trap_limits:
            trusted.append(page.id)
        if refusal and page.cause != refusal.cause:
            refused[refusal].append(page.id)
            taken_out += page.state == "fetched" and page.role == "page"
            plain = urls.strip_tracking(page.url, scope.settings.drop_parameters)
            if plain != page.url and page.role != "asset":
                respelled.append(scope.candidate(page.url, page.seed_id, page.depth))
        elif seed and not refusal and _is_released(scope, seed, page, ask_again):
            due.append(page.id)
    enqueue(conn, [candidate for candidate in respelled if candidate])
    if refused or moved or trusted or due or seedless:
        with frontier.transaction(conn):
            conn.execute(_queries.leave_to_import, {"pages": seedless})
            conn.execute(_queries.advance_lanes, (seedless,))
            if moved:
                conn.execute(_queries.reassign, [list(each) for each in zip(*moved, strict=True)])
            conn.execute(_queries.trust, (trusted,))
            for refusal, ids in refused.items():
                conn.execute(_queries.exclude, (ids, refusal.cause.value, refusal.reason))
            conn.execute(_queries.make_due, (due,))
    return taken_out


def _classify(scope: CrawlScope, page: _Page) -> tuple[Seed | None, Refusal | None]:
    seed = scope.seed_for(page.url, page.seed_id)
    if page.role == "asset":
        covering = seed or scope.seeds.get(page.seed_id or 0)
        seed = scope.seed_for(page.url, page.seed_id, "asset")
        if covering and seed is None:
            return None, scope.refusal(page.url, covering, page.depth, "asset") or NO_ASSETS
    elif page.role in ("listing", "probe"):
        seed = scope.seeds.get(page.seed_id or 0) or seed or scope.seed_on_site(page.url)
    if seed is None:
        return None, OUT_OF_SCOPE if page.seed_id in scope.seeds else REMOVED
    refusal = scope.refusal(page.url, seed, page.depth, page.role)
    if refusal is None and page.media_type:
        refusal = scope.media_refusal(page.media_type)
    return seed, refusal


def _is_released(scope: CrawlScope, seed: Seed, page: _Page, ask_again: bool) -> bool:
    if ask_again and page.role == "page" and page.cause in _LEARNED_BY_ASKING:
        return True
    return page.state == "excluded" and bool(
        page.cause in RULED_OUT
        or page.has_quota
        or (page.cause == Cause.FOCUS and not seed.options.hard)
        or page.under_trap_limit
        or (page.cause in _TRAPPED and not seed.options.trap_limits)
        or (page.cause == Cause.ADDRESS and scope.is_named(page.url))
    )
