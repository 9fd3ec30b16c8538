"""A page's document, from a row of indexer/opensearch_feed.sql."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netcopy.opensearch.schema import MAX_PATH_LENGTH

_FULL_STOP = ord(".")  # a token stream's symbols count the page's terms from here on
_SURROGATES = range(0xD800, 0xE000)


class Row(NamedTuple):
    page: int
    read_at: int  # in microseconds
    fields: dict[str, Any] | None  # None if the page is not in the index
    terms: list[int]  # the page's own, sorted, and then those that only link text has
    impacts: list[int]  # negative for a term of boilerplate
    words: bytes
    title: bytes


def source(row: Row) -> dict[str, Any]:
    assert row.fields
    terms, impacts = np.array(row.terms, ">i8"), np.array(row.impacts, np.int64)
    return row.fields | {
        "page": row.page,
        "path": row.fields["path"][:MAX_PATH_LENGTH],
        "terms": _features(terms, impacts),
        "boilerplate": _features(terms, -impacts),
        "words": _tokens(row.words, terms),
        "title": _tokens(row.title, terms),
    }


def _features(terms: NDArray[np.int64], impacts: NDArray[np.int64]) -> dict[str, int]:
    names = terms[impacts > 0].tobytes().hex(" ", 8).split()
    return dict(zip(names, impacts[impacts > 0].tolist(), strict=True))


def _tokens(stream: bytes, terms: NDArray[np.int64]) -> str:
    """What parts two sentences becomes a token that no query has."""
    symbols = np.frombuffer(stream.decode().encode("utf-32-le"), "<i4")
    numbers = symbols - _FULL_STOP - len(_SURROGATES) * (symbols >= _SURROGATES.stop)
    keys: NDArray[np.int32] = np.append(0, terms >> 32)[numbers.clip(0)].astype(">i4")
    return keys.tobytes().hex(" ", 4)
