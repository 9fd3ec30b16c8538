"""Recent changes: the pages that are new, changed, deleted or redirected."""

from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from netcopy.db import Connection, Queries, fetch_all, fetch_column
from netcopy.parse import urls
from netcopy.reports.archive import NotArchivedError
from netcopy.search import sanitize

_queries = Queries.beside(__file__)


class Change(NamedTuple):
    id: UUID  # the same on every server, and after a restore
    url: str
    title: str
    site: str
    fetched_at: datetime
    change: str
    redirects_to: str | None
    lines: list[str]


def resolve_site(conn: Connection, typed: str) -> str:
    """A site's name, from one that may have capitals, `www.` or non-ASCII letters."""
    url = urls.resolve(f"http://{typed}")
    names = {"typed": sanitize(typed), "normalized": url and urls.site(url)}
    if not (found := fetch_column(conn, str, _queries.resolve_site, names)):
        raise NotArchivedError("The archive has no site of this name.")
    return found[0]


def recent_changes(
    conn: Connection, site: str | None, limit: int = 50, offset: int = 0
) -> list[Change]:
    """The latest first."""
    arguments = {"site": site or None, "limit": limit, "offset": offset}
    return fetch_all(conn, Change, _queries.recent_changes, arguments)
