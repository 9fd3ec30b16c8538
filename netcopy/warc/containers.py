"""The records of whatever file a web archive comes in: WARC, the older ARC, or a WACZ of them."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO, cast

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from netcopy.warc.gzip_members import BUFFER_BYTES, TRUNCATED, DamageError, MemberReader
from netcopy.warc.record_reader import Record, read_records

OnDamage = Callable[[str], None]

_ZIP_MAGIC, _ARC_MAGIC = b"PK\x03\x04", b"filedesc://"
_ARCHIVES = (".warc", ".warc.gz", ".arc", ".arc.gz")
# The last two are zipfile's words for an encrypted member and an unknown compression.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError)


def records_of(file: BinaryIO, max_bytes: int, on_damage: OnDamage) -> Iterator[Record]:
    members = MemberReader(file)
    if members.starts_with(_ZIP_MAGIC):
        return _wacz_records(file, max_bytes, on_damage, (*_ARCHIVES, ".wacz"))
    return _unzipped_records(members, max_bytes, on_damage)


def _unzipped_records(
    members: MemberReader, max_bytes: int, on_damage: OnDamage
) -> Iterator[Record]:
    read = _arc_records if members.starts_with(_ARC_MAGIC) else read_records
    return read(io.BufferedReader(members, BUFFER_BYTES), max_bytes, on_damage)


def _wacz_records(
    file: BinaryIO, max_bytes: int, on_damage: OnDamage, suffixes: tuple[str, ...]
) -> Iterator[Record]:
    """Browsertrix packs the WACZ files of several crawls into one more."""
    if not file.seekable():
        on_damage("a WACZ file cannot be read from a pipe; give its name")
        return
    try:
        package = zipfile.ZipFile(file)
    except (*_ZIP_ERRORS, ValueError):
        on_damage("this ZIP or WACZ file is damaged, or cut short")
        return
    names = [name for name in package.namelist() if name.lower().endswith(suffixes)]
    if not (names := [name for name in names if not name.startswith("__MACOSX/")]):
        on_damage("this ZIP file holds no WARC file")
    for name in names:
        report = partial(_report_in, name, on_damage)
        try:
            with cast(BinaryIO, package.open(name)) as member:
                if name.lower().endswith(".wacz"):
                    yield from _wacz_records(member, max_bytes, report, _ARCHIVES)
                else:
                    yield from _unzipped_records(MemberReader(member), max_bytes, report)
        except (*_ZIP_ERRORS, ValueError) as error:
            report(str(error) or TRUNCATED)


def _report_in(name: str, on_damage: OnDamage, message: str) -> None:
    on_damage(f"{name[:200]}: {message}")


def _arc_records(stream: BinaryIO, max_bytes: int, on_damage: OnDamage) -> Iterator[Record]:
    """Nothing marks the start of an ARC record, so reading ends at the first damage."""
    count = 0
    try:
        for record in ArchiveIterator(stream, no_record_parse=True, arc2warc=True):
            headers = record.rec_headers.headers
            fields = {name.lower().removeprefix("warc-"): value for name, value in headers}
            block = record.raw_stream.read() if record.length <= max_bytes else None
            if block is not None and len(block) < record.length:
                raise DamageError(TRUNCATED)
            count += 1
            yield Record(fields, block)
    except (DamageError, ArchiveLoadFailed) as error:
        cause = error if isinstance(error, DamageError) else "this is no record of ARC version 1"
        on_damage(f"after {count:,} whole record{'s' * (count != 1)}: {cause}")
