"""Completes the last word of a query while it is typed."""

import re
from collections.abc import Sequence

from netcopy.db import Connection, Queries, fetch_column
from netcopy.reports.search_filters import Filters
from netcopy.search import sanitize
from netcopy.search.remote import retrieving

_queries = Queries.beside(__file__)

_LAST_WORD = re.compile(r'(?<![^\s"-])[^\s":-]{2,}\Z')  # and not the value of a filter


def completions(
    conn: Connection, typed: str, limit: int = 8, *, sites: Sequence[str] = (), collection: str = ""
) -> list[str]:
    """The query with each completion of its last word, the likeliest first."""
    typed = sanitize(typed)
    if not (last := _LAST_WORD.search(typed)):
        return []
    before = typed[: last.start()]
    context = Filters(tuple(sites), collection=collection).apply_to(before.strip(' "-'))
    arguments = {"before": context, "prefix": last[0], "limit": limit}
    words = retrieving(conn, lambda: fetch_column(conn, str, _queries.completions, arguments))
    return [before + word for word in words]
