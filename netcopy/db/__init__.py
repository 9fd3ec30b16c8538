"""Connections to PostgreSQL: the home's private cluster, or the server that a URL names."""

from netcopy.db.connection import connect, dsn, psql, settings_of, stop_cluster
from netcopy.db.queries import Queries
from netcopy.db.rows import (
    Connection,
    Row,
    as_json,
    fetch_all,
    fetch_column,
    fetch_mapping,
    fetch_one,
    fetch_optional,
    fetch_value,
)
