"""Lets NumPy arrays of integers go to PostgreSQL as they are, without a Python list between."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray
from psycopg import postgres
from psycopg.adapt import Dumper, PyFormat
from psycopg.pq import Format

from netcopy.db import Connection

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

_TYPES = {size: postgres.types[f"int{size}"] for size in (2, 4, 8)}


class _ArrayDumper(Dumper):
    format = Format.BINARY

    def get_key(self, obj: Ints, format: PyFormat) -> tuple[type, ...]:
        return (self.cls, obj.dtype.type)

    def upgrade(self, obj: Ints, format: PyFormat) -> Dumper:
        dumper = type(self)(self.cls)
        dumper.oid = _TYPES[obj.itemsize].array_oid
        return dumper

    def dump(self, obj: Ints) -> bytes:
        size = obj.itemsize
        elements = np.empty(len(obj), [("size", ">i4"), ("value", f">i{size}")])
        elements["size"], elements["value"] = size, obj
        # One dimension, no nulls, the elements' type, their number, and the first index.
        return struct.pack("!5i", 1, 0, _TYPES[size].oid, len(obj), 1) + elements.tobytes()


def register(conn: Connection) -> None:
    conn.adapters.register_dumper(np.ndarray, _ArrayDumper)


def group_starts(ordered: Ints) -> Ints:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.diff(ordered, prepend=-1))


def distinct(values: Ints) -> Ints:
    """In rising order. `np.unique` and `np.isin` take several times as long on a page's worth."""
    ordered = np.sort(values)
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]


def among(values: Ints, ordered: Ints) -> Flags:
    held: Flags = ordered.searchsorted(values, "right") > ordered.searchsorted(values)
    return held
