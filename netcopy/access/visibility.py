"""Tells the database whom a connection serves. visibility.sql decides what they may see."""

from collections.abc import Sequence
from contextvars import ContextVar

from netcopy.db import Connection, Queries, fetch_value

_queries = Queries.beside(__file__)

# None stands for an operator, who sees everything. Code that names no viewer gets an outsider's.
viewers_groups: ContextVar[Sequence[str] | None] = ContextVar("viewers_groups", default=())


def act_for_viewer(conn: Connection) -> None:
    groups = viewers_groups.get()
    conn.execute(_queries.act_for, (None if groups is None else list(groups),))


def sees_everything(conn: Connection) -> bool:
    return fetch_value(conn, bool, _queries.sees_everything)
