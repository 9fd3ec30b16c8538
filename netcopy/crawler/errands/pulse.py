"""A desk for a command that is no crawler, with the thread that serves it."""

import queue
import threading
import time
import uuid

import psycopg

from netcopy.crawler import frontier
from netcopy.crawler.errands.desk import POLL, Desk
from netcopy.crawler.line import Exchange, Line, renew
from netcopy.crawler.records import TurnEnd
from netcopy.db import Connection

_BEAT = 0.5


class Pulse:
    """If its process is killed, its leases run out like a crawler's."""

    def __init__(self, conn: Connection, exchange: Exchange, stop_at: float) -> None:
        self.error: psycopg.Error | None = None
        self._conn = conn
        self._exchange = exchange
        self._stop_at = stop_at
        self._me = uuid.uuid4()
        self._lines: dict[int, Line] = {}
        self._ends: queue.SimpleQueue[TurnEnd] = queue.SimpleQueue()
        self._bell = threading.Event()
        self._closing = False
        self.desk = Desk(exchange, self._me, self._bell.set, self._report)
        self._thread = threading.Thread(target=self._run, name="pulse", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing = True
        self._bell.set()
        self._thread.join()

    def _report(self, end: TurnEnd) -> None:
        self._ends.put(end)
        self._bell.set()

    def _run(self) -> None:
        try:
            while not self._closing:
                self._bell.clear()
                self._beat()
                if (left := self._stop_at - time.monotonic()) <= 0:
                    self._stop_requests()
                else:
                    self.desk.lend(self._conn, self._lines)
                if not self._closing:
                    self._bell.wait(POLL if self.desk.has_wishes or left < _BEAT else _BEAT)
            self._lines.clear()
            self._beat()
        except psycopg.Error as error:
            self.error = error
        finally:
            self._stop_requests()

    def _beat(self) -> None:
        if ends := [self._ends.get() for _ in range(self._ends.qsize())]:
            frontier.end_turns(self._conn, ends)
        for end in ends:
            self._lines.pop(end.id, None)
        asked_at, running = time.monotonic(), list(self._lines)
        claim = frontier.claim(self._conn, self._exchange.settings, self._me, running, 0, None)
        renew(self._lines, claim, asked_at)

    def _stop_requests(self) -> None:
        self._exchange.stopping.set()
        for line in self._lines.values():
            line.client.abort()
