"""The operator's commands on seeds: add, remove, purge and recrawl."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from msgspec.structs import replace

from netcopy import frontier
from netcopy.crawler.focus import categories
from netcopy.crawler.focus.categories import needs_rescoring
from netcopy.crawler.folders.seeds import checked_folder
from netcopy.crawler.rendering.locate_browser import find_browser
from netcopy.crawler.scope import REMOVED, CrawlScope, Removal, check_scope, load_scope
from netcopy.crawler.seed import LoginForm, Options, Seed, boost_factor
from netcopy.crawler.seeds import membership, reschedule
from netcopy.crawler.seeds.adoption import adopt_recovered
from netcopy.crawler.seeds.page_assets import exclusive_assets, needed_assets
from netcopy.crawler.seeds.reconcile import reconcile_pages
from netcopy.crawler.stored_links import KnownPage, enqueue_stored_assets, enqueue_stored_links
from netcopy.db import Connection, Queries, as_json, fetch_all, fetch_column, fetch_value
from netcopy.errors import InputError, NetcopyError
from netcopy.frontier.candidates import enqueue
from netcopy.frontier.spellings import known_spelling
from netcopy.parse import urls
from netcopy.settings import Settings
from netcopy.store import Store
from netcopy.store.purge import purge_pages

_queries = Queries.beside(__file__)

_SEEDS_PER_TRANSACTION = 1000


class Removed(NamedTuple):
    seeds: list[Seed]
    pages: int  # those that were taken out of search
    page_ids: list[int]  # all that the URL covers, also those that were removed before
    spared: list[Seed]  # other seeds under the one that was removed


class _SavedSeed(NamedTuple):
    id: int
    key: UUID
    settled: bool


def add(
    conn: Connection,
    settings: Settings,
    seed_urls: Sequence[str],
    options: Mapping[str, Any],
    secret_headers: Mapping[str, str] | None = None,
    login_form: LoginForm | None = None,
) -> list[Seed]:
    """Add seeds, or change those of their `Options` that are given. Makes no request.

    Any credentials replace all that the seeds had.
    """
    if login_form:
        secret_headers = secret_headers or {}
        for url in seed_urls:
            login_form.check_origin(url)
    check_scope(options.get("scope"), settings.crawler)
    if options.get("render"):
        find_browser(settings.rendering)
    if options.get("focus"):
        options = {**options, "focus": categories.checked(conn, options["focus"])}
    elif "focus" in options:
        options = {"hard": False, **options}
    options = _with_checked_ranking(options)
    if "collections" in options:
        options["collections"] = membership.checked(conn, options["collections"])
    cleaned = (checked_url(settings, url, options) for url in seed_urls)
    wanted = list({urls.key(url): url for url in cleaned}.values())
    saved = []
    for start in range(0, len(wanted), _SEEDS_PER_TRANSACTION):
        chunk = wanted[start : start + _SEEDS_PER_TRANSACTION]
        saved += _save(conn, settings, chunk, options, secret_headers, login_form)

    scope = load_scope(conn, settings.crawler)
    adopt_recovered(conn, scope)
    if changed := {seed_id for seed_id, old, new in saved if old != new}:
        sites = sorted({urls.site(scope.seeds[each].start_url) for each in changed})
        reconcile_pages(conn, scope, seeds=changed, sites=sites)
        frontier.execute(conn, _queries.reread_listings, (sites,))
    if rescoped := {seed_id for seed_id, old, new in saved if old and old.scope != new.scope}:
        enqueue_stored_links(conn, Store(settings), scope, sorted(rescoped))
    if toggled := [n for n, old, new in saved if new.assets != bool(old and old.assets)]:
        # A seed that gives up its assets may have held those of other seeds too.
        gave_up = not all(scope.seeds[each].options.assets for each in toggled)
        enqueue_stored_assets(conn, Store(settings), scope, scope.seeds if gave_up else toggled)
    if refocused := {seed_id for seed_id, old, new in saved if needs_rescoring(old, new)}:
        from netcopy.crawler.focus.rescoring import rescore_seeds  # NumPy is slow to import

        rescore_seeds(conn, settings, scope, sorted(refocused))
    conn.execute(_queries.request_ranking)
    return [scope.seeds[seed_id] for seed_id, _, _ in saved]


def checked_url(settings: Settings, url: str, options: Mapping[str, Any]) -> str:
    """As a seed with these options would have it."""
    url = checked_folder(url, settings, options) if urls.is_file(url) else url
    url = urls.strip_tracking(url, settings.crawler.drop_parameters)
    return url if options.get("render") else urls.without_route(url)


def _with_checked_ranking(options: Mapping[str, Any]) -> dict[str, Any]:
    """A boost of 1 and an empty selector take those options away."""
    checked = dict(options)
    if options.get("boost") is not None:
        checked["boost"] = None if (factor := boost_factor(options["boost"])) == 1 else factor
    for name in {"keep", "drop"} & checked.keys():
        checked[name] = tuple(filter(None, map(str.strip, options[name])))
        for selector in checked[name]:
            from netcopy.parse.html.selectors import compile_selector  # lxml is slow to import

            compile_selector(selector)
    return checked


def _save(
    conn: Connection,
    settings: Settings,
    seed_urls: Sequence[str],
    options: Mapping[str, Any],
    secret_headers: Mapping[str, str] | None,
    login_form: LoginForm | None,
) -> list[tuple[int, Options | None, Options]]:
    """Save seeds and queue their starts as one step. Returns each one's id, old and new options."""
    url_of = {urls.key(url): url for url in seed_urls}
    with frontier.transaction(conn):
        known = conn.execute(_queries.known_seeds, (list(url_of),))
        before = {row.key: msgspec.convert(row.options, Options) for row in known}
        after = {key: replace(before.get(key, Options()), **options) for key in url_of}
        if any(each.hard and not each.focus for each in after.values()):
            raise InputError("--hard needs --focus NAME:CATEGORY")
        given = [{"key": key, "url": url, "options": after[key]} for key, url in url_of.items()]
        if secret_headers or login_form:
            conn.execute(_queries.unsettle, (list(url_of), as_json(secret_headers)))
        saved = fetch_all(conn, _SavedSeed, _queries.save_seeds, (as_json(given),))
        ids = [row.id for row in saved]
        changes = [(row.id, before.get(row.key), after[row.key]) for row in saved]
        categories.forget(conn, [n for n, old, new in changes if needs_rescoring(old, new)])

        starts = [
            Seed(row.id, url_of[row.key], url_of[row.key], after[row.key])
            for row in saved
            if not row.settled
        ]
        alone = CrawlScope(settings.crawler, starts)
        candidates = [
            alone.candidate_under(seed, seed.url, 0, "listing" if seed.is_folder else "page")
            for seed in starts
        ]
        enqueue(conn, [replace(o, force="respell") for o in candidates])
        membership.update(conn, settings.crawler)
        conn.execute(_queries.name_sites, ([candidate.site for candidate in candidates],))
        if "label" in options:
            moved = fetch_column(conn, int, _queries.relabel, {"seeds": ids, **options})
            conn.execute(_queries.reschedule_networks, (moved,))
        if any(was.delay != after[key].delay for key, was in before.items()):
            # Now, while we still have the robots.txt that a retry forgets.
            reschedule.shorten_waits(conn, settings.crawler, by_operator=True)
        conn.execute(_queries.retry_starts, (ids,))
        if options.get("every"):
            conn.execute(_queries.shorten_periods, (ids,))
        toggled = [key for key, was in before.items() if was.render != after[key].render]
        conn.execute(_queries.render_anew, (toggled,))
        if secret_headers is not None:
            conn.execute(
                _queries.save_secrets,
                (ids, as_json(secret_headers), login_form and as_json(login_form)),
            )
            conn.execute(_queries.retry_denied, (ids,))
    return changes


def remove(conn: Connection, settings: Settings, url: str) -> Removed:
    """Stop crawling a seed, a folder (its URL ends in a slash) or one page. Copies are kept.

    A seed goes alone, also when it is removed a second time. A folder takes the seeds in it along.
    """
    before = load_scope(conn, settings.crawler)
    url = known_spelling(conn, settings, url)
    named = Removal(urls.identity(url), url.endswith("/"), 0)
    # A seed that was removed before is still named by the pages that it left.
    left_by = fetch_column(conn, int, _queries.former_seed, (urls.key(url), named.identity))
    seeds = [seed for seed in before.seeds.values() if urls.identity(seed.url) == named.identity]
    if not (seeds or left_by):
        seeds = _seeds_within(before, named)
    ids = [seed.id for seed in seeds]
    others = [seed for seed in before.seeds.values() if seed.id not in ids]
    # A wider seed would adopt what is removed, unless it is told not to.
    remaining = {seed.prefix for seed in others if seed.options.scope != "page"}
    removals = [named] + [
        Removal(seed.start, False, 0)
        if seed.prefix in remaining or seed.options.scope == "page"
        else Removal(seed.prefix, True, 0)
        for seed in seeds
    ]
    removals += [  # as CrawlScope.seed_for gave it its folder's URL without the slash
        Removal(seed.prefix.removesuffix("/"), False, 0)
        for seed in seeds
        if seed.options.collections and Removal(seed.prefix, True, 0) in removals
    ]
    spared = {seed.id: seed for seed in others if _starts_in(seed, removals)}
    sites = sorted({urls.site(url), *(urls.site(seed.start_url) for seed in seeds)})
    gone = {*ids, *(set(left_by) - set(before.seeds))}
    covered = [
        page.id
        for page in fetch_all(conn, KnownPage, _queries.pages_on_sites, (sites, list(gone)))
        if page.seed_id in gone
        or (page.seed_id not in spared and any(r.covers(urls.identity(page.url)) for r in removals))
    ]
    if not (seeds or covered or before.seed_for(url)):
        raise NetcopyError(
            f"{url} is not a seed, nor in the scope of one, nor imported; "
            "`netcopy status` lists the seeds"
        )

    with frontier.transaction(conn):
        conn.execute(_queries.hand_down_collections, (ids,))
        conn.execute(_queries.delete_seeds, (ids,))
        membership.update(conn, settings.crawler)
        conn.execute(_queries.forget_imports, (covered,))
        for removal in removals:
            conn.execute(_queries.note_removal, (removal.identity, removal.whole_folder))
    after = load_scope(conn, settings.crawler)
    taken_out = reconcile_pages(conn, after, seeds=gone, sites=sites)
    if any(seed.options.assets for seed in seeds):  # other seeds may have shared those
        enqueue_stored_assets(conn, Store(settings), after, after.seeds)
    conn.execute(_queries.request_ranking)
    return Removed(seeds, taken_out, covered, list(spared.values()))


def _seeds_within(scope: CrawlScope, named: Removal) -> list[Seed]:
    """Those that go with a URL that is no seed's own."""
    seeds = [seed for seed in scope.seeds.values() if _starts_in(seed, [named])]
    for seed in seeds if named.whole_folder else ():
        if not (named.covers(urls.identity(seed.url)) or named.covers(seed.prefix)):
            raise NetcopyError(
                f"the seed {seed.url} redirects into that folder, but covers more; remove that "
                f"seed, or `netcopy add {seed.url} --scope folder` first"
            )
    return seeds


def is_seed(conn: Connection, url: str) -> bool:
    """Whether one was added with this URL. Where a seed redirects to does not count."""
    return bool(conn.execute(_queries.known_seeds, ([urls.key(url)],)).fetchone())


def _starts_in(seed: Seed, removals: Sequence[Removal]) -> bool:
    return any(each.covers(urls.identity(seed.url)) or each.covers(seed.start) for each in removals)


def purge(conn: Connection, settings: Settings, removed: Removed) -> int:
    """Erase the removed pages' versions, and those of assets that no other page needs."""
    pages = fetch_column(conn, int, _queries.excluded, (removed.page_ids,))
    assets = exclusive_assets(conn, settings, pages)
    with frontier.transaction(conn):
        conn.execute(_queries.forget_imports, (assets,))
        conn.execute(_queries.exclude_assets, (assets, REMOVED.reason))
    return purge_pages(conn, Store(settings), pages + assets)


def recrawl(conn: Connection, settings: Settings, url: str | None) -> int:
    """Make due a seed's pages, a folder's, one page, or with no URL all. Returns how many.

    Their assets are due with them, and are not counted.
    """
    arguments: dict[str, Any] = dict.fromkeys(("key", "site", "folder"))
    arguments |= {"everything": url is None, "seeds": []}
    scope = load_scope(conn, settings.crawler)
    adopt_recovered(conn, scope)
    if url:
        url = known_spelling(conn, settings, url)
        arguments |= {"seeds": [seed.id for seed in scope.seeds_at(url)], "key": urls.key(url)}
        if url.endswith("/"):
            arguments |= {"site": urls.site(url), "folder": urls.target(url)}
    # All of a seed's assets are chosen with it, and only other seeds can hold some of its own.
    sharing = sum(seed.options.assets for seed in scope.seeds.values()) - bool(arguments["seeds"])
    stored = fetch_column(conn, int, _queries.to_recrawl, arguments) if url and sharing > 0 else []
    arguments["assets"] = list(needed_assets(conn, settings, stored))
    with frontier.transaction(conn):
        conn.execute(_queries.trust, arguments)
        pages = fetch_value(conn, int, _queries.recrawl, arguments)
        if pages == 1 and not arguments["seeds"]:
            conn.execute(_queries.hurry_404, arguments)
    if url and not pages:
        raise NetcopyError(f"{url} is not being crawled; `netcopy why` tells why")
    return pages


def can_recrawl(conn: Connection, url: str) -> bool:
    return fetch_value(conn, bool, _queries.can_recrawl, (urls.key(url),))
