"""Hands the pages that `recover` has brought back to the seeds that cover them.

No link may lead to such a page any more, so a crawl alone would never learn that it is gone.
"""

import math
from collections import defaultdict
from typing import NamedTuple

from netcopy import frontier
from netcopy.crawler.scope import CrawlScope
from netcopy.crawler.seed import Seed
from netcopy.db import Connection, Queries, fetch_all
from netcopy.frontier.tasks import Refusal, Role

_queries = Queries.beside(__file__)


class _Page(NamedTuple):
    id: int
    url: str
    role: Role
    seed_id: int | None
    depth: int
    is_excluded: bool


def adopt_recovered(conn: Connection, scope: CrawlScope) -> None:
    """An adopted page is due, unless its seed's filters rule it out."""
    after = 0
    while pages := fetch_all(conn, _Page, _queries.recovered, (after,)):
        _adopt(conn, scope, pages)
        after = pages[-1].id


def _adopt(conn: Connection, scope: CrawlScope, pages: list[_Page]) -> None:
    adopted, due, readmitted = [], [], []
    refused: defaultdict[Refusal, list[int]] = defaultdict(list)
    for page in pages:
        if seed := scope.seed_for(page.url, page.seed_id, page.role):
            adopted.append((page.id, seed.id, seed.boost(page.url)))
            refusal = scope.refusal(page.url, seed, page.depth, page.role)
        else:
            refusal = _refusal_by_settings(scope, page.url)
        if refusal:
            refused[refusal].append(page.id)
        elif seed:
            due.append(page.id)
        elif page.is_excluded:
            readmitted.append(page.id)
    with frontier.transaction(conn):
        if adopted:
            conn.execute(_queries.adopt, [list(each) for each in zip(*adopted, strict=True)])
        for refusal, ids in refused.items():
            conn.execute(_queries.exclude, (ids, refusal.cause.value, refusal.reason))
        conn.execute(_queries.readmit, (readmitted,))
        conn.execute(_queries.make_due, (due,))


def _refusal_by_settings(scope: CrawlScope, url: str) -> Refusal | None:
    """What would hold even for a new seed's listing: the blocklist, and the limit on length."""
    return scope.refusal(url, Seed(0, url, url, added_at=math.inf), 0, "listing")
