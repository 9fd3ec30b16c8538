"""An editor's verdict on a site: a trapper is neither crawled nor searched until it is unmarked."""

from typing import Literal, NamedTuple

from netcopy import frontier
from netcopy.db import Connection, Queries, fetch_optional
from netcopy.errors import NetcopyError
from netcopy.parse import urls

_queries = Queries.beside(__file__)


class NotMarkedError(NetcopyError):
    """There is nothing to unmark."""


class _Site(NamedTuple):
    id: int
    trapper: bool


def set_verdict(conn: Connection, named: str, verdict: Literal["mark", "dismiss", "unmark"]) -> str:
    """Record an editor's verdict on a site, given by name or URL. Returns its name."""
    site = urls.site(urls.from_user(named))
    with frontier.transaction(conn):
        found = fetch_optional(conn, _Site, _queries.find_site, (site,))
        if found is None:
            raise NetcopyError(f"no site is named {site}; the view `sites` lists them")
        if verdict == "unmark" and not found.trapper:
            raise NotMarkedError(f"{site} is not marked as a trapper")
        if verdict == "dismiss" and found.trapper:
            raise NetcopyError(f"{site} is marked as a trapper; to dismiss its warnings, unmark it")
        word = {"mark": "trapper", "dismiss": "dismissed", "unmark": None}[verdict]
        arguments = {"site": found.id, "trapper": verdict == "mark", "verdict": word}
        conn.execute(_queries.forget_editor, arguments)
        warned = conn.execute(_queries.give_verdict, arguments).rowcount
        if not warned and verdict == "mark":
            conn.execute(_queries.note_editor, arguments)
        if not warned and verdict == "dismiss":
            raise NetcopyError(f"{site} has no warning to dismiss")
        conn.execute(_queries.set_trapper, arguments)
        conn.execute(_queries.reschedule_site, arguments)
    return site
