"""MinHash over shingles of three words.

The shingles' hashes fall into 256 bins, and one byte is kept of each bin's smallest (one
permutation b-bit MinHash). The share of bins in which two pages agree estimates their Jaccard
similarity.

Candidates for that comparison are found by locality-sensitive hashing (LSH): 18 further MinHash
values are cut into 6 bands, each band is hashed to a bucket, and similar pages share a bucket.
"""

from typing import NamedTuple
from zlib import crc32

import numpy as np

from netcopy.indexer.analysis.zones import Layout, Zone
from netcopy.indexer.arrays import Ints, among, distinct, is_first

_BANDS = 6
_ROWS_PER_BAND = 3  # texts that are 90% alike share no bucket 4 times in 10,000
_SHINGLES_AT_ONCE = 4096  # bounds the memory of their permutations
_SHORT_TEXT = 50  # words; below this, the title is part of what a page says
# Fixed odd multipliers, each a permutation of the hashes. Changing them changes the index's format.
_MULTIPLIERS = np.array(
    [pow(0x9E3779B97F4A7C15, power, 2**64) for power in range(1, 2 + _BANDS * _ROWS_PER_BAND)],
    np.uint64,
)


class Signature(NamedTuple):
    heading_words: Ints  # checksums of the words of the title and <h1>
    subject: int  # one checksum of those that the prose repeats
    minhash: bytes
    buckets: Ints


def signature(layout: Layout, checksums: Ints) -> Signature:
    """Of a page's text without its boilerplate. `checksums` are those of the layout's tokens."""
    zone = layout.token_zones
    in_heading = zone <= Zone.H1
    is_own = (zone != Zone.BOILERPLATE) & (zone != Zone.URL)
    text = checksums[is_own & ~in_heading]
    if len(text) < _SHORT_TEXT:
        text = checksums[is_own]
    heading = distinct(checksums[in_heading])
    subject = heading[among(heading, np.sort(checksums[zone == Zone.PROSE]))]
    shingles = _shingles(text)
    return Signature(
        heading_words=heading.view(np.int32),
        subject=crc32(subject.astype("<u4").tobytes()) >> 1,
        minhash=_minhash(shingles),
        buckets=_lsh_buckets(shingles),
    )


def similarity(one: bytes, other: bytes) -> float:
    """Estimates the Jaccard similarity of two texts' shingles from their `minhash`."""
    ours, theirs = np.frombuffer(one, np.uint8), np.frombuffer(other, np.uint8)
    agreements = (ours == theirs)[(ours | theirs) > 0]
    return float(agreements.mean()) if len(agreements) else 0.0


def _shingles(checksums: Ints) -> Ints:
    """The distinct hashes of all runs of three words, sorted."""
    padded = np.append(checksums, (0, 0)).astype(np.uint64)
    first, second, third = _MULTIPLIERS[:3]
    hashes = padded[:-2] * first + padded[1:-1] * second + padded[2:] * third
    return distinct((hashes ^ (hashes >> np.uint64(29))) * first)


def _minhash(shingles: Ints) -> bytes:
    """A hash's top byte is its bin. An empty bin has a 0."""
    bins = shingles >> np.uint64(56)
    smallest = is_first(bins)
    kept = np.zeros(256, np.uint8)
    kept[bins[smallest]] = shingles[smallest] % 255 + 1
    return kept.tobytes()


def _lsh_buckets(shingles: Ints) -> Ints:
    if not len(shingles):
        return np.empty(0, np.int64)
    minima = np.minimum.reduce(
        [
            np.multiply.outer(_MULTIPLIERS[1:], shingles[start : start + _SHINGLES_AT_ONCE]).min(1)
            for start in range(0, len(shingles), _SHINGLES_AT_ONCE)
        ]
    )
    buckets: Ints = minima.reshape(_BANDS, -1).dot(_MULTIPLIERS[:_ROWS_PER_BAND]).view(np.int64)
    return buckets
