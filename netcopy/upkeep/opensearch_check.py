"""Compares OpenSearch's index with the database, page by page."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from netcopy.db import Connection, Queries, fetch_mapping
from netcopy.indexer.opensearch_feed import read_state
from netcopy.opensearch import client
from netcopy.settings import SearchSettings
from netcopy.upkeep.check import Finding

if TYPE_CHECKING:
    from opensearchpy import OpenSearch

_queries = Queries.beside(__file__)

_STEP = 10_000  # pages
_TIMEOUT = 60.0
_LAST_ID = 2**63 - 1


def differing_pages(conn: Connection, settings: SearchSettings) -> dict[int, Finding]:
    """By their ids. Pages that wait to be sent are left out, so it is safe while the bots run."""
    state = read_state(conn)
    if not (settings.opensearch_url and state.alias and state.live_index):
        return {}
    cluster = client.connect(settings, _TIMEOUT)
    found: dict[int, str] = {}
    with client.failures():
        cluster.indices.refresh(index=state.alias)
        for first, last, sent in _ranges(cluster, state.alias):
            if suspects := _compare(conn, first, last, sent):
                # A page may have been sent between our two reads.
                cluster.indices.refresh(index=state.alias)
                sent = _states(
                    cluster,
                    state.alias,
                    {"range": {"page": {"gte": first, "lte": last}}},
                    2 * _STEP,
                )
                again = _compare(conn, first, last, sent)
                found |= {page: again[page] for page in again.keys() & suspects}
    urls = fetch_mapping(conn, int, str, _queries.urls, (list(found),))
    return {page: Finding("index", urls.get(page), None, found[page]) for page in sorted(found)}


def send_again(conn: Connection, page_ids: list[int]) -> None:
    conn.execute(_queries.queue, (page_ids,))


def _ranges(cluster: "OpenSearch", alias: str) -> Iterator[tuple[int, int, dict[int, int]]]:
    first = 0
    while len(sent := _states(cluster, alias, {"range": {"page": {"gte": first}}}, _STEP)) == _STEP:
        yield first, max(sent), sent
        first = max(sent) + 1
    yield first, _LAST_ID, sent


def _states(cluster: "OpenSearch", alias: str, query: dict[str, Any], size: int) -> dict[int, int]:
    body = {"query": query, "size": size, "sort": "page", "docvalue_fields": ["page", "state"]}
    answer = cluster.search(index=alias, body=body | {"stored_fields": "_none_"})
    client.require_all_shards(answer)
    return {hit["fields"]["page"][0]: hit["fields"]["state"][0] for hit in answer["hits"]["hits"]}


def _compare(conn: Connection, first: int, last: int, sent: dict[int, int]) -> dict[int, str]:
    arguments = {"first": first, "last": last, "pages": [*sent], "states": [*sent.values()]}
    return fetch_mapping(conn, int, str, _queries.differences, arguments)
