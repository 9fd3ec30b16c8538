"""Where threads borrow turns from the one thread that talks to the database."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NamedTuple
from uuid import UUID

from netcopy.crawler import frontier
from netcopy.crawler.caller import Caller
from netcopy.crawler.line import LEASE_MARGIN, Exchange, Line, TurnOverError
from netcopy.crawler.records import TurnEnd
from netcopy.db import Connection
from netcopy.errors import NetcopyError

POLL = 0.1


class HostAwayError(NetcopyError):
    """The host cannot be had within the borrower's patience."""

    def __init__(self, reason: str, seconds: float) -> None:
        super().__init__(reason)
        self.seconds = seconds  # until it is worth asking again


class _Wish(NamedTuple):
    origin: str
    give_up_at: float
    answer: Future[Line]


class Desk:
    def __init__(
        self,
        exchange: Exchange,
        holder: UUID,
        wake: Callable[[], None],
        report: Callable[[TurnEnd], None],
    ) -> None:
        self._exchange = exchange
        self._holder = holder
        self._wake = wake
        self._report = report
        self._wishes: deque[_Wish] = deque()

    @property
    def has_wishes(self) -> bool:
        return bool(self._wishes)

    def borrow(self, origin: str, patience: float) -> Caller:
        """From any thread. Raises HostAwayError, or TurnOverError when all is being stopped."""
        wish = _Wish(origin, time.monotonic() + patience, Future())
        self._wishes.append(wish)
        self._wake()
        while not wait([wish.answer], POLL).done:
            if self._exchange.stopping.is_set():
                raise TurnOverError
        return Caller(wish.answer.result(), self._exchange.settings)

    def give_back(self, caller: Caller) -> None:
        self._report(caller.hang_up())

    def lend(self, conn: Connection, lines: dict[int, Line]) -> None:
        """From the database's thread, which keeps the leases of `lines` until they are reported."""
        settings = self._exchange.settings
        for _ in range(len(self._wishes)):
            wish, asked_at = self._wishes[0], time.monotonic()
            loan = frontier.lend(conn, settings, self._holder, wish.origin)
            self._wishes.popleft()
            if loan.turn:
                leased_until = asked_at + settings.lease - LEASE_MARGIN
                lines[loan.turn.id] = Line(loan.turn, self._exchange, leased_until)
                wish.answer.set_result(lines[loan.turn.id])
            # While the proctor's request is on its way, the wait allows for a whole time-out.
            elif asked_at + max((loan.wait or 0) - settings.timeout, 0) < wish.give_up_at:
                self._wishes.append(wish)
            else:
                why = "its host is busy" if loan.wait is None else "its host wants long gaps"
                wish.answer.set_exception(HostAwayError(loan.trouble or why, loan.wait or 0))
