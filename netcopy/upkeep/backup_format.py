"""The backup file: a tar archive in which every member carries its SHA-256.

It holds `manifest.json`, then `tables/NAME.zst` (COPY's text format, which every PostgreSQL reads),
`home/PATH` for each file, and finally an empty `end`, whose absence reveals a truncated file.
"""

import hashlib
import io
import tarfile
import time
from collections.abc import Iterator

import msgspec

from netcopy.errors import NetcopyError

FORMAT = 1
MANIFEST, TABLES, HOME, END = "manifest.json", "tables/", "home/", "end"

# Everything that cannot be rebuilt, parents before the tables that refer to them.
# fmt: off
SAVED_TABLES = (
    "seed", "seed_secret", "removal", "site", "network", "host", "robots", "page", "pack", "body",
    "trace", "chain", "version", "ready_to_archive", "look", "family", "warning", "to_be_crawled",
    "lane", "watch", "check_day", "outage", "alert",
    "log_digest", "page_traffic", "site_traffic", "site_rating", "average_rating", "page_rating",
    "classifier", "topic", "rendering", "url_check", "failed_link", "failed_reference",
    "subscription", "recipient", "subscriber", "ready_to_notify", "watch_event", "notification",
    "delivery", "known_broken_link", "pin", "synonym", "path_boost", "query_count", "collection",
)
# fmt: on

_DIGEST = "comment"  # a standard pax field, so that `tar` does not warn about it


class Manifest(msgspec.Struct):
    format: int
    schema_format: int
    made_by: str
    columns: dict[str, list[str]]


class BadBackupError(NetcopyError):
    pass


def add(archive: tarfile.TarFile, name: str, content: bytes | io.BufferedRandom) -> None:
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    file.seek(0)
    member = tarfile.TarInfo(name)
    member.pax_headers = {_DIGEST: hashlib.file_digest(file, "sha256").hexdigest()}
    member.size, member.mode, member.mtime = file.seek(0, io.SEEK_END), 0o600, int(time.time())
    file.seek(0)
    archive.addfile(member, file)
    archive.members.clear()  # type: ignore[attr-defined]  # or tarfile lists every member


def members(archive: tarfile.TarFile) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Each member's name and chunks. Reading the last chunk verifies the member's checksum."""
    while member := archive.next():
        archive.members.clear()  # type: ignore[attr-defined]
        if member.name == END:
            return
        yield member.name, _verified(archive, member)
    raise BadBackupError("it is cut short")


def _verified(archive: tarfile.TarFile, member: tarfile.TarInfo) -> Iterator[bytes]:
    file = archive.extractfile(member) if member.isfile() else None
    checksum = hashlib.sha256()
    while file and (chunk := file.read(1 << 20)):
        checksum.update(chunk)
        yield chunk
    if checksum.hexdigest() != member.pax_headers.get(_DIGEST):
        raise BadBackupError(f"{member.name} in it is damaged, or it is not a netcopy backup")
