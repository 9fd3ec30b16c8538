"""A DNS cache that many threads share."""

import math
import socket
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from threading import Event, Lock, Thread

from cachetools import LRUCache

from netcopy.fetch.deadline import POLL_SECONDS, Deadline
from netcopy.fetch.fetch_error import Cause, FetchError
from netcopy.ip.addresses import literal

NO_SUCH_HOST = "the name does not resolve"


def system_lookup(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


@dataclass
class _Entry:
    give_up_at: float
    expires_at: float = math.inf
    addresses: tuple[str, ...] = ()
    failure: str = NO_SUCH_HOST
    answered: Event = field(default_factory=Event)


@dataclass
class Resolver:
    """`lookup` gives a name's addresses, or raises OSError. Times are in seconds."""

    lookup: Callable[[str], Iterable[str]] = system_lookup
    timeout: float = 10
    lifetime: float = 300
    failure_lifetime: float = 15
    capacity: int = 10_000

    def __post_init__(self) -> None:
        self._entries: LRUCache[str, _Entry] = LRUCache(self.capacity)
        self._lock = Lock()

    def addresses(self, host: str, deadline: Deadline | None = None) -> list[str]:
        """At least one address, IPv4 first. Threads that ask for one name share one lookup."""
        if address := literal(host):
            return [address]
        entry = self._entry(host)
        while not entry.answered.wait(POLL_SECONDS):
            if time.monotonic() >= entry.give_up_at or (deadline and deadline.remaining <= 0):
                raise FetchError(Cause.DNS, "no answer from DNS in time")
            if deadline:
                deadline.check()
        if not entry.addresses:
            raise FetchError(Cause.DNS, entry.failure)
        return list(entry.addresses)

    def _entry(self, host: str) -> _Entry:
        now = time.monotonic()
        with self._lock:
            entry = self._entries.get(host)
            if entry is None or entry.expires_at <= now:
                entry = _Entry(give_up_at=now + self.timeout)
                # getaddrinfo cannot be interrupted, so it gets a thread that can be left behind.
                Thread(target=self._fill, args=(host, entry), name="dns", daemon=True).start()
                self._entries[host] = entry
            return entry

    def _fill(self, host: str, entry: _Entry) -> None:
        try:
            found = dict.fromkeys(filter(None, map(literal, self.lookup(host))))
            entry.addresses = tuple(sorted(found, key=lambda address: ":" in address))
        except UnicodeError:
            entry.failure = "the name is not valid in DNS"
        except OSError as error:
            if error.errno in (socket.EAI_AGAIN, socket.EAI_FAIL):
                entry.failure = "DNS failed for now"
        finally:
            lifetime = self.lifetime if entry.addresses else self.failure_lifetime
            entry.expires_at = time.monotonic() + lifetime
            entry.answered.set()
