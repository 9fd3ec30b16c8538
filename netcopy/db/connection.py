"""Opens connections that are ready for netcopy's queries."""

import logging
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

import psycopg
from psycopg.rows import namedtuple_row

from netcopy.db import external_server, installation, poolers, programs, sources
from netcopy.db.cluster import Cluster
from netcopy.db.rows import Connection
from netcopy.errors import NetcopyError
from netcopy.settings import Settings

_settings: WeakKeyDictionary[Connection, Settings] = WeakKeyDictionary()
_warn_once = cache(logging.getLogger(__name__).warning)

# Statements rather than start-up options, which PGTZ would override and a pooler would refuse.
# The keepalives end the sessions of a machine that was cut off, and so free its locks.
_PREPARE_SESSION = """
    SET search_path = netcopy_private, public;
    SET jit = off;
    SET timezone = 'UTC';
    SET datestyle = 'ISO, YMD';
    SET intervalstyle = postgres;
    SET tcp_keepalives_idle = 15;
    SET tcp_keepalives_interval = 5;
    SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = '60s';
"""


def connect(settings: Settings, *, start: bool = True, name: str = "netcopy") -> Connection:
    """An autocommit connection whose rows are named tuples.

    With `start`, the private cluster is started and the schema installed or upgraded as needed.
    Every failure is a `NetcopyError`. Without it, a server that is away raises `OperationalError`.
    """
    if not start:
        return _prepared(_open(settings, name), install=False)
    try:
        return _prepared(_open_or_start(settings, name), install=True)
    except psycopg.Error as error:
        raise NetcopyError(_explain(error, settings)) from None


def settings_of(conn: Connection) -> Settings | None:
    """Those that it was opened with. None for a connection that a program made for itself."""
    return _settings.get(conn)


def dsn(settings: Settings) -> str:
    """A connection string for psql, to a database that is running and has the schema."""
    connect(settings).close()
    return settings.database.url or Cluster(settings).url()


def stop_cluster(settings: Settings) -> bool:
    """Stop the home's private cluster. False if it was not running."""
    return Cluster(settings).stop()


def psql(settings: Settings) -> Path:
    return programs.find_psql(settings.database.programs)


def _open_or_start(settings: Settings, name: str) -> Connection:
    try:
        return _open(settings, name)
    except psycopg.OperationalError:
        if settings.database.url:
            raise
    if not settings.database.autostart:
        raise NetcopyError(
            f"the database in {Cluster(settings).data} is not running, and database.autostart is "
            "off; `netcopy database` or `systemctl start netcopy-database` runs it"
        )
    Cluster(settings).start()
    return _open(settings, name)


def _open(settings: Settings, name: str) -> Connection:
    url = settings.database.url
    options = external_server.options(url) if url else {"conninfo": Cluster(settings).url()}
    options |= {"application_name": name, "client_encoding": "UTF8"}
    conn = psycopg.connect(autocommit=True, row_factory=namedtuple_row, **options)
    if url:
        with ExitStack() as on_error:
            on_error.callback(conn.close)
            poolers.refuse_shared_sessions(conn, url)
            on_error.pop_all()
    _settings[conn] = settings
    return conn


def _prepared(conn: Connection, *, install: bool) -> Connection:
    try:
        conn.execute(_PREPARE_SESSION)
        try:
            state = installation.read_state(conn)
        except psycopg.errors.UndefinedTable:
            if not install:
                raise NetcopyError(
                    f"the database {conn.info.dbname} has no netcopy schema; "
                    "`netcopy status` installs it"
                ) from None
            installation.install(conn)
            state = installation.read_state(conn)
        if install and state.is_outdated:
            installation.upgrade(conn)
            state = installation.read_state(conn)
        installation.check_format(state.format)
        if install and state.routines and state.routines.digest != sources.routines().digest:
            _warn_once("The database keeps SQL functions that are newer than this netcopy's own")
    except BaseException:
        conn.close()
        raise
    return conn


def _explain(error: psycopg.Error, settings: Settings) -> str:
    cause = " ".join((error.diag.message_primary or str(error)).split())
    cause = cause.removeprefix("connection failed: ").removeprefix("connection is bad: ")
    if url := settings.database.url:
        return (
            "cannot use the database that NETCOPY_DATABASE_URL (the setting database.url) names: "
            + external_server.without_password(cause, url)
        )
    return f"cannot use the database in {Cluster(settings).data}: {cause}"
