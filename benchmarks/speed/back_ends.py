"""Search and disk with the postings in PostgreSQL, and in an OpenSearch cluster of two nodes."""

from collections.abc import Iterator
from functools import partial

import scale
from bench import Bench, Home, Row, latencies
from harness import opensearch_settings

from netcopy import db
from netcopy.search import search
from tests.support.opensearch import running_cluster

_TABLE_BYTES = """
    SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
    WHERE relnamespace = 'netcopy_private'::regnamespace AND relkind = 'r'
"""


def _measure(home: Home, pages: int, back_end: str, asked: dict[str, list[str]]) -> Iterator[Row]:
    with home.connect() as conn:
        conn.execute("VACUUM FULL ANALYZE")  # so that a rebuild's dead rows do not count
        asked |= {} if asked else scale.kinds_of_queries(conn)
        for kind, texts in asked.items():
            ((median, p95),) = latencies([partial(search, conn)], texts)
            yield Row(
                f"{back_end}, {pages:,} pages: {kind}, p95 in ms", f"median {median:.0f}", p95
            )
    yield _size(f"{back_end}, {pages:,} pages: PostgreSQL", home.ask(_TABLE_BYTES), pages)


def _size(what: str, size: int, pages: int) -> Row:
    return Row(f"{what}, kB a page", f"{size / 1e6:,.0f} MB", size / pages / 1000)


def back_ends(pages: int, bench: Bench) -> Iterator[Row]:
    asked: dict[str, list[str]] = {}
    with bench.home(f"synthetic-{pages}") as kept, bench.home() as copy:
        milliseconds = scale.indexing_ms(kept, pages)
        yield Row(f"Built in, {pages:,} pages: indexing, ms a page", "", milliseconds)
        scale.generate_vectors(kept)
        yield from _measure(kept, pages, "Built in", asked)
        db.stop_cluster(kept.settings)
        with running_cluster(2) as cluster:
            home = copy.as_copy_of(kept, opensearch_settings(cluster))
            # The pages are to be indexed once, not first with postings and then without.
            with home.connect() as conn:
                conn.execute("UPDATE opensearch SET drops_postings = true")
            milliseconds = 1000 * home.run("indexer", "--once") / pages
            yield Row(f"OpenSearch, {pages:,} pages: indexing, ms a page", "", milliseconds)
            cluster.wait_until_whole()
            cluster.call("POST", "/_forcemerge?only_expunge_deletes=true")
            cluster.call("POST", "/_flush")
            yield from _measure(home, pages, "OpenSearch", asked)
            for node in cluster.call("GET", "/_cat/allocation?format=json&bytes=b"):
                size = int(node["disk.indices"])
                yield _size(f"OpenSearch, {pages:,} pages: {node['node']}", size, pages)
