"""The pack file format: many bodies, compressed in frames that can be read independently.

A file is a signature, an optional zstd dictionary, the frames, an index, and the index's length.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import msgspec
import zstandard
from msgspec.structs import astuple

from netcopy.store import codecs
from netcopy.store.codecs import FRAME_BYTES, Codec
from netcopy.store.errors import DamagedError
from netcopy.store.serialization import DECODE_ERRORS, Capture, as_footer, from_footer
from netcopy.store.store import Store, digest

SIGNATURE = b"netcopy pack 1\n"


class Record(Capture, frozen=True):
    """A version. Bodies are deduplicated by digest, so its body may be in another pack."""

    digest: bytes


class Body(msgspec.Struct, array_like=True, frozen=True):
    digest: bytes
    frame_start: int
    frame_bytes: int
    start: int  # in the decompressed frame
    bytes: int


class Index(msgspec.Struct, frozen=True):
    method: Codec
    dictionary_bytes: int
    bodies: list[Body]
    records: list[Record]


class BodyLocation(Body, frozen=True):
    """All that is needed to read one body without the pack's index."""

    path: str
    method: str
    dictionary_bytes: int


class BuiltPack(msgspec.Struct, frozen=True):
    content: bytes
    index: Index
    trials: dict[Codec, float]


def build(records: Sequence[Record], bodies: Mapping[bytes, bytes], level: int) -> BuiltPack:
    """Pack bodies, given by digest. Similar bodies compress better if they are adjacent."""
    groups = list(_group_into_frames(bodies))
    frames = [b"".join(bodies[each] for each in group) for group in groups]
    codec, dictionary, trials = codecs.choose(frames, level)
    parts, placed = [SIGNATURE, dictionary], []
    frame_start = len(SIGNATURE) + len(dictionary)
    encode = codecs.encoder(codec, level, dictionary)
    for group in groups:
        parts.append(frame := encode(frames.pop(0)))
        start = 0
        for each in group:
            placed.append(Body(each, frame_start, len(frame), start, len(bodies[each])))
            start += len(bodies[each])
        frame_start += len(frame)
    index = Index(codec, len(dictionary), placed, list(records))
    return BuiltPack(b"".join([*parts, as_footer(index)]), index, trials)


def read_index(store: Store, path: str) -> Index:
    """A pack's records and bodies, from the file alone."""
    content = store.read_part(path)
    if not content.startswith(SIGNATURE):
        raise DamagedError(f"{store.locate(path)} is damaged, or is a pack of another format")
    try:
        return from_footer(content, Index)
    except DECODE_ERRORS as error:
        raise DamagedError(f"the index of the pack {store.locate(path)} is damaged") from error


def read_body(store: Store, body: BodyLocation) -> bytes:
    with suppress(*DECODE_ERRORS):
        frame = store.cache.get((body.path, body.frame_start), lambda: _read_frame(store, body))
        found = frame[body.start : body.start + body.bytes]
        if digest(found) == body.digest:
            return found
    store.cache.clear()  # or the corrupt frame would still be served after a repair
    raise DamagedError(f"the pack {store.locate(body.path)} is damaged")


def read_all(store: Store, path: str) -> Iterator[tuple[bytes, bytes]]:
    """Each digest and body in a pack, verified, from the file alone."""
    index = read_index(store, path)
    for body in locate_bodies(path, index):
        yield body.digest, read_body(store, body)


def locate_bodies(path: str, index: Index) -> list[BodyLocation]:
    pack = (path, index.method, index.dictionary_bytes)
    return [BodyLocation(*astuple(body) + pack) for body in index.bodies]


def _read_frame(store: Store, body: BodyLocation) -> bytes:
    def load() -> zstandard.ZstdCompressionDict:
        stored = store.read_part(body.path, len(SIGNATURE), body.dictionary_bytes)
        return codecs.load_dictionary(stored)

    dictionary = store.cache.get(body.path, load) if body.dictionary_bytes else None
    frame = store.read_part(body.path, body.frame_start, body.frame_bytes)
    return codecs.decode(body.method, frame, dictionary)


def _group_into_frames(bodies: Mapping[bytes, bytes]) -> Iterator[list[bytes]]:
    """The digests for each frame. A body is never split."""
    group: list[bytes] = []
    size = 0
    for each, body in bodies.items():
        if size and size + len(body) > FRAME_BYTES:
            yield group
            group, size = [], 0
        group.append(each)
        size += len(body)
    if group:
        yield group
