"""What the benchmarks share: homes of their own, and ways to compare two."""

import argparse
import contextlib
import hashlib
import http.client
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from netcopy import db, settings
from netcopy.search import search
from netcopy.settings import Settings

NETCOPY = (sys.executable, "-m", "netcopy")
_NEAR_TIE = 0.01


def clean_environment() -> dict[str, str]:
    """Without the settings of whoever runs the benchmark."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("NETCOPY_") or name == "NETCOPY_DATABASE__PROGRAMS"
    }


def opensearch_settings(cluster: Any, *, keep_postings: bool = False) -> str:
    """Without PostgreSQL's postings, no search can fall back on them."""
    keep = json.dumps(keep_postings)
    return f'search.opensearch_url = "{cluster.url}"\nsearch.keep_postings = {keep}\n'


def add_home_options(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--keep", type=Path, help="keep what is crawled here, and crawl only once")
    either.add_argument("--opensearch", action="store_true", help="on a cluster of two nodes")


@contextlib.contextmanager
def crawled_home(
    arguments: Sequence[str], kept_home: Path | None = None, *, on_opensearch: bool = False
) -> Iterator[Settings]:
    """A home that `netcopy up --once ARGUMENTS` filled, with default settings.

    A kept home is crawled only the first time, which makes trying a change to `search()` quick.
    """
    environ = clean_environment()
    with contextlib.ExitStack() as stack:
        home = kept_home or Path(stack.enter_context(tempfile.TemporaryDirectory()), "home")
        is_new = not home.exists()
        if on_opensearch:
            sys.path.append(str(Path(__file__).parents[1]))
            from tests.support.opensearch import running_cluster

            home.mkdir()
            cluster = stack.enter_context(running_cluster(2))
            (home / "netcopy.toml").write_text(opensearch_settings(cluster))
        chosen = settings.load(home, environ)
        if not kept_home:
            stack.callback(db.stop_cluster, chosen)
        if is_new:
            up = [*NETCOPY, "up", "--once", "--delay", "0"]
            subprocess.run([*up, "--home", str(home), *arguments], env=environ, check=True)
        yield chosen


@contextlib.contextmanager
def crawled(
    arguments: Sequence[str], kept_home: Path | None = None, **how: bool
) -> Iterator[db.Connection]:
    with crawled_home(arguments, kept_home, **how) as chosen, db.connect(chosen) as conn:
        yield conn


@contextlib.contextmanager
def without_vectors(conn: db.Connection) -> Iterator[None]:
    """Meanwhile this connection's searches rank as if no embedder had run."""
    with conn.transaction(force_rollback=True):
        conn.execute("UPDATE embedding_model SET dimensions = NULL")
        yield


@contextlib.contextmanager
def web_server(home: Path, command: str = "web") -> Iterator[str]:
    """Runs `netcopy web`, or `up`, and gives its origin."""
    whole = [*NETCOPY, command, "--home", str(home), "--port", "0"]
    with subprocess.Popen(whole, env=clean_environment(), stderr=subprocess.PIPE) as server:
        try:
            yield server.stderr.readline().split()[-1].decode().removesuffix("/")
        finally:
            server.terminate()
            server.communicate()


@contextlib.contextmanager
def through_web_server(home: Path) -> Iterator[Callable[[str], list[str]]]:
    """Gives a function from a query to its URLs."""
    with web_server(home) as origin:
        client = http.client.HTTPConnection(origin.removeprefix("http://"))

        def ask(query: str) -> list[str]:
            client.request("GET", f"/api/search?{urlencode({'q': query})}")
            return [result["url"] for result in json.load(client.getresponse())["results"]]

        yield ask


def half_of(query: str) -> int:
    """0 is for tuning, and 1 for reporting."""
    return hashlib.sha256(query.encode()).digest()[0] % 2


def indexed_pages(conn: db.Connection) -> set[tuple[str, ...]]:
    query = "SELECT url, title, md5(text) FROM pages WHERE state IN ('indexed', 'duplicate')"
    return set(map(tuple, conn.execute(query)))


def differing_top_tens(one: db.Connection, other: db.Connection, queries: list[str]) -> list[str]:
    """The queries whose results differ, but for pages within 1% of each other's score."""
    if sum(bool(search(other, query, 1)) for query in queries) < len(queries) / 2:
        raise SystemExit("most queries find nothing, so their agreement would mean nothing")

    def agree(query: str) -> bool:
        mine, theirs = search(one, query, 30), search(other, query, 30)
        scores = {result.url: result.score for result in theirs}
        return len(mine[:10]) == len(theirs[:10]) and all(
            abs(scores.get(result.url, 0) - rival.score) <= _NEAR_TIE * rival.score
            for result, rival in zip(mine[:10], theirs, strict=False)
        )

    differing = [query for query in queries if not agree(query)]
    for query in differing[:3]:
        theirs = {result.url: result for result in search(other, query, 30)}
        for mine in search(one, query):
            rival = theirs.get(mine.url)
            parts = rival.explanation.items() if rival else ()
            gaps = {p: gap for p, value in parts if (gap := round(mine.explanation[p] - value, 3))}
            print(f"{query!r}: {mine.rank} for {rival and rival.rank}, by {gaps}", file=sys.stderr)
    return differing


def report(wrong: dict[str, int]) -> bool:
    """Prints how often each thing went wrong. Returns whether none did."""
    for finding, count in wrong.items():
        print(f"{count:5}  {finding}")
    return not any(wrong.values())
