"""Compares a folder with what is known of it, and queues the differences."""

from pathlib import Path
from typing import NamedTuple

from netcopy.crawler.folders.tree import Tree, UnavailableError, check_drive
from netcopy.crawler.scope import CrawlScope
from netcopy.crawler.seed import Seed
from netcopy.db import Connection, Queries, fetch_all
from netcopy.frontier.candidates import enqueue
from netcopy.parse import urls

_queries = Queries.beside(__file__)


class Stamp(NamedTuple):
    """What a file's row has in place of an ETag."""

    of_file: str | None = None
    mount_depth: int = 1

    @classmethod
    def parse(cls, etag: str | None) -> "Stamp":
        of_file, _, depth = (etag or "").partition("@")
        return cls(of_file or None, int(depth) if depth.isdigit() else 1)

    def __str__(self) -> str:
        return f"{self.of_file or ''}@{self.mount_depth}"


class _Known(NamedTuple):
    id: int
    url: str
    etag: str | None
    state: str
    is_watched: bool  # a change to the file could change its state
    has_trouble: bool


def scan(conn: Connection, scope: CrawlScope, seed: Seed, tree: Tree) -> str | None:
    """Returns a remark, if part of it could not be listed. Raises UnavailableError."""
    known = {row.url: row for row in fetch_all(conn, _Known, _queries.known, (seed.url,))}
    had_files = any(row.state == "fetched" for row in known.values())
    try:
        tree.check(had_files=had_files)
        new, due = _compare(known, tree)
        enqueue(
            conn,
            list(filter(None, (scope.candidate(url, seed.id, _depth(url, seed)) for url in new))),
        )
        missing, unmounted = _missing(list(known.values()), tree)
        conn.execute(_queries.make_due, (due + missing,))
        if unmounted:
            raise unmounted
    except UnavailableError as error:
        if had_files:
            conn.execute(_queries.begin_outage, (str(error),))
        raise
    conn.execute(_queries.end_outage, (urls.key(seed.url),))
    if not tree.unreadable:
        return None
    folder, reason = min(tree.unreadable.items())
    return f"folders that cannot be listed: {len(tree.unreadable):,}, such as {folder!r} ({reason})"


def _compare(known: dict[str, _Known], tree: Tree) -> tuple[list[str], list[int]]:
    """The new URLs, and the pages that may have changed. Leaves in `known` what was not found."""
    new, due = [], []
    for path, stamp in tree.scan():
        if (row := known.pop(url := urls.of_path(path), None)) is None:
            new.append(url)
        elif row.is_watched and (
            row.has_trouble or not stamp or stamp != Stamp.parse(row.etag).of_file
        ):
            due.append(row.id)
    return sorted(new), due


def _missing(rows: list[_Known], tree: Tree) -> tuple[list[int], UnavailableError | None]:
    """The pages that seem deleted, and an error if some are on a drive that has gone."""
    unlisted = tuple(urls.of_path(f"{folder}/") for folder in tree.unreadable)
    missing, unmounted = [], None
    for row in rows:
        if row.is_watched and row.state != "gone" and not row.url.startswith(unlisted):
            try:
                check_drive(Path(urls.to_path(row.url)), Stamp.parse(row.etag).mount_depth)
                missing.append(row.id)
            except UnavailableError as error:
                unmounted = error
    return missing, unmounted


def _depth(url: str, seed: Seed) -> int:
    return url.count("/") - seed.url.count("/") + 1
