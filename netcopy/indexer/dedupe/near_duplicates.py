"""Clusters near-duplicate pages. All stay in the index, and search shows one for each cluster.

A cluster has one original, and each other member is compared with that alone (leader clustering).
So a chain of small differences cannot join pages that are unlike.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from uuid import UUID

from netcopy.db import Connection, Queries, fetch_all, fetch_column, fetch_mapping
from netcopy.indexer.dedupe import minhash

_queries = Queries.beside(__file__)

# Past this many members, a cluster's original is chosen from a part of them.
_LARGE_CLUSTER = 200


class _Profile(NamedTuple):
    id: int
    site_id: int
    key: UUID
    canonical_key: UUID | None
    heading_words: list[int]
    minhash: bytes


def dissolve_clusters(conn: Connection, page_ids: Sequence[int], threshold: float) -> list[int]:
    """Return the documents whose originals were these pages, and which need a new cluster."""
    successors = fetch_column(conn, int, _queries.hand_over, (page_ids, _LARGE_CLUSTER))
    evicted = _evict_dissimilar(conn, successors, threshold) if successors else []
    return [*successors, *evicted, *fetch_column(conn, int, _queries.dissolve, (page_ids,))]


def cluster(conn: Connection, document_ids: Sequence[int], threshold: float) -> None:
    """Add each document to the cluster of the most similar original, if one is similar enough."""
    conn.execute(_queries.add_to_buckets, (document_ids,))
    candidates = fetch_mapping(conn, int, list[int], _queries.candidates, (document_ids,))
    profile = _profiles(conn, set(candidates).union(*candidates.values()))
    original_of: dict[int, int] = {}
    waiting = set(document_ids)
    for document in sorted(document_ids):
        waiting.remove(document)
        scores = {
            other: _similarity(profile[document], profile[other])
            for other in candidates.get(document, ())
            if other not in waiting and other not in original_of
        }
        if scores and max(scores.values()) >= threshold:
            original_of[document] = max(scores, key=scores.__getitem__)
    if original_of:
        arguments = (list(original_of), list(original_of.values()), _LARGE_CLUSTER)
        was_duplicate = fetch_mapping(conn, int, bool, _queries.join_clusters, arguments)
        successors = [each for each in was_duplicate if each not in original_of.values()]
        evicted = _evict_dissimilar(conn, successors, threshold)
        promoted = [each for each in was_duplicate if was_duplicate[each]]
        conn.execute(_queries.add_to_buckets, (promoted + evicted,))


def _similarity(one: _Profile, other: _Profile) -> float:
    """How much of their text two pages share, or 0 if they are plainly about different things.

    A site's reference pages on i32 and on i64 are nearly the same text, and only their titles tell
    them from duplicates. "Guide" and "Guide (print)" do not differ in that way.
    """
    shared = minhash.similarity(one.minhash, other.minhash)
    ours, theirs = set(one.heading_words), set(other.heading_words)
    declared = one.canonical_key == other.key or other.canonical_key == one.key
    titles_differ = one.site_id == other.site_id and not (ours <= theirs or theirs <= ours)
    return 0 if titles_differ and not declared and shared < 1 else shared


def _evict_dissimilar(conn: Connection, originals: list[int], threshold: float) -> list[int]:
    """A member that was like its cluster's last original need not be like the new one."""
    members = fetch_mapping(conn, int, int, _queries.members, (originals,))
    profile = _profiles(conn, [*members, *originals])
    evicted = [
        member
        for member, original in members.items()
        if _similarity(profile[member], profile[original]) < threshold
    ]
    conn.execute(_queries.evict, (evicted,))
    return evicted


def _profiles(conn: Connection, document_ids: Iterable[int]) -> dict[int, _Profile]:
    rows = fetch_all(conn, _Profile, _queries.profiles, (list(document_ids),), binary=True)
    return {row.id: row for row in rows}
