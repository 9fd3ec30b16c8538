"""Folds pages with the same text into one. All stay in the index; search shows one of them."""

from collections.abc import Sequence

from netcopy.db import Connection, Queries
from netcopy.indexer.likeness import similarity

_queries = Queries.beside(__file__)


def release_copies(conn: Connection, page_ids: Sequence[int]) -> list[int]:
    """The documents that were folded into these pages, and now need a place."""
    return [row.id for row in conn.execute(_queries.release_copies, (page_ids,))]


def place(conn: Connection, newcomers: Sequence[int], least_similarity: float) -> None:
    """Fold each document into the most similar original, if there is one.

    Comparing only with originals keeps a chain of small differences from joining unlike pages.
    """
    conn.execute(_queries.file_in_buckets, (newcomers,))
    neighbours = dict(conn.execute(_queries.neighbours, (newcomers,)).fetchall())
    involved = list({*neighbours, *(other for each in neighbours.values() for other in each)})
    sketch = dict(conn.execute(_queries.sketches, (involved,), binary=True).fetchall())
    original_of: dict[int, int] = {}
    unplaced = set(newcomers)
    for document in sorted(newcomers):
        unplaced.remove(document)
        scores = {
            other: similarity(sketch[document], sketch[other])
            for other in neighbours.get(document, ())
            if other not in unplaced and other not in original_of
        }
        if scores and max(scores.values()) >= least_similarity:
            original_of[document] = max(scores, key=scores.__getitem__)
    if original_of:
        pairs = (list(original_of), list(original_of.values()))
        promoted = [row.id for row in conn.execute(_queries.fold, pairs)]
        conn.execute(_queries.file_in_buckets, (promoted,))
