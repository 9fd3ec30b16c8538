"""The line to one host during a turn: every request waits for its gaps and checks the lease."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from netcopy.crawler.pacing import Gates, HostPace
from netcopy.crawler.records import Claim, Turn, TurnEnd
from netcopy.fetch import (
    Cause,
    Client,
    FetchError,
    Networks,
    Request,
    Resolver,
    Response,
    is_public,
)
from netcopy.parse import urls
from netcopy.settings import CrawlerSettings, Settings

TURN_SECONDS = 10.0
LEASE_MARGIN = 0.5  # we stop this long before the database would let another crawler start
_ADDRESS_LIFETIME = 600.0


class TurnOverError(Exception):
    """No more requests may be made in this turn. Pages that were not reached stay queued."""


@dataclass(frozen=True)
class Exchange:
    """What all the lines of one crawler share."""

    settings: CrawlerSettings
    resolver: Resolver
    networks: Networks
    gates: Gates
    stopping: threading.Event

    @classmethod
    def of(cls, settings: Settings, resolver: Resolver | None = None) -> Self:
        Client(settings.crawler).close()  # a bad proxy or CA file is an error now, not in a turn
        networks = Networks(settings.crawler.asn_database, settings.home)
        return cls(settings.crawler, resolver or Resolver(), networks, Gates(), threading.Event())


class Line:
    def __init__(self, turn: Turn, exchange: Exchange, leased_until: float) -> None:
        self.leased_until = leased_until  # on our own clock; the bot moves it as it renews
        self.pace = HostPace(turn)
        self.client = Client(exchange.settings, exchange.resolver)
        self.located = False
        self.busy_seconds = 0.0  # spent in exchanges, rather than between them
        self.turn = turn
        self._exchange = exchange
        self._settings = exchange.settings
        self._ends_at = time.monotonic() + TURN_SECONDS
        self._end = TurnEnd(turn.id, turn.addresses)
        self._gaps: dict[str, float] = {}

    def locate(self, *, allow_private: bool) -> None:
        """Pin the host to an address. If that lies in another network, its holder takes over."""
        end, age = self._end, self.turn.resolved_ago
        if age is None or age > _ADDRESS_LIFETIME:
            try:
                found = self._exchange.resolver.addresses(urls.host(f"{self.turn.origin}/"))
            except FetchError:
                if not self._settings.proxy:  # which may know names that we do not
                    raise
                found = []
            usable = [each for each in found if allow_private or is_public(each)] or found
            end.addresses = sorted(usable, key=lambda each: [each] != end.addresses[:1])
            end.resolved = True
        if end.addresses and (network := self._network()) != self.turn.network:
            end.network = network
            raise TurnOverError
        self.located = True

    def get(self, request: Request, delay: float, crawl_delay: float, *, must: bool) -> Response:
        """Make a request when its time has come. Unless it `must`, not after the turn's end."""
        wait = self.pace.wait_for(max(delay, crawl_delay))
        if not must and time.monotonic() + max(wait, 0) > self._ends_at:
            raise TurnOverError
        self._sleep(wait)
        # A delay below the usual is the operator's leave to lower the other gaps too.
        most = delay if delay < max(self._settings.delay, 1) else math.inf
        address = self._end.addresses[0] if self._end.addresses else self.turn.origin
        self._gaps = {
            f"address {address}": min(self._settings.address_gap, most),
            f"network {self.turn.network}": min(self._settings.network_gap, most),
        }
        passage = self._exchange.gates.enter(self._gaps, self._sleep)
        try:
            self._sleep(0)
            return self._send(request, passage.sent)
        finally:
            passage.answered()

    def try_next_address(self) -> None:
        self._end.addresses = self._end.addresses[1:] + self._end.addresses[:1]

    def hang_up(self, robots: bytes | None) -> TurnEnd:
        self.client.close()
        pace, end, now = self.pace, self._end, time.monotonic()
        if pace.gap is not None:
            end.gap = max(pace.gap, pace.strain)
            pace.wait_for(pace.gap)
        end.ready_in = max(pace.ready_at - now, 0)
        end.requested_ago = None if pace.answered_at is None else now - pace.answered_at
        end.network_ready_in = self._exchange.gates.closed_for(self._gaps)
        end.strain, end.failures, end.trouble = pace.strain, pace.failures, pace.trouble
        end.pause, end.pause_was_asked = pace.pause, pace.pause_was_asked
        end.robots = robots
        return end

    def _send(self, request: Request, on_sent: Callable[[], None]) -> Response:
        own = urls.host(request.url) == urls.host(f"{self.turn.origin}/")
        pinned = self._end.addresses[0] if own and not self._settings.proxy else None
        cap = self._settings.site_bytes_per_second
        started, owed = time.monotonic(), 0.0
        try:
            response = self.client.get(
                replace(request, address=pinned, on_sent=on_sent, bytes_per_second=cap)
            )
            if cap:
                owed = response.wire_bytes / cap - (time.monotonic() - started)
            return response
        except FetchError as error:
            if error.cause == Cause.ABORTED:
                raise TurnOverError from None
            raise
        finally:
            self.busy_seconds += time.monotonic() - started
            self.pace.exchanged(owed=owed)

    def _network(self) -> str:
        return self._exchange.networks.name(self._end.addresses[0])

    def _sleep(self, seconds: float) -> None:
        stopping = self._exchange.stopping
        if (seconds > 0 and stopping.wait(seconds)) or stopping.is_set():
            raise TurnOverError
        if time.monotonic() >= self.leased_until:
            raise TurnOverError


def renew(lines: Mapping[int, Line], claim: Claim, asked_at: float) -> float:
    """Tell the lines what a pulse said of their lease. Returns when that ends."""
    leased_until = asked_at + (claim.leased_for or 0) - LEASE_MARGIN
    for turn_id, line in lines.items():
        line.leased_until = leased_until if turn_id in claim.still_running else 0
    return leased_until
