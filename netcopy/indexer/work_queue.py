"""Claims on the rows of `ready_to_parse`. A claim ends with its lease, or with its indexer."""

from collections.abc import Sequence
from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_all, fetch_mapping
from netcopy.settings import IndexerSettings

_queries = Queries.beside(__file__)


class Job(NamedTuple):
    id: int
    page_id: int
    site_id: int
    url: str
    version_id: int | None  # None when the page is to leave the index
    attempts: int
    generation: int  # of the lexicon, when the job was claimed
    selectors: dict[str, list[str]] | None  # its seed's `keep` and `drop`


def claim(
    conn: Connection, bot_id: int, limits: IndexerSettings, among: list[int] | None = None
) -> list[Job]:
    """The next batch, oldest first, of all pages or some. It may have two jobs for one page."""
    arguments = {
        "bot": bot_id,
        "pages": limits.batch_pages,
        "bytes": limits.batch_bytes,
        "among": among,
    }
    return sorted(fetch_all(conn, Job, _queries.claim, arguments))


def complete(conn: Connection, bot_id: int, jobs: Sequence[Job]) -> set[int]:
    """End the jobs, and return the pages to write. One that has changed since is queued again."""
    current = fetch_mapping(conn, int, int, _queries.complete, ([job.id for job in jobs], bot_id))
    return {job.page_id for job in jobs if current.get(job.page_id) == (job.version_id or 0)}


def release(conn: Connection, bot_id: int, *, failed: bool = False) -> None:
    conn.execute(_queries.release_as_failed if failed else _queries.release, (bot_id,))


def queue_expired(conn: Connection) -> None:
    conn.execute(_queries.queue_expired)


def queue_reselected(conn: Connection) -> None:
    conn.execute(_queries.queue_reselected)
