"""Collections, and the groups that they are restricted to."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from netcopy import frontier
from netcopy.crawler.scope import load_scope
from netcopy.crawler.seed import Seed
from netcopy.crawler.seeds import membership
from netcopy.db import Connection, Queries, fetch_all, fetch_column
from netcopy.errors import InputError
from netcopy.settings import CrawlerSettings

_queries = Queries.beside(__file__)

_MAX_GROUP_LENGTH = 200


class Collection(NamedTuple):
    name: str
    groups: list[str]  # none if it is open
    seeds: int
    pages: int


def split_groups(lists: Iterable[str]) -> tuple[str, ...]:
    """Proxies join groups by commas or, as authentik does, by bars."""
    composed = (unicodedata.normalize("NFC", each) for each in lists)
    names = (name.strip() for each in composed for name in re.split("[,|]", each))
    return tuple(sorted(set(filter(None, names))))


def checked_groups(lists: Iterable[str]) -> list[str]:
    groups = list(split_groups(lists))
    if not all(name.isprintable() and len(name) <= _MAX_GROUP_LENGTH for name in groups):
        raise InputError(f"a group's name has up to {_MAX_GROUP_LENGTH} printable characters")
    return groups


def restrict(conn: Connection, name: str, groups: Iterable[str]) -> Collection:
    """No groups open it. It need not have a seed yet."""
    groups = checked_groups(groups)
    with frontier.transaction(conn):
        name = membership.spelled(conn, name)
        conn.execute(_queries.restrict, (name, groups))
        (saved,) = find(conn, name)
        membership.announce(conn)
    return saved


def find(conn: Connection, name: str | None = None) -> list[Collection]:
    return fetch_all(conn, Collection, _queries.find, {"name": name})


def groups_of_seed(conn: Connection, seed_id: int) -> list[str]:
    """Those that may see its pages; none if everybody may."""
    return fetch_column(conn, str, _queries.groups_of_seed, (seed_id,))


def scope_conflicts(conn: Connection, settings: CrawlerSettings) -> list[str]:
    """Of two seeds with one scope, either may get a page. That matters if they differ in access."""
    if not (restricted := {each.name for each in find(conn) if each.groups}):
        return []
    first_with: dict[str, Seed] = {}
    conflicts = {}
    for seed in load_scope(conn, settings).seeds.values():
        if seed.options.scope == "page":
            continue
        first = first_with.setdefault(seed.prefix, seed)
        if restricted & ({*first.options.collections} ^ {*seed.options.collections}):
            conflicts[seed.prefix] = (
                f"{first.url} and {seed.url} both cover {seed.scope_in_words}, so a restriction "
                "may hide too many pages or too few; end a folder's URL in a slash, or use "
                "--scope page"
            )
    return list(conflicts.values())
