"""Lets a command that runs until it is stopped do so in good order."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def stop_signals() -> Iterator[threading.Event]:
    stop = threading.Event()
    stopping = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        stopping.append(signal.SIGHUP)
    before = {each: signal.signal(each, lambda *_: stop.set()) for each in stopping}
    try:
        yield stop
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
