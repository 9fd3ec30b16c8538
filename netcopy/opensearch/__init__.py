"""OpenSearch as a home for the postings. docs/how-to/scale-out.md tells how it is used.

The indexer feeds it (indexer/opensearch_feed.py), and search() asks it for candidates through
search/remote.py. Nothing in this package touches PostgreSQL.
"""
