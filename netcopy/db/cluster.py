"""Starts and stops the private cluster in `<home>/postgres`.

A server counts as running when its socket answers. Its pid file proves nothing: after a crash, or
in a copy of the home, it may name any process.
"""

import fcntl
import os
import signal
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from netcopy.db import cluster_socket, initdb, programs
from netcopy.db.runner import Runner, error_lines
from netcopy.errors import NetcopyError
from netcopy.settings import DAY, Settings

_MAX_WAIT = 600.0  # seconds: recovery, or the last checkpoint, may have gigabytes to write
_LOGGER_WAIT = 3.0
_ATTEMPTS = 40
_BETWEEN_ATTEMPTS = 0.25
# While this shell waits we can see the server fail. Once it is killed, the server is init's child.
_WATCHER = ("/bin/sh", "-c", '"$@" & wait $!', "sh")
# How the server says that it found traces of an earlier one.
_STALE_SERVER_SIGNS = ("lock file", "shared memory block")


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self.home = settings.home.absolute()
        self.data = self.home / "postgres"
        self._chosen_programs = settings.database.programs

    def url(self) -> str:
        with self._explained():
            return cluster_socket.url(self.data)

    def start(self) -> None:
        """Return once the server takes connections, having made and started it if need be."""
        with self._explained():
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._locked() as lock:
                if self._comes_up():
                    return
                version = self._version()
                folder = programs.find_server(self._chosen_programs, version)
                if version is None:
                    initdb.create(self.data.resolve(), folder, lock)
                self._remove_old_logs()
                self._launch(Runner(folder, self.data))

    def stop(self) -> bool:
        """End all sessions and wait for a clean shutdown. False if it was not running."""
        with self._explained():
            if not (self.data / "postmaster.pid").exists():
                return False
            with self._locked():
                pid = self._pid() if self.answers() else None
                if pid:
                    os.kill(pid, signal.SIGINT)
                    self._wait("stop", lambda: self._pid() != pid or not _exists(pid))
                cluster_socket.remove_link(self.data)
                return pid is not None

    def answers(self) -> bool:
        if not (self.data / cluster_socket.SOCKET).exists():
            return False
        with socket.socket(socket.AF_UNIX) as probe:
            try:
                probe.connect(str(cluster_socket.socket_folder(self.data) / cluster_socket.SOCKET))
            except (ConnectionError, FileNotFoundError):
                return False
        return True

    def was_stopped(self) -> bool:
        """Whether a server that does not answer was shut down, rather than killed."""
        return self._pid_file()[-1:] in ([], [b"stopping"])

    def _launch(self, runner: Runner) -> None:
        initdb.update_settings(self.data)
        # The first attempt heeds the pid file, whose server may be about to open its socket.
        failure = self._attempt(runner, stale_pid=None)
        # A killed server's children stay in the way until they notice that it is gone.
        for _ in range(_ATTEMPTS):
            if not failure or not any(sign in failure for sign in _STALE_SERVER_SIGNS):
                break
            time.sleep(_BETWEEN_ATTEMPTS)
            if self._comes_up():
                return
            (self.data / f"{cluster_socket.SOCKET}.lock").unlink(missing_ok=True)
            if not (pid := self._pid()):  # a power cut can leave the file empty
                (self.data / "postmaster.pid").unlink(missing_ok=True)
            failure = self._attempt(runner, stale_pid=pid)
        if failure:
            raise NetcopyError(f"PostgreSQL did not start in {self.data}: {failure}")

    def _attempt(self, runner: Runner, stale_pid: int | None) -> str | None:
        """Start the server, or return why it would not."""
        # This is how pg_ctl vouches that a pid is no server's. Unlike deleting the pid file, it
        # keeps PostgreSQL's own check that no process still uses the cluster's shared memory.
        not_a_server = ("env", f"PG_GRANDPARENT_PID={stale_pid}") if stale_pid else ()
        logged = {log: log.stat().st_size for log in self._logs()}
        with tempfile.TemporaryFile() as output:
            watcher = runner.spawn("postgres", output=output, under=(*_WATCHER, *not_a_server))
            try:
                self._wait("start", lambda: self._is_ready() or watcher.poll() is not None)
            finally:
                watcher.kill()
                watcher.wait()
            if self._is_ready():
                return None
            output.seek(0)
            return self._why_failed(output.read(), logged)

    def _why_failed(self, output: bytes, logged: dict[Path, int]) -> str:
        """The server's logger is a process of its own, which may still be writing the cause."""
        deadline = time.monotonic() + _LOGGER_WAIT
        while True:
            news = [log.read_bytes()[logged.get(log, 0) :] for log in self._logs()]
            failure = error_lines(b"".join([output, *news]))
            if "FATAL" in failure or time.monotonic() > deadline:
                return failure
            time.sleep(0.05)

    def _comes_up(self) -> bool:
        """Whether a server is running, once one that is starting or stopping has done so."""
        self._wait("start", lambda: self._is_ready() or not self.answers())
        return self._is_ready()

    def _is_ready(self) -> bool:
        # In this order: a server that answers has already replaced a crashed one's "ready".
        return self.answers() and self._pid_file()[-1:] == [b"ready"]

    def _pid(self) -> int | None:
        first = self._pid_file()[:1]
        return int(first[0]) if first and first[0].isdigit() else None

    def _pid_file(self) -> list[bytes]:
        """Its words: the server's pid comes first, and its state last."""
        try:
            return (self.data / "postmaster.pid").read_bytes().split()
        except FileNotFoundError:
            return []

    def _version(self) -> int | None:
        file = self.data / "PG_VERSION"
        try:
            return int(file.read_bytes().partition(b".")[0])
        except FileNotFoundError:
            return None
        except ValueError:
            raise NetcopyError(f"{file} is damaged: it should hold a major version") from None

    def _logs(self) -> list[Path]:
        return sorted(self.data.glob("log/*.log"))

    def _remove_old_logs(self) -> None:
        # The server overwrites last week's file only if it is running at midnight.
        for log in self._logs():
            if log.stat().st_mtime < time.time() - 6 * DAY:
                log.unlink()

    def _wait(self, action: str, done: Callable[[], bool]) -> None:
        began = time.monotonic()
        while not done():
            waited = time.monotonic() - began
            if waited > _MAX_WAIT:
                raise NetcopyError(
                    f"PostgreSQL did not {action} within {_MAX_WAIT:.0f} s; see {self.data / 'log'}"
                )
            time.sleep(0.005 if waited < 1 else 0.1)

    @contextmanager
    def _locked(self) -> Iterator[int]:
        """One process at a time makes, starts or stops the cluster."""
        lock = os.open(self.home / "postgres.lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            if os.geteuid() == 0 and (owner := self.home.stat()).st_uid != 0:
                os.fchown(lock, owner.st_uid, owner.st_gid)  # or one `sudo` would lock them out
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield lock
        finally:
            os.close(lock)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except PermissionError as error:
            raise NetcopyError(
                f"cannot use the database in {self.data}: {error}; run netcopy as the user who "
                "made this home, or choose another with --home"
            ) from None
        except OSError as error:
            raise NetcopyError(f"cannot use the database in {self.data}: {error}") from None


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True
