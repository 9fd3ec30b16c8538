"""What the parts of one run share: the sites, scratch homes, a stopwatch and the table's rows."""

import contextlib
import hashlib
import itertools
import math
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import realweb
from harness import NETCOPY, clean_environment

from netcopy import db, settings


class Row(NamedTuple):
    work: str
    measured: str
    ratio: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def holds(self) -> bool:
        too_high = self.at_most is not None and self.ratio > self.at_most
        return not (too_high or self.ratio < (self.at_least or 0))

    def __str__(self) -> str:
        if math.isnan(self.ratio):
            return f"| {self.work} | not measured | | | |"
        goal = f"≥ {self.at_least:g}" if self.at_least else ""
        goal = goal if self.at_most is None else f"≤ {self.at_most:g}"
        verdict = "" if self.holds else "missed"
        return f"| {self.work} | {self.measured} | {self.ratio:.2f} | {goal} | {verdict} |"


def timed(*command: object, may_fail: bool = False, cwd: Path | None = None) -> float:
    """Seconds that a whole process takes."""
    os.sync()  # so that it does not wait for the last one's writes
    started = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)), env=clean_environment(), cwd=cwd, capture_output=True
    )
    if done.returncode and not may_fail:
        raise SystemExit(f"{command} failed:\n{done.stderr.decode()}")
    return time.perf_counter() - started


def side_by_side(*runs: Callable[[], float], rounds: int) -> list[float]:
    """Each one's median. They take turns, so that a slow minute of the machine's slows them all."""
    results = [[run() for run in runs] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*results, strict=True)]


class Latency(NamedTuple):
    """In milliseconds."""

    median: float
    p95: float


def latencies(asks: Sequence[Callable[[str], object]], queries: Sequence[str]) -> list[Latency]:
    """Each figure is the median of three rounds, after two of the same queries to warm up."""

    def one_round(ask: Callable[[str], object]) -> Latency:
        times = []
        for query in queries:
            started = time.perf_counter()
            ask(query)
            times.append(1000 * (time.perf_counter() - started))
        return Latency(statistics.median(times), statistics.quantiles(times, n=20)[-1])

    rounds = [[one_round(ask) for ask in asks] for _ in range(5)][2:]
    return [
        Latency(*map(statistics.median, zip(*each, strict=True)))
        for each in zip(*rounds, strict=True)
    ]


class Home:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = settings.load(folder, clean_environment())

    def turn_embedder_off(self) -> None:
        self.with_settings('embedder.model = "none"\n')

    def as_copy_of(self, other: "Home") -> "Home":
        """The other's database must be stopped."""
        subprocess.run(["cp", "-aT", other.folder, self.folder], check=True)
        return Home(self.folder)

    def with_settings(self, toml: str) -> "Home":
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "netcopy.toml").write_text(toml)
        return Home(self.folder)

    def command(self, *arguments: object) -> list[object]:
        return [*NETCOPY, *arguments, "--home", self.folder]

    def run(self, *arguments: object) -> float:
        return timed(*self.command(*arguments))

    def connect(self) -> db.Connection:
        return db.connect(self.settings)

    def ask(self, query: str) -> object:
        with self.connect() as conn:
            return conn.execute(query).fetchall()[0][0]

    def pages(self) -> int:
        return self.ask("SELECT coalesce(sum(pages), 0)::integer FROM sites")

    def indexed(self) -> int:
        return self.ask("SELECT count(*) FROM document WHERE verdict = 'indexed'")


@cache
def _code_hash() -> str:
    """A home that other code filled has another index, so it is not reused."""
    root = Path(__file__).parents[2]
    makers = (
        "netcopy/db/tables/*.sql",
        "netcopy/embedder/*.py",
        "netcopy/indexer/**/*.py",
        "netcopy/indexer/**/*.sql",
        "netcopy/parse/**/*.py",
        "benchmarks/*/synthetic.py",
    )
    files = sorted(file for pattern in makers for file in root.glob(pattern))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:8]


class Bench:
    def __init__(self, stack: contextlib.ExitStack, scratch: Path, kept: Path | None) -> None:
        self.kept = kept or scratch
        self._stack = stack
        self._folders = (scratch / str(number) for number in itertools.count())

    @cached_property
    def web(self) -> realweb.Served:
        return self._stack.enter_context(realweb.served(list(realweb.SITES)))

    def folder(self) -> Path:
        (folder := next(self._folders)).mkdir()
        return folder

    @contextlib.contextmanager
    def home(self, kept_as: str | None = None) -> Iterator[Home]:
        home = Home(self.kept / f"{kept_as}-{_code_hash()}" if kept_as else self.folder())
        try:
            yield home
        finally:
            db.stop_cluster(home.settings)

    @contextlib.contextmanager
    def four_sites(self) -> Iterator[Home]:
        """A home with the four manuals and their vectors. Its database is stopped at first."""
        with self.home("four") as home:
            if not home.pages():
                home.run("up", "--once", "--delay", 0, *map(self.web.seeds.get, realweb.FOUR))
            db.stop_cluster(home.settings)
            yield home
