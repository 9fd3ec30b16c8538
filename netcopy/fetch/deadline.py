"""The time limit on a whole exchange, which another thread can also abort."""

import copy
import time
from collections.abc import Callable
from threading import Event
from typing import TypeVar

from netcopy.fetch.fetch_error import Cause, FetchError

T = TypeVar("T")

# No call blocks for longer than this, so neither the deadline nor an abort needs a second
# thread to reach into a socket.
POLL_SECONDS = 0.1


class Deadline:
    def __init__(self, seconds: float, aborted: Event | None = None) -> None:
        self._seconds = seconds
        self._aborted = aborted or Event()
        self._end = time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        return self._end - time.monotonic()

    def within(self, seconds: float) -> "Deadline":
        """A deadline for one step, which ends no later than this one."""
        step = copy.copy(self)
        step._end = min(self._end, time.monotonic() + seconds)
        return step

    def check(self) -> None:
        if self._aborted.is_set():
            raise FetchError(Cause.ABORTED, "the request was called off")
        if self.remaining <= 0:
            raise FetchError(Cause.TIMEOUT, f"no complete answer within {self._seconds:g} s")

    def poll(self, attempt: Callable[[], T]) -> T:
        """Repeat a call that times out after POLL_SECONDS, until it succeeds."""
        while True:
            self.check()
            try:
                return attempt()
            except TimeoutError as error:
                if error.errno:  # the kernel's ETIMEDOUT, which is final
                    raise

    def pause(self, seconds: float) -> None:
        """Sleep with the clock stopped."""
        self.stop_during(lambda: self._aborted.wait(seconds))
        self.check()

    def stop_during(self, wait: Callable[[], object]) -> None:
        """A wait of our own is not the server's fault."""
        began = time.monotonic()
        wait()
        self._end += time.monotonic() - began
