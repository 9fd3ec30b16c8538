"""The index's mapping. It holds hashes of terms, and no text but the path of each URL."""

from collections.abc import Iterable
from typing import Any

_STREAM = {"type": "text", "analyzer": "whitespace", "norms": False}
_KEYWORD = {"type": "keyword", "doc_values": False}

MAX_PATH_LENGTH = 500
_PROPERTIES = {
    "page": {"type": "long"},  # also the _id, so a page that is indexed again stays findable
    "state": {"type": "long", "index": False},  # see fed_state()
    "terms": {"type": "rank_features"},  # each one's impact, with that of link text
    "boilerplate": {"type": "rank_features"},  # likewise, those that are nowhere else
    "words": _STREAM,  # in their order, for phrases
    "title": _STREAM,
    "site": _KEYWORD,
    "seed": _KEYWORD,
    "path": _KEYWORD,
    "language": _KEYWORD,
    "filetype": _KEYWORD,
    "changed_at": {"type": "double"},  # in Unix time
    "dated_at": {"type": "double"},
}


def definition(index: str, shards: int) -> dict[str, Any]:
    settings = {
        "number_of_shards": shards,
        "auto_expand_replicas": "0-1",  # a second copy, as soon as there is a second node
        "max_result_window": 100_000_000,
    }
    mappings = {"dynamic": "strict", "_source": {"enabled": False}, "properties": _PROPERTIES}
    return {"settings": settings, "mappings": mappings, "aliases": {write_alias(index): {}}}


def write_alias(index: str) -> str:
    """A write to the name of an index that is lost would make a new one, without the mapping."""
    return f"{index}-in"


def feature(term: int) -> str:
    return term.to_bytes(8, signed=True).hex()


def tokens(terms: Iterable[int]) -> list[str]:
    """As in a term vector, half of the hash tells one page's terms apart."""
    return [feature(term)[:8] for term in terms]
