"""Search is the SQL function `search()`, so every client gets one ranking. This is its Python face.

To change the ranking, start at weights.sql. A query passes through the files in this order:

1. query_parser.sql splits it into words, phrases and filters (tokenizer.sql, filters.sql), and
   finds their terms (stemming.sql, term_lookup.sql, word_variants.sql). spelling.sql mends typos.
2. candidates.sql gathers some fifty pages: from impact-ordered postings (retrieval.sql,
   posting_scans.sql, postings.sql), by the nearest vectors (meaning.sql, vectors.sql), and by
   associated terms (query_expansion.sql). admission.sql applies filters and phrases (phrases.sql).
3. scoring.sql gives each whole page its BM25 score (bm25.sql, term_vectors.sql) and its cosine.
4. passages.sql and pseudo-relevance feedback (query_expansion.sql, meaning.sql) rerank the best.
5. static_boosts.sql multiplies in votes (PageRank), uptime and traffic, and curation.sql the
   editors' boosts and pins.
6. snippets.sql cuts and highlights the text of the results that are shown (text_chunks.sql).

ranking.sql holds `search()` itself, which joins these stages. by_date.sql chooses the candidates
for `sort:date`, and docs_versions.sql among the versions of a page. facets.sql finds the pages that
the search page counts, and sections.sql the headings that the search box lists. With OpenSearch,
remote_retrieval.sql takes the place of the postings.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_all, fetch_value
from netcopy.search.remote import retrieving

_ranking = Queries(Path(__file__).with_name("ranking.sql"))
_spelling = Queries(Path(__file__).with_name("spelling.sql"))

_INVALID_IN_POSTGRES = re.compile("[\0\ud800-\udfff]")
_HIGHLIGHT = re.compile("⟦([^⟧]*)⟧")


class Result(NamedTuple):
    rank: int
    url: str
    title: str
    snippet: str
    score: float
    explanation: dict[str, float]
    anchor: str | None
    site: str
    changed_at: datetime
    corrected: str | None
    weak: bool = False
    filetype: str | None = None
    published_at: datetime | None = None
    other_versions: list[dict[str, str]] | None = None  # each has a `version` and a `url`

    @property
    def snippet_pieces(self) -> list[tuple[str, bool]]:
        """The snippet as runs of text, each with whether it matches the query."""
        pieces = enumerate(_HIGHLIGHT.split(self.snippet))
        return [(piece, number % 2 == 1) for number, piece in pieces if piece]


def search(
    conn: Connection,
    query: str,
    limit: int = 10,
    region: str | None = None,
    skip: int = 0,
    exact: bool = False,
    query_vector: Sequence[float] | None = None,
) -> list[Result]:
    """With `exact`, no typo is corrected. `query_vector` is the embedding model's, of the query."""
    vector = None if query_vector is None else list(map(float, query_vector))
    arguments = (sanitize(query), limit, region and sanitize(region), skip, exact, vector)
    return retrieving(conn, lambda: fetch_all(conn, Result, _ranking.search, arguments))


def did_you_mean(conn: Connection, query: str) -> str | None:
    arguments = (sanitize(query),)
    return (
        retrieving(conn, lambda: fetch_value(conn, str, _spelling.did_you_mean, arguments)) or None
    )


def sanitize(text: str) -> str:
    """PostgreSQL's text can hold neither NUL nor a lone surrogate."""
    return _INVALID_IN_POSTGRES.sub(" ", text)
