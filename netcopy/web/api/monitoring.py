"""The health check at /healthz, and the Prometheus metrics at /metrics."""

import threading
from collections.abc import Iterator, Mapping

from fastapi import APIRouter, Depends
from fastapi.responses import Response
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from netcopy.reports.metrics import Health, Metrics, collect_health, collect_metrics
from netcopy.settings import Settings
from netcopy.web import auth
from netcopy.web.services import AppServices

router = APIRouter()

_SCRAPE_LOCK = threading.Lock()  # anonymous scrapes must not exhaust the write pool
_TEXT_FORMAT = "text/plain; version=0.0.4"

_Labelled = tuple[str, str, str, Mapping[str, float]]  # name, help, label, and its values


@router.get("/healthz")
def health(services: AppServices) -> dict[str, str]:
    with services.read_pool.borrow():  # which checks the connection
        return {"status": "ok"}


@router.get("/metrics", dependencies=[Depends(auth.reader), Depends(auth.unrestricted)])
def metrics(services: AppServices) -> Response:
    with _SCRAPE_LOCK, services.write_pool.borrow() as conn:
        gauges = _Gauges(
            collect_metrics(conn, services.store), collect_health(conn), services.settings
        )
    return Response(generate_latest(gauges), media_type=_TEXT_FORMAT)


class _Gauges(Collector):
    def __init__(self, now: Metrics, health: list[Health], settings: Settings) -> None:
        self._now, self._health = now, health
        self._settings = settings

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now, bots = self._now, self._now.bots
        ages = {bot.name: bot.heartbeat_age for bot in bots if bot.heartbeat_age is not None}
        running = {bot.name: bot.running for bot in bots}
        paused = {bot.name: bot.paused for bot in bots}
        labelled: tuple[_Labelled, ...] = (
            ("bots_running", "Bots that are connected", "bot", running),
            ("bots_paused", "Bots that wait for the operator", "bot", paused),
            ("bot_heartbeat_age_seconds", "The oldest heartbeat of a running bot", "bot", ages),
            ("queue_length", "Work that is due", "queue", now.queues),
            ("queue_wait_seconds", "How long the oldest work has waited", "queue", now.waits),
            (
                "sites_blocked",
                "Sites behind a login, a challenge or the like",
                "by",
                now.interstitials,
            ),
            *self._health_gauges("site"),
            *self._health_gauges("url"),
        )
        for name, help_text, label, values in labelled:
            family = GaugeMetricFamily(f"netcopy_{name}", help_text, labels=[label])
            for each, value in values.items():
                family.add_metric([each], value)
            yield family
        min_free = self._settings.store.min_free_bytes
        for name, help_text, value in (
            ("pages_stored", "Pages with a current copy", now.stored_pages),
            ("pages_indexed", "Pages in the index", now.indexed_pages),
            ("disk_free_bytes", "Room on the page store's disk", now.free_bytes),
            ("disk_min_free_bytes", "The crawler pauses with less room than this", min_free),
            ("store_bytes", "The size of the page store's files", now.store_bytes),
            ("database_bytes", "The size of the database", now.database_bytes),
            ("oldest_snapshot_age_seconds", "What holds vacuum back", now.snapshot_age),
            ("trap_warnings", "Warnings that await a verdict", now.open_warnings),
        ):
            yield GaugeMetricFamily(f"netcopy_{name}", help_text, value)

    def _health_gauges(self, kind: str) -> Iterator[_Labelled]:
        rows = [row for row in self._health if row.kind == kind]
        for field, help_text in (
            ("up", "1 if the last check found it up, and 0 if down"),
            ("certificate_days_left", "Until the certificate that it last showed expires"),
        ):
            known = {row.name: value for row in rows if (value := getattr(row, field)) is not None}
            yield f"{kind}_{field}", help_text, kind, known
