"""Writes postings as a segment of blocks. search/postings.sql describes a posting's bits.

A posting's impact is its BM25 score. Each term's postings are sorted by it, so that a search can
read the best first and stop early. Most terms have a posting or two, and a row for each would be
ten times their size, so short lists share a block.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from netcopy.db import Connection, Queries, fetch_value
from netcopy.indexer import arrays
from netcopy.indexer.analysis.term_weights import NEIGHBOUR_BITS, TermVector
from netcopy.indexer.arrays import Ints, group_starts, is_first

_queries = Queries.beside(__file__)

_PIECE_SIZE = 230  # postings of a long list; four such blocks fill one of PostgreSQL's pages
_SHARED_BLOCK_BYTES = 1000
DOCUMENT_BITS = 31
_BOILERPLATE_SHIFT = DOCUMENT_BITS + NEIGHBOUR_BITS
IMPACT_SHIFT = _BOILERPLATE_SHIFT + 1


class Postings(NamedTuple):
    """Parallel arrays, in any order."""

    terms: Ints
    values: Ints


def add_documents(conn: Connection, by_document: Mapping[int, TermVector]) -> None:
    vectors = list(by_document.values())
    sizes = [len(each.terms) for each in vectors]
    weights = {
        "tf": np.concatenate([each.tf for each in vectors]),
        "prominence": np.concatenate([each.prominence for each in vectors]),
        "lengths": np.array([each.length for each in vectors]),
        "sizes": np.array(sizes),
    }
    impacts = arrays.load(fetch_value(conn, bytes, _queries.impacts, weights))
    neighbours = np.concatenate([each.neighbours for each in vectors])
    documents = np.repeat(list(by_document), sizes)
    in_boilerplate = np.concatenate([each.only_in_boilerplate for each in vectors]).astype(np.int64)
    values = impacts << IMPACT_SHIFT | in_boilerplate << _BOILERPLATE_SHIFT
    values |= neighbours << DOCUMENT_BITS | documents
    add(conn, Postings(np.concatenate([each.terms for each in vectors]), values))


def add(
    conn: Connection, postings: Postings, *, of_anchors: bool = False, of_counts: bool = False
) -> None:
    """As a new segment, which is live when the caller's transaction commits."""
    segment = fetch_value(conn, int, _queries.create, (len(postings.terms), of_anchors, of_counts))
    write_blocks(conn, segment, postings)


def write_blocks(conn: Connection, segment: int, postings: Postings) -> None:
    segment_id = np.int32(segment)
    with conn.cursor().copy(_queries.copy_blocks) as copy:
        for nth, terms, *arrays_of_block in _cut_into_blocks(postings):
            copy.write_row((segment_id, np.int32(nth), terms[-1], terms, *arrays_of_block))


def _cut_into_blocks(postings: Postings) -> Iterator[tuple[int, Ints, Ints, Ints, Ints]]:
    order = np.lexsort((-postings.values, postings.terms))
    terms, values = postings.terms[order], postings.values[order]
    bounds = np.append(group_starts(terms), len(terms)).astype(np.int32)
    terms = terms[bounds[:-1]]
    counted = np.append(0, np.cumsum(1 - (values >> _BOILERPLATE_SHIFT & 1)))
    doc_freqs = np.diff(counted[bounds]).astype(np.int32)
    is_long = np.diff(bounds) > _PIECE_SIZE
    bytes_before = 8 * bounds[:-1].astype(np.int64) + 16 * np.arange(len(terms))
    # A long list has so many bytes that the list after it always starts a block too.
    firsts = np.flatnonzero(is_first(bytes_before // _SHARED_BLOCK_BYTES) | is_long).tolist()
    for first, stop in zip(firsts, [*firsts[1:], len(terms)], strict=False):
        ends = bounds[first : stop + 1]
        own, step = values[ends[0] : ends[-1]], _PIECE_SIZE if is_long[first] else len(values)
        for nth, start in enumerate(range(0, len(own), step)):
            yield (
                nth,
                terms[first:stop],
                ends - ends[0],
                doc_freqs[first:stop],
                own[start : start + step],
            )
