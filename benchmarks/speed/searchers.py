"""Fifty searchers on the four manuals: with no bot running, and while larger sites are crawled.

Each types a query from a title, as a person does: a completion, the results, then the API and a
cached copy. None pauses to read.
"""

import random
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import requests
from bench import Bench, Row, side_by_side
from harness import web_server

from netcopy import reports

_SEARCHERS = 50
_WARM_UP, _SECONDS = 8, 25
_LARGE_SITES = ("linux", "java", "rust")


class _Crowd:
    def __init__(self, titles: Sequence[str]) -> None:
        self.errors: Counter[str] = Counter()
        self._titles = [words for title in titles if (words := re.findall(r"\w{3,}", title))]

    def rate(self, origin: str, seconds: float) -> float:
        """Requests answered a second."""
        search = partial(self._search, origin, time.monotonic() + seconds)
        started = time.monotonic()
        with ThreadPoolExecutor(_SEARCHERS) as pool:
            answered = sum(pool.map(search, range(_SEARCHERS)))
        return answered / (time.monotonic() - started)

    def _search(self, origin: str, until: float, seed: int) -> int:
        chance, session, answered = random.Random(seed), requests.Session(), 0
        session.trust_env = False

        def get(path: str, **parameters: str) -> requests.Response:
            nonlocal answered
            response = session.get(origin + path, params=parameters, timeout=60)
            response.raise_for_status()
            answered += 1
            return response

        while time.monotonic() < until:
            query = " ".join(chance.choice(self._titles)[: chance.randint(1, 4)])
            try:
                get("/api/suggest", q=query[:-1])
                get("/search", q=query)
                for result in get("/api/search", q=query).json()["results"][:1]:
                    get(f"/web/{result['url']}")
            except requests.RequestException as error:
                self.errors[str(error)] += 1
        return answered


def searchers(bench: Bench) -> Iterator[Row]:
    with bench.four_sites() as filled, bench.home() as home:
        home = home.as_copy_of(filled)
        home.run("add", "--delay", 0, *map(bench.web.seeds.get, _LARGE_SITES))
        with home.connect() as conn:
            query = "SELECT title FROM pages WHERE state = 'indexed' ORDER BY url"
            crowd = _Crowd([row.title for row in conn.execute(query)])
            before = reports.progress(conn)

            def run(command: str) -> float:
                with web_server(home.folder, command) as origin:
                    crowd.rate(origin, _WARM_UP)
                    return crowd.rate(origin, _SECONDS)

            busy, idle = side_by_side(partial(run, "up"), partial(run, "web"), rounds=3)
            after = reports.progress(conn)
    fetched, indexed = after.fetched - before.fetched, after.indexed - before.indexed
    if not (indexed and after.to_crawl):
        raise SystemExit("the crawl did not go on throughout")
    for error, count in crowd.errors.most_common(10):
        print(f"{count} × {error}", file=sys.stderr)
    work = "Fifty searchers during a crawl, against an idle index"
    measured = f"{busy:.0f} and {idle:.0f} requests/s; {fetched:,} fetched and {indexed:,} indexed"
    yield Row(work, measured, busy / idle, at_least=0.7)
    failed = crowd.errors.total()
    yield Row("Their requests that failed", str(failed), failed, at_most=0)
