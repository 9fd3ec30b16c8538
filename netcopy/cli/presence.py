"""Which processes run for a home. Each holds a lock on a file, so a dead one is never mistaken."""

import contextlib
import fcntl
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path

_PATIENCE = 60.0


@contextlib.contextmanager
def registered(home: Path, name: str) -> Iterator[None]:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "run").mkdir(exist_ok=True)
    path = home / "run" / f"{name}.{os.getpid()}"
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def stop_all(home: Path) -> int:
    """Stop the home's supervisors, which stop their bots, then any other. Returns how many ran."""
    count = len(_running(home, "*"))
    for pattern in ("up.*", "*"):
        for how in (signal.SIGTERM, signal.SIGKILL):
            for pid in _running(home, pattern):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, how)
            give_up_at = time.monotonic() + _PATIENCE
            while _running(home, pattern) and time.monotonic() < give_up_at:
                time.sleep(0.05)
    return count


def _running(home: Path, pattern: str) -> list[int]:
    pids = []
    for path in (home / "run").glob(pattern):
        with contextlib.suppress(FileNotFoundError), path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                pids.append(int(path.suffix[1:]))
    return pids
