"""The pid files of a home's processes. Each is locked by its owner, so a stale one is detected."""

import contextlib
import fcntl
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from netcopy.settings import Settings

_STOP_TIMEOUT = 60.0


@contextlib.contextmanager
def pidfile(home: Path, name: str, note: str = "") -> Iterator[None]:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "run").mkdir(exist_ok=True)
    path = home / "run" / f"{name}.{os.getpid()}"
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(note or name)  # an empty file is one that its owner has yet to lock
        file.flush()
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def web_address(home: Path) -> str | None:
    """Where a web server of this home answers, if one runs on this machine."""
    for pid in _running(home, "web"):
        with contextlib.suppress(OSError):
            if (address := (home / "run" / f"web.{pid}").read_text()).startswith("http"):
                return address
    return None


def public_address(settings: Settings) -> str:
    """How links to this home's web pages begin, whether or not they are served now."""
    from netcopy.web.listen_socket import expected_url

    named, base = settings.web.public_url.rstrip("/"), settings.web.root_path
    address = named or web_address(settings.home) or expected_url(settings.web)
    return address if urlsplit(address).path else address + base


def stop_all(home: Path) -> int:
    """Stop the home's supervisors, which stop their bots, then any other. Returns how many ran."""
    count = len(_running(home, "*"))
    for name in ("up", "*"):
        for signum in (signal.SIGTERM, signal.SIGKILL):
            for pid in _running(home, name):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signum)
            deadline = time.monotonic() + _STOP_TIMEOUT
            while _running(home, name) and time.monotonic() < deadline:
                time.sleep(0.05)
    return count


def _running(home: Path, name: str) -> list[int]:
    pids = []
    for path in (home / "run").glob(f"{name}.[0-9]*"):
        with contextlib.suppress(FileNotFoundError), path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                pids.append(int(path.suffix[1:]))
            else:
                if file.read(1):
                    path.unlink()  # stale: its process was killed
    return pids
