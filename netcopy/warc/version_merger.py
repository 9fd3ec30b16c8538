"""Merges captures, which come in any order, into pages' histories.

A version is made only where a page changes. Whether a capture without a new body is a change
depends on captures yet to come, so those are deferred, and merged last, in order of date.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from netcopy import frontier
from netcopy.crawler.response_handler import rendering_digest
from netcopy.crawler.scope import CrawlScope
from netcopy.db import Connection, Queries, as_json, fetch_all
from netcopy.frontier.candidates import url_columns
from netcopy.frontier.visits import Copy
from netcopy.parse import media_types, reader, urls
from netcopy.settings import MB, Settings
from netcopy.store import DamagedError, DiskFullError, Store, digest, renderings
from netcopy.store.versions import Version, read_version
from netcopy.warc.captures import ERROR_RESPONSE, Capture
from netcopy.warc.extensions import PageState
from netcopy.warc.record_reader import Digest
from netcopy.warc.state_merger import StateMerger

_queries = Queries.beside(__file__)

_BATCH_CAPTURES = 200  # each batch holds the frontier's lock
_BATCH_BYTES = 16 * MB


@dataclass
class Imported:
    versions: int = 0
    deletions: int = 0
    redirects: int = 0
    known: int = 0  # captures that the history held already
    skipped: Counter[str] = field(default_factory=Counter)  # records, by the reason


@dataclass
class _Entry:
    capture: Capture
    digest: str | None  # None for a deletion
    source_id: int | None = None  # the version that has its body, unless the capture has
    is_final: bool = False  # all earlier captures are in
    copy: Copy | None = None


class _Match(NamedTuple):
    """The version that was current at the time of a capture."""

    version_id: int | None
    since: datetime | None
    is_known: bool  # it has the capture's body
    confirmed_at: datetime | None  # when the page was last seen unchanged, if after the capture
    next_id: int | None  # the next version, if that says the same as the capture
    next_at: datetime | None


class _Deferred(NamedTuple):
    url: str
    at: datetime
    status: int
    headers: list[list[str]]
    payload_digest: str
    source_id: int | None  # the version that has its body
    digest: str | None
    is_certain: bool | None


class VersionMerger:
    def __init__(self, conn: Connection, settings: Settings) -> None:
        self._conn = conn
        self._settings = settings
        self._store = Store(settings)
        self._scope = CrawlScope(settings.crawler, ())
        self.counts = Imported()
        self._batch: dict[UUID, _Entry] = {}
        self._batch_bytes = 0
        self._deferred: list[dict[str, Any]] = []
        self._states = StateMerger(conn)
        conn.execute(_queries.create_temp_tables)

    def add_state(self, url: str, state: PageState) -> None:
        self._states.add(url, state)

    def add(self, capture: Capture) -> None:
        if capture.body is None:
            self._defer(capture)
        else:
            self._enqueue(_Entry(capture, digest(capture.body).hex()))

    def finish(self) -> Imported:
        self._flush()
        self._conn.execute(_queries.analyze)
        self.counts.skipped[ERROR_RESPONSE] += self._conn.execute(_queries.drop_first_404s).rowcount
        while rows := fetch_all(self._conn, _Deferred, _queries.take_deferred, (_BATCH_CAPTURES,)):
            for row in rows:
                headers = [(name, value) for name, value in row.headers]
                capture = Capture(row.url, row.at, row.status, headers)
                if capture.status != 200:
                    self._enqueue(_Entry(capture, None, is_final=True))
                elif row.source_id and (row.is_certain or self._has_payload(row.source_id, row)):
                    self._enqueue(_Entry(capture, row.digest, row.source_id, is_final=True))
                else:
                    self.counts.skipped["a revisit of a capture that is in none of the files"] += 1
            self._flush()
        self.counts.redirects += self._states.finish()
        self.counts.skipped = +self.counts.skipped  # without the zeros
        return self.counts

    def _has_payload(self, version_id: int, revisit: _Deferred) -> bool:
        expected = Digest.parse(revisit.payload_digest)
        try:
            original = read_version(self._conn, self._store, version_id)
        except DamagedError:
            return False
        return bool(expected and expected.matches(original.body))

    def _defer(self, capture: Capture, source_id: int | None = None) -> None:
        original_key = urls.key(capture.original_url or capture.url)
        row = {"key": capture.key, "source_id": source_id, "original_key": original_key}
        self._deferred.append({**vars(capture), "body": None, "rendering": None, **row})
        if len(self._deferred) >= _BATCH_CAPTURES:
            self._save_deferred()

    def _save_deferred(self) -> None:
        if self._deferred:
            self._conn.execute(_queries.defer, (as_json(self._deferred),))
            self._deferred = []

    def _enqueue(self, entry: _Entry) -> None:
        """A batch holds a page once, so that each capture sees the versions of those before it."""
        is_full = len(self._batch) >= _BATCH_CAPTURES or self._batch_bytes >= _BATCH_BYTES
        if is_full or entry.capture.key in self._batch:
            self._flush()
        self._batch[entry.capture.key] = entry
        self._batch_bytes += len(entry.capture.body or b"") + len(entry.capture.rendering or b"")

    def _flush(self) -> None:
        entries, self._batch, self._batch_bytes = list(self._batch.values()), {}, 0
        if entries:
            self._states.flush()
            self._save_bodies(entries)
            with frontier.transaction(self._conn):
                unused = self._write_versions(entries)
            for copy in unused:
                self._store.discard(copy.path)
        self._save_deferred()

    def _matches(self, entries: list[_Entry]) -> list[tuple[_Entry, _Match]]:
        captures = [
            {
                "key": entry.capture.key,
                "at": entry.capture.at,
                "digest": entry.digest,
                "is_distinct": entry.capture.is_distinct,
                "is_rendered": entry.capture.rendering is not None,
            }
            for entry in entries
        ]
        matches = fetch_all(self._conn, _Match, _queries.match_versions, (as_json(captures),))
        return list(zip(entries, matches, strict=True))

    def _save_bodies(self, entries: list[_Entry]) -> None:
        if self._store.free_bytes() < self._settings.store.min_free_bytes:
            raise DiskFullError(
                f"the disk of {self._settings.home} is nearly full (store.min_free_bytes); "
                "make room and import again"
            )
        try:
            for entry, match in self._matches(entries):
                if entry.digest and not (match.is_known or match.next_id):
                    entry.copy = self._save(entry, _time_of(entry, match))
            self._store.sync()
        except BaseException:
            for copy in filter(None, (entry.copy for entry in entries)):
                self._store.discard(copy.path)
            raise

    def _save(self, entry: _Entry, at: datetime) -> Copy:
        url, body, headers = entry.capture.url, entry.capture.body or b"", entry.capture.headers
        if entry.source_id:
            original = read_version(self._conn, self._store, entry.source_id)
            body, headers = original.body, headers or original.headers
        checksum, served, html = digest(body), Version(url, body, headers), entry.capture.rendering
        skim = reader.skim(*(renderings.as_rendered(served, html) if html else served))
        return Copy(
            url=url,
            headers=headers,
            media_type=media_types.media_type(body, headers, url),
            noarchive=skim.directives.noarchive,
            digest=checksum.hex(),
            bytes=len(body),
            path=self._store.save(url, body, checksum, headers, at),
            rendering=rendering_digest(skim) if html else None,
            rendered=renderings.compress(html) if html else None,
        )

    def _write_versions(self, entries: list[_Entry]) -> list[Copy]:
        """Matches again, since a crawler may have written since. Returns the copies not needed."""
        rows, unused = [], []
        for entry, match in self._matches(entries):
            if match.next_id and entry.is_final:
                self._backdate(entry, match)
                continue
            if match.next_id:
                match = match._replace(version_id=match.next_id, is_known=True)
            if match.is_known:
                unused += [entry.copy] if entry.copy else []
                self._handle_known(entry, match)
            elif entry.digest and not entry.copy:
                self._defer(entry.capture, entry.source_id)
                continue
            else:
                self._handle_change(entry, match)
            if entry.digest or match.version_id:
                rows.append(self._row(entry, match))
        arguments = {"rows": as_json(rows)}
        self._conn.execute(_queries.upsert_hosts, arguments)
        self._conn.execute(_queries.add_pages, arguments)
        self._conn.execute(_queries.add_versions, arguments)
        self._conn.execute(_queries.update_pages, arguments)
        self._conn.execute(_queries.add_originals, arguments)
        return unused

    def _backdate(self, entry: _Entry, match: _Match) -> None:
        """The next version is older than was known. Its time until now is then just a capture."""
        assert match.next_at
        self._conn.execute(_queries.backdate, {"id": match.next_id, "at": _time_of(entry, match)})
        later = Capture(entry.capture.url, match.next_at, 200 if entry.digest else 410)
        self._defer(later, match.next_id)

    def _handle_known(self, entry: _Entry, match: _Match) -> None:
        if not entry.is_final:
            self._defer(entry.capture, match.version_id)
        elif entry.digest or match.version_id:
            self.counts.known += 1
        else:
            self.counts.skipped[ERROR_RESPONSE] += 1  # a 404 or 410 that deletes nothing

    def _handle_change(self, entry: _Entry, match: _Match) -> None:
        self.counts.versions += entry.digest is not None
        self.counts.deletions += entry.digest is None
        if match.confirmed_at:  # the page had its old body again by then
            self._defer(Capture(entry.capture.url, match.confirmed_at), match.version_id)

    def _row(self, entry: _Entry, match: _Match) -> dict[str, Any]:
        url = entry.capture.url
        role = entry.copy and (
            entry.capture.role or self._scope.role_of(url, entry.copy.media_type)
        )
        return {
            "candidate": url_columns(url) | {"role": role},
            "at": _time_of(entry, match),
            "due_at": entry.capture.due_at,
            "status": entry.capture.status,
            "known_id": match.version_id if match.is_known else None,
            "copy": None if match.is_known else entry.copy,
            "identifiers": entry.capture.identifiers,
        }


def _time_of(entry: _Entry, match: _Match) -> datetime:
    """Many tools date only to the second, so a change is moved past the version before it."""
    if not match.is_known and match.since and match.since >= entry.capture.at:
        return match.since + timedelta(microseconds=1)
    return entry.capture.at
