"""Gives imported pages their states: redirecting, removed, failed and so on.

A page is made at once, so that a removed one is never public. The rest waits for its versions.
What a seed's crawl knows of a page is never overruled.
"""

from typing import Any

import msgspec

from netcopy import frontier
from netcopy.crawler.traps import trappers
from netcopy.db import Connection, Queries, as_json, fetch_column, fetch_value
from netcopy.frontier.candidates import url_columns
from netcopy.parse import urls
from netcopy.warc.extensions import PageState

_queries = Queries.beside(__file__)

_BATCH_PAGES = 2000  # each batch holds the frontier's lock


class StateMerger:
    def __init__(self, conn: Connection) -> None:
        self._conn = conn
        self._batch: list[dict[str, Any]] = []
        conn.execute(_queries.create_temp_table)

    def add(self, url: str, state: PageState) -> None:
        target = state.redirect_url and urls.key(state.redirect_url)
        row = msgspec.to_builtins(state) | {"candidate": url_columns(url), "redirect_key": target}
        self._batch.append(row | {"key": urls.key(url)})
        if len(self._batch) >= _BATCH_PAGES:
            self.flush()

    def flush(self) -> None:
        if not self._batch:
            return
        arguments, self._batch = {"rows": as_json(self._batch)}, []
        with frontier.transaction(self._conn):
            self._conn.execute(_queries.remember, arguments)
            self._conn.execute(_queries.upsert_hosts, arguments)
            self._conn.execute(_queries.add_pages, arguments)
            for origin in fetch_column(self._conn, str, _queries.new_trappers, arguments):
                trappers.set_verdict(self._conn, f"{origin}/", "mark")

    def finish(self) -> int:
        """Returns how many pages now redirect that did not."""
        self.flush()
        redirects = 0
        last = fetch_value(self._conn, int, _queries.last_id)
        for after in range(0, last, _BATCH_PAGES):
            arguments = {"after": after, "through": after + _BATCH_PAGES}
            with frontier.transaction(self._conn):
                redirects += fetch_value(self._conn, int, _queries.apply, arguments)
        self._conn.execute(_queries.adopt_roles)
        return redirects
