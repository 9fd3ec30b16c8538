"""Which stored assets some pages need, found by reading their stored versions."""

from collections.abc import Iterator, Sequence

from netcopy.db import Connection, Queries, fetch_column
from netcopy.parse import urls
from netcopy.parse.assets import assets_of
from netcopy.settings import Settings
from netcopy.store import DamagedError, Store
from netcopy.store.renderings import read_shown

_queries = Queries.beside(__file__)


def exclusive_assets(conn: Connection, settings: Settings, page_ids: Sequence[int]) -> list[int]:
    """The assets that some version of these pages needs, and no version of another page."""
    own = set(needed_assets(conn, settings, page_ids, ever=True)).difference(page_ids)
    if own:
        arguments = {"pages": page_ids, "assets": list(own)}
        others = fetch_column(conn, int, _queries.other_users, arguments)
        for asset_id in needed_assets(conn, settings, others, ever=True):
            own.discard(asset_id)
            if not own:
                break
    return sorted(own)


def needed_assets(
    conn: Connection, settings: Settings, page_ids: Sequence[int], *, ever: bool = False
) -> Iterator[int]:
    """Each known asset that the pages name now, or ever did, also by style sheets and redirects."""
    store, waiting, seen = Store(settings), list(page_ids), set[str]()
    if not fetch_column(conn, int, _queries.any_asset):
        return
    while waiting:
        arguments = {"page": waiting.pop(), "ever": ever}
        for row in conn.execute(_queries.referrers, arguments).fetchall():
            try:
                named = [row.url] if row.url else assets_of(*read_shown(conn, store, row.id))
            except DamagedError:
                continue
            new = {urls.strip_tracking(url, settings.crawler.drop_parameters) for url in named}
            if new := new - seen:
                seen |= new
                found = fetch_column(conn, int, _queries.assets, ([*map(urls.key, new)],))
                waiting += found
                yield from found
