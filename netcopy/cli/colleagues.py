"""Spreads a bot's work over the cores. One Python process can use only one of them."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from netcopy.cli.output import remark
from netcopy.cli.supervisor import Child, stop_children

_MOST = {"crawler": 4, "indexer": 8}
_LOOK_SECONDS = 0.1
_BUSY = 0.5  # of a core


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def most(name: str) -> int:
    """How many of a bot are worth running on this machine."""
    return min(cores(), _MOST.get(name, 1))


@contextlib.contextmanager
def when_busy(name: str, home: Path) -> Iterator[None]:
    """Starts more of this process's kind once it has its hands full, and stops them afterwards.

    None is started again if it dies: a bot with `--once` takes over whatever another leaves.
    """
    if most(name) == 1:
        yield
        return
    over, children = threading.Event(), []

    def watch() -> None:
        spent = time.process_time()
        while not over.wait(_LOOK_SECONDS):
            before, spent = spent, time.process_time()
            if spent - before > _BUSY * _LOOK_SECONDS:
                for _ in range(most(name) - 1):
                    children.append(Child(name, home, remark))
                    children[-1].finish()
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
        stop_children(children)
