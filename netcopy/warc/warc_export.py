"""`netcopy export`: every page's state, then every capture, as WARC 1.1."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from http.client import responses
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple
from uuid import uuid4

import msgspec
from psycopg.rows import class_row
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from netcopy import __version__
from netcopy.db import Connection, Queries
from netcopy.disk import publish, staged_file
from netcopy.errors import NetcopyError
from netcopy.parse.headers import Headers, without_credentials
from netcopy.settings import Settings
from netcopy.store import DamagedError, Store
from netcopy.store.errors import NotKeptError
from netcopy.store.renderings import read_rendering
from netcopy.store.versions import read_version
from netcopy.warc import extensions, wacz
from netcopy.warc.extensions import PageState

_queries = Queries.beside(__file__)

# These describe the body as it was sent, which is not how it is stored.
_ENCODING_HEADER = re.compile(
    r"(?i)content-(encoding|length|md5)|(content-|repr-)?digest|trailer|transfer-encoding"
)
_INFO = {"software": f"netcopy/{__version__}", "format": "WARC File Format 1.1"}


@dataclass
class Exported:
    versions: int = 0
    deletions: int = 0
    redirects: int = 0
    withheld: int = 0  # for noarchive
    damaged: list[str] = field(default_factory=list)


class _Capture(NamedTuple):
    """A version, a deletion or a redirect."""

    id: int
    url: str
    at: datetime
    due_at: datetime | None
    media_type: str | None
    location: str | None
    status: int
    repeats: bool
    is_rendered: bool
    noarchive: bool
    is_withheld: bool
    title: str | None


def export_file(conn: Connection, settings: Settings, path: Path) -> Exported:
    write = partial(export, conn, settings, gzipped=path.suffix.lower() == ".gz")
    if path.suffix.lower() == ".wacz":
        write = partial(_export_wacz, conn, settings)
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("wb") as stream:
                return write(stream)
        target = path.resolve()
        with staged_file(target.parent) as file:
            if target.exists():
                shutil.copymode(target, file.name)
            done = write(file)
            publish(file, target)
        return done
    except OSError as error:
        raise NetcopyError(f"cannot write {path}: {error.strerror}") from None


def export(conn: Connection, settings: Settings, file: BinaryIO, *, gzipped: bool) -> Exported:
    """A damaged version is reported and skipped."""
    return _Exporter(conn, settings, file, gzipped=gzipped).run()


def _export_wacz(conn: Connection, settings: Settings, file: BinaryIO) -> Exported:
    with wacz.package(file) as package, package.warc() as member:
        return _Exporter(conn, settings, member, gzipped=True, index=package.index).run()


class _Exporter:
    def __init__(
        self,
        conn: Connection,
        settings: Settings,
        file: BinaryIO | wacz.Member,
        *,
        gzipped: bool,
        index: Callable[[wacz.IndexEntry], None] | None = None,
    ) -> None:
        self._conn, self._store, self._file, self._index = conn, Store(settings), file, index
        self._writer = WARCWriter(file, gzip=gzipped, warc_version="1.1")
        self._done = Exported()

    def run(self) -> Exported:
        self._writer.write_record(self._writer.create_warcinfo_record(None, _INFO))
        # WITH HOLD, so that no snapshot stays open and each version's location is read afresh.
        with (
            self._conn.cursor("captures", withhold=True, row_factory=class_row(_Capture)) as rows,
            self._conn.cursor("pages", withhold=True) as pages,
        ):
            # In this order, every capture's page has a state, and one that is no older.
            rows.execute(_queries.captures)
            for url, state in pages.execute(_queries.pages):
                block = msgspec.json.decode(state, type=PageState).to_block()
                self._write_plain(url, "metadata", extensions.WARC_FIELDS, block, {})
            for row in rows:
                try:
                    self._write_capture(row)
                except NotKeptError:
                    continue
                except DamagedError as error:
                    self._done.damaged.append(f"{row.url} of {_date(row.at)}: {error}")
        return self._done

    def _write_capture(self, row: _Capture) -> None:
        fields = {"WARC-Date": _date(row.at), "WARC-Record-ID": f"<{uuid4().urn}>"}
        if row.noarchive:
            self._done.withheld += 1
        elif row.location:
            self._write_response(row, fields, [("Location", row.location)], b"")
            self._done.redirects += 1
        elif row.status != 200:
            self._write_response(row, fields, [], b"")
            self._done.deletions += 1
        else:
            _, body, headers = read_version(self._conn, self._store, row.id)
            if row.is_rendered:
                self._write_rendering(row, fields["WARC-Record-ID"])
            fields |= {extensions.DUE_DATE: _date(row.due_at)} if row.due_at else {}
            fields |= {extensions.REPEATS: "yes"} if row.repeats else {}
            self._write_response(row, fields, headers, body)
            self._done.versions += 1

    def _write_rendering(self, row: _Capture, response_id: str) -> None:
        try:
            rendering = read_rendering(self._conn, row.id)
        except DamagedError as error:
            self._done.damaged.append(f"{row.url} of {_date(row.at)}: {error}")
            return
        if rendering:
            url, kind = extensions.RENDERING + row.url, "text/html; charset=utf-8"
            fields = {"WARC-Date": _date(row.at), "WARC-Concurrent-To": response_id}
            self._write_plain(url, "resource", kind, rendering.body, fields)

    def _write_plain(
        self, url: str, record_type: str, kind: str, block: bytes, fields: dict[str, str]
    ) -> None:
        record = self._writer.create_warc_record(
            url, record_type, BytesIO(block), len(block), kind, fields
        )
        self._writer.write_record(record)

    def _write_response(
        self, row: _Capture, fields: dict[str, str], headers: Headers, body: bytes
    ) -> None:
        kept = [h for h in without_credentials(headers) if not _ENCODING_HEADER.fullmatch(h[0])]
        status = f"{row.status} {responses.get(row.status, '')}"
        head = _HttpHead(status, [*kept, ("Content-Length", str(len(body)))], "HTTP/1.1")
        record = self._writer.create_warc_record(
            row.url,
            "response",
            BytesIO(body),
            len(body),
            warc_headers_dict=fields,
            http_headers=head,
        )
        start = self._offset()
        self._writer.write_record(record)
        if self._index and not row.is_withheld:  # so that replay tools do not show it either
            digest = record.rec_headers.get_header("WARC-Payload-Digest")
            place = (start, self._offset() - start)
            self._index(
                wacz.IndexEntry(
                    row.url, row.at, row.media_type, row.status, digest, *place, row.title
                )
            )

    def _offset(self) -> int:
        return self._file.tell() if self._index else 0  # a pipe has none


class _HttpHead(StatusAndHeaders):  # type: ignore[misc]
    def compute_headers_buffer(self, header_filter: object = None) -> None:
        """As they were received. warcio would rewrite the values that are not ASCII."""
        self.headers_buff = self.to_bytes(encoding="latin-1")


def _date(at: datetime) -> str:
    return at.astimezone(UTC).isoformat().replace("+00:00", "Z")
