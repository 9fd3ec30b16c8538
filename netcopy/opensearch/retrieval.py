"""Answers the requests for candidates that search/remote_retrieval.sql makes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from netcopy.opensearch import schema
from netcopy.opensearch.client import failures, refusal, require_all_shards

if TYPE_CHECKING:
    from opensearchpy import OpenSearch

Query = dict[str, Any]

_PARTS = "responses.error,responses.timed_out,responses._shards,responses.hits.hits"


class Term(Struct):
    term: int
    next_term: int | None
    bit: int
    weight: float


class Phrase(Struct):
    or_group: int
    negated: bool
    in_title: bool
    size: int
    terms: list[int]
    offsets: list[int]


class Filter(Struct):
    field: str
    any_of: list[str] | None = None
    none_of: list[str] | None = None
    prefixes: list[str] | None = None
    since: float | None = None
    before: float | None = None


class Request(Struct):
    key: str
    alias: str
    size: int
    newest_first: bool
    terms: list[Term]
    all_bits: int
    required_bits: int
    phrases: list[Phrase]
    filters: list[Filter]


class Hits(Struct):
    """Parallel lists."""

    pages: list[int]
    scores: list[float]
    have_all: list[bool]


def answer(client: "OpenSearch", requests: Sequence[Request]) -> dict[str, Hits]:
    """By the requests' keys."""
    lines = [
        line
        for request in requests
        for bits in (request.all_bits, request.required_bits)
        for line in ({"index": request.alias}, _search(request, bits))
    ]
    with failures():
        responses = client.msearch(body=lines, filter_path=_PARTS)["responses"]
    answers = {}
    for request, complete, partial in zip(requests, responses[::2], responses[1::2], strict=True):
        with_all = _scores(complete)
        scores = _scores(partial) | with_all
        answers[request.key] = Hits([*scores], [*scores.values()], [p in with_all for p in scores])
    return answers


def _scores(response: dict[str, Any]) -> dict[int, float]:
    if "error" in response:
        raise refusal(response["error"])
    require_all_shards(response)
    hits = response.get("hits", {}).get("hits", [])
    return {hit["fields"]["page"][0]: hit["_score"] or 1 for hit in hits}


def _search(request: Request, bits: int) -> Query:
    """The best pages that have the words of these bits.

    The penalty for missing words is a factor, which would keep Lucene from skipping postings. So
    the best with all the words and the best with any are asked for apart.
    """
    wanted = [_has_word(request, 1 << n) for n in range(bits.bit_length()) if bits >> n & 1]
    weighed = [
        _weighed(term, field) for term in request.terms for field in ("terms", "boilerplate")
    ]
    conditions = [*wanted, *_phrase_groups(request.phrases), *map(_filter, request.filters)]
    body: Query = {
        "query": {"bool": {"must": _any(weighed), "filter": conditions}},
        "size": 0 if request.newest_first and bits != request.all_bits else request.size,
        "stored_fields": "_none_",
        "docvalue_fields": ["page"],
        "track_total_hits": False,
    }
    return body | {"sort": [{"dated_at": "desc"}, "page"]} if request.newest_first else body


def _weighed(term: Term, field: str) -> Query:
    impact = _feature(term.term, field, term.weight / (2 if term.next_term else 1))
    if term.next_term is None:
        return impact
    return {"bool": {"must": impact, "filter": _in_a_row("words", [[term.term], [term.next_term]])}}


def _has_word(request: Request, bit: int) -> Query:
    """Boilerplate can hold a phrase, but no other word of a query."""
    fields = ("terms", "boilerplate") if bit & request.required_bits else ("terms",)
    return _any([_weighed(t, field) for t in request.terms if t.bit & bit for field in fields])


def _phrase_groups(phrases: list[Phrase]) -> list[Query]:
    groups = defaultdict(list)
    for phrase in phrases:
        found = _phrase(phrase)
        groups[phrase.or_group, phrase.negated].append(_not(found) if phrase.negated else found)
    return [*map(_any, groups.values())]


def _phrase(phrase: Phrase) -> Query:
    if phrase.size == 1 and not phrase.in_title:  # it may be a part of an identifier, or in the URL
        return _any(
            [_feature(t, field) for t in phrase.terms for field in ("terms", "boilerplate")]
        )
    words: list[list[int]] = [[] for _ in range(phrase.size)]
    for term, offset in zip(phrase.terms, phrase.offsets, strict=True):
        words[offset].append(term)
    return _in_a_row("title" if phrase.in_title else "words", words)


def _in_a_row(field: str, words: list[list[int]]) -> Query:
    """Each word is any of its terms."""
    tokens = [schema.tokens(terms) for terms in words]
    if len(tokens) == 1 or not all(tokens):
        return {"terms": {field: min(tokens, key=len)}}
    if all(len(each) == 1 for each in tokens):
        return {"match_phrase": {field: " ".join(token for (token,) in tokens)}}
    spans = [{"span_or": {"clauses": [{"span_term": {field: t}} for t in each]}} for each in tokens]
    return {"span_near": {"clauses": spans, "slop": 0, "in_order": True}}


def _filter(wanted: Filter) -> Query:
    field = wanted.field
    if wanted.any_of is not None:
        return {"terms": {field: wanted.any_of}}
    if wanted.none_of is not None:
        return _not({"terms": {field: wanted.none_of}})
    if wanted.prefixes is not None:
        return _any([{"prefix": {field: p[: schema.MAX_PATH_LENGTH]}} for p in wanted.prefixes])
    return {"range": {field: {"gte": wanted.since, "lte": wanted.before}}}


def _feature(term: int, field: str, weight: float = 1) -> Query:
    name = f"{field}.{schema.feature(term)}"
    return {"rank_feature": {"field": name, "linear": {}, "boost": weight}}


def _any(queries: list[Query]) -> Query:
    return {"bool": {"should": queries}} if queries else {"match_none": {}}


def _not(query: Query) -> Query:
    return {"bool": {"must_not": query}}
