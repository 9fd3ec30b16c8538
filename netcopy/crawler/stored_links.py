"""Reads stored pages again, for links and assets that were not wanted when they were fetched."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from netcopy.crawler.logout_links import links_to_follow
from netcopy.crawler.scope import CrawlScope
from netcopy.db import Connection, Queries, fetch_all
from netcopy.frontier.candidates import enqueue
from netcopy.frontier.tasks import Role
from netcopy.parse import reader
from netcopy.parse.assets import assets_of
from netcopy.store import DamagedError, Store
from netcopy.store.renderings import read_shown
from netcopy.store.versions import Version

_queries = Queries.beside(__file__)


class KnownPage(NamedTuple):
    id: int
    url: str
    role: Role
    seed_id: int
    depth: int
    version_id: int = 0
    noarchive: bool = False


def stored_pages(
    conn: Connection, store: Store, seed_ids: list[int]
) -> Iterator[Iterator[tuple[KnownPage, Version]]]:
    """Some seeds' pages and style sheets, in batches."""

    def read(pages: list[KnownPage]) -> Iterator[tuple[KnownPage, Version]]:
        for page in pages:
            with suppress(DamagedError):  # the indexer reports it
                yield page, read_shown(conn, store, page.version_id)

    after = 0
    while pages := fetch_all(conn, KnownPage, _queries.stored_pages, (seed_ids, after)):
        yield read(pages)
        after = pages[-1].id


def enqueue_stored_links(
    conn: Connection, store: Store, scope: CrawlScope, seed_ids: list[int]
) -> None:
    """A focused seed's links are left to its rescoring, which gives them their scores."""
    for batch in stored_pages(conn, store, seed_ids):
        links: dict[str, tuple[int, int]] = {}
        for page, shown in batch:
            seed, source = scope.seeds[page.seed_id], shown._replace(url=page.url)
            if page.role == "page" and not seed.options.focus:
                here = (page.depth + 1, page.seed_id)
                for url in links_to_follow(source, reader.skim(*source), seed):
                    links[url] = min(links.get(url, here), here)
        candidates = [scope.candidate(url, via, depth) for url, (depth, via) in links.items()]
        enqueue(conn, [candidate for candidate in candidates if candidate])


def enqueue_stored_assets(
    conn: Connection, store: Store, scope: CrawlScope, seed_ids: Iterable[int]
) -> None:
    """Of those seeds that have --assets."""
    wanting = [each for each in seed_ids if scope.seeds[each].options.assets]
    for batch in stored_pages(conn, store, wanting) if wanting else ():
        assets = {
            (url, page.seed_id, page.depth + 1 if page.role == "asset" else 1)
            for page, shown in batch
            if not page.noarchive
            for url in assets_of(*shown._replace(url=page.url))
        }
        candidates = [scope.candidate(*asset, "asset") for asset in sorted(assets)]
        enqueue(conn, [candidate for candidate in candidates if candidate])
