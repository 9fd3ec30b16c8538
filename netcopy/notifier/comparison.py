"""Compares each queued version with the one before it, and records an event if a watch cares."""

import time
from datetime import datetime
from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_optional
from netcopy.notifier.messages import Kind
from netcopy.notifier.watched_text import WatchedText, watched_text
from netcopy.parse.changed_lines import changed_lines
from netcopy.parse.page import UnreadableError
from netcopy.store import DamagedError, Store
from netcopy.store.renderings import read_shown

_queries = Queries.beside(__file__)

_ROUND_SECONDS = 1.0
_OPENING_LINES = 3  # of a new page


class _Job(NamedTuple):
    subscription_id: int
    selector: str | None
    ignore: list[str]
    page_id: int
    url: str
    is_baseline: bool
    is_wanted: bool  # it is not withheld, and matches the watch's query if there is one
    fetched_at: datetime
    new_id: int | None  # None for a deletion
    old_id: int | None  # the last version before it with a body
    was_deleted: bool
    noarchive: bool


class _Finding(NamedTuple):
    kind: Kind
    title: str
    lines: list[str]


def compare_some(conn: Connection, store: Store) -> bool:
    """Returns whether there may be more to do. A job leaves the queue as its event is recorded."""
    stop_at = time.monotonic() + _ROUND_SECONDS
    while time.monotonic() < stop_at:
        with conn.transaction():
            if (job := fetch_optional(conn, _Job, _queries.take)) is None:
                return False
            if job.is_wanted and (found := _compare(conn, store, job)):
                conn.execute(_queries.record, job._asdict() | found._asdict())
    return True


def _compare(conn: Connection, store: Store, job: _Job) -> _Finding | None:
    def read(version_id: int | None) -> WatchedText | None:
        if version_id is None:
            return None
        return watched_text(read_shown(conn, store, version_id), job.selector, job.ignore)

    try:
        return _find(job, read(job.old_id), read(job.new_id))
    except (UnreadableError, DamagedError) as error:
        kind: Kind = "deleted" if not job.new_id else "changed" if job.old_id else "created"
        return _Finding(kind, "", [f"Its text cannot be compared: {error}"])


def _find(job: _Job, old: WatchedText | None, new: WatchedText | None) -> _Finding | None:
    had_part = old is not None and old.lines is not None
    if new is None:
        return _Finding("deleted", old.title, []) if old and had_part else None
    if new.lines is None:
        missed = _Finding("unmatched", new.title, [f"Nothing on it matches {job.selector}"])
        return missed if had_part or job.is_baseline else None
    if job.is_baseline:
        return None
    kind: Kind = "created" if old is None or job.was_deleted else "changed"
    if old is None:
        lines = changed_lines([], new.lines[: None if job.selector else _OPENING_LINES])
    else:
        lines = changed_lines(old.lines or [], new.lines)
    if kind == "changed" and not lines:
        return None
    return _Finding(kind, new.title, [] if job.noarchive else lines)
