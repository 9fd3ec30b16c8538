"""Installs `schema.sql` in a database that can hold it, and brings an older one up to date."""

import logging
from pathlib import Path
from typing import Any

import psycopg
from psycopg import errors

from netcopy.db.programs import OLDEST_VERSION
from netcopy.errors import NetcopyError

log = logging.getLogger(__name__)

FORMAT = 1
MIGRATIONS = Path(__file__).with_name("migrations")
READ_FORMAT = "SELECT max(format) FROM netcopy_private.installation"

_LOCK = (1852142708, 0)
_SURVEY = """
    SELECT current_setting('server_version_num')::integer / 10000 AS version,
           current_setting('server_encoding') AS encoding,
           EXISTS (SELECT FROM pg_collation WHERE collname = 'und-x-icu') AS has_icu,
           EXISTS (SELECT FROM pg_tables
                   WHERE (schemaname, tablename) = ('netcopy_private', 'installation')) AS installed
"""
_NAME_CLASHES = (
    errors.DuplicateFunction,
    errors.DuplicateObject,
    errors.DuplicateSchema,
    errors.DuplicateTable,
)


def schema_file() -> Path:
    """A wheel has it beside this module; a checkout, at its root."""
    here = Path(__file__).resolve()
    packaged = here.with_name("schema.sql")
    return packaged if packaged.exists() else here.parents[2] / "schema.sql"


def install(conn: psycopg.Connection[Any]) -> None:
    """Install the schema, unless another process does. After an error, close the connection."""
    conn.execute("SELECT pg_advisory_lock(%s, %s)", _LOCK)
    [server] = conn.execute(_SURVEY)
    if not server.installed:
        check_server(server.version, server.encoding, server.has_icu)
        _run_schema(conn)
    conn.execute("SELECT pg_advisory_unlock(%s, %s)", _LOCK)


def is_outdated(found: int | None) -> bool:
    return found is not None and 1 <= found < FORMAT


def migrate(conn: psycopg.Connection[Any]) -> None:
    """Run the migrations that are due, unless another process does. Each is all or nothing."""
    while True:
        with conn.transaction():
            conn.execute("SELECT pg_advisory_xact_lock(%s, %s)", _LOCK)
            [(found,)] = conn.execute(READ_FORMAT)
            if not is_outdated(found):
                return
            _refuse_beside_older_bots(conn)
            [file] = MIGRATIONS.glob(f"{found + 1:04}_*.sql")
            log.info("Upgrading the database to format %d", found + 1)
            try:
                conn.execute(file.read_bytes())
            except psycopg.Error as error:
                raise NetcopyError(
                    f"the migration {file.name} failed, and the database stays at format {found}: "
                    f"{error.diag.message_primary or error}"
                ) from None
            conn.execute("UPDATE installation SET format = format + 1")


def _refuse_beside_older_bots(conn: psycopg.Connection[Any]) -> None:
    conn.execute("LOCK TABLE bot")
    running = [f"{bot.name} on {bot.machine}" for bot in conn.execute("TABLE running_bot")]
    if running:
        raise NetcopyError(
            "the database must be upgraded, but bots of an older netcopy still use it "
            f"({', '.join(sorted(set(running)))}); stop them first"
        )


def check_server(version: int, encoding: str, has_icu: bool) -> None:
    if version < OLDEST_VERSION:
        raise NetcopyError(
            f"the server runs PostgreSQL {version}, and netcopy needs {OLDEST_VERSION} or newer"
        )
    if encoding != "UTF8":
        raise NetcopyError(
            f"the database's encoding is {encoding}, and netcopy needs UTF8; make one with "
            "CREATE DATABASE netcopy ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0"
        )
    if not has_icu:
        raise NetcopyError(
            'the database lacks the collation "und-x-icu", which splits and lower-cases words in '
            "every script; use a PostgreSQL that was built with ICU"
        )


def check_format(found: int | None) -> None:
    if found is not None and found > FORMAT:
        raise NetcopyError(
            f"the database has format {found}, and this netcopy knows only {FORMAT}; "
            "upgrade netcopy"
        )
    if is_outdated(found):
        raise NetcopyError(
            f"the database has the older format {found}; `netcopy status` upgrades it"
        )
    if found != FORMAT:
        raise NetcopyError(
            "netcopy_private.installation names no format that netcopy ever wrote; "
            "restore a backup, or use an empty database"
        )


def _run_schema(conn: psycopg.Connection[Any]) -> None:
    try:
        conn.execute(schema_file().read_bytes())
    except errors.InsufficientPrivilege as error:
        raise NetcopyError(
            f"the role {conn.info.user} may not create netcopy's tables "
            f"({error.diag.message_primary}); make it the owner of the database "
            f"{conn.info.dbname}, or grant it CREATE on that and on its schema public"
        ) from None
    except _NAME_CLASHES as error:
        raise NetcopyError(
            f"the database {conn.info.dbname} uses a name that netcopy needs "
            f"({error.diag.message_primary}); give netcopy a database of its own"
        ) from None
