"""Indexing the four manuals' stored pages, beside Pagefind and OpenSearch."""

import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import opensearch
import realweb
from bench import Bench, Home, Row, side_by_side, timed

from netcopy import db
from netcopy.store import Store
from netcopy.store.renderings import read_shown

_STORED = "SELECT version_id FROM page WHERE state = 'fetched' AND role = 'page'"


def _write_files(home: Home, folder: Path) -> int:
    with home.connect() as conn:
        store, versions = Store(home.settings), db.fetch_column(conn, int, _STORED)
        for version in versions:
            (folder / f"{version}.html").write_bytes(read_shown(conn, store, version).body)
    return len(versions)


def index(bench: Bench) -> Iterator[Row]:
    files, texts = bench.folder(), []
    with bench.home() as crawled:
        crawled.run("add", "--delay", 0, *map(bench.web.seeds.get, realweb.FOUR))
        crawled.run("crawler", "--once")
        pages = _write_files(crawled, files)

    def netcopy() -> float:
        with bench.home() as home, home.as_copy_of(crawled).connect() as conn:
            seconds = home.run("indexer", "--once")
            texts[:] = opensearch.texts(conn)
        return pages / seconds

    def pagefind() -> float:
        options = ("--site", files, "--output-path", bench.folder())
        return pages / timed(sys.executable, "-m", "pagefind", *options)

    def bulk(peer: opensearch.OpenSearch) -> float:
        started = time.perf_counter()
        peer.load(texts)
        seconds = time.perf_counter() - started
        peer.drop()
        return len(texts) / seconds

    ours, theirs = side_by_side(netcopy, pagefind, rounds=3)
    work = "`indexer --once`, against"
    yield Row(f"{work} Pagefind", f"{ours:.0f} and {theirs:.0f} pages/s", ours / theirs, at_least=1)
    with opensearch.running() as peer:
        [theirs] = side_by_side(partial(bulk, peer), rounds=3)
    measured = f"{ours:.0f} and {theirs:.0f} pages/s"
    yield Row(f"{work} OpenSearch's bulk rate on the extracted text", measured, ours / theirs)
