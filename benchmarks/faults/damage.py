"""Flips single bytes in the store, and then deletes the database."""

import argparse
import hashlib
import random
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness import differing_top_tens, indexed_pages, report
from homes import Home, fill

from netcopy.db import Connection
from netcopy.store import Store, StoreError, delta_chains, pack_format
from netcopy.store.versions import read_version
from netcopy.upkeep.check import check_integrity

# With the archived versions that are deltas on them.
_PACKED = """
    WITH direct AS (
        SELECT version.id FROM version JOIN body ON body.digest = packed_digest
        WHERE body.pack_id = %s AND frame_start BETWEEN %s AND %s)
    TABLE direct UNION SELECT version.id FROM version JOIN chain ON chain.id = chain_id
    WHERE base_id IN (TABLE direct)
"""


class _Region(NamedTuple):
    path: str
    positions: range
    dependents: set[int]  # the versions that are read from it


def _ids(home: Home, query: str, *arguments: object) -> set[int]:
    return {version_id for (version_id,) in home.ask(query, *arguments)}


def _regions(home: Home) -> Iterator[tuple[str, _Region]]:
    start = len(pack_format.SIGNATURE)
    for pack in home.ask("TABLE pack"):
        if pack.dictionary_bytes:
            positions = range(start, start + pack.dictionary_bytes)
            everything = _ids(home, _PACKED, pack.id, 0, pack.bytes)
            yield "a dictionary", _Region(pack.path, positions, everything)
        bodies = pack_format.read_index(home.store, pack.path).bodies
        for at, size in sorted({(body.frame_start, body.frame_bytes) for body in bodies}):
            dependents = _ids(home, _PACKED, pack.id, at, at)
            yield "a pack's frame", _Region(pack.path, range(at, at + size), dependents)
        yield "a pack's index", _Region(pack.path, range(at + size, pack.bytes), set())
    for chain in home.ask("TABLE chain LIMIT 20"):
        content, end = home.store.read_part(chain.path), 0
        for place, entry in enumerate(delta_chains.read(home.store, chain.path).entries):
            end = (at := content.index(entry.delta, end)) + len(entry.delta)
            older = "SELECT id FROM version WHERE chain_id = %s AND place >= %s"
            yield "a delta", _Region(chain.path, range(at, end), _ids(home, older, chain.id, place))
        yield "a chain's index", _Region(chain.path, range(end + 4, chain.bytes), set())


def _flip(file: Path, position: int) -> None:
    content = bytearray(file.read_bytes())
    content[position] ^= 0xFF
    file.write_bytes(content)


def _unreadable(conn: Connection, store: Store, ids: list[int]) -> set[int]:
    """Judged without `check`."""
    lost = set(ids)
    for version_id, stored in conn.execute(
        "SELECT id, digest FROM version WHERE id = ANY (%s)", (ids,)
    ):
        with suppress(StoreError):
            if hashlib.sha256(read_version(conn, store, version_id).body).digest() == stored:
                lost.remove(version_id)
    return lost


def _flip_bytes(home: Home, choose: random.Random, rounds: int) -> dict[str, int]:
    regions, wrong = list(_regions(home)), Counter[str]()
    if len(kinds := dict(regions)) < 5:
        raise SystemExit(f"the store has only {list(kinds)}")
    for kind in kinds:
        lost, harmless = [], 0
        for region in choose.choices([each for k, each in regions if k == kind], k=rounds):
            position = choose.choice(region.positions)
            _flip(home.folder / region.path, position)
            with home.connect() as conn:
                found = check_integrity(conn, Store(home.settings))
                suspects = choose.sample(sorted(region.dependents), min(len(region.dependents), 50))
                unreadable = _unreadable(conn, Store(home.settings), suspects)
            _flip(home.folder / region.path, position)
            lost.append(len(found.damaged_versions))
            harmless += not found.has_damage
            wrong["versions lost that do not depend on the flipped byte"] += len(
                found.damaged_versions.keys() - region.dependents
            )
            wrong["lost versions that `check` missed"] += len(
                unreadable - {*found.damaged_versions}
            )
            wrong["findings that do not name the file"] += sum(
                region.path not in finding.problem for finding in found.findings
            )
        print(
            f"A byte of {kind}: {min(lost)} to {max(lost)} versions lost; {harmless} had no effect"
        )
    return dict(wrong)


def trial(folder: Path, options: argparse.Namespace) -> bool:
    choose = random.Random(options.seed)
    with Home(folder / "home", "") as home:
        fill(home, 1000)
        print("Versions:", len(versions := home.versions()))
        wrong = _flip_bytes(home, choose, options.rounds)
        with home.copy_to(folder / "recovered") as recovered:
            shutil.rmtree(recovered.folder / "postgres")
            recovered.run("recover")
            with home.connect() as before, recovered.connect() as after:
                titles = choose.sample(sorted(title for _, title, _ in indexed_pages(before)), 100)
                wrong |= {
                    "versions that differ after `recover`": len(
                        {*versions} ^ {*recovered.versions()}
                    ),
                    "pages in search, likewise": len(indexed_pages(before) ^ indexed_pages(after)),
                    "of 100 top tens, likewise": len(differing_top_tens(after, before, titles)),
                    "failures of `check`": bool(recovered.failure_of("check")),
                }
    return report(wrong)
