"""The records of a WARC file, plain or gzipped, read once from start to end.

warcio's reader takes a truncated record for a whole one, gives up at the first damage, and refuses
a file that was gzipped in one piece. This one reports the damage and finds the next whole record.
"""

import base64
import hashlib
import io
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from netcopy.warc.gzip_members import BUFFER_BYTES, TRUNCATED, DamageError, MemberReader

_VERSION_LINE = re.compile(rb"WARC/[01]\.\d+\r?\n\Z")
_NO_ARCHIVE = "this is not a WARC record, nor the start of an ARC or WACZ file"
_MAX_FIELDS = 1000
_DIGEST_SIZES = {"md5": 16, "sha1": 20, "sha256": 32, "sha512": 64}


class Record(NamedTuple):
    fields: dict[str, str]  # by lower-case name, without "warc-"
    block: bytes | None  # None when it is too large

    @property
    def type(self) -> str:
        return self.fields.get("type", "").lower()


class Digest(NamedTuple):
    algorithm: str
    value: bytes

    @classmethod
    def parse(cls, field: str) -> "Digest | None":
        """Writers spell the value in base 32 or 16."""
        algorithm, _, value = field.partition(":")
        algorithm, value = algorithm.lower().replace("-", ""), value.rstrip("=")
        size = _DIGEST_SIZES.get(algorithm, -1)
        try:
            if len(value) == 2 * size:
                return cls(algorithm, bytes.fromhex(value))
            decoded = base64.b32decode(value + "=" * (-len(value) % 8), casefold=True)
        except ValueError:
            return None
        return cls(algorithm, decoded) if len(decoded) == size else None

    def matches(self, data: bytes) -> bool:
        return hashlib.new(self.algorithm, data, usedforsecurity=False).digest() == self.value


def read_records(
    stream: "io.BufferedReader[MemberReader]", max_bytes: int, on_damage: Callable[[str], None]
) -> Iterator[Record]:
    """One report of damage stands for all that lies between two whole records."""
    count, is_resyncing = 0, False
    while True:
        fields: dict[str, str] = {}
        try:
            if not (line := stream.readline(BUFFER_BYTES)):
                break
            if line.isspace():
                continue
            if not _VERSION_LINE.search(line):
                raise DamageError("this is not a WARC record" if count else _NO_ARCHIVE)
            _read_fields(stream, fields)
            record = Record(fields, _read_block(stream, fields, max_bytes))
        except DamageError as error:
            if not is_resyncing or fields:
                url = f" ({fields['target-uri'][:200]})" if "target-uri" in fields else ""
                on_damage(f"after {count:,} whole record{'s' * (count != 1)}{url}: {error}")
            is_resyncing = True
        else:
            count, is_resyncing = count + 1, False
            yield record
    if not count and not is_resyncing:
        on_damage("it is empty")


def _read_fields(stream: BinaryIO, fields: dict[str, str]) -> None:
    name = ""
    for _ in range(_MAX_FIELDS):
        line = stream.readline(BUFFER_BYTES).decode(errors="replace").replace("\0", "")
        if not line:
            raise DamageError(TRUNCATED)
        if line in ("\r\n", "\n"):
            return
        if line[0] in " \t" and name:
            fields[name] = f"{fields[name]} {line.strip()}".strip()
        else:
            label, _, value = line.partition(":")
            name = label.strip().lower().removeprefix("warc-")
            fields[name] = value.strip()
    raise DamageError("the record's header has no end")


def _read_block(
    stream: "io.BufferedReader[MemberReader]", fields: dict[str, str], max_bytes: int
) -> bytes | None:
    if not re.fullmatch("[0-9]{1,18}", fields.get("content-length", "")):
        raise DamageError("the record has no valid Content-Length")
    remaining = length = int(fields["content-length"])
    parts = []
    while remaining:
        if not (part := stream.read(min(remaining, BUFFER_BYTES))):
            raise DamageError(TRUNCATED)
        remaining -= len(part)
        if length <= max_bytes:
            parts.append(part)
    block = b"".join(parts) if length <= max_bytes else None
    # Wget's revisit records carry the digest of another block.
    digest = fields.get("type") != "revisit" and Digest.parse(fields.get("block-digest", ""))
    if digest and block is not None:
        if not digest.matches(block):
            raise DamageError("the record does not match its digest")
    elif stream.peek(1)[:1] not in b"\r\n":
        raise DamageError("the record does not end where its Content-Length says")
    return block
