"""Packs an export as WACZ 1.1.1: a ZIP file of the WARC file, its index and a list of pages."""

import hashlib
import json
import sqlite3
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import IO, Any, BinaryIO, NamedTuple

from netcopy import __version__
from netcopy.parse import urls

_WARC_NAME = "data.warc.gz"
_PAGES_HEADER = {"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}


class IndexEntry(NamedTuple):
    url: str
    at: datetime
    mime: str | None
    status: int
    digest: str
    offset: int
    length: int
    title: str | None  # only of a page's last copy, which is then listed


class Member:
    """A file in the package, which knows its own size and digest."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.size = 0
        self.checksum = hashlib.sha256()

    def write(self, data: bytes) -> None:
        self._stream.write(data)
        self.checksum.update(data)
        self.size += len(data)

    def tell(self) -> int:
        return self.size

    def flush(self) -> None:
        """warcio asks for this after each record."""


class Package:
    def __init__(self, archive: zipfile.ZipFile, sorter: sqlite3.Connection) -> None:
        self._archive = archive
        self._sorter = sorter  # on disk, since an index may not fit in memory
        self._resources: list[dict[str, Any]] = []
        sorter.execute("CREATE TABLE entry (line TEXT, page TEXT)")

    @contextmanager
    def warc(self) -> Iterator[Member]:
        """It is not compressed again, so that a reader can seek in it."""
        with self._member(f"archive/{_WARC_NAME}", zipfile.ZIP_STORED) as member:
            yield member

    def index(self, entry: IndexEntry) -> None:
        at = entry.at.astimezone(UTC)
        fields = entry._asdict() | {"filename": _WARC_NAME}
        fields = {
            k: str(v) for k, v in fields.items() if k not in ("at", "title") and v is not None
        }
        line = f"{_surt(entry.url)} {at.year:04}{at:%m%d%H%M%S} {json.dumps(fields)}"
        page = entry.title and json.dumps({"url": entry.url, "ts": _iso(at), "title": entry.title})
        self._sorter.execute("INSERT INTO entry VALUES (?, ?)", (line, page))

    def finish(self) -> None:
        lines = self._sorter.execute("SELECT line FROM entry ORDER BY line")
        self._add("indexes/index.cdx", (line for (line,) in lines))
        query = "SELECT ? UNION ALL SELECT page FROM entry WHERE page IS NOT NULL"
        pages = self._sorter.execute(query, (json.dumps(_PAGES_HEADER),))
        self._add("pages/pages.jsonl", (page for (page,) in pages))
        manifest = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "software": f"netcopy {__version__}",
            "created": _iso(datetime.now(UTC)),
            "resources": self._resources,
        }
        self._add("datapackage.json", [json.dumps(manifest, indent=2)])
        signed = {name: self._resources[-1][name] for name in ("path", "hash")}
        self._add("datapackage-digest.json", [json.dumps(signed)])

    def _add(self, path: str, lines: Iterable[str]) -> None:
        with self._member(path, zipfile.ZIP_DEFLATED) as member:
            for line in lines:
                member.write(f"{line}\n".encode())

    @contextmanager
    def _member(self, path: str, compression: int) -> Iterator[Member]:
        info = zipfile.ZipInfo(path, time.localtime()[:6])
        info.compress_type, info.external_attr = compression, 0o644 << 16
        with self._archive.open(info, "w", force_zip64=True) as stream:
            yield (member := Member(stream))
        digest, name = f"sha256:{member.checksum.hexdigest()}", path.rpartition("/")[2]
        self._resources.append({"name": name, "path": path, "hash": digest, "bytes": member.size})


@contextmanager
def package(file: BinaryIO) -> Iterator[Package]:
    with zipfile.ZipFile(file, "w") as archive, closing(sqlite3.connect("")) as sorter:
        yield (made := Package(archive, sorter))
        made.finish()


def _surt(url: str) -> str:
    """The key by which an index is sorted: `org,example:8080)/path?a=1&b=2`."""
    if urls.is_file(url):
        return url.lower()
    host = urls.host(url).removeprefix("www.")
    path, _, query = urls.without_route(urls.target(url)).lower().partition("?")
    query = query and "?" + "&".join(sorted(query.split("&")))
    port = urls.site(url).removeprefix(host)
    return f"{','.join(reversed(host.split('.')))}{port}){path.rstrip('/') or '/'}{query}"


def _iso(at: datetime) -> str:
    return at.isoformat(timespec="seconds").replace("+00:00", "Z")
