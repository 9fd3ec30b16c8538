"""A loose page's label: what `netcopy recover` must know of a file that holds only the body.

It is kept in an extended attribute of the file, or in the metadata of an S3 object.
"""

from collections.abc import Sequence
from datetime import datetime

import msgspec

from netcopy.store.serialization import Capture

_HEADERS = ("content-type", "content-language", "x-robots-tag")  # how the body is read and shown
_DIGEST_BYTES = 8


class _Label(Capture, frozen=True):
    digest_prefix: bytes


def encode(
    url: str, fetched_at: datetime, headers: Sequence[Sequence[str]], digest: bytes
) -> bytes:
    kept = [(name, value) for name, value in headers if name.lower() in _HEADERS]
    return msgspec.msgpack.encode(_Label(url, fetched_at, kept, digest[:_DIGEST_BYTES]))


def decode(label: bytes, digest: bytes) -> Capture | None:
    """None if it is damaged, or the body with this digest is not the one that it was made for."""
    try:
        found = msgspec.msgpack.decode(label, type=_Label)
    except (msgspec.DecodeError, ValueError):
        return None
    return found if found.digest_prefix == digest[:_DIGEST_BYTES] else None
