"""What the trials do to a home: fill it from WARC files, copy it, and run or kill commands."""

import contextlib
import io
import os
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple, Self

import realweb
from harness import NETCOPY, clean_environment
from warcio import StatusAndHeaders, WARCWriter

from netcopy import db, settings
from netcopy.store import Store

MANUAL = "http://manual.test/"
_EPOCH = datetime(2020, 1, 1, tzinfo=UTC)


class Capture(NamedTuple):
    url: str
    hour: int
    body: bytes


class Home(contextlib.AbstractContextManager):
    """Its database is stopped at the end."""

    def __init__(self, folder: Path, toml: str | None = None) -> None:
        self.folder = folder
        if toml is not None:
            folder.mkdir(exist_ok=True)
            (folder / "netcopy.toml").write_text(toml)
        self.settings = settings.load(folder, clean_environment())
        self.store = Store(self.settings)

    def __exit__(self, *_: object) -> None:
        db.stop_cluster(self.settings)

    def copy_to(self, folder: Path) -> Self:
        db.stop_cluster(self.settings)
        subprocess.run(["rm", "-rf", folder], check=True)
        subprocess.run(["cp", "-a", self.folder, folder], check=True)
        return type(self)(folder)

    def start(self, *arguments: object, **options: object) -> subprocess.Popen[bytes]:
        command = [*NETCOPY, *map(str, arguments), "--home", self.folder]
        usual = {"env": clean_environment(), "stdout": subprocess.DEVNULL}
        return subprocess.Popen(command, start_new_session=True, **usual | options)

    def run(self, *arguments: object, **options: object) -> float:
        """Seconds. It must succeed."""
        started = time.monotonic()
        if failure := self.failure_of(*arguments, **options):
            raise SystemExit(f"netcopy {arguments[0]} failed: {failure}")
        return time.monotonic() - started

    def failure_of(self, *arguments: object, **options: object) -> str | None:
        with self.start(*arguments, stderr=subprocess.PIPE, **options) as process:
            try:
                errors = process.communicate()[1]
            finally:
                kill(process)
        return f"{process.returncode}: {errors.decode()}" if process.returncode else None

    def connect(self) -> db.Connection:
        return db.connect(self.settings)

    def ask(self, query: str, *arguments: object) -> list[tuple]:
        with self.connect() as conn:
            return conn.execute(query, arguments or None).fetchall()

    def versions(self) -> list[tuple]:
        return self.ask("SELECT url, fetched_at, digest, change FROM versions ORDER BY 1, 2")


def kill(process: subprocess.Popen[bytes]) -> bool:
    """With the workers that it has started. False if it had ended already."""
    if process.poll() is not None:
        return False
    os.killpg(process.pid, signal.SIGKILL)
    return process.wait() == -signal.SIGKILL


def write_warc(file: Path, captures: Iterable[Capture]) -> Path:
    with file.open("wb") as stream:
        writer = WARCWriter(stream, gzip=False)
        for url, hour, body in captures:
            head = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
            date = {"WARC-Date": f"{_EPOCH + timedelta(hours=hour):%Y-%m-%dT%H:%M:%SZ}"}
            record = writer.create_warc_record(
                url, "response", io.BytesIO(body), http_headers=head, warc_headers_dict=date
            )
            writer.write_record(record)
    return file


def manual(pages: int, hours: Iterable[int]) -> Iterator[Capture]:
    """Pages of PostgreSQL's manual, in two folders. Every fifth has an edit each hour."""
    files = sorted(realweb.folder_of("postgres").glob("*.html"))[:pages]
    for hour in hours:
        for number, file in enumerate(files):
            if hour == 0 or number % 5 == 0:
                body = file.read_bytes().replace(b"<p>", f"<p>Edition {hour}. ".encode(), 1)
                yield Capture(f"{MANUAL}{'ab'[number % 2]}/{file.name}", hour, body)


def fill(home: Home, pages: int, **options: object) -> None:
    """With packed, archived and loose versions."""
    warc = home.folder.with_suffix(".warc")
    home.run("import", write_warc(warc, manual(pages, range(5))), **options)
    home.run("archiver", "--once", **options)
    home.run("compressor", "--once", **options)
    home.run("import", write_warc(warc, manual(pages // 4, [5])), **options)
