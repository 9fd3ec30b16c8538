"""Which collections each seed is in, and that pages are with the seed whose collections they have.

A seed that names none is in those of the narrowest seed that covers its start and names some. So
watching a restricted page, or giving a folder a delay of its own, does not open it.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from netcopy import frontier
from netcopy.crawler.scope import CrawlScope, load_scope
from netcopy.crawler.seed import ScopeKind
from netcopy.crawler.seeds.reconcile import reconcile_pages
from netcopy.db import Connection, Queries, as_json, fetch_value
from netcopy.errors import InputError
from netcopy.parse import urls
from netcopy.settings import CrawlerSettings

_queries = Queries.beside(__file__)

_NAME = re.compile(r"\w[\w .&+-]{0,39}")


def spelled(conn: Connection, typed: str) -> str:
    """A name in the letter case that it was first given in."""
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    # To `re`, the vowel signs of Hindi or Thai are no part of a word.
    if not _NAME.fullmatch("".join("a" if unicodedata.category(c)[0] == "M" else c for c in name)):
        raise InputError(
            f"{typed[:60]!r} cannot name a collection; "
            "use up to 40 letters, digits, spaces and .&+-"
        )
    return fetch_value(conn, str, _queries.spelled, {"name": name})


def checked(conn: Connection, lists: Iterable[str]) -> tuple[str, ...]:
    """Each may be several names with commas between, or be empty."""
    names = [spelled(conn, name) for each in lists for name in each.split(",") if name.strip()]
    return tuple(sorted({name.lower(): name for name in reversed(names)}.values()))


def update(conn: Connection, settings: CrawlerSettings) -> None:
    """To be called in the transaction that changes the seeds."""
    if not fetch_value(conn, bool, _queries.is_in_use):
        return
    seeds = load_scope(conn, settings).seeds.values()
    naming = CrawlScope(settings, (seed for seed in seeds if seed.options.collections))
    names = {}
    for seed in seeds:
        source = seed if seed.options.collections else naming.seed_for(seed.start_url)
        names[seed.id] = source.options.collections if source else ()
    if conn.execute(_queries.assign, (as_json(names),)).rowcount:
        announce(conn)


def announce(conn: Connection) -> None:
    """After any change in who may see which pages."""
    conn.execute(_queries.announce)


class PageReassigner:
    """Hands a seed that names collections the pages that a wider seed has been given instead.

    That happens when its start redirects, or a crawler learns of it only after finding them.
    """

    def __init__(self) -> None:
        self._scope: CrawlScope | None = None
        self._starts: set[tuple[str, ScopeKind]] = set()

    def follow(self, conn: Connection, scope: CrawlScope) -> None:
        """To be called when all that was found under an earlier scope has been recorded."""
        if scope is self._scope:
            return
        seeds = scope.seeds.values()
        starts = {(s.start_url, s.options.scope) for s in seeds if s.options.collections}
        if starts:
            with frontier.transaction(conn):
                update(conn, scope.settings)
            on_site = Counter(urls.site(seed.start_url) for seed in seeds)
            has_wide = any(seed.options.scope in ("domain", "web") for seed in seeds)
            sites = {urls.site(url) for url, _ in starts - self._starts}
            if shared := sorted(site for site in sites if has_wide or on_site[site] > 1):
                reconcile_pages(conn, load_scope(conn, scope.settings), sites=shared)
        self._scope, self._starts = scope, starts
