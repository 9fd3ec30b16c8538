"""How packs and delta chains encode their metadata, which makes them readable on their own."""

from datetime import datetime
from typing import TypeVar

import msgspec
import zstandard

from netcopy.store.codecs import DECOMPRESSION_ERRORS

T = TypeVar("T")

DECODE_ERRORS = (*DECOMPRESSION_ERRORS, msgspec.DecodeError)

_LENGTH_BYTES = 8


class Capture(msgspec.Struct, array_like=True, frozen=True):
    url: str
    fetched_at: datetime
    headers: list[tuple[str, str]]


def serialize(value: msgspec.Struct) -> bytes:
    """MessagePack in a zstd frame with a checksum."""
    return zstandard.ZstdCompressor(9, write_checksum=True).compress(msgspec.msgpack.encode(value))


def deserialize(data: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(zstandard.decompress(data), type=kind)


def as_footer(value: msgspec.Struct) -> bytes:
    """Serialized, and followed by its length, so that it can be found from a file's end."""
    data = serialize(value)
    return data + len(data).to_bytes(_LENGTH_BYTES)


def from_footer(content: bytes, kind: type[T]) -> T:
    length = int.from_bytes(content[-_LENGTH_BYTES:])
    return deserialize(content[-_LENGTH_BYTES - length : -_LENGTH_BYTES], kind)
