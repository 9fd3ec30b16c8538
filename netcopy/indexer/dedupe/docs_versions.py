"""Groups the pages of versioned docs, such as /v1/install and /latest/install, and ranks them.

The text has no say, since a page may be rewritten from one version to the next.
"""

import re
from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

from netcopy.db import Connection, Queries, as_json, fetch_all, fetch_column
from netcopy.parse import urls

_queries = Queries.beside(__file__)

UNVERSIONED = "current"  # the label of /docs/install, beside /docs/2.x/install

_RELEASED = ("stable", UNVERSIONED, "latest")  # in order; "latest" is often built from the trunk
_PREVIEWS = ("next", "beta", "main", "master", "dev", "devel", "develop", "nightly", "unstable")
_NUMBERED = re.compile(
    r"""(?aix) (?P<v> v (?:ersion)? [-_]? )? (?P<number> \d{1,4} (?: \. \d{1,4} ){0,3} )
        (?P<x> \.x )? (?: \. (?: release | final ) )?
        (?P<preview> [-.]? (?: [ab] | alpha | beta | rc | dev | pre | snapshot ) \.? \d{0,3} )?"""
)
# A bare number is more often an id or a chapter, unless one of these stands beside it.
_DOCS = re.compile(r"(?i)docs?|documentation|versions?|en(-\w\w)?")
# What these number is not the same page in each version.
_SERIES = re.compile(
    r"(?i)(release|change|note|blog|new|tag|download|chapter|section|lesson|exercise|step|rule|issue"
    r"|article|page|post|part|module|unit)(s|logs?|[-_]?notes)?"
)
_PLAIN_NUMBER = re.compile(r"[\d.]*")
_FRONT_PAGE = re.compile(r"(index\.\w+)?")


class Versioned(NamedTuple):
    key: UUID  # of the URL without the version
    label: str


class _Member(NamedTuple):
    key: UUID
    id: int
    page_id: int
    label: str
    title: str


def parse(url: str) -> Versioned | None:
    """By the first folder of its path that is named like a version."""
    _, *names = urls.path(url).split("/")
    for at, name in enumerate(names[:-1]):
        before, after = names[:at], names[at + 1 :]
        if _is_version(name, before[-1] if before else "", after):
            # /docs/ is a list of the versions, and not one of /docs/v1/.
            mark = ["*"] if _FRONT_PAGE.fullmatch("/".join(after)) else []
            rest = urls.target(url).removeprefix(urls.path(url))
            path = "/".join([*before, *mark, *after])
            return Versioned(urls.key(f"{urls.origin(url)}/{path}{rest}"), name)
    return None


def _is_version(name: str, before: str, after: list[str]) -> bool:
    if not (numbered := _NUMBERED.fullmatch(name)):
        return name.lower() in _RELEASED + _PREVIEWS
    if _SERIES.fullmatch(before):
        return False
    if not name.isdigit():
        return bool(numbered["v"] or numbered["x"] or "." in numbered["number"])
    is_in_docs = _DOCS.fullmatch(before) or _DOCS.fullmatch(after[0]) or (not before and after[1:])
    return bool(is_in_docs) and len(name) <= 2 and name[0] != "0"


def keys_of(conn: Connection, page_ids: Collection[int]) -> list[UUID]:
    """The groups that these pages are in, or may be the unversioned member of."""
    return fetch_column(conn, UUID, _queries.keys, {"pages": list(page_ids)})


def rank(conn: Connection, keys: Collection[UUID]) -> None:
    members = fetch_all(conn, _Member, _queries.members, {"keys": list(keys)}) if keys else []
    rows = []
    for key, group in groupby(members, lambda member: member.key):
        everyone = list(group)
        ranked = _ranked(everyone)
        places = {member.id: place for place, member in enumerate(ranked)}
        for member in everyone:
            is_ranked = member.id in places
            is_keyed = is_ranked or member.label != ""
            rows.append(
                {
                    "id": member.id,
                    "unversioned_key": key if is_keyed else None,
                    "docs_version": member.label or UNVERSIONED if is_keyed else None,
                    "version_rank": places.get(member.id),
                    "current_id": ranked[0].page_id if is_ranked else None,
                }
            )
    if rows:
        conn.execute(_queries.save, (as_json(rows),))


def _ranked(members: list[_Member]) -> list[_Member]:
    """The current one first. /dev/setup, /main/setup and /setup alone may be different pages."""
    labels = {member.label.lower() for member in members}
    if not any(map(_NUMBERED.fullmatch, labels)):
        members = [each for each in members if each.label] if labels & {*_RELEASED} else []
    elif all(map(_PLAIN_NUMBER.fullmatch, labels)) and not _share_a_title(members):
        return []  # chapters or ids, such as /guide/1.1/ and /guide/1.2/
    return sorted(members, key=_order, reverse=True) if members[1:] else []


def _share_a_title(members: list[_Member]) -> bool:
    """Whether any two do, but for their numbers."""
    titles = {"".join(filter(str.isalpha, member.title.casefold())) for member in members}
    return len(titles) < len(members)


def _order(member: _Member) -> tuple[int, list[int], str]:
    label = member.label.lower() or UNVERSIONED
    if label in _RELEASED:
        return 3, [-_RELEASED.index(label)], label
    if numbered := _NUMBERED.fullmatch(label):
        parts = [*map(int, numbered["number"].split(".")), 10_000]  # 3 stands for the last 3.x
        return 1 if numbered["preview"] else 2, parts, label
    return 0, [-_PREVIEWS.index(label)], label
