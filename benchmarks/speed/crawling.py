"""Crawls of the four manuals beside Scrapy and wget, and a polite crawl of many slow hosts."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cache, partial
from operator import call
from pathlib import Path

import realweb
from bench import Bench, Home, Row, side_by_side, timed
from harness import clean_environment

from netcopy import db

HERE = Path(__file__).parent
_LEAST_PAGES = 3000  # the four manuals have a few more
SLOW_HOSTS, PAGES_EACH = 1000, 60
_ALL_INDEXED = "SELECT is_settled(false) AND (SELECT sum(documents) FROM language) >= %s"


def _four(bench: Bench) -> list[str]:
    return [bench.web.seeds[name] for name in realweb.FOUR]


def _rate(seconds: float, pages: int, least: int = _LEAST_PAGES) -> float:
    if pages < least:
        raise SystemExit(f"a crawl got only {pages} of {least} pages")
    return pages / seconds


def _files_in(folder: Path) -> int:
    return sum(path.is_file() for path in folder.rglob("*"))


def _spider(bench: Bench, kind: str) -> float:
    folder = bench.folder()
    seconds = timed(sys.executable, HERE / "spiders.py", kind, folder, *_four(bench))
    return _rate(seconds, _files_in(folder))


@cache
def _faster_spider(bench: Bench) -> partial[float]:
    return max((partial(_spider, bench, kind) for kind in ("extractor", "xpath")), key=call)


def _wget(bench: Bench) -> float:
    folder = bench.folder()
    options = ("-q", "-r", "-l", "inf", "--follow-tags=a,area,frame,iframe", "--max-redirect=0")
    seconds = timed("wget", *options, *_four(bench), cwd=folder, may_fail=True)
    return _rate(seconds, _files_in(folder))


def _crawler(bench: Bench) -> float:
    with bench.home() as home:
        home.run("add", "--delay", 0, *_four(bench))
        return _rate(home.run("crawler", "--once"), home.pages())


def crawl(bench: Bench) -> Iterator[Row]:
    runs = partial(_crawler, bench), _faster_spider(bench), partial(_wget, bench)
    ours, scrapy, wget = side_by_side(*runs, rounds=5)
    work = "`crawler --once`, against"
    yield Row(f"{work} Scrapy", f"{ours:.0f} and {scrapy:.0f} pages/s", ours / scrapy, at_least=3)
    yield Row(f"{work} `wget -r`", f"{ours:.0f} and {wget:.0f} pages/s", ours / wget, at_least=0.9)


def up(bench: Bench) -> Iterator[Row]:
    def run() -> float:
        with bench.home() as home:
            home.turn_embedder_off()
            seconds = home.run("up", "--once", "--delay", 0, *_four(bench))
            return _rate(seconds, home.indexed())

    ours, scrapy = side_by_side(run, _faster_spider(bench), rounds=3)
    measured = f"{ours:.0f} and {scrapy:.0f} pages/s"
    yield Row("`up --once` with no embedder, against Scrapy", measured, ours / scrapy, at_least=1.2)


def _searchable_after(home: Home, seeds: list[str], *, to_the_end: bool) -> tuple[float, float]:
    """Seconds until `up --once` has indexed its last page, and until it has ended."""
    os.sync()
    command = list(map(str, home.command("up", "--once", "--delay", 0, *seeds)))
    started, searchable = time.perf_counter(), None
    with subprocess.Popen(command, env=clean_environment(), stderr=subprocess.PIPE) as up:
        up.stderr.readline()  # a seed has been added, so there is a database
        with home.connect() as conn:
            while searchable is None and up.poll() is None:
                time.sleep(0.25)
                if db.fetch_value(conn, bool, _ALL_INDEXED, (_LEAST_PAGES,)):
                    searchable = time.perf_counter() - started
        if not to_the_end:
            up.terminate()
        said = up.communicate()[1]
    if searchable is None or (to_the_end and up.returncode):
        raise SystemExit(f"{command} failed:\n{said.decode()}")
    return searchable, time.perf_counter() - started


def up_with_embedder(bench: Bench) -> Iterator[Row]:
    ended: list[float] = []

    def run(*, embeds: bool) -> float:
        with bench.home() as home:
            if not embeds:
                home.turn_embedder_off()
            to_the_end = embeds and not ended
            searchable, seconds = _searchable_after(home, _four(bench), to_the_end=to_the_end)
            ended.extend([seconds] * to_the_end)
            return searchable

    on, off = side_by_side(partial(run, embeds=True), partial(run, embeds=False), rounds=3)
    work = "Searchable by words with the embedder, against without"
    yield Row(work, f"{on:.0f} and {off:.0f} s", on / off, at_most=1.2)
    yield Row("The vectors are done, against that", f"{ended[0]:.0f} s", ended[0] / off)


def recrawl(bench: Bench) -> Iterator[Row]:
    written = "SELECT (SELECT max(id) FROM version) + (SELECT max(id) FROM document)"

    def run() -> float:
        home.run("recrawl", "--all")
        answered = bench.web.log.read_text().count(" 304 ")
        seconds = home.run("crawler", "--once")
        return _rate(seconds, bench.web.log.read_text().count(" 304 ") - answered)

    with bench.home() as home:
        home.turn_embedder_off()
        home.run("up", "--once", "--delay", 0, *_four(bench))
        before = home.ask(written)
        again, first = side_by_side(run, partial(_crawler, bench), rounds=3)
        home.run("up", "--once")
        rewritten = home.ask(written) - before
    measured = f"{again:.0f} and {first:.0f} pages/s"
    yield Row("An unchanged recrawl, against the first", measured, again / first, at_least=2)
    yield Row("Pages that it stores or indexes again", str(rewritten), rewritten, at_most=0)


def polite(bench: Bench) -> Iterator[Row]:
    command = [sys.executable, HERE / "slow_hosts.py", str(SLOW_HOSTS), str(PAGES_EACH)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server, bench.home() as home:
        home.run("add", *server.stdout.readline().split())
        rate = _rate(home.run("crawler", "--once"), home.pages(), SLOW_HOSTS * PAGES_EACH)
        least_gap = float(server.communicate()[0])
    goal = min(300, 0.8 * _crawler(bench))
    work = f"A polite crawl of {SLOW_HOSTS:,} slow hosts, against {goal:.0f} pages/s"
    yield Row(work, f"{rate:.0f} pages/s", rate / goal, at_least=1)
    yield Row("Its least gap on a host, against 1 s", f"{least_gap:.3f} s", least_gap, at_least=1)
