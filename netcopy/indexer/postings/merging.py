"""Logarithmic merging of segments, which also drops the postings of deleted documents.

The merged segment is written a range of terms at a time. Search ignores it until the last step,
which puts it in the place of its sources.
"""

from typing import NamedTuple

import numpy as np

from netcopy.db import Connection, Queries, fetch_all, fetch_optional, fetch_value
from netcopy.indexer import arrays
from netcopy.indexer.arrays import among, is_first
from netcopy.indexer.postings import segments, term_counts
from netcopy.indexer.postings.segments import DOCUMENT_MASK, IMPACT_SHIFT, Postings

_queries = Queries.beside(__file__)

_MERGE_FACTOR = 10
_STEP_POSTINGS = 400_000  # bounds a step's memory
_SMALL_SEGMENT = 10_000  # postings; smaller segments are all on the lowest level
_SMALL_INDEX = 3_000_000  # postings, which take a second or two to merge
_LAST_TERM = 2**63 - 1
_MAX_IMPACT = _LAST_TERM >> IMPACT_SHIFT


class _Merge(NamedTuple):
    id: int
    merged_through: int
    of_anchors: bool
    of_counts: bool
    source_postings: int


class _Block(NamedTuple):
    terms: bytes
    ends: bytes
    postings: bytes


def step(conn: Connection) -> bool:
    """Take one step of a merge. False if none is due."""
    conn.execute(_queries.mark_stale, {"small": 0})
    if not (merge := fetch_optional(conn, _Merge, _queries.unfinished)):
        policy = {"factor": _MERGE_FACTOR, "small": _SMALL_SEGMENT}
        return conn.execute(_queries.begin, policy).rowcount > 0
    # Terms are hashes, so ranges of one width hold about as many postings.
    width = 2**64 // (1 + merge.source_postings // _STEP_POSTINGS)
    last = min(merge.merged_through + width, _LAST_TERM)
    postings = _read(conn, merge, last)
    postings = term_counts.summed(postings) if merge.of_counts else _of_live(conn, postings)
    merged = _summed(postings) if merge.of_anchors else postings
    with conn.transaction():
        segments.write_lists(
            conn, merge.id, merged, with_dense=not (merge.of_anchors or merge.of_counts)
        )
        conn.execute(_queries.advance, (last, len(postings.terms), merge.id))
        if last == _LAST_TERM:
            conn.execute(_queries.finish, {"merged": merge.id})
    return True


def merge_if_small(conn: Connection) -> None:
    """Document frequencies count deleted documents until a merge, which a small index notices."""
    if conn.execute(_queries.mark_stale, {"small": _SMALL_INDEX}).rowcount:
        while step(conn):
            pass


def _read(conn: Connection, merge: _Merge, last: int) -> Postings:
    """The sources' postings, for the terms up to `last` that are still to do."""
    arguments = {"merged": merge.id, "after": merge.merged_through, "last": last}
    blocks = fetch_all(conn, _Block, _queries.source_blocks, arguments, binary=True)
    terms, listed = arrays.load_all([block.terms for block in blocks])
    ends, _ = arrays.load_all([block.ends for block in blocks], "i4")
    value, sizes = arrays.load_all([block.postings for block in blocks])
    # A block's ends start with 0, and those of a long list's piece are the whole list's.
    ends = np.minimum(ends, sizes.repeat(listed + 1))
    term = terms.repeat(np.diff(ends)[ends[1:] > 0])
    kept = (term > merge.merged_through) & (term <= last)
    return Postings(term[kept], value[kept])


def _of_live(conn: Connection, postings: Postings) -> Postings:
    documents = postings.values & DOCUMENT_MASK
    span = (int(documents.min(initial=DOCUMENT_MASK)), int(documents.max(initial=0)))
    live = arrays.load(fetch_value(conn, bytes, _queries.live_documents, span), "i4")
    kept = among(documents, live)
    return Postings(postings.terms[kept], postings.values[kept])


def _summed(postings: Postings) -> Postings:
    """Anchor text posts a term again whenever it adds more. These become one posting."""
    documents = postings.values & DOCUMENT_MASK
    order = np.lexsort((documents, postings.terms))
    terms, documents = postings.terms[order], documents[order]
    firsts = is_first(terms) | is_first(documents)
    impacts = np.bincount(np.cumsum(firsts) - 1, postings.values[order] >> IMPACT_SHIFT)
    capped = np.minimum(impacts, _MAX_IMPACT).astype(np.int64)
    return Postings(terms[firsts], capped << IMPACT_SHIFT | documents[firsts])
