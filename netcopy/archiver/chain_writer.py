"""Applies a retention plan to one page: writes and verifies its delta chains, then commits them."""

from contextlib import suppress
from functools import lru_cache, partial

from msgspec.structs import replace

from netcopy.archiver.retention import NewChain, Plan, VersionRow
from netcopy.db import Connection, Queries, fetch_all, fetch_value
from netcopy.store import Store, delta_chains, digest
from netcopy.store.delta_chains import DIGEST_PREFIX_BYTES, Chain, Entry
from netcopy.store.errors import DamagedError, FileError
from netcopy.store.locks import section_lock
from netcopy.store.pending_files import PendingFiles
from netcopy.store.versions import read_version

_queries = Queries.beside(__file__)


def apply_plan(conn: Connection, store: Store, page_id: int, plan: Plan) -> None:
    """The caller holds the section lock. Raises DamagedError if a version cannot be read."""
    store.cache.clear()  # a cached frame does not prove that the file is intact
    with PendingFiles(conn, store) as pending:
        written = [_write_chain(conn, store, pending, chain) for chain in plan.chains]
        with pending.committing():
            for row in written:
                conn.execute(_queries.add_chain, {"page": page_id, **row})
            if plan.dropped:
                conn.execute(_queries.drop_versions, (plan.dropped,))
            conn.execute(_queries.remove_empty_chains, (page_id,))


def rewrite_chain(conn: Connection, store: Store, path: str) -> None:
    """Replaces a file whose index is damaged. Raises DamagedError if a version in it is too."""
    if not (owner := conn.execute(_queries.owner, (path,)).fetchone()):
        return
    page_id, site_id, chain_id = owner
    with section_lock(conn, site_id, wait=True):
        versions = page_versions(conn, page_id)
        if members := [each for each in versions if each.chain_id == chain_id]:
            base = next((each for each in versions if each.id == members[0].base_id), None)
            apply_plan(conn, store, page_id, Plan([], [NewChain(members, base)]))


def page_versions(conn: Connection, page_id: int) -> list[VersionRow]:
    return fetch_all(conn, VersionRow, _queries.versions, (page_id,))


def _write_chain(
    conn: Connection, store: Store, pending: PendingFiles, new: NewChain
) -> dict[str, object]:
    read = lru_cache(2)(partial(read_version, conn, store))  # each body is the base of the next

    @lru_cache(2)
    def old_entries(chain_id: int) -> list[Entry]:
        path = fetch_value(conn, str, _queries.chain_path, (chain_id,))
        try:
            return delta_chains.read(store, path).entries
        except DamagedError:  # perhaps only in its index, so each version is read by itself
            return []

    def entry(version: VersionRow, base: VersionRow | None) -> Entry:
        """One from an old chain is reused if its base has not changed."""
        prefix = (version.digest or b"")[:DIGEST_PREFIX_BYTES]
        if version.chain_id and version.place is not None and _is_based_on(version, base):
            with suppress(IndexError):
                return replace(old_entries(version.chain_id)[version.place], digest_prefix=prefix)
        base_body = read(base.id).body if base else b""
        url, body, headers = read(version.id)
        delta = delta_chains.make_delta(body, base_body)
        return Entry(url, version.fetched_at, headers, delta, prefix)

    try:
        base = read(new.base.id).body if new.base else b""
        entries = list(map(entry, new.versions, [new.base, *new.versions]))
    except FileError as error:  # such as a permission error, which affects this page only
        raise DamagedError(str(error)) from error
    content = delta_chains.build(Chain(new.base.digest if new.base else None, entries))
    path = pending.write("chain", content)
    read_back = map(digest, delta_chains.read_bodies(store, path, base))
    if list(read_back) != [each.digest for each in new.versions]:
        raise DamagedError(f"{store.locate(path)} does not read back as it was written")
    return {
        "path": path,
        "base": new.base.id if new.base else None,
        "bytes": len(content),
        "versions": [each.id for each in new.versions],
    }


def _is_based_on(version: VersionRow, base: VersionRow | None) -> bool:
    if not version.place:
        return version.base_id == (base.id if base else None)
    return base is not None and (base.chain_id, base.place) == (version.chain_id, version.place - 1)
