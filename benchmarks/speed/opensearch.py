"""A single OpenSearch node on loopback, as the peer of search() and of the indexer."""

import contextlib
import http.client
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from netcopy import db
from tests.support.opensearch import running_cluster

TEXTS = "SELECT url, title, text FROM pages WHERE state = 'indexed'"
_FIELD = {"type": "text", "analyzer": "english", "index_options": "offsets"}  # fast highlights
_INDEX = {
    "settings": {"number_of_shards": 1, "number_of_replicas": 0},
    "mappings": {"properties": {"url": {"type": "keyword"}, "title": _FIELD, "text": _FIELD}},
}


class OpenSearch:
    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=300)

    def call(self, method: str, path: str, *documents: object) -> Any:
        body = "".join(json.dumps(each) + "\n" for each in documents).encode()
        self._connection.request(method, path, body or None, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        answer = json.load(response)
        if response.status >= 300 or answer.get("errors"):
            raise SystemExit(f"OpenSearch refused {method} {path}: {str(answer)[:500]}")
        return answer

    def load(self, pages: Iterable[dict[str, str]]) -> None:
        self.call("PUT", "/pages", _INDEX)
        pages = iter(pages)
        while batch := list(islice(pages, 200)):
            self.call("POST", "/pages/_bulk", *(x for page in batch for x in ({"index": {}}, page)))
        self.call("POST", "/pages/_refresh")

    def merge(self) -> None:
        self.call("POST", "/pages/_forcemerge?max_num_segments=1")
        self.call("POST", "/pages/_refresh")

    def drop(self) -> None:
        self.call("DELETE", "/pages")

    def search(self, query: str) -> list[Any]:
        """Ten results, each with its URL, title and one highlighted fragment."""
        kind = "phrase" if query.startswith('"') else "best_fields"
        match = {"query": query.strip('"'), "type": kind, "fields": ["title^2", "text"]}
        fragment = {"fragment_size": 240, "number_of_fragments": 1, "max_analyzer_offset": 999_999}
        request = {
            "query": {"multi_match": match},
            "_source": ["url", "title"],
            "highlight": {"fields": {"text": fragment}},
            "track_total_hits": False,
        }
        return self.call("POST", "/pages/_search", request)["hits"]["hits"]


def texts(conn: db.Connection) -> list[dict[str, str]]:
    return [row._asdict() for row in conn.execute(TEXTS)]


@contextlib.contextmanager
def running() -> Iterator[OpenSearch]:
    with running_cluster(1) as cluster:
        yield OpenSearch(cluster.nodes[0].port)
