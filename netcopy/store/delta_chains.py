"""The archive's file format: a chain of reverse deltas.

A file is a signature, versions of one page, an index, and the index's length. The versions come
newest first, each as a delta against the one before it. The first is whole, or a delta against the
page's current version. Deltas are read without the index, so damage costs only the versions from
that point on.
"""

import io
import itertools
from collections.abc import Iterator

import msgspec
import zstandard

from netcopy.settings import MB
from netcopy.store.errors import DamagedError
from netcopy.store.serialization import (
    DECODE_ERRORS,
    Capture,
    as_footer,
    deserialize,
    from_footer,
)
from netcopy.store.store import Store

SIGNATURE = b"netcopy chain 2\n"
_FORMAT_1 = b"netcopy chain 1\n"  # followed by one serialized `Chain`
_LENGTH_BYTES = 4
DIGEST_PREFIX_BYTES = 8  # enough to notice damage; a whole digest is as large as many a delta


class Entry(Capture, frozen=True):
    delta: bytes
    digest_prefix: bytes = b""  # of its body; format 1 has none, but a checksum of the whole file


class Chain(msgspec.Struct, array_like=True, frozen=True):
    base: bytes | None  # the digest of the first entry's base, or None if that entry is whole
    entries: list[Entry]


class _Record(Capture, frozen=True):
    digest_prefix: bytes


class _Index(msgspec.Struct, array_like=True, frozen=True):
    base: bytes | None
    records: list[_Record]


def make_delta(body: bytes, base: bytes) -> bytes:
    """A zstd frame that uses the base as its dictionary, as `zstd --patch-from` does."""
    span = len(base) + len(body)
    # The window must reach back over the whole base, and the tables must be able to index it.
    window_log = max(span.bit_length(), zstandard.WINDOWLOG_MIN)
    params = zstandard.ZstdCompressionParameters.from_level(
        19 if not base and span < MB else 9,
        source_size=span,
        window_log=window_log,
        hash_log=min(window_log, 24),
    )
    compressor = zstandard.ZstdCompressor(dict_data=_as_dictionary(base), compression_params=params)
    return compressor.compress(body)


def apply_delta(delta: bytes, base: bytes) -> bytes:
    return zstandard.ZstdDecompressor(_as_dictionary(base)).decompress(delta)


def build(chain: Chain) -> bytes:
    records = [_Record(e.url, e.fetched_at, e.headers, e.digest_prefix) for e in chain.entries]
    deltas = [*(each.delta for each in chain.entries), b""]  # an empty one marks the end
    sized = (len(delta).to_bytes(_LENGTH_BYTES) + delta for delta in deltas)
    return b"".join([SIGNATURE, *sized, as_footer(_Index(chain.base, records))])


def read(store: Store, path: str) -> Chain:
    """Verifies all but the deltas."""
    content = store.read_part(path)
    try:
        if content.startswith(_FORMAT_1):
            return deserialize(content[len(_FORMAT_1) :], Chain)
        index = from_footer(content, _Index)
    except DECODE_ERRORS as error:
        raise damaged(store, path) from error
    if not content.startswith(SIGNATURE):
        raise DamagedError(f"{store.locate(path)} is damaged, or is a chain of another format")
    deltas = itertools.chain(_deltas(content), itertools.repeat(b""))  # a length may be damaged
    entries = [
        Entry(each.url, each.fetched_at, each.headers, delta, each.digest_prefix)
        for each, delta in zip(index.records, deltas, strict=False)
    ]
    return Chain(index.base, entries)


def read_bodies(store: Store, path: str, base: bytes) -> Iterator[bytes]:
    """Each entry's body in turn. The caller must check it against its digest."""
    content = store.read_part(path)
    try:
        for delta in _deltas(content):
            yield (base := apply_delta(delta, base))
    except DECODE_ERRORS as error:
        raise damaged(store, path) from error


def damaged(store: Store, path: str) -> DamagedError:
    return DamagedError(f"the archive file {store.locate(path)} is damaged")


def _deltas(content: bytes) -> Iterator[bytes]:
    if content.startswith(_FORMAT_1):
        yield from (each.delta for each in deserialize(content[len(_FORMAT_1) :], Chain).entries)
        return
    file = io.BytesIO(content)
    file.seek(len(SIGNATURE))
    while size := int.from_bytes(file.read(_LENGTH_BYTES)):
        yield file.read(size)


def _as_dictionary(base: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(base, zstandard.DICT_TYPE_RAWCONTENT) if base else None
