"""Segments that hold no postings, but only how many there would be: BM25 and spelling need that.

Each term has one number in place of a list. search/postings.sql decodes it. A page that is removed
adds negative counts, and a merge sums them all.
"""

from collections.abc import Iterable

import numpy as np

from netcopy.indexer.arrays import Ints, group_starts
from netcopy.indexer.postings.segments import Postings

_DOC_FREQ_SHIFT = 32


def of_documents(documents: Iterable[tuple[Ints, Ints]], sign: int) -> Postings:
    """From each one's terms, and which of them are only in its boilerplate."""
    terms, in_boilerplate = map(np.concatenate, zip(*documents, strict=True))
    return summed(
        Postings(terms, sign * (((1 - in_boilerplate.astype(np.int64)) << _DOC_FREQ_SHIFT) + 1))
    )


def summed(counts: Postings) -> Postings:
    if not len(counts.terms):
        return counts
    order = np.argsort(counts.terms)
    terms = counts.terms[order]
    starts = group_starts(terms)
    sums = np.add.reduceat(counts.values[order], starts)
    return Postings(terms[starts][sums != 0], sums[sums != 0])
