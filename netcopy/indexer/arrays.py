"""NumPy helpers, and an adapter that sends arrays to PostgreSQL without a Python list between."""

import struct
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Literal, LiteralString

import numpy as np
from numpy.typing import DTypeLike, NDArray
from psycopg import postgres
from psycopg.adapt import Dumper, PyFormat
from psycopg.pq import Format

from netcopy.db import Connection

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
# A table's columns in order. Binary COPY needs each number to have its column's exact type.
CopyRow = tuple[object, ...]

_TYPES = {
    np.dtype(np.int16): postgres.types["int2"],
    np.dtype(np.int32): postgres.types["int4"],
    np.dtype(np.int64): postgres.types["int8"],
    np.dtype(np.float64): postgres.types["float8"],
}
_HEADER = struct.Struct("!5i")


class _ArrayDumper(Dumper):
    format = Format.BINARY

    def get_key(self, obj: Ints | Floats, format: PyFormat) -> tuple[type, ...]:
        return (self.cls, obj.dtype.type)

    def upgrade(self, obj: Ints | Floats, format: PyFormat) -> Dumper:
        dumper = type(self)(self.cls)
        dumper.oid = _TYPES[obj.dtype].array_oid
        return dumper

    def dump(self, obj: Ints | Floats) -> bytes:
        return Slicer(obj)(0, len(obj))


def register(conn: Connection) -> None:
    conn.adapters.register_dumper(np.ndarray, _ArrayDumper)


def copy_rows(conn: Connection, statement: LiteralString, rows: Iterable[CopyRow]) -> None:
    with conn.cursor().copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


class Slicer:
    """Slices of an array as SQL's `array_send` makes them, which is how binary COPY takes them."""

    def __init__(self, values: Ints | Floats) -> None:
        sized = np.empty(len(values), _element_type(values.dtype))
        sized["size"], sized["value"] = values.itemsize, values
        self._elements, self._step = sized.tobytes(), sized.itemsize
        self._oid = _TYPES[values.dtype].oid

    def __call__(self, start: int, stop: int, first_index: int = 1) -> bytes:
        elements = self._elements[start * self._step : stop * self._step]
        return _header(self._oid, stop - start, first_index) + elements


def dump_strings(strings: Sequence[bytes], of: Literal["bytea", "text"] = "bytea") -> bytes:
    """For binary COPY. psycopg's adapter for lists is slower."""
    elements = [len(each).to_bytes(4) + each for each in strings]
    return _header(postgres.types[of].oid, len(strings)) + b"".join(elements)


def _header(element_oid: int, length: int, first_index: int = 1) -> bytes:
    """One dimension, no nulls, the elements' type, their number, and the first index."""
    return _HEADER.pack(1, 0, element_oid, length, first_index)


def load(sent: bytes, code: str = "i8") -> Ints:
    """What SQL's `array_send` makes of an array without NULLs."""
    return np.frombuffer(sent[_HEADER.size :], _element_type(code))["value"].astype(code)


def load_all(sent: Sequence[bytes], code: str = "i8") -> tuple[Ints, Ints]:
    """Many such arrays in a row, and the length of each."""
    bodies = [each[_HEADER.size :] for each in sent]
    lengths = np.fromiter(map(len, bodies), np.intp) // _element_type(code).itemsize
    return np.frombuffer(b"".join(bodies), _element_type(code))["value"].astype(code), lengths


@cache
def _element_type(of: DTypeLike) -> np.dtype[np.void]:
    return np.dtype([("size", ">i4"), ("value", np.dtype(of).newbyteorder(">"))])


def is_first(ordered: Ints) -> Flags:
    """Whether each value begins a run of equal ones."""
    flags = np.empty(len(ordered), bool)
    flags[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=flags[1:])
    return flags


def group_starts(ordered: Ints) -> Ints:
    return np.flatnonzero(is_first(ordered))


def distinct(values: Ints) -> Ints:
    """Sorted. `np.unique` takes several times as long on a page's worth."""
    ordered = np.sort(values)
    return ordered[is_first(ordered)]


def among(values: Ints, ordered: Ints) -> Flags:
    """As `np.isin`, but several times faster, as `ordered` is sorted already."""
    found: Flags = ordered.searchsorted(values, "right") > ordered.searchsorted(values)
    return found
