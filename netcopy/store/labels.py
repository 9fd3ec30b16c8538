"""A loose page's label: what `netcopy recover` must know of a file that holds only the body.

It is kept in an extended attribute of the file, or in the metadata of an S3 object.
"""

import hashlib
from collections.abc import Sequence
from datetime import datetime

import msgspec

from netcopy.store.serialization import Capture

_HEADERS = ("content-type", "content-language", "x-robots-tag")  # how the body is read and shown
_CHECKSUM_BYTES = 8


def encode(
    url: str, fetched_at: datetime, headers: Sequence[Sequence[str]], digest: bytes
) -> bytes:
    kept = [(name, value) for name, value in headers if name.lower() in _HEADERS]
    capture = msgspec.msgpack.encode(Capture(url, fetched_at, kept))
    return capture + _checksum(capture, digest)


def decode(label: bytes, digest: bytes) -> Capture | None:
    """None if it is damaged, or the body with this digest is not the one that it was made for."""
    capture, checksum = label[:-_CHECKSUM_BYTES], label[-_CHECKSUM_BYTES:]
    if checksum != _checksum(capture, digest):
        return None
    return msgspec.msgpack.decode(capture, type=Capture)


def _checksum(capture: bytes, digest: bytes) -> bytes:
    return hashlib.sha256(capture + digest).digest()[:_CHECKSUM_BYTES]
