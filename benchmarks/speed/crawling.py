"""Crawls of the four manuals beside Scrapy and wget, and a polite crawl of many slow hosts."""

import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import median

import realweb
from bench import Bench, Row, timed

HERE = Path(__file__).parent
RUNS = 3
_LEAST_PAGES = 3000  # the four manuals have a few more
SLOW_HOSTS, PAGES_EACH = 1000, 60


def _four(bench: Bench) -> list[str]:
    return [bench.seeds[name] for name in realweb.FOUR]


def _rate(folder: Path, seconds: float) -> float:
    pages = sum(path.is_file() for path in folder.rglob("*"))
    if pages < _LEAST_PAGES:
        raise SystemExit(f"a peer saved only {pages} pages in {folder}")
    return pages / seconds


@cache
def _scrapy(bench: Bench) -> float:
    """Pages a second of the faster spider."""

    def run(kind: str) -> float:
        folder = bench.folder()
        return _rate(
            folder, timed(sys.executable, HERE / "spiders.py", kind, folder, *_four(bench))
        )

    first = {kind: run(kind) for kind in ("extractor", "xpath")}
    faster = max(first, key=first.__getitem__)
    return median([first[faster], *(run(faster) for _ in range(RUNS - 1))])


def _wget(bench: Bench) -> float:
    folder = bench.folder()
    options = ("-q", "-r", "-l", "inf", "--follow-tags=a,area,frame,iframe", "--max-redirect=0")
    return _rate(folder, timed("wget", *options, *_four(bench), cwd=folder, may_fail=True))


@cache
def _crawler(bench: Bench) -> float:
    def run() -> float:
        with bench.home() as home:
            home.run("add", "--delay", 0, *_four(bench))
            seconds = home.run("crawler", "--once")
            return home.pages() / seconds

    return median(run() for _ in range(RUNS))


def crawl(bench: Bench) -> Iterator[Row]:
    ours, scrapy, wget = _crawler(bench), _scrapy(bench), median(_wget(bench) for _ in range(RUNS))
    work = "`crawler --once`, against"
    yield Row(f"{work} Scrapy", f"{ours:.0f} and {scrapy:.0f} pages/s", ours / scrapy, at_least=3)
    yield Row(f"{work} `wget -r`", f"{ours:.0f} and {wget:.0f} pages/s", ours / wget)


def up(bench: Bench) -> Iterator[Row]:
    def run() -> float:
        with bench.home() as home:
            seconds = home.run("up", "--once", "--delay", 0, *_four(bench))
            return home.pages() / seconds

    ours, scrapy = median(run() for _ in range(RUNS)), _scrapy(bench)
    measured = f"{ours:.0f} and {scrapy:.0f} pages/s"
    yield Row("`up --once`, against Scrapy", measured, ours / scrapy, at_least=1.2)


def recrawl(bench: Bench) -> Iterator[Row]:
    written = "SELECT (SELECT max(id) FROM version) + (SELECT max(id) FROM document)"
    with bench.home() as home:
        home.run("up", "--once", "--delay", 0, *_four(bench))
        before, rates = home.ask(written), []
        for _ in range(RUNS):
            home.run("recrawl", "--all")
            rates.append(home.pages() / home.run("crawler", "--once"))
        home.run("up", "--once")
        rewritten = home.ask(written) - before
    again, first = median(rates), _crawler(bench)
    measured = f"{again:.0f} and {first:.0f} pages/s"
    yield Row("An unchanged recrawl, against the first", measured, again / first, at_least=2)
    yield Row("Pages that it stores or indexes again", str(rewritten), rewritten, at_most=0)


def polite(bench: Bench) -> Iterator[Row]:
    command = [sys.executable, HERE / "slow_hosts.py", str(SLOW_HOSTS), str(PAGES_EACH)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server, bench.home() as home:
        home.run("add", *server.stdout.readline().split())
        seconds = home.run("crawler", "--once")
        rate, least_gap = home.pages() / seconds, float(server.communicate()[0])
    goal = min(300, 0.8 * _crawler(bench))
    work = f"A polite crawl of {SLOW_HOSTS:,} slow hosts, against {goal:.0f} pages/s"
    yield Row(work, f"{rate:.0f} pages/s", rate / goal, at_least=1)
    yield Row("Its least gap on a host, against 1 s", f"{least_gap:.3f} s", least_gap, at_least=1)
