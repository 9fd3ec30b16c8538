"""Long histories, many copies and many recrawls must cost time and space in proportion."""

import argparse
import contextlib
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

from changing_web import ChangingWeb
from harness import report, web_server
from homes import MANUAL, Capture, Home, manual, write_warc

KINDS = ("versions", "copies", "recrawls")
_Timed = Callable[[Path, int], Iterator[tuple[str, float]]]

_MAX_SLOWDOWN = 2  # of each item, among ten times as many
_MAX_INDEX_GROWTH = 1.3
_COPY_BYTES = 4000  # with longer texts, parsing would hide what clustering costs
_SETTINGS = 'embedder.model = "none"\ncrawler.network_gap = 0\n'
_INDEX_BYTES = """
    SELECT sum(pg_total_relation_size(name))::bigint FROM unnest('{
        word, compound, document, term_vector, token_stream, outline, text_chunk, signature,
        lsh_bucket, top_terms, association, thesaurus_word, template, segment, posting_block,
        dense_list, link, inlink_summary}'::regclass[]) name
"""


def _long_history(folder: Path, count: int) -> Iterator[tuple[str, float]]:
    captures = list(manual(1, range(count)))
    url, warc = captures[0].url, write_warc(folder / "versions.warc", captures)
    with Home(folder / f"versions-{count}", _SETTINGS) as home:
        home.run("status")
        yield "import", home.run("import", warc)
        yield "archiver", home.run("archiver", "--once")
        yield "check", home.run("check")
        yield "history", home.run("history", url)
        yield "cat of the first", home.run("cat", url, "--at", "2020-01-01T00:30")
        yield "export", home.run("export", warc)
        with web_server(home.folder) as origin:
            started = time.monotonic()
            for path in (f"/web/*/{url}", f"/web/2019/{url}", f"/diff?url={url}", "/changes.atom"):
                with contextlib.closing(urllib.request.urlopen(origin + path)) as page:
                    page.read()
            yield "web pages", time.monotonic() - started
        if len({digest for _, _, digest, _ in home.versions()}) != count:
            raise SystemExit("versions are missing")


def _copies(folder: Path, count: int) -> Iterator[tuple[str, float]]:
    """All change their text at once, in the order in which each would become the original."""
    texts = [each.body[:_COPY_BYTES] for each in manual(2, [0])]
    with Home(folder / f"copies-{count}", _SETTINGS) as home:
        for hour, (work, text) in enumerate(zip(("indexing", "a new text"), texts, strict=True)):
            captures = (Capture(f"{MANUAL}{number}", hour, text) for number in range(count))
            home.run("import", "--no-index", write_warc(folder / "copies.warc", captures))
            yield work, home.run("indexer", "--once")
            if (shown := home.ask("SELECT count(*) FROM pages WHERE state = 'indexed'")) != [(1,)]:
                raise SystemExit(f"{shown} of {count} copies are in search")


def _index_growth(folder: Path, seed: int) -> float:
    web = ChangingWeb(["127.73.0.1", "127.74.0.1"], 1500, seed)
    with Home(folder / "old", _SETTINGS) as old, Home(folder / "fresh", _SETTINGS) as fresh:
        old.run("up", "--once", "--delay", 0, *web.fronts)
        for _ in range(10):
            web.edit_every_page()
            old.run("recrawl", "--all")
            old.run("up", "--once")
        fresh.run("up", "--once", "--delay", 0, *web.fronts)
        [(grown,)], [(least,)] = old.ask(_INDEX_BYTES), fresh.ask(_INDEX_BYTES)
        print(f"The index after ten recrawls, of {len(old.versions()):,} versions:", end=" ")
    print(f"{grown / 1e6:.1f} MB against {least / 1e6:.1f}, or {grown / least:.2f}×")
    return grown / least


def _slowdowns(things: str, run: _Timed, folder: Path, count: int) -> int:
    few, too_slow = dict(run(folder, count // 10)), 0
    for work, seconds in run(folder, count):
        ratio = seconds / few[work] / 10
        print(f"{count:,} {things}, {work}: {seconds:.1f} s, or {ratio:.2f}× for each", flush=True)
        too_slow += ratio > _MAX_SLOWDOWN
    return too_slow


def trial(folder: Path, options: argparse.Namespace) -> bool:
    wrong = {}
    for things, run, count in (("versions", _long_history, 2000), ("copies", _copies, 20_000)):
        if things in options.grow:
            finding = f"kinds of work on {things} over {_MAX_SLOWDOWN}× as slow for each"
            wrong[finding] = _slowdowns(things, run, folder, count)
    if "recrawls" in options.grow:
        too_large = _index_growth(folder, options.seed) > _MAX_INDEX_GROWTH
        wrong[f"indexes over {_MAX_INDEX_GROWTH}× a fresh one"] = too_large
    return report(wrong)
