"""Brings the known pages in line with the seeds and settings, after either has changed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from netcopy.crawler import frontier
from netcopy.crawler.records import Cause, Offer, Refusal
from netcopy.crawler.seed import Seed
from netcopy.crawler.selection import NO_ASSETS, OUT_OF_SCOPE, REMOVED, RULED_OUT, Selection
from netcopy.db import Connection, Queries
from netcopy.parse import urls
from netcopy.settings import CrawlerSettings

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


def follow_settings(conn: Connection, settings: CrawlerSettings) -> None:
    """Judge every page again if the filters or limits are not those of the last run."""
    filters = [getattr(settings, name) for name in _FILTERS]
    chosen = frontier.limits(settings) + frontier.as_json(filters)
    digest = hashlib.sha256(chosen.encode()).hexdigest()
    if conn.execute(_queries.selection).fetchall()[0].selection != digest:
        rejudge(conn, frontier.load_selection(conn, settings), everything=True)
        conn.execute(_queries.note_selection, (digest,))


def rejudge(
    conn: Connection,
    selection: Selection,
    *,
    seeds: Iterable[int] = (),
    sites: Iterable[str] = (),
    everything: bool = False,
) -> int:
    """Returns how many stored pages this took out of search."""
    arguments = {
        "limits": frontier.limits(selection.settings),
        "everything": everything,
        "seeds": list(seeds),
        "sites": list(sites),
        "after": 0,
    }
    taken_out = 0
    while pages := conn.execute(_queries.pages, arguments).fetchall():
        taken_out += _rejudge_batch(conn, selection, pages, ask_again=everything)
        arguments["after"] = pages[-1].id
    return taken_out


def _rejudge_batch(
    conn: Connection, selection: Selection, pages: Sequence[Any], *, ask_again: bool
) -> int:
    refused: defaultdict[Refusal, list[int]] = defaultdict(list)
    moved: list[tuple[int, int, int]] = []
    trusted, due, seedless, taken_out = [], [], [], 0
    respelled: list[Offer | None] = []
    for page in pages:
        seed, refusal = _judge(selection, page)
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
            plain = urls.without_noise(page.url, selection.settings.drop_parameters)
            if plain != page.url and page.role != "asset":
                respelled.append(selection.offer(page.url, page.seed_id, page.depth))
        elif seed and not refusal and _is_released(selection, seed, page, ask_again):
            due.append(page.id)
    frontier.enqueue(conn, [offer for offer in respelled if offer])
    _leave_to_import(conn, seedless)
    if refused or moved or trusted or due:
        with conn.transaction():
            frontier.lock(conn)
            if moved:
                conn.execute(_queries.reassign, [list(each) for each in zip(*moved, strict=True)])
            conn.execute(_queries.trust, (trusted,))
            for refusal, ids in refused.items():
                conn.execute(_queries.exclude, (ids, refusal.cause.value, refusal.reason))
            conn.execute(_queries.make_due, (due,))
    return taken_out


def _leave_to_import(conn: Connection, page_ids: list[int]) -> None:
    if page_ids:
        with conn.transaction():
            frontier.lock(conn)
            conn.execute(_queries.leave_to_import, {"pages": page_ids})
            conn.execute(_queries.advance_lanes, (page_ids,))


def _judge(selection: Selection, page: Any) -> tuple[Seed | None, Refusal | None]:
    seed = selection.seed_for(page.url, page.seed_id)
    if page.role == "asset" and seed:
        covering, seed = seed, selection.seed_for_asset(page.url, page.seed_id)
        if seed is None:
            return None, selection.refusal(page.url, covering, page.depth, "asset") or NO_ASSETS
    elif page.role in ("listing", "probe"):
        seed = selection.seeds.get(page.seed_id) or seed or selection.seed_on_site(page.url)
    if seed is None:
        return None, OUT_OF_SCOPE if page.seed_id in selection.seeds else REMOVED
    refusal = selection.refusal(page.url, seed, page.depth, page.role)
    return seed, refusal or (page.media_type and selection.media_refusal(page.media_type))


def _is_released(selection: Selection, seed: Seed, page: Any, ask_again: bool) -> bool:
    if ask_again and page.role == "page" and page.cause in _LEARNED_BY_ASKING:
        return True
    return page.state == "excluded" and bool(
        page.cause in RULED_OUT
        or page.has_room
        or (page.cause == Cause.FOCUS and not seed.options.hard)
        or page.has_patience
        or (page.cause in _TRAPPED and not seed.options.trap_limits)
        or (page.cause == Cause.ADDRESS and selection.is_named(page.url))
    )
