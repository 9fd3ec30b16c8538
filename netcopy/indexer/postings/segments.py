"""Writes postings as a segment of blocks. search/postings.sql describes a posting's bits.

A posting's impact is its BM25 score. Each term's postings are sorted by it, so that a search can
read the best first and stop early. Most terms have a posting or two, and a row for each would be
ten times their size, so short lists share a block.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from netcopy.db import Connection, Queries, fetch_value
from netcopy.indexer import arrays
from netcopy.indexer.analysis.term_weights import NEIGHBOUR_BITS, TermVector
from netcopy.indexer.arrays import CopyRow, Ints, copy_rows, group_starts, is_first

_queries = Queries.beside(__file__)

_PIECE_SIZE = 230  # postings of a long list; four such blocks fill one of PostgreSQL's pages
_SHARED_BLOCK_BYTES = 1000
DOCUMENT_BITS = 31
_BOILERPLATE_SHIFT = DOCUMENT_BITS + NEIGHBOUR_BITS
DOCUMENT_MASK = (1 << DOCUMENT_BITS) - 1
_PROMINENCE_SHIFT = _BOILERPLATE_SHIFT + 1
IMPACT_SHIFT = _PROMINENCE_SHIFT + 1
_MIN_DENSE_SIZE = 2000  # postings; a shorter list is read in no time
_MIN_DENSITY = 1 / 32  # of a list's documents among all from its first to its last


class Postings(NamedTuple):
    """Parallel arrays, in any order."""

    terms: Ints
    values: Ints


class _Lists(NamedTuple):
    """Term n has `values[bounds[n] : bounds[n + 1]]`, in impact order."""

    terms: Ints
    bounds: Ints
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
    values |= (weights["prominence"] > 0).astype(np.int64) << _PROMINENCE_SHIFT
    values |= neighbours << DOCUMENT_BITS | documents
    add(conn, Postings(np.concatenate([each.terms for each in vectors]), values))


def add(
    conn: Connection, postings: Postings, *, of_anchors: bool = False, of_counts: bool = False
) -> None:
    """As a new segment, which is live when the caller's transaction commits."""
    segment = fetch_value(conn, int, _queries.create, (len(postings.terms), of_anchors, of_counts))
    write_lists(conn, segment, postings, with_dense=not (of_anchors or of_counts))


def write_lists(conn: Connection, segment: int, postings: Postings, *, with_dense: bool) -> None:
    order = _by_term_and_impact(postings)
    terms, values = postings.terms[order], postings.values[order]
    bounds = np.append(group_starts(terms), len(terms))
    lists, segment_id = _Lists(terms[bounds[:-1]], bounds, values), np.int32(segment)
    copy_rows(conn, _queries.copy_blocks, ((segment_id, *row) for row in _cut_into_blocks(lists)))
    if with_dense:
        rows = ((segment_id, *row) for row in _dense_lists(lists))
        copy_rows(conn, _queries.copy_dense_lists, rows)


def _dense_lists(lists: _Lists) -> Iterator[CopyRow]:
    """The columns of `dense_list`, after the segment's id."""
    for n in np.flatnonzero(np.diff(lists.bounds) >= _MIN_DENSE_SIZE):
        values = lists.values[lists.bounds[n] : lists.bounds[n + 1]]
        documents = values & DOCUMENT_MASK
        first, span = int(documents.min()), np.ptp(documents) + 1
        if len(documents) >= _MIN_DENSITY * span:
            dense = np.zeros(span, np.int32)
            dense[documents - first] = (values >> DOCUMENT_BITS).astype(np.int32)
            yield lists.terms[n], arrays.Slicer(dense)(0, span, first_index=first)


def _cut_into_blocks(lists: _Lists) -> Iterator[CopyRow]:
    """The columns of `posting_block`, after the segment's id."""
    terms, bounds, values = lists
    sizes = np.diff(bounds)
    counted = np.append(0, np.cumsum(1 - (values >> _BOILERPLATE_SHIFT & 1)))
    is_long = sizes > _PIECE_SIZE
    bytes_before = 8 * bounds[:-1] + 16 * np.arange(len(terms))
    # A long list has so many bytes that the list after it always starts a block too.
    starts_block = is_first(bytes_before // _SHARED_BLOCK_BYTES) | is_long
    firsts, block = np.flatnonzero(starts_block), np.cumsum(starts_block) - 1
    ends = np.insert(bounds[1:] - bounds[firsts][block], firsts, 0)

    terms_in, postings_in = arrays.Slicer(terms), arrays.Slicer(values)
    ends_in = arrays.Slicer(ends.astype(np.int32))
    doc_freqs_in = arrays.Slicer(np.diff(counted[bounds]).astype(np.int32))
    for number, (first, stop) in enumerate(pairwise([*firsts.tolist(), len(terms)])):
        own_ends = ends_in(first + number, stop + number + 1)
        shared = terms[stop - 1], terms_in(first, stop), own_ends, doc_freqs_in(first, stop)
        start, end = bounds.item(first), bounds.item(stop)
        step = _PIECE_SIZE if is_long[first] else end - start
        for nth, piece in enumerate(range(start, end, step)):
            yield np.int32(nth), *shared, postings_in(piece, min(piece + step, end))


def _by_term_and_impact(postings: Postings) -> Ints:
    """The order of `np.lexsort((-values, terms))`, by faster sorts that are not stable."""
    by_value = postings.values.argsort()[::-1]
    terms = postings.terms[by_value]
    by_term = terms.argsort()
    keys = np.cumsum(is_first(terms[by_term])) << 32 | by_term
    order: Ints = by_value[np.sort(keys) & 0xFFFFFFFF]
    return order
