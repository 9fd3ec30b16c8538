"""Runs bots as child processes, restarts those that die, and stops them on a signal."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from socket import socket

from netcopy.errors import NetcopyError
from netcopy.supervision import on_stop_signals

STOPPED = 75  # a supervised bot's exit status when it was stopped with work undone

_STABLE_AFTER = 60.0
_STOP_SECONDS = 45.0
# In a row, in a run that must end. The indexer needs 7 to get past a page that crashes it.
_MAX_CRASHES = 10


class Child:
    """A bot in a child process.

    Its standard input is a control pipe. A byte means "exit when no work is due", and end of file
    means "stop now", so the bot also stops if its supervisor dies.
    """

    def __init__(
        self,
        name: str,
        home: Path,
        log: Callable[[str], None],
        options: Sequence[str] = (),
        listener: socket | None = None,
        niceness: int = 0,
    ) -> None:
        """A server is handed its `listener`, so that it keeps its port across restarts."""
        self.name = name
        self._pass_fds = [listener.fileno()] if listener else []
        arguments = [name, "--home", str(home), "--supervised", *options]
        arguments += [f"--socket={descriptor}" for descriptor in self._pass_fds]
        self._command = [sys.executable, "-P", "-m", "netcopy", *arguments]
        self._log = log
        self._niceness = os.nice(0) + niceness
        self._finishing = False
        self._crashes = 0
        self._restart_at: float | None = None
        self._start()

    def finish(self) -> None:
        """Have it exit once its due work is done."""
        if not self._finishing:
            self._finishing = True
            self._send_finish()

    def is_done(self, *, must_end: bool) -> bool:
        """Call often. Restarts a dead bot with exponential back-off, or raises if it cannot run."""
        if self._restart_at is not None:
            if time.monotonic() >= self._restart_at:
                self._start()
            return False
        code = self._process.poll()
        if code is None:
            return False
        self._relay.join()
        self.stop()
        if code == 0:
            return True
        stable = time.monotonic() - self._started_at > _STABLE_AFTER
        self._crashes = 1 if stable else self._crashes + 1
        failed = code > 0 and code != STOPPED
        failed_at_start = failed and not stable and not self._restarted
        if failed_at_start or (must_end and (failed or self._crashes > _MAX_CRASHES)):
            raise NetcopyError(f"the {self.name} could not go on")
        how = "failed" if failed else f"was killed by signal {-code}" if code < 0 else "was stopped"
        self._log(f"The {self.name} {how}; starting it again")
        self._restart_at = time.monotonic() + (0 if must_end else 2 ** min(self._crashes, 7) / 4)
        return False

    def stop(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()

    def wait(self, until: float) -> None:
        try:
            self._process.wait(max(until - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._relay.join()

    def _start(self) -> None:
        self._restarted, self._restart_at = self._restart_at is not None, None
        self._started_at = time.monotonic()
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            pass_fds=self._pass_fds,
            # Ctrl-C is for the supervisor, which stops the bots in order. No new session is made,
            # as Linux may share the CPU evenly between sessions, whatever their niceness.
            process_group=0,
        )
        with contextlib.suppress(ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, self._niceness)
        self._relay = threading.Thread(target=self._relay_log, args=(self._process,), daemon=True)
        self._relay.start()
        if self._finishing:
            self._send_finish()

    def _send_finish(self) -> None:
        assert self._process.stdin
        if not self._process.stdin.closed:  # else the next process gets it
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.write(b".")

    def _relay_log(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stderr
        with process.stderr:
            for line in process.stderr:
                self._log(line.decode(errors="replace").rstrip())


def stop_children(children: Sequence[Child]) -> None:
    for child in children:
        child.stop()
    deadline = time.monotonic() + _STOP_SECONDS
    for child in children:
        child.wait(deadline)


class StopFlag:
    """Not a `threading.Event`: a signal handler that sets one deadlocks if it interrupts `wait`."""

    def __init__(self) -> None:
        self.is_set = False
        self._wake_ups: queue.SimpleQueue[None] = queue.SimpleQueue()  # whose `put` is reentrant

    def set(self, *_: object) -> None:
        self.is_set = True
        self._wake_ups.put(None)

    def wait(self, seconds: float) -> bool:
        with contextlib.suppress(queue.Empty):
            self._wake_ups.get(timeout=0 if self.is_set else seconds)
        return self.is_set


@contextlib.contextmanager
def stop_signals() -> Iterator[StopFlag]:
    """Turns SIGINT, SIGTERM and SIGHUP into a flag, for a graceful shutdown."""
    stop = StopFlag()
    hangup = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]  # nohup
    with on_stop_signals(stop.set, *hangup):
        yield stop
