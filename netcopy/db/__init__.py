"""Connections to PostgreSQL: the home's private cluster, or the server that a URL names."""

from netcopy.db.connection import Connection, connect, dsn, psql, stop_cluster
from netcopy.db.queries import Queries

__all__ = ["Connection", "Queries", "connect", "dsn", "psql", "stop_cluster"]
