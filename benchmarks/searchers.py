"""Many searchers at once, against a `netcopy up` that is still crawling. Exits 1 on any error.

Each searcher types a query from a crawled title, as a person does: a completion, the results, then
the API and a cached copy. None pauses to read. The sites must be served from this machine, and be
large enough to outlast the run.
"""

import argparse
import contextlib
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from harness import NETCOPY, clean_environment

from netcopy import db, reports, settings

FIRST_PAGES = 200


@contextlib.contextmanager
def running(seeds: Sequence[str]) -> Iterator[tuple[str, db.Connection]]:
    """The address of a new home's pages, and a connection to its database."""
    environ = clean_environment()
    with tempfile.TemporaryDirectory() as folder:
        chosen = settings.load(Path(folder, "home"), environ)
        command = [
            *NETCOPY,
            "up",
            "--home",
            str(chosen.home),
            "--delay",
            "0",
            "--port",
            "0",
            *seeds,
        ]
        up = subprocess.Popen(command, env=environ, stderr=subprocess.PIPE, text=True)
        try:
            announced = (re.match(r"Search at (\S+)/", line) for line in up.stderr)
            address = next(filter(None, announced))[1]
            threading.Thread(target=sys.stderr.writelines, args=(up.stderr,), daemon=True).start()
            with db.connect(chosen) as conn:
                yield address, conn
        finally:
            up.terminate()
            up.wait()
            db.stop_cluster(chosen)


class Searchers:
    def __init__(self, address: str, titles: Sequence[str], seconds: float) -> None:
        self.waits: defaultdict[str, list[float]] = defaultdict(list)
        self.errors: list[str] = []
        self._address = address
        self._titles = [words for title in titles if (words := re.findall(r"\w{3,}", title))]
        self._until = time.monotonic() + seconds

    def search(self, seed: int) -> None:
        chance, session = random.Random(seed), requests.Session()
        session.trust_env = False
        while time.monotonic() < self._until:
            query = " ".join(chance.choice(self._titles)[: chance.randint(1, 4)])
            self._get(session, "completions", "/api/suggest", q=query[:-1])
            self._get(session, "search page", "/search", q=query)
            if found := self._get(session, "API", "/api/search", q=query):
                for result in found.json()["results"][:1]:
                    self._get(session, "cached copy", f"/web/{result['url']}")

    def _get(
        self, session: requests.Session, kind: str, path: str, **parameters: str
    ) -> requests.Response | None:
        started = time.monotonic()
        try:
            response = session.get(self._address + path, params=parameters, timeout=60)
            response.raise_for_status()
        except requests.RequestException as error:
            self.errors.append(f"{kind}: {error}")
            return None
        self.waits[kind].append(time.monotonic() - started)
        return response


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="+", metavar="URL")
    parser.add_argument("--searchers", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    given = parser.parse_args()

    with running(given.seeds) as (address, conn):
        while (before := reports.progress(conn)).indexed < FIRST_PAGES:
            if before.fetched and not (before.to_crawl or before.to_index):
                sys.exit("The sites are too small: the crawl has ended already")
            requests.get(f"{address}/healthz", timeout=60, proxies={"http": ""}).raise_for_status()
            time.sleep(1)
        rows = conn.execute("SELECT title FROM pages WHERE state = 'indexed' ORDER BY url")
        crowd = Searchers(address, [row.title for row in rows], given.seconds)
        with ThreadPoolExecutor(given.searchers) as pool:
            list(pool.map(crowd.search, range(given.searchers)))
        after = reports.progress(conn)

    print("| Request | Answered | Median | 95th percentile |\n|---|--:|--:|--:|")
    for kind, waits in crowd.waits.items():
        median, high = statistics.median(waits), sorted(waits)[len(waits) * 95 // 100]
        print(f"| {kind} | {len(waits):,} | {median:.2f} s | {high:.2f} s |")
    fetched, indexed = after.fetched - before.fetched, after.indexed - before.indexed
    print(f"\nErrors: {len(crowd.errors)}. Meanwhile {fetched:,} fetched and {indexed:,} indexed.")
    for error, count in Counter(crowd.errors).most_common(10):
        print(f"{count} × {error}")
    if not after.to_crawl:
        sys.exit("The crawl ended during the run; give larger sites")
    sys.exit(bool(crowd.errors))


if __name__ == "__main__":
    main()
