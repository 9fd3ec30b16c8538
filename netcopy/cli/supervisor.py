"""Runs bots as child processes, and starts again those that die."""

import contextlib
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from socket import socket

from netcopy.errors import NetcopyError

STOPPED = 75  # a supervised bot's exit status when it was stopped with work undone

_STEADY_AFTER = 60.0
_STOP_SECONDS = 45.0
_MOST_DEATHS_IN_A_ROW = 10  # of a run that must end; the indexer needs 7 to get past a deadly page


class Child:
    """A bot that takes orders on its standard input, and so also stops if its supervisor dies."""

    def __init__(
        self,
        name: str,
        home: Path,
        tell: Callable[[str], None],
        *options: str,
        listener: socket | None = None,
    ) -> None:
        """A server is handed its `listener`, so that it keeps its port when started again."""
        self.name = name
        self._passed = [listener.fileno()] if listener else []
        arguments = [name, "--home", str(home), "--supervised", *options]
        arguments += [f"--socket={descriptor}" for descriptor in self._passed]
        self._command = [sys.executable, "-P", "-m", "netcopy", *arguments]
        self._tell = tell
        self._finishing = False
        self._deaths = 0
        self._restart_at: float | None = None
        self._start()

    def finish(self) -> None:
        """Have it exit once its due work is done."""
        if not self._finishing:
            self._finishing = True
            self._send_order()

    def is_done(self, *, must_end: bool) -> bool:
        """Call often. A bot that died is started again, unless that is hopeless."""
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
        steady = time.monotonic() - self._started_at > _STEADY_AFTER
        self._deaths = 1 if steady else self._deaths + 1
        failed = code > 0 and code != STOPPED
        never_worked = failed and not steady and not self._restarted
        if never_worked or (must_end and (failed or self._deaths > _MOST_DEATHS_IN_A_ROW)):
            raise NetcopyError(f"the {self.name} could not go on")
        how = "failed" if failed else f"was killed by signal {-code}" if code < 0 else "was stopped"
        self._tell(f"The {self.name} {how}; starting it again")
        self._restart_at = time.monotonic() + (0 if must_end else 2 ** min(self._deaths, 7) / 4)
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
            pass_fds=self._passed,
            start_new_session=True,  # Ctrl-C is for the supervisor, which stops the bots in order
        )
        self._relay = threading.Thread(target=self._relay_log, args=(self._process,), daemon=True)
        self._relay.start()
        if self._finishing:
            self._send_order()

    def _send_order(self) -> None:
        assert self._process.stdin
        if not self._process.stdin.closed:  # else the next process gets it
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.write(b".")

    def _relay_log(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stderr
        with process.stderr:
            for line in process.stderr:
                self._tell(line.decode(errors="replace").rstrip())


def stop_children(children: Sequence[Child]) -> None:
    for child in children:
        child.stop()
    deadline = time.monotonic() + _STOP_SECONDS
    for child in children:
        child.wait(deadline)
