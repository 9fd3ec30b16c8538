"""The integrity check and its repairs: verifies every version, and finds orphaned files."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from psycopg.rows import class_row

from netcopy import frontier
from netcopy.archiver.chain_writer import rewrite_chain
from netcopy.db import Connection, Queries, fetch_column, fetch_value
from netcopy.settings import HOUR
from netcopy.store import DamagedError, Store, delta_chains, pack_format
from netcopy.store.errors import NotKeptError
from netcopy.store.locks import pause_deletions
from netcopy.store.renderings import read_rendering
from netcopy.store.versions import read_version

_queries = Queries.beside(__file__)

WORKERS_STOP_SECONDS = 10


class Finding(NamedTuple):
    kind: Literal["damaged", "orphan", "index"]
    url: str | None
    fetched_at: datetime | None
    problem: str


class _VersionRow(NamedTuple):
    id: int
    url: str
    fetched_at: datetime


@dataclass
class Report:
    verified: int = 0
    damaged_versions: dict[int, Finding] = field(default_factory=dict)
    damaged_packs: dict[str, Finding] = field(default_factory=dict)
    damaged_chains: dict[str, Finding] = field(default_factory=dict)
    orphans: list[str] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        orphans = [Finding("orphan", None, None, f"no row names {path}") for path in self.orphans]
        named = {finding.problem for finding in self.damaged_versions.values()}
        chains = [each for each in self.damaged_chains.values() if each.problem not in named]
        return [*self.damaged_versions.values(), *self.damaged_packs.values(), *chains, *orphans]

    @property
    def has_damage(self) -> bool:
        return bool(self.damaged_versions or self.damaged_packs or self.damaged_chains)


def check_integrity(conn: Connection, store: Store) -> Report:
    """Safe while the bots run. Changes nothing."""
    with pause_deletions(conn):
        report = verify_versions(conn, store)
        packs, chains = (fetch_column(conn, str, q) for q in (_queries.packs, _queries.chains))
        report.damaged_packs = dict(_damaged_indexes(store, packs, pack_format.read_index))
        report.damaged_chains = dict(_damaged_indexes(store, chains, delta_chains.read))
        report.orphans = find_orphans(conn, store)
    return report


def _damaged_indexes(
    store: Store, paths: list[str], read_index: Callable[[Store, str], object]
) -> Iterator[tuple[str, Finding]]:
    for path in paths:
        try:
            read_index(store, path)
        except DamagedError as error:
            yield path, Finding("damaged", None, None, str(error))


def verify_versions(conn: Connection, store: Store) -> Report:
    report = Report()
    with conn.cursor("versions", row_factory=class_row(_VersionRow), withhold=True) as versions:
        for version in versions.execute(_queries.versions):
            try:
                read_version(conn, store, version.id)
                read_rendering(conn, version.id)
                report.verified += 1
            except NotKeptError:
                pass
            except DamagedError as error:
                finding = Finding("damaged", version.url, version.fetched_at, str(error))
                report.damaged_versions[version.id] = finding
    return report


def find_orphans(conn: Connection, store: Store) -> list[str]:
    """Files are listed before rows are read, so a file that is recorded meanwhile is no orphan."""
    with conn.transaction():
        list_files(conn, store)
        return fetch_column(conn, str, _queries.orphans)


def list_files(conn: Connection, store: Store) -> None:
    """Into the table `found_file`, which lasts until the transaction ends."""
    conn.execute(_queries.make_listing)
    with conn.cursor().copy(_queries.fill_listing) as copy:
        for path in store.all_paths():
            copy.write_row((path.encode(errors="backslashreplace").decode(),))


def refetch_damaged(conn: Connection, report: Report) -> int:
    """Queue the pages whose current version is damaged. Returns how many."""
    ids = list(report.damaged_versions)
    with frontier.transaction(conn):
        pages = fetch_column(conn, int, _queries.mark_for_refetch, (ids,))
        conn.execute(_queries.recrawl, (pages,))
    conn.execute(_queries.rewrite_packs, (list(report.damaged_packs),))
    return len(pages)


def rewrite_damaged_chains(conn: Connection, store: Store, report: Report) -> None:
    """Those that have a damaged version too stay, until that is given up."""
    for path in report.damaged_chains:
        with suppress(DamagedError):
            rewrite_chain(conn, store, path)


def has_other_writers(conn: Connection) -> bool:
    """Whether another process may have written a file whose row is not committed yet."""
    return _has_other_sessions(conn) or fetch_value(conn, float, _queries.leased_for) > 0


def outwait_other_sessions(conn: Connection) -> None:
    """The workers of a command that was killed take some seconds to end their batches."""
    give_up_at = time.monotonic() + WORKERS_STOP_SECONDS
    while _has_other_sessions(conn) and time.monotonic() < give_up_at:
        time.sleep(0.1)


def outwait_dead_crawlers(conn: Connection) -> None:
    """A crawler that was killed looks alive until its leases run out, within `crawler.lease`."""
    if not _has_other_sessions(conn):
        time.sleep(fetch_value(conn, float, _queries.leased_for))


def _has_other_sessions(conn: Connection) -> bool:
    return fetch_value(conn, bool, _queries.has_other_sessions)


def quarantine_orphans(conn: Connection, store: Store, report: Report) -> int:
    """Returns how many were moved. A recent file stays, as its row may be uncommitted."""
    min_age = HOUR if has_other_writers(conn) else 0
    frontier.execute(conn, _queries.end_expired_leases, ())
    batch, moved = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}", 0
    with pause_deletions(conn):
        for path in set(report.orphans).intersection(find_orphans(conn, store)):
            age = store.age(path)
            if age is not None and age >= min_age:
                store.quarantine(path, batch)
                moved += 1
    return moved


def drop_damaged(conn: Connection, report: Report) -> None:
    """Delete the damaged versions, so that the rest passes the check."""
    ids = list(report.damaged_versions)
    with conn.transaction():
        conn.execute(_queries.lock_sections, (ids,))
        conn.execute("SELECT lock_frontier()")  # after the sections, as in a purge
        packs = fetch_column(conn, str, _queries.packs_of, (ids,))
        pages = fetch_column(conn, int, _queries.fall_back, {"ids": ids})
        conn.execute(_queries.recrawl, (pages,))
        conn.execute(_queries.delete_versions, {"ids": ids})
        conn.execute(_queries.rewrite_packs, (packs + list(report.damaged_packs),))
