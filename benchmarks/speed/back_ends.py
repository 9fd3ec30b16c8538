"""Search and disk with the postings in PostgreSQL, and in an OpenSearch cluster of two nodes.

Both serve from one home, so that its pages are analysed once. Dropping PostgreSQL's postings has
them analysed again, which only `page_costs` does.
"""

import contextlib
import time
from collections.abc import Iterator
from functools import partial

import realweb
import scale
from bench import Bench, Home, Row, latencies
from harness import opensearch_settings

from netcopy import db
from netcopy.search import search
from tests.support.opensearch import Cluster, running_cluster

_TABLES = """
    SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
    WHERE relnamespace = 'netcopy_private'::regnamespace AND relkind = 'r'
      AND relname <> 'ready_to_feed'
"""
_QUERIES = 100  # of each kind
_LEASE_SECONDS = 65  # twice index.soft_deletes.retention_lease.sync_interval
_POSTINGS = "SELECT pg_total_relation_size('posting_block') + pg_total_relation_size('dense_list')"
_LOW_BITS = "SELECT coalesce(sum(pg_column_size(low_bits)), 0) FROM term_vector"


def _p95s(label: str, home: Home, asked: dict[str, list[str]]) -> Iterator[Row]:
    with home.connect() as conn:
        for kind, texts in asked.items():
            ((median, p95),) = latencies([partial(search, conn)], texts)
            yield Row(f"{label}: {kind}, p95 in ms", f"median {median:.0f} ms", p95)


def _size(label: str, size: int, pages: int) -> Row:
    return Row(f"{label}, kB a page", f"{size / 1e6:,.0f} MB", size / pages / 1000)


def _sizes(label: str, home: Home, pages: int) -> Iterator[Row]:
    with home.connect() as conn:
        conn.execute("VACUUM FULL ANALYZE")
    yield _size(f"{label}: PostgreSQL", home.ask(_TABLES), pages)
    yield _size(f"{label}: of that, postings or their counts", home.ask(_POSTINGS), pages)
    yield _size(f"{label}: of that, what only OpenSearch needs", home.ask(_LOW_BITS), pages)


def _node_sizes(label: str, cluster: Cluster, pages: int) -> Iterator[Row]:
    """A node keeps each document's source for recovery, until a merge after its next lease."""
    cluster.wait_until_whole()
    cluster.call("POST", "/_flush")
    time.sleep(_LEASE_SECONDS)
    for action in ("_flush?force", "_forcemerge?max_num_segments=1", "_refresh", "_flush?force"):
        cluster.call("POST", f"/{action}")
    for node in cluster.call("GET", "/_cat/allocation?format=json&bytes=b"):
        yield _size(f"{label}: {node['node']}", int(node["disk.indices"]), pages)


def back_ends(pages: int, bench: Bench) -> Iterator[Row]:
    with bench.home(f"synthetic-{pages}") as kept, contextlib.ExitStack() as stack:
        label = f"{pages:,} pages, built in"
        yield Row(f"{label}: indexing, ms a page", "", scale.indexing_ms(kept, pages))
        scale.generate_vectors(kept)
        yield from _sizes(label, kept, pages)
        with kept.connect() as conn:
            asked = {kind: texts[:_QUERIES] for kind, texts in scale.kinds_of_queries(conn).items()}
        yield from _p95s(label, kept, asked)

        db.stop_cluster(kept.settings)
        cluster, label = stack.enter_context(running_cluster(2)), f"{pages:,} pages, OpenSearch"
        home = stack.enter_context(bench.home()).as_copy_of(kept)
        home = home.with_settings(opensearch_settings(cluster, keep_postings=True))
        yield Row(f"{label}: feeding, ms a page", "", 1000 * home.run("indexer", "--once") / pages)
        yield from _node_sizes(label, cluster, pages)
        yield from _p95s(label, home, asked)
        searches = cluster.call("GET", "/_stats/search")["_all"]["total"]["search"]["query_total"]
        if searches < 5 * sum(map(len, asked.values())):
            raise SystemExit("the searches fell back on PostgreSQL's postings")


def page_costs(bench: Bench) -> Iterator[Row]:
    """Real pages are larger than generated ones, and have far more distinct terms."""
    with bench.home() as home:
        home.turn_embedder_off()
        home.run("up", "--once", "--delay", 0, *(bench.web.seeds[name] for name in realweb.FOUR))
        pages = home.indexed()
        yield _size(
            "Four manuals: as served", home.ask("SELECT sum(bytes)::bigint FROM sites"), pages
        )
        yield _size("Four manuals: packed", home.ask("SELECT sum(bytes)::bigint FROM pack"), pages)
        yield from _sizes("Four manuals, built in", home, pages)
        with running_cluster(2) as cluster:
            home = home.with_settings(opensearch_settings(cluster))
            home.run("indexer", "--once")
            yield from _sizes("Four manuals, OpenSearch alone", home, pages)
            yield from _node_sizes("Four manuals, OpenSearch alone", cluster, pages)
