"""The progress of the crawl, and the metrics behind /metrics, the overview and `diagnostics`."""

from collections.abc import Sequence
from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_all, fetch_one
from netcopy.store import Store

_queries = Queries.beside(__file__)

# Reported even when none runs, so that an alert has a zero to fire on.
_BOTS = [
    "crawler",
    "indexer",
    "embedder",
    "compressor",
    "archiver",
    "proctor",
    "notifier",
    "tracker",
]


class Progress(NamedTuple):
    fetched: int
    indexed: int
    to_crawl: int
    to_index: int
    seconds_of_gaps: float  # the politeness delays of all due URLs, on the slowest host
    to_embed: int = 0


class BotCounts(NamedTuple):
    name: str
    running: int
    paused: int
    heartbeat_age: float | None  # the oldest


class Health(NamedTuple):
    kind: str  # site or url
    name: str
    up: int | None
    certificate_days_left: float | None


class Metrics(NamedTuple):
    queues: dict[str, int]
    waits: dict[str, float]  # of each queue's oldest entry, in seconds
    unserved_labels: list[str]  # that have hosts due, and no running crawler
    stored_pages: int
    indexed_pages: int
    store_bytes: int
    bytes_last_day: int  # of new versions, before packing
    database_bytes: int
    snapshot_age: float
    open_warnings: int
    interstitials: dict[str, int]  # how many hosts are behind each kind
    bots: Sequence[BotCounts] = ()
    free_bytes: int = 0


def progress(conn: Connection) -> Progress:
    return fetch_one(conn, Progress, "TABLE crawl_progress")


def collect_metrics(conn: Connection, store: Store) -> Metrics:
    totals = fetch_one(conn, Metrics, _queries.totals)
    bots = fetch_all(conn, BotCounts, _queries.bot_counts, (_BOTS,))
    return totals._replace(bots=bots, free_bytes=store.free_bytes())


def collect_health(conn: Connection) -> list[Health]:
    return fetch_all(conn, Health, _queries.health)
