"""OCR of scanned pages, on a thread and at low priority, so that no other page waits for it.

A PDF is indexed at once with what text it has, and again when its scans have been read.
"""

import logging
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from functools import cache
from typing import NamedTuple

from netcopy.daemon import Daemon
from netcopy.db import Connection, Queries, fetch_optional, fetch_value
from netcopy.parse.documents.assembly import pages_in_words, recognize
from netcopy.parse.page import Page, UnreadableError
from netcopy.settings import IndexerSettings
from netcopy.store import DamagedError, Store
from netcopy.store.scans import Scans
from netcopy.store.versions import read_version

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)

_INSTALL = "install tesseract (`apt install tesseract-ocr`, or `brew install tesseract`)"


class _Job(NamedTuple):
    version_id: int
    number: int


def enqueue(conn: Connection, scans: Mapping[int | None, Sequence[int]]) -> None:
    """The numbers of scanned pages, by version."""
    for version_id, numbers in scans.items():
        conn.execute(_queries.enqueue, (numbers, version_id))


def obstacle(settings: IndexerSettings) -> str | None:
    """What the operator must do before OCR can run, if anything."""
    if not (settings.ocr and settings.ocr_languages):
        return "turn on indexer.ocr, and name indexer.ocr_languages"
    if not (program := shutil.which("tesseract")):
        return _INSTALL
    missing = sorted(set(settings.ocr_languages) - _languages_of(program))
    return f"install tesseract's data for {missing[0]}, and restart" if missing else None


def remarks(page: Page, scans: Scans, settings: IndexerSettings) -> Iterator[str]:
    if waiting := [n for n in page.scans if n not in scans.texts and n not in scans.errors]:
        what = f"{pages_in_words(waiting)} {'are scans' if waiting[1:] else 'is a scan'}"
        to_do = obstacle(settings)
        yield f"{what}; for OCR, {to_do}" if to_do else f"{what}, and OCR is under way"
    if scans.errors:
        yield f"OCR failed on {pages_in_words(list(scans.errors))}: {min(scans.errors.values())}"


class OcrRunner:
    """One page at a time. Only its `step` touches the database."""

    def __init__(self, settings: IndexerSettings, store: Store, daemon: Daemon) -> None:
        self._settings = settings
        self._store = store
        self._daemon = daemon
        self._running: tuple[_Job, Future[str]] | None = None

    def prepare(self, conn: Connection) -> None:
        if self._settings.ocr:
            conn.execute(_queries.requeue, (list(self._settings.ocr_languages),))

    def step(self, conn: Connection) -> bool:
        """Records a finished page, and starts the next. Returns whether any is left."""
        if self._running and self._running[1].done():
            self._record(conn, *self._running)
            self._running = None
        if self._running:
            return True
        if not fetch_value(conn, bool, _queries.has_work) or obstacle(self._settings):
            return False
        if job := fetch_optional(conn, _Job, _queries.claim, {"bot": self._daemon.bot_id}):
            self._start(conn, job)
        return True

    def _start(self, conn: Connection, job: _Job) -> None:
        result: Future[str] = Future()

        def run(body: bytes) -> None:
            try:
                result.set_result(recognize(body, job.number, self._settings.ocr_languages))
            except Exception as error:
                result.set_exception(error)
            self._daemon.wake()

        try:
            body = read_version(conn, self._store, job.version_id).body
            threading.Thread(target=run, args=(body,), name="ocr", daemon=True).start()
        except DamagedError as error:
            result.set_exception(error)
        self._running = job, result

    def _record(self, conn: Connection, job: _Job, result: Future[str]) -> None:
        if (error := result.exception()) and not isinstance(error, UnreadableError | DamagedError):
            log.error("OCR failed", exc_info=error)
        outcome = {"text": None if error else result.result(), "error": error and str(error)}
        languages = list(self._settings.ocr_languages)
        with conn.transaction():
            conn.execute(_queries.lock_version, job._asdict())
            conn.execute(_queries.record, {**job._asdict(), **outcome, "languages": languages})
            conn.execute(_queries.index_again, job._asdict())


@cache
def _languages_of(program: str) -> set[str]:
    return set(
        subprocess.run([program, "--list-langs"], capture_output=True, text=True).stdout.split()
    )
