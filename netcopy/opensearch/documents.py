"""A page's document, from a row of indexer/opensearch_feed.sql."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netcopy.opensearch.schema import MAX_PATH_LENGTH


class Row(NamedTuple):
    page: int
    read_at: int  # in microseconds
    fields: dict[str, Any] | None  # None if the page is not in the index
    terms: list[int]  # the page's own, sorted, and then those that only link text has
    impacts: list[int]  # negative for a term of boilerplate
    symbols: list[int]  # what stands for each of its own terms in `words` and `title`
    words: bytes
    title: bytes


def source(row: Row) -> dict[str, Any]:
    assert row.fields
    terms, impacts = np.array(row.terms, ">i8"), np.array(row.impacts, np.int64)
    keys = np.zeros(max([*row.symbols, ord(".")]) + 1, ">i4")  # no query has the full stop's 0
    keys[row.symbols] = terms[: len(row.symbols)] >> 32
    return row.fields | {
        "page": row.page,
        "path": row.fields["path"][:MAX_PATH_LENGTH],
        "terms": _features(terms, impacts),
        "boilerplate": _features(terms, -impacts),
        "words": _tokens(row.words, keys),
        "title": _tokens(row.title, keys),
    }


def _features(terms: NDArray[np.int64], impacts: NDArray[np.int64]) -> dict[str, int]:
    names = terms[impacts > 0].tobytes().hex(" ", 8).split()
    return dict(zip(names, impacts[impacts > 0].tolist(), strict=True))


def _tokens(stream: bytes, keys: NDArray[np.int32]) -> str:
    """Each symbol as its term's key."""
    symbols = np.frombuffer(stream.decode().encode("utf-32-le"), "<i4")
    return keys.take(symbols).tobytes().hex(" ", 4)
