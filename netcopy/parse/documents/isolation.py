"""Runs extraction in child processes, which are kept for the next document while they behave."""

import atexit
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Generator
from contextlib import suppress

import psutil

from netcopy.parse.documents.messages import Part, Task, receive, send
from netcopy.parse.page import UnreadableError
from netcopy.settings import MB

MAX_MEMORY = 450 * MB
MAX_SECONDS = 60  # for each part
TOO_LARGE = f"reading it takes more than {MAX_MEMORY // MB} MB of memory"
# Libraries leak (cmarkgfm never frees a syntax tree), and a later document would get the blame.
_MAX_IDLE_MEMORY = 120 * MB

_slots = threading.Semaphore(2)
_idle: list[subprocess.Popen[bytes]] = []


def extract(task: Task) -> Generator[Part, None, None]:
    """Raises UnreadableError if the child dies. What it had sent until then is good."""
    with _slots:
        child, is_sound = _take_child(), False
        assert child.stdin
        assert child.stdout
        try:
            send(child.stdin, task)
            errors = 0
            while part := receive(child.stdout, Part):
                errors += bool(part.error)
                yield part
            is_sound = not errors and not _is_swollen(child)
        except (EOFError, BrokenPipeError):
            raise UnreadableError(_cause_of_death(child.wait())) from None
        finally:
            _idle.append(child) if is_sound else _stop(child)


def _take_child() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (child := _idle.pop()).poll() is not None:
            _stop(child)
        return child
    limits = map(str, (MAX_MEMORY, MAX_SECONDS))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.worker", *limits],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OMP_THREAD_LIMIT": "1", "RAYON_NUM_THREADS": "1"},
        start_new_session=True,
    )


def _is_swollen(child: subprocess.Popen[bytes]) -> bool:
    with suppress(psutil.Error):
        return bool(psutil.Process(child.pid).memory_info().rss > _MAX_IDLE_MEMORY)
    return True


def _cause_of_death(status: int) -> str:
    if status == -signal.SIGALRM:
        return f"reading it takes more than {MAX_SECONDS} s"
    if status in (-signal.SIGABRT, -signal.SIGTRAP):  # as Rust and PDFium end when malloc fails
        return f"{TOO_LARGE}, or it is damaged"
    return f"the reader crashed on it (status {status})"


def _stop(child: subprocess.Popen[bytes]) -> None:
    if child.poll() is None:
        os.killpg(child.pid, signal.SIGKILL)  # with any tesseract
    with suppress(BrokenPipeError), child:
        pass


@atexit.register
def stop_idle() -> None:
    while _idle:
        _stop(_idle.pop())
