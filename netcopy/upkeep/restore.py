"""Restores a backup into an empty home, in one transaction."""

import hashlib
import tarfile
import tomllib
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import LiteralString, NamedTuple

import msgspec
import psycopg
import zstandard
from psycopg import sql

from netcopy.db import Connection, Queries, fetch_value
from netcopy.disk import publish, staged_file
from netcopy.errors import NetcopyError
from netcopy.store import Store, labels
from netcopy.store.store import is_loose
from netcopy.upkeep import backup_format
from netcopy.upkeep.backup_format import BadBackupError, Manifest

_queries = Queries.beside(__file__)

_UNREADABLE = (tarfile.TarError, EOFError, zstandard.ZstdError, msgspec.DecodeError)
_SETTINGS = f"{backup_format.HOME}netcopy.toml"

_Members = Iterator[tuple[str, Iterator[bytes]]]


class Restored(NamedTuple):
    versions: int
    unused_settings: Path | None  # where the backup's netcopy.toml was put, if it was not applied


def restore_backup(conn: Connection, store: Store, source: Path) -> Restored:
    """After a failure it can be run again: files that it wrote before are recognised."""
    try:
        with tarfile.open(source, "r|*") as archive, conn.transaction():
            settings = _load(conn, store, backup_format.members(archive))
    except OSError as error:
        raise NetcopyError(f"cannot restore {source}: {error.strerror or error}") from None
    except BadBackupError as error:
        raise NetcopyError(f"cannot restore {source}: {error}") from None
    except (*_UNREADABLE, psycopg.DataError, psycopg.IntegrityError) as error:
        cause = str(error).partition("\n")[0]
        message = f"cannot restore {source}: it is damaged or no backup ({cause})"
        raise NetcopyError(message) from None
    unused = None if settings is None else _restore_settings(store.settings.home, settings)
    return Restored(fetch_value(conn, int, _queries.count_versions), unused)


def finish_restore(conn: Connection) -> None:
    """Call it once the index is built. Until then the same backup may be restored again."""
    conn.execute(_queries.set_unfinished, (None,))


def _load(conn: Connection, store: Store, members: _Members) -> bytes | None:
    """Returns the backup's netcopy.toml, if it has one."""
    name, chunks = next(members, ("", iter(())))
    if name != backup_format.MANIFEST:
        raise BadBackupError("it is not a netcopy backup")
    manifest = msgspec.json.decode(b"".join(chunks), type=Manifest)
    conn.execute(_queries.lock)
    schema_format = fetch_value(conn, int, _queries.schema_format)
    if manifest.format > backup_format.FORMAT or manifest.schema_format > schema_format:
        raise BadBackupError(f"it was made by a newer version, {manifest.made_by}")
    tables = hashlib.sha256()
    members = _hashing_tables(members, tables.update)
    if fetch_value(conn, bool, _queries.is_in_use):
        if unfinished := fetch_value(conn, bytes | None, _queries.unfinished):
            settings = _skip_to_settings(members)
            if _mark(conn, tables.digest()) == unfinished:
                return settings
        raise BadBackupError("this home has pages already; restore into a new one with --home")
    settings = _fill(conn, store, manifest, members)
    conn.execute(_queries.set_unfinished, (_mark(conn, tables.digest()),))
    return settings


def _mark(conn: Connection, tables_digest: bytes) -> bytes:
    """It stops matching once the home is put to use, as the backup is then not what it holds."""
    return tables_digest + fetch_value(conn, str, _queries.state).encode()


def _hashing_tables(members: _Members, update: Callable[[bytes], None]) -> _Members:
    def hashed(chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            update(chunk)
            yield chunk

    for name, chunks in members:
        yield name, hashed(chunks) if name.startswith(backup_format.TABLES) else chunks


def _skip_to_settings(members: _Members) -> bytes | None:
    settings = None
    for name, chunks in members:
        if name == _SETTINGS:
            settings = b"".join(chunks)
        else:
            deque(chunks, maxlen=0)
    return settings


def _fill(conn: Connection, store: Store, manifest: Manifest, members: _Members) -> bytes | None:
    settings = None
    conn.execute(_queries.clear_hosts)
    conn.execute(_queries.create_new_names)
    _for_each_table(conn, "ALTER TABLE {} DISABLE TRIGGER USER")  # the backup has their results
    for name, chunks in members:
        table = name.removeprefix(backup_format.TABLES).removesuffix(".zst")
        if name == _SETTINGS:
            settings = b"".join(chunks)
        elif name.startswith(backup_format.HOME):
            _restore_file(conn, store, name.removeprefix(backup_format.HOME), b"".join(chunks))
        elif table in backup_format.SAVED_TABLES and table in manifest.columns:
            _restore_table(conn, table, manifest.columns[table], chunks)
        else:
            raise BadBackupError(f"it holds {name}, which this version does not know")
    store.sync()
    conn.execute(_queries.rename_files)
    conn.execute("SET CONSTRAINTS ALL IMMEDIATE")
    _for_each_table(conn, "ALTER TABLE {} ENABLE TRIGGER USER")
    conn.execute(_queries.advance_sequences)
    conn.execute(_queries.resume)
    return settings


def _for_each_table(conn: Connection, statement: LiteralString) -> None:
    for table in backup_format.SAVED_TABLES:
        conn.execute(sql.SQL(statement).format(sql.Identifier(table)))


def _restore_table(
    conn: Connection, table: str, columns: list[str], chunks: Iterator[bytes]
) -> None:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(sql.Identifier(table), names)
    decompressor = zstandard.ZstdDecompressor().decompressobj()
    with conn.cursor().copy(statement) as copy:
        for chunk in chunks:
            copy.write(decompressor.decompress(chunk))


def _restore_file(conn: Connection, store: Store, path: str, content: bytes) -> None:
    if is_loose(path):
        version = conn.execute(_queries.loose_version, (path,)).fetchone()
        written = store.put_back(path, content, labels.encode(*version) if version else b"")
        if written != path:
            conn.execute(_queries.note_new_name, (path, written))
        return
    if store.stamp(path):
        if (present := store.read_part(path)) == content:
            return
        if not content.startswith(present):  # a prefix is left by an interrupted restore
            raise BadBackupError(
                f"{store.locate(path)} differs from the backup's copy, so one of them is damaged; "
                "move it away"
            )
        store.discard(path)
    store.write(path, content)


def _restore_settings(home: Path, content: bytes) -> Path | None:
    """Existing settings win. Restored ones must not point at the old database or store."""
    own = home / "netcopy.toml"
    if own.exists() and own.read_bytes() == content:
        return None
    try:
        old = tomllib.loads(content.decode("utf-8-sig"))
        portable = "database" not in old and "url" not in old.get("store", ())
    except ValueError:
        portable = False
    target = own if portable and not own.exists() else home / "netcopy.toml.restored"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with staged_file(home, 0o600) as file:
        file.write(content)
        publish(file, target)
    return None if target == own else target
