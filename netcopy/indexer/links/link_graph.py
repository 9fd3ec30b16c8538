"""Builds the link graph, runs PageRank and sums anchor text over it, and publishes the results.

All is computed afresh from all links, so the order of the crawl cannot matter. It is done in
temporary tables, which spill to disk rather than fill memory. As those are new each time, no
statement on them is prepared.
"""

from functools import partial
from pathlib import Path

from msgspec.structs import asdict

from netcopy.db import Connection, Queries
from netcopy.indexer import arrays
from netcopy.indexer.postings import segments
from netcopy.settings import RankingSettings

_graph = Queries.beside(__file__)
_pagerank = Queries(Path(__file__).with_name("pagerank.sql"))
_anchor_text = Queries(Path(__file__).with_name("anchor_text.sql"))


def analyze(conn: Connection, settings: RankingSettings) -> None:
    run, parameters = partial(conn.execute, prepare=False), asdict(settings)
    with conn.transaction():
        run(_graph.build)
        run(_pagerank.create_tables)
        run(_pagerank.set_base_votes, parameters)
        run(_pagerank.analyze_tables)
        # Damping below 1 shrinks the error in every iteration, so this ends.
        while run(_pagerank.iterate, parameters).rowcount:
            pass
        run(_graph.drop_restricted_text)
        run(_anchor_text.aggregate, parameters)
        [(repost,)] = run(_graph.drop_outgrown_postings)
        run(_graph.find_changes, {"repost": repost})
        run(_graph.publish)
        with conn.cursor("anchor_postings", binary=True) as batches:
            batches.itersize = 1
            for terms, values in batches.execute(_graph.anchor_postings):
                postings = segments.Postings(arrays.load(terms), arrays.load(values))
                segments.add(conn, postings, of_anchors=True)
