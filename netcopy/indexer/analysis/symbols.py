"""The character that stands for each of a page's terms in its token stream.

A term's key selects an ASCII character, which goes to the most frequent of the terms that select
it. So most words take one byte, and one bit of the term vector tells search which. The other terms
are numbered in their order. `symbol_code()` in search/passages.sql has the same rule.
"""

import numpy as np

from netcopy.indexer.analysis.term_weights import TermVector
from netcopy.indexer.arrays import Ints

SHORT = 128  # the symbols below this take one byte
_RESERVED = [0, ord(".")]
_SURROGATES = range(0xD800, 0xE000)
_LAST = 0x10FFFF


def of_terms(vector: TermVector) -> Ints:
    """Code points. Terms with one key are one term to search, which finds the last of them."""
    keys = vector.terms >> 32
    numbers = keys.searchsorted(keys, "right")
    counts = np.bincount(numbers[vector.occurrences], minlength=len(keys) + 1)
    selected, claims = keys % SHORT, counts[numbers] << 32 | numbers
    winners = np.zeros(SHORT, np.int64)
    np.maximum.at(winners, selected, claims)
    winners[_RESERVED] = 0
    numbered = SHORT - 1 + numbers
    numbered += len(_SURROGATES) * (numbered >= _SURROGATES.start)
    return np.where(claims == winners[selected], selected, np.minimum(numbered, _LAST))
