"""The state of the seeds, queues, bots and disk, for `netcopy status` and the admin overview."""

from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Struct

from netcopy.crawler.focus import RELEVANT
from netcopy.crawler.scope import load_scope
from netcopy.db import (
    Connection,
    Queries,
    fetch_all,
    fetch_column,
    fetch_mapping,
    fetch_one,
    replicas,
)
from netcopy.errors import NetcopyError
from netcopy.ip.geoip import GeoIP
from netcopy.proctor import references
from netcopy.reports.diagnostics import diagnose
from netcopy.reports.meaning import describe_meaning
from netcopy.reports.metrics import collect_metrics
from netcopy.settings import Settings
from netcopy.store import Store

_queries = Queries.beside(__file__)


class SeedStatus(Struct):
    id: int
    url: str
    scope: str
    pages: int
    tried: bool
    trouble: str | None
    focus: tuple[str, ...] = ()
    harvest_rate: float | None = None  # the share of its classified pages that are relevant
    options: tuple[str, ...] = ()  # as `netcopy add` takes them
    has_credentials: bool = False


class BotStatus(Struct):
    name: str
    machine: str
    pid: int
    heartbeat_ago: float
    trouble: str | None


class Status(Struct):
    home: str
    seeds: list[SeedStatus]
    pages: dict[str, int]
    to_crawl: int
    to_index: int
    next_visit_at: datetime | None
    last_minute: int
    last_hour: int
    bots: list[BotStatus]
    store_bytes: int
    database_bytes: int
    free_bytes: int
    health: dict[str, int]  # how many sites the last check found up, down or unknown
    references: list[str]
    regions: str
    notes: list[str]
    to_embed: int
    meaning: str  # whether search ranks by it, or else why not


class _SeedRow(NamedTuple):
    id: int
    pages: int
    tried: bool
    trouble: str | None


def seeds(conn: Connection, settings: Settings) -> list[SeedStatus]:
    known = load_scope(conn, settings.crawler).seeds
    return [
        SeedStatus(
            row.id,
            seed.url,
            seed.scope_in_words,
            *row[1:],
            focus=seed.options.focus,
            options=tuple(seed.options.as_flags()),
            has_credentials=seed.has_credentials_for(seed.url),
        )
        for row in fetch_all(conn, _SeedRow, _queries.seeds)
        if (seed := known.get(row.id))
    ]


def is_running(conn: Connection, bot: str) -> bool:
    return any(row.name == bot for row in fetch_all(conn, BotStatus, _queries.bots))


def notes(conn: Connection) -> list[str]:
    """Sites that are down, paused hosts, limits that were reached, and warnings."""
    return fetch_column(conn, str, _queries.notes)


def status(conn: Connection, settings: Settings) -> Status:
    metrics = collect_metrics(conn, Store(settings))
    all_seeds = seeds(conn, settings)
    rates = fetch_mapping(conn, int, float, _queries.harvest_rates, (RELEVANT,))
    for seed in all_seeds:
        seed.harvest_rate = rates.get(seed.id) if seed.focus else None
    return Status(
        home=str(settings.home),
        seeds=all_seeds,
        pages=fetch_mapping(conn, str, int, _queries.states),
        to_crawl=metrics.queues["crawl"],
        to_index=metrics.queues["index"],
        to_embed=metrics.queues["embed"],
        meaning=describe_meaning(conn, settings),
        bots=fetch_all(conn, BotStatus, _queries.bots),
        store_bytes=metrics.store_bytes,
        database_bytes=metrics.database_bytes,
        free_bytes=metrics.free_bytes,
        health=fetch_mapping(conn, str, int, _queries.health),
        references=references.describe(conn, settings.proctor),
        regions=_regions(settings),
        notes=[*diagnose(metrics, settings), *notes(conn), *_search_notes(conn, settings)],
        **fetch_one(conn, dict[str, Any], _queries.recent),
    )


def _search_notes(conn: Connection, settings: Settings) -> list[str]:
    found = fetch_column(
        conn, str, _queries.opensearch_notes, {"is_set": bool(settings.search.opensearch_url)}
    )
    if not (settings.search.keep_postings or settings.search.opensearch_url):
        found.append("search.keep_postings = false does nothing without search.opensearch_url")
    return [*found, *replicas.describe(conn, settings)]


def _regions(settings: Settings) -> str:
    try:
        return GeoIP(settings).describe()
    except NetcopyError as error:
        return str(error)
