"""`netcopy recover`: gives rows again to the store's files, from what the files say of themselves.

Packs and loose files come first, because a delta chain is read from a page's current version.

The database may be older than the store, and name files that the bots have since replaced. Such a
version is called lost here, and is pointed at any verified copy that turns up.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from netcopy import frontier
from netcopy.crawler.scope import CrawlScope, load_scope
from netcopy.crawler.seeds.adoption import adopt_recovered
from netcopy.db import (
    Connection,
    Queries,
    as_json,
    fetch_all,
    fetch_column,
    fetch_optional,
    fetch_value,
)
from netcopy.errors import NetcopyError
from netcopy.frontier.candidates import url_columns
from netcopy.parse import media_types, reader, urls
from netcopy.store import DamagedError, Store, delta_chains, digest, labels, pack_format
from netcopy.store.locks import pause_deletions
from netcopy.store.pack_format import BodyLocation
from netcopy.store.serialization import Capture
from netcopy.store.versions import read_version
from netcopy.upkeep import check

_queries = Queries.beside(__file__)

_BATCH = 500


@dataclass
class Recovered:
    versions: int = 0
    pages: int = 0
    found_again: int = 0  # versions that the database had, but in a file that is gone
    still_lost: int = 0
    unlabelled: int = 0
    problems: list[str] = field(default_factory=list)


class _Base(NamedTuple):
    id: int


class _Owner(NamedTuple):
    url: str
    fetched_at: datetime


def recover_from_store(conn: Connection, store: Store) -> Recovered:
    """All or nothing."""
    check.outwait_other_sessions(conn)
    check.outwait_dead_crawlers(conn)
    if check.has_other_writers(conn):
        raise NetcopyError("other netcopy processes use this database; stop them first")
    with pause_deletions(conn):
        lost = list(check.verify_versions(conn, store).damaged_versions)
        with frontier.transaction(conn):
            check.list_files(conn, store)
            done = _Recovery(conn, store).run(lost)
    adopt_recovered(conn, load_scope(conn, store.settings.crawler))
    return done


class _Recovery:
    def __init__(self, conn: Connection, store: Store) -> None:
        self._conn = conn
        self._store = store
        self._scope = CrawlScope(store.settings.crawler, ())
        self._done = Recovered()
        self._unlabelled: dict[bytes, list[str]] = {}  # paths, by digest

    def run(self, lost: list[int]) -> Recovered:
        self._conn.execute(_queries.begin)
        self._conn.execute(_queries.note_lost, (lost,))
        packs, loose, chains = (
            fetch_column(self._conn, str, _queries.files, (f"{folder}/",))
            for folder in ("packs", "netcopy", "archive")
        )
        for path, pack_id in self._add_packs(packs).items():  # all, as a body may be in any
            self._add_versions(self._packed_versions(path, pack_id))
        self._add_versions(self._loose_versions(loose))
        self._recheck_lost()
        for path in chains:
            with self._noting_damage():
                self._add_chain(path)
        self._recheck_lost()
        self._conn.execute(_queries.merge_twins)
        self._conn.execute(_queries.finish)
        still_lost = self._recheck_lost()
        [(self._done.versions, self._done.pages)] = self._conn.execute(_queries.count_recovered)
        self._done.found_again = len(set(lost) - still_lost)
        self._done.still_lost = len(still_lost.intersection(lost))
        self._done.unlabelled = sum(map(len, self._unlabelled.values()))
        return self._done

    def _recheck_lost(self) -> set[int]:
        """Returns those that still cannot be read. A delta comes back with its base."""
        lost, readable = fetch_column(self._conn, int, _queries.lost), []
        for version_id in lost:
            with suppress(DamagedError):
                read_version(self._conn, self._store, version_id)
                readable.append(version_id)
        self._conn.execute(_queries.note_readable, (readable,))
        return set(lost).difference(readable)

    def _add_packs(self, paths: list[str]) -> dict[str, int]:
        """Those without a record come last, as they can only join a site that another has made."""
        ids, without_records = {}, {}
        for path in paths:
            with self._noting_damage():
                index = pack_format.read_index(self._store, path)
                if index.records:
                    ids[path] = self._add_pack(path, index)
                else:
                    without_records[path] = index
        for path, index in without_records.items() if ids else ():
            self._add_pack(path, index)
        return ids

    def _add_pack(self, path: str, index: pack_format.Index) -> int:
        intact = []
        for body in pack_format.locate_bodies(path, index):
            with self._noting_damage():
                pack_format.read_body(self._store, body)
                intact.append(body)
        first = [url_columns(record.url) for record in index.records[:1]]
        self._conn.execute(_queries.upsert_hosts, (as_json(first),))
        pack = {
            "path": path,
            "site": first[0]["site"] if first else None,
            "method": index.method.value,
            "dictionary_bytes": index.dictionary_bytes,
            "file_bytes": len(self._store.read_part(path)),
            "body_bytes": sum(body.bytes for body in index.bodies),
            "keys": [urls.key(record.url) for record in index.records],
            "digests": [body.digest for body in index.bodies],
            "is_damaged": len(intact) < len(index.bodies),
        }
        pack_id = fetch_value(self._conn, int, _queries.add_pack, pack)
        names = pack_format.Body.__struct_fields__
        columns = {name: [getattr(body, name) for body in intact] for name in names}
        self._conn.execute(_queries.add_bodies, {"pack": pack_id, **columns})
        return pack_id

    def _packed_versions(self, path: str, pack_id: int) -> Iterator[dict[str, Any]]:
        """A record without a body is of a version that was archived or dropped, or is damaged."""
        records = pack_format.read_index(self._store, path).records
        found = fetch_all(self._conn, BodyLocation, _queries.bodies, ([r.digest for r in records],))
        location_of = {body.digest: body for body in found}
        for record in records:
            if location := location_of.get(record.digest):
                with self._noting_damage():
                    body = pack_format.read_body(self._store, location)
                    yield self._row(record, body, pack_id=pack_id)

    def _loose_versions(self, paths: list[str]) -> Iterator[dict[str, Any]]:
        """A name that the database knows may have gone to a later version, even of equal bytes."""
        for path in paths:
            with self._noting_damage():
                body, label = self._store.read_part(path), self._store.read_label(path)
                checksum = digest(body)
                capture = labels.decode(label, checksum)
                owners = fetch_all(self._conn, _Owner, _queries.owners, (path, checksum))
                if any(not capture or _may_describe(capture, owner) for owner in owners):
                    continue
                if capture:
                    yield self._row(capture, body, path=path)
                elif label:
                    raise DamagedError(f"{self._store.locate(path)} has changed since it was saved")
                else:
                    self._unlabelled.setdefault(checksum, []).append(path)

    def _add_chain(self, path: str) -> None:
        chain = delta_chains.read(self._store, path)
        if not chain.entries:
            raise delta_chains.damaged(self._store, path)
        base_id = self._base_of(chain.entries[0], chain.base, path) if chain.base else None
        base = read_version(self._conn, self._store, base_id).body if base_id else b""
        rows = []
        with self._noting_damage():  # the entries that it has spared are kept
            bodies = delta_chains.read_bodies(self._store, path, base)
            for place, (entry, body) in enumerate(zip(chain.entries, bodies, strict=False)):
                if digest(body).startswith(entry.digest_prefix):
                    rows.append(self._row(entry, body, place=place))
            if len(rows) < len(chain.entries):
                raise delta_chains.damaged(self._store, path)
        if rows:
            self._add_pages(rows)
            file = {"path": path, "base": base_id, "bytes": len(self._store.read_part(path))}
            self._conn.execute(_queries.add_chain, {"rows": as_json(rows), **file})

    def _base_of(self, first: Capture, wanted: bytes, path: str) -> int:
        """The chain tells the URL of a base that has no label. Its file's age tells the time."""
        arguments = {"key": urls.key(first.url), "digest": wanted, "after": first.fetched_at}
        if not (base := fetch_optional(self._conn, _Base, _queries.base, arguments)):
            if not self._unlabelled.get(wanted):
                raise DamagedError(f"the version that {self._store.locate(path)} builds on is lost")
            loose = self._unlabelled[wanted].pop()
            written_at = datetime.now(UTC) - timedelta(seconds=self._store.age(loose) or 0)
            fetched_at = max(written_at, first.fetched_at + timedelta(seconds=1))
            capture = Capture(first.url, fetched_at, first.headers)
            self._add_versions([self._row(capture, self._store.read(loose, wanted), path=loose)])
            return self._base_of(first, wanted, path)
        self._conn.execute(_queries.date_after, {"id": base.id, "after": first.fetched_at})
        return base.id

    def _add_versions(self, rows: Iterable[dict[str, Any]]) -> None:
        remaining = iter(rows)
        while batch := list(islice(remaining, _BATCH)):
            self._add_pages(batch)
            self._conn.execute(_queries.add_versions, (as_json(batch),))

    def _add_pages(self, rows: list[dict[str, Any]]) -> None:
        candidates = as_json([row["candidate"] for row in rows])
        self._conn.execute(_queries.upsert_hosts, (candidates,))
        self._conn.execute(_queries.add_pages, (candidates,))

    def _row(self, capture: Capture, body: bytes, **place: object) -> dict[str, Any]:
        url, headers = capture.url, capture.headers
        media_type = media_types.media_type(body, headers, url)
        return {
            "candidate": url_columns(url) | {"role": self._scope.role_of(url, media_type)},
            "fetched_at": capture.fetched_at,
            "headers": headers,
            "media_type": media_type,
            "noarchive": reader.skim(url, body, headers).directives.noarchive,
            "digest": f"\\x{digest(body).hex()}",
            "bytes": len(body),
            **place,
        }

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except DamagedError as error:
            if str(error) not in self._done.problems[-1:]:
                self._done.problems.append(str(error))


def _may_describe(label: Capture, version: _Owner) -> bool:
    """A file is labelled before its version is recorded."""
    return label.url == version.url and label.fetched_at <= version.fetched_at
